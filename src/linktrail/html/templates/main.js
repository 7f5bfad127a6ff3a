// Keeps the view in the address, so that Back, a reload and a copied address all show the same.

const painters = [];
const paint = () => painters.forEach((painter) => painter());

// Filters are steps in the history. Searching, sorting and paging only amend the present one.
function go(changes, amends = false) {
  if (!amends) for (const key of [...view.keys()]) if (/\.(at|q)$/.test(key) && !key.startsWith("bookmarks.q")) view.delete(key);
  for (const [key, value] of Object.entries(changes)) value === "" ? view.delete(key) : view.set(key, value);
  history[amends ? "replaceState" : "pushState"](null, "", `#${view}`);
  paint();
}

function choice(changes) {
  go(changes);
  const about = document.querySelector("[data-about]");
  document.getElementById("selection").focus({ preventScroll: true });
  if (about && about.dataset.about in changes) about.scrollIntoView({ block: "center" });
}

function selection(root) {
  const hourText = (hour) => (Math.abs(hour) < 8e7 ? stamp(+hour).slice(0, 16).replace("T", " ").replace(" 00:00", "") : hour);
  const heading = (key) => document.querySelector(`[data-list="${key}"]`)?.dataset.heading.toLowerCase();
  return () => {
    root.hidden = !filters().length;
    if (root.hidden) return;
    const facts = selected(root.dataset.where);
    const totals = root.dataset.totals.split(" ").filter((key) => data.dimensions[key].names.length)
      .map((key) => counted(tally(facts, data.dimensions[key]).places.length, key === "landing" ? "page" : key));
    const chips = filters().map(([key, value]) => {
      const text = key === "from" ? `from ${hourText(value)}` : key === "to" ? `before ${hourText(value)}` : `${key === "page" ? key : heading(key) ?? key}: ${readable(value).replace(/^(.{60}).+/s, "$1…")}`;
      return make("button", { class: "chip", "aria-label": `Remove the filter ${text}`, click: () => choice({ [key]: "" }) }, make("bdi", {}, text));
    });
    const sum = facts.reduce((total, at) => total + data.counts[at], 0);
    root.replaceChildren("Only ", ...chips, make("output", {}, [counted(sum, root.dataset.unit), ...totals].join(", ")));
  };
}

function about(root) {
  const dimension = data.dimensions[root.dataset.about];
  return () => {
    const place = view.has(root.dataset.about) ? dimension.names.indexOf(view.get(root.dataset.about)) : -1;
    root.hidden = place < 0;
    if (root.hidden) return;
    const entry = entryOf(dimension, place);
    const links = entry.more.map(([link, count, , chain]) => make("li", {}, make("code", {}, link), ` × ${number(count)}`, make("small", {}, chain)));
    root.replaceChildren(make("div", {}, make("b", {}, linkTo(entry.name, entry.title || readable(entry.name))), markOf(entry),
      entry.archived && [" · ", linkTo(entry.archived, entry.archivedLabel)], links.length && [" · most often shared as:", make("ul", {}, links)]));
  };
}

loadData().then((loaded) => {
  data = loaded;
  const parts = { "#selection": selection, "[data-about]": about, "[data-list]": list, "[data-chart]": chart };
  for (const [selector, part] of Object.entries(parts)) painters.push(...Array.from(document.querySelectorAll(selector), part));
  const follow = () => {
    view = new URLSearchParams(location.hash.slice(1));
    paint();
  };
  addEventListener("popstate", follow);
  addEventListener("resize", paint);
  for (const link of document.querySelectorAll("nav a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const heading = document.querySelector(link.hash);
      heading.tabIndex = -1;
      heading.focus();
      heading.scrollIntoView();
    });
  }
  follow();
  setTimeout(() => {
    for (const root of document.querySelectorAll("[data-list]")) searchable(data.dimensions[root.dataset.list]);
    document.body.dataset.ready = "";
  });
});
