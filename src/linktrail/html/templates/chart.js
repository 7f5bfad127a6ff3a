// Counts over time. A pointer, a touch or the arrow keys read a bar, and a click or Enter opens its period.

function periodsBetween(first, last) {
  const unit = Object.keys(data.units).find((each) => last - first < data.units[each] * data.mostBars) ?? "year";
  const date = new Date(first * HOUR);
  if (unit !== "hour") date.setUTCHours(0);
  if (unit === "week") date.setUTCDate(date.getUTCDate() - ((date.getUTCDay() + 6) % 7));
  if (unit === "month" || unit === "year") date.setUTCMonth(unit === "year" ? 0 : date.getUTCMonth(), 1);
  const starts = [date / HOUR];
  while (starts.at(-1) <= last) {
    if (unit === "month" || unit === "year") date.setUTCMonth(date.getUTCMonth() + (unit === "year" ? 12 : 1));
    else date.setTime(+date + data.units[unit] * HOUR);
    starts.push(date / HOUR);
  }
  return { unit, starts, label: (at) => stamp(starts[at]).slice(0, { hour: 16, month: 7, year: 4 }[unit] ?? 10).replace("T", " ") };
}

function chart(root) {
  const [LEFT, TOP, HEIGHT] = [48, 10, 160];
  const noun = root.dataset.unit;
  const [readout, note] = [make("output"), make("span")];
  let periods, counts = [], rects = [], cursor = 0, step = 1, drawn, drawnWidth;
  const point = (at) => {
    rects[cursor]?.classList.remove("on");
    cursor = Math.max(0, Math.min(at, counts.length - 1));
    rects[cursor]?.classList.add("on");
    readout.value = `${periods.unit === "week" ? "Week of " : ""}${periods.label(cursor)}: ${counted(counts[cursor], noun)}`;
  };
  const open = () => go({ from: Math.max(periods.starts[cursor], view.get("from") ?? -Infinity), to: Math.min(periods.starts[cursor + 1], view.get("to") ?? Infinity) });
  const pointAt = (event) => point(Math.floor((event.clientX - svg.getBoundingClientRect().left - LEFT) / step));
  const svg = make("svg", { tabindex: 0, role: "application", height: TOP + HEIGHT + 24,
    "aria-label": "Chart. The arrow keys read each period, and Enter opens it.",
    pointermove: pointAt,
    click: (event) => (pointAt(event), event.pointerType === "touch" || open()),
    keydown: (event) => {
      const move = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
      if (move) (event.preventDefault(), point(cursor + move));
      else if (event.key === "Enter") open();
    } });
  root.append(svg, make("figcaption", {}, make("b", {}, readout), make("button", { class: "tools", click: open }, "Open this period"), note));

  return () => {
    const facts = selected(root.dataset.where);
    root.hidden = !data.range;
    if (!data.range || (drawn === facts && drawnWidth === root.clientWidth)) return;
    [drawn, drawnWidth] = [facts, root.clientWidth];
    const bound = (key, usual) => (Math.abs(view.get(key) ?? NaN) < 8e7 ? +view.get(key) : usual);
    const first = bound("from", data.range[0]);
    periods = periodsBetween(first, Math.max(first, bound("to", data.range[1] + 1) - 1));
    const { starts } = periods;
    counts = starts.slice(1).map(() => 0);
    const byHour = new Map();
    for (const at of facts) byHour.set(data.hours[at], (byHour.get(data.hours[at]) ?? 0) + data.counts[at]);
    let outside = 0;
    for (const [hour, count] of byHour) {
      const at = hour === null ? -1 : starts.findLastIndex((start) => start <= hour);
      if (at in counts) counts[at] += count;
      else if (hour !== null) outside += count;
    }
    const peak = Math.max(1, ...counts);
    const tick = [1, 2, 5, 10].map((each) => each * 10 ** Math.max(0, Math.floor(Math.log10(peak / 4)))).find((each) => peak <= 4 * each);
    const ceiling = Math.ceil(peak / tick) * tick;
    const width = drawnWidth - LEFT;
    const y = (count) => TOP + HEIGHT * (1 - count / ceiling);
    step = width / counts.length;
    const parts = [];
    for (let count = 0; count <= ceiling; count += tick) {
      parts.push(make("path", { d: `M${LEFT} ${y(count)}h${width}` }), make("text", { x: LEFT - 6, y: y(count) + 4, "text-anchor": "end" }, number(count)));
    }
    const room = periods.label(0).length * 7 + 16;
    for (let at = 0; at < counts.length && (!at || at * step + room - 16 <= width); at += Math.ceil(room / step)) {
      parts.push(make("path", { d: `M${LEFT + at * step} ${y(0)}v6` }), make("text", { x: LEFT + at * step, y: y(0) + 18 }, periods.label(at)));
    }
    rects = counts.map((count, at) => make("rect", { x: LEFT + at * step, y: Math.min(y(count), y(0) - !!count), width: step * 0.85, height: Math.max(y(0) - y(count), !!count) }));
    svg.setAttribute("viewBox", `0 0 ${drawnWidth} ${TOP + HEIGHT + 24}`);
    svg.replaceChildren(...parts, ...rects);
    const missing = [[outside, "far outside this range"], [byHour.get(null), "with no readable date"]].filter(([count]) => count);
    note.textContent = `Each bar is one ${periods.unit}.${missing.map(([count, why]) => ` Not drawn: ${counted(count, noun)} ${why}.`).join("")}`;
    point(Math.max(0, counts.indexOf(peak)));
  };
}
