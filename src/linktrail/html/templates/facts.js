"use strict";
// The page's facts, and the view of them that the address holds. html/data.py has their form.

const HOUR = 3600000;
const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;
const fold = (text) => text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]/g, "");
const webLink = (url) => (/^https?:\/\/\S+$/.test(url) ? url : "");
const stamp = (hour) => new Date(hour * HOUR).toISOString();
let data;
let view = new URLSearchParams();

function make(tag, attributes = {}, ...children) {
  const isSvg = ["svg", "rect", "text", "path"].includes(tag);
  const node = document.createElementNS(`http://www.w3.org/${isSvg ? "2000/svg" : "1999/xhtml"}`, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

function decoded(text) {
  try {
    return text.includes("%") ? decodeURI(text) : text;
  } catch {
    return text;
  }
}

// A URL as people read it. What would be invisible, or reorder the text, stays escaped.
const readable = (text) => (webLink(text) ? decoded(text).replace(/[\p{Cc}\p{Cf}\p{Co}\p{Cn}\p{Z}]/gu, encodeURIComponent) : text);

const linkTo = (url, text) => (webLink(url) ? make("a", { href: url, dir: "auto" }, text) : make("bdi", {}, text));

async function loadData() {
  const text = document.getElementById("data").textContent;
  if (text.startsWith("{")) return JSON.parse(text);
  const packed = atob(text);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function entryOf(dimension, place) {
  const [title = "", mark = "", copy = "", firstHour = null, more = []] = dimension.entries[place] ?? [];
  const name = dimension.names[place];
  const near = firstHour === null ? "" : `${stamp(firstHour).slice(0, 19).replace(/\D/g, "")}/`;
  const isLost = mark === "rotted" || mark === "not resolved";
  const archived = webLink(copy) || (isLost && webLink(name) && `https://web.archive.org/web/${near}${name}`);
  return { name, title, mark, more, archived, archivedLabel: copy ? "Archived copy" : "Wayback Machine" };
}

// The filters are the view's keys that name a dimension, and `from` and `to` in hours.
const filters = () => [...view].filter(([key]) => Object.hasOwn(data.dimensions, key) || key === "from" || key === "to");

// The places of the facts that pass the filters and a list's own condition, such as "kind=page|video".
const selections = new Map();
function selected(where = "") {
  const key = JSON.stringify([where, filters()]);
  if (selections.has(key)) return selections.get(key);
  let facts = Uint32Array.from(data.counts.keys());
  const keep = (name, values, wanted) => {
    const { column, names } = data.dimensions[name];
    const passes = names.map((each) => values.includes(each) === wanted);
    facts = facts.filter((at) => passes[column[at]] ?? !wanted);
  };
  for (const [name, value] of filters()) {
    if (name === "from") facts = facts.filter((at) => data.hours[at] !== null && data.hours[at] >= +value);
    else if (name === "to") facts = facts.filter((at) => data.hours[at] !== null && data.hours[at] < +value);
    else keep(name, [value], true);
  }
  const [, name, not, values] = where.match(/^(\w+)(!?)=(.*)$/) ?? [];
  if (name) keep(name, values.split("|"), !not);
  if (selections.size > 50) selections.clear();
  return selections.set(key, facts).get(key);
}

// Each value's count and different authors. The facts are sorted by author.
function tally(facts, dimension) {
  const [counts, users, last] = [0, 0, -1].map((first) => new Int32Array(dimension.names.length).fill(first));
  const authors = data.dimensions.author?.column;
  for (const at of facts) {
    const place = dimension.column[at];
    if (place < 0) continue;
    counts[place] += data.counts[at];
    if (authors && authors[at] >= 0 && last[place] !== authors[at]) {
      last[place] = authors[at];
      users[place]++;
    }
  }
  return { counts, users, places: Uint32Array.from(counts.keys()).filter((place) => counts[place]) };
}
