"use strict";
// The page is whole without this. It adds searching, sorting, folding and copying.

for (const list of document.querySelectorAll("[data-list]")) {
  const holder = list.querySelector("tbody, ol");
  const rows = [...holder.children];
  const texts = new Map();
  const search = list.querySelector("input");
  const more = list.querySelector(".more");
  let shown = Number(list.dataset.list) || Infinity;

  const textOf = (row) => texts.get(row) ?? texts.set(row, row.textContent.toLowerCase()).get(row);
  const show = () => {
    const words = search ? search.value.toLowerCase().split(/\s+/).filter(Boolean) : [];
    let found = 0;
    for (const row of rows) {
      row.hidden = !words.every((word) => textOf(row).includes(word)) || ++found > shown;
    }
    if (more) more.hidden = found <= shown;
    if (search) list.querySelector("output").value = words.length ? `${found} of ${rows.length}` : "";
  };

  if (search) search.hidden = false;
  search?.addEventListener("input", show);
  more?.addEventListener("click", () => {
    const next = rows.filter((row) => !row.hidden).at(-1).nextElementSibling;
    shown = Infinity;
    show();
    next.querySelector("summary, a")?.focus();
  });
  for (const button of list.querySelectorAll("th button")) {
    button.addEventListener("click", () => {
      const head = button.parentElement;
      const numeric = head.matches(".n");
      const descending = head.ariaSort ? head.ariaSort === "ascending" : numeric;
      for (const other of head.parentElement.children) other.ariaSort = null;
      head.ariaSort = descending ? "descending" : "ascending";
      const value = (row) => row.cells[head.cellIndex].textContent.trim();
      const number = (row) => Number(value(row).replaceAll(",", ""));
      const order = numeric ? (a, b) => number(a) - number(b) : (a, b) => value(a).localeCompare(value(b));
      holder.append(...rows.sort(descending ? (a, b) => order(b, a) : order));
      show();
    });
  }
  show();
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const link = target.closest("li").querySelector("code");
  try {
    await navigator.clipboard.writeText(link.textContent);
    target.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(link);
    target.textContent = "Selected: now copy it";
  }
});
