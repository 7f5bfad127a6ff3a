// A list of one dimension's values, to search, sort and page through. Only the visible rows are in the document.

function searchable(dimension) {
  const words = (place) => {
    const [title = "", , , , more = []] = dimension.entries[place] ?? [];
    return `${decoded(dimension.names[place]).replaceAll("\0", "")} ${title} ${more.map((each) => each.slice(0, 3).filter((cell) => cell.length).join(" ")).join(" ")}`;
  };
  return (dimension.folded ??= fold(dimension.names.map((_, place) => words(place)).join("\0")).split("\0"));
}

const markOf = ({ mark }) => mark && make("span", { class: mark === "rotted" ? "mark" : "mark mild" }, ` ${mark}`);

async function copyLink({ target }) {
  const link = target.closest("li").querySelector("code");
  try {
    await navigator.clipboard.writeText(link.textContent);
    target.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(link);
    target.textContent = "Selected: now copy it";
  }
}

function bookmarkItem(entry) {
  const toRead = (entry.mark === "rotted" && entry.archived) || webLink(entry.name);
  const posts = entry.more.map(([day, user, text, link]) => {
    const about = [day, user].filter(Boolean).join(" · ");
    return make("div", { class: "post" }, text && make("p", { dir: "auto" }, text), make("small", {}, link ? linkTo(link, about || "The post") : make("bdi", {}, about)));
  });
  const tools = [make("button", { click: copyLink }, "Copy")];
  if (toRead) tools.push(" · ", linkTo(`https://www.instapaper.com/edit?url=${encodeURIComponent(toRead)}`, "Instapaper"));
  return make("li", {}, linkTo(entry.name, entry.title || readable(entry.name)), markOf(entry),
    entry.archived && [" · ", linkTo(entry.archived, entry.archivedLabel)],
    make("small", {}, make("code", {}, entry.name), make("span", { class: "tools" }, " · ", tools)), posts.slice(0, 3),
    posts.length > 3 && make("details", {}, make("summary", {}, `${counted(posts.length - 3, "earlier post")}`), posts.slice(3)));
}

function list(root) {
  const { list: name, heading, unit, where } = root.dataset;
  const dimension = data.dimensions[name];
  const size = +root.dataset.rows;
  const isEntries = "entries" in root.dataset;
  const hasUsers = "users" in root.dataset && data.dimensions.author?.names.length > 0;
  const own = (key) => `${root.id}.${key}`;
  const label = `Search: ${heading.toLowerCase()}`;
  const search = make("input", { type: "search", placeholder: label, "aria-label": label,
    input: () => go({ [own("q")]: search.value, [own("at")]: "" }, true) });
  const columns = [["name", heading], ["count", unit], ...(hasUsers ? [["users", "Authors"]] : [])];
  const heads = columns.map(([key, text]) => make("th", { scope: "col", class: key === "name" ? "" : "n" },
    make("button", { click: () => go({ [own("sort")]: (view.get(own("sort")) ?? "count") === key ? `-${key}` : key, [own("at")]: "" }, true) }, text)));
  const body = isEntries ? make("ol", { class: "entries" }) : make("tbody");
  const status = make("output", { class: "soft" });
  let start = 0, found = [], ranked = {};
  const turn = (text, step) => make("button", { click: () => {
    if (start + step >= 0 && start + step < found.length) go({ [own("at")]: start + step || "" }, true);
    if (isEntries) root.scrollIntoView();
  } }, text);
  const [previous, next] = [turn("Previous", -size), turn("Next", size)];
  root.append(search, isEntries ? body : make("table", {}, make("thead", {}, make("tr", {}, heads)), body),
    make("div", { class: "pager" }, status, make("span", { class: "tools" }, previous, next)));

  function rank(facts, sort) {
    const { counts, users, places } = tally(facts, dimension);
    const names = dimension.names;
    const byName = (a, b) => (names[a] < names[b] ? -1 : +(names[a] > names[b]));
    const byCount = (a, b) => counts[b] - counts[a] || users[b] - users[a] || byName(a, b);
    const order = { name: byName, users: (a, b) => users[b] - users[a] || byCount(a, b) }[sort.replace("-", "")] ?? byCount;
    if (!isEntries) places.sort(order);
    return { facts, sort, counts, users, places: sort.startsWith("-") ? places.reverse() : places, peak: counts.reduce((a, b) => Math.max(a, b), 1) };
  }

  function row(place) {
    const entry = entryOf(dimension, place);
    if (isEntries) return bookmarkItem(entry);
    const bar = make("div", { class: "bar" });
    bar.style.width = `${(100 * ranked.counts[place]) / ranked.peak}%`;
    const choose = make("button", { class: "name", click: () => choice({ [name]: entry.name }) }, make("bdi", {}, (entry.title || readable(entry.name)).slice(0, 300)));
    return make("tr", {}, make("td", {}, choose, markOf(entry), entry.title && make("small", {}, make("bdi", {}, readable(entry.name).slice(0, 200))), bar),
      [ranked.counts, ...(hasUsers ? [ranked.users] : [])].map((values) => make("td", { class: "n" }, number(values[place]))));
  }

  let drawn;
  return () => {
    const [facts, sort, typed] = [selected(where), view.get(own("sort")) ?? "count", view.get(own("q")) ?? ""];
    const key = [sort, typed, view.get(own("at"))].join();
    if (ranked.facts === facts && drawn === key) return;
    if (ranked.facts !== facts || ranked.sort !== sort) ranked = rank(facts, sort);
    drawn = key;
    const words = fold(typed).split(/\s+/).filter(Boolean);
    found = words.reduce((places, word, _, __, texts = searchable(dimension)) => places.filter((place) => texts[place].includes(word)), ranked.places);
    start = Math.max(0, Math.min(Math.trunc(view.get(own("at"))) || 0, found.length - 1));
    body.replaceChildren(...Array.from(found.slice(start, start + size), row));
    if (search.value !== typed) search.value = typed;
    const total = ranked.places.length;
    root.hidden = !total;
    search.hidden = total <= size && !typed && !isEntries;
    const shown = found.length ? `${number(start + 1)} to ${number(Math.min(start + size, found.length))} of ${number(found.length)}` : "None";
    status.value = words.length ? `${shown} with “${typed}”, among ${number(total)}` : total > size ? shown : "";
    for (const [button, can] of [[previous, start > 0], [next, start + size < found.length]]) {
      button.ariaDisabled = !can;  // not `disabled`, which would drop the keyboard's focus
      button.hidden = found.length <= size;
    }
    heads.forEach((head, at) => {
      const isDown = sort.startsWith("-") === (columns[at][0] === "name");
      head.ariaSort = sort.replace("-", "") === columns[at][0] ? (isDown ? "descending" : "ascending") : null;
    });
  };
}
