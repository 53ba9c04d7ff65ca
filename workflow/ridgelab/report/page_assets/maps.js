// The maps. One cell is chosen at a time, and up to five more are kept beside it.
const { maps, lipschitz, stored } = JSON.parse(document.getElementById("explored").textContent);
const ui = Object.fromEntries([...document.querySelectorAll("#maps [id]")].map((each) => [each.id, each]));
const COLOURS = ["#e8384f", "#1f83c3", "#029e73", "#de8f05", "#cc78bc", "#8a93a0"];
const MEASURES = {
  epochs: (map, at) => map.epochs[at],
  loops: (map, at) => map.epochs[at] + map.backtracks[at],
  calls: (map, at) => map.calls[at],
  backtracks: (map, at) => map.backtracks[at],
  "final ‖∇J‖": (map, at) => map.grad_norm[at],
};
const spelt = (value) => (Number.isInteger(value) ? value.toLocaleString("en") : String(Number(value.toPrecision(6))));
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const nearest = (values, to) => values.reduce((best, value, at) => (Math.abs(value - to) < Math.abs(values[best] - to) ? at : best), 0);
let map, values, heat, view, chosen, kept = [], isReady = false;

function offer(select, texts, keys = texts) {
  const before = select.value;
  select.replaceChildren(...texts.map((text, at) => new Option(text, keys[at])));
  if (keys.includes(before)) select.value = before;
}

function statusOf(cells, at) {
  const status = cells.statuses[cells.status[at]];
  return status === "max_epochs" ? (cells.fixed ? "ran its epochs" : "capped") : status.replace("_", " ");
}

function curvesOf(cells, at, alpha, beta) {
  if (!cells.hasCurves) return { mark: "none", note: "This map has counts only. Curves are kept for the search in descent.search." };
  const run = stored[nearest(stored.map((each) => Math.hypot(each.alpha - alpha, each.beta - beta)), 0)];
  const epochs = run.epoch.at(-1), isOwn = run.alpha === alpha && run.beta === beta;
  const whose = isOwn ? "this cell" : `the nearest cell of the grid, (${run.alpha}, ${run.beta})`;
  const length = epochs < cells.epochs[at] ? `first ${spelt(epochs)} epochs` : `${spelt(epochs)} epochs`;
  const mark = !isOwn ? `that of (${run.alpha}, ${run.beta})` : epochs === cells.epochs[at] ? undefined : length;
  return { run, isOwn, mark, note: `Shown is the stored history of ${whose}, over ${spelt(epochs)} epochs on its way to the tolerance.` };
}

function cellOf(cells, row, column) {
  [row, column] = [[row, cells.alphas], [column, cells.betas]].map(([at, axis]) => Math.max(0, Math.min(at, axis.length - 1)));
  const at = row * cells.betas.length + column, alpha = cells.alphas[row], beta = cells.betas[column];
  return { map: cells, row, column, at, alpha, beta, ...curvesOf(cells, at, alpha, beta) };
}

const freeColour = () => COLOURS.find((colour) => kept.every((cell) => cell.colour !== colour));

function choose(row, column) {
  const cell = cellOf(map, row, column);
  chosen = kept.find((each) => each.map === map && each.at === cell.at) ?? { ...cell, colour: freeColour() };
  [ui.alpha.selectedIndex, ui.beta.selectedIndex] = [chosen.row, chosen.column];
  const follow = ([low, high], to) => (to >= low && to <= high ? [low, high] : [to - (high - low) / 2, to + (high - low) / 2]);
  view &&= { x: follow(view.x, chosen.beta), y: follow(view.y, chosen.alpha) };
  showCells();
}

const compared = () => [chosen, ...kept.filter((cell) => cell !== chosen)];

function showCells() {
  tip.hidden = true;
  const words = (text) => element("td", {}, text);
  const figure = (value) => { const cell = words(spelt(value)); cell.dataset.v = value; return cell; };
  const rows = compared().map((cell) => {
    const { map: cells, at, alpha, beta, colour, mark } = cell;
    const counts = ["epochs", "backtracks", "loops", "calls"].map((name) => figure(MEASURES[name](cells, at)));
    const onclick = () => { kept = kept.filter((each) => each !== cell); showCells(); };
    const removing = element("td", { className: "screen" }, kept.includes(cell) ? element("button", { type: "button", onclick }, "Remove") : "");
    const row = element("tr", {}, words(cells.label), words(cells.name), figure(alpha), figure(beta), words(statusOf(cells, at)), ...counts, words(mark ?? "as run"), removing);
    row.firstChild.style.boxShadow = `inset 6px 0 ${colour}`;
    return row;
  });
  ui.cells.querySelector("tbody").replaceChildren(...rows);
  const others = compared().slice(1).some((cell) => cell.run && cell.mark) ? " Any other dashed curve is not its cell's whole run; the table says how." : "";
  ui["drawn-from"].textContent = `(${chosen.alpha}, ${chosen.beta}): ${chosen.note}${others}`;
  [ui.map, ui.curves].forEach(draw);
  if (isReady) remember();
}

// The address holds the choices, so that it can be sent on, and Back returns to them.
function remember(at = new URLSearchParams(location.hash.slice(1)).get("at")) {
  const place = (cell) => [maps.indexOf(cell.map), cell.row, cell.column].join(".");
  const state = new URLSearchParams({ cell: place(chosen), kept: kept.map(place).join("_"), measure: ui.measure.value, curve: ui.curve.value });
  if (view) state.set("view", [...view.x, ...view.y].map((end) => end.toPrecision(6)).join("_"));
  if (at) state.set("at", at);
  history.replaceState(null, "", `#${state}`);
}

function recall() {
  const state = new URLSearchParams(location.hash.slice(1));
  const places = (name) => (state.get(name) ?? "").split("_").map((text) => text.split(".").map(Number)).filter((place) => place.length === 3 && place.every(Number.isInteger) && place[0] in maps);
  const [cell] = places("cell"), ends = (state.get("view") ?? "").split("_").map(Number);
  // A link within the page has replaced the choices, so they are put back beside it.
  if (!cell) return isReady && remember(decodeURIComponent(location.hash.slice(1)));
  document.getElementById(state.get("at"))?.scrollIntoView();
  isReady = false;
  kept = places("kept").slice(0, COLOURS.length - 1).map(([which, row, column], at) => ({ ...cellOf(maps[which], row, column), colour: COLOURS[at] }));
  ui.search.value = maps[cell[0]].method;
  showMap();
  ui.which.value = maps[cell[0]].name;
  showMap();
  for (const name of ["measure", "curve"]) if ([...ui[name].options].some((each) => each.value === state.get(name))) ui[name].value = state.get(name);
  showMap();
  view = ends.length === 4 && ends.every(Number.isFinite) ? { x: ends.slice(0, 2), y: ends.slice(2) } : null;
  choose(cell[1], cell[2]);
  isReady = true;
}

function showMap() {
  const own = maps.filter((each) => each.method === ui.search.value);
  offer(ui.which, own.map((each) => each.name));
  const before = map;
  map = own[ui.which.selectedIndex];
  ui["about-map"].textContent = map.about;
  if (map.recommended && map !== before) [chosen, view] = [{ alpha: map.recommended[0], beta: map.recommended[1] }, null];
  offer(ui.measure, map.fixed ? ["final ‖∇J‖", "backtracks", "calls"] : ["epochs", "loops", "calls", "backtracks"]);
  offer(ui.alpha, map.alphas.map(String));
  offer(ui.beta, map.betas.map(String));
  const measure = ui.measure.value, counted = (at) => map.fixed || map.statuses[map.status[at]] === "converged";
  values = map.status.map((_, at) => (counted(at) ? MEASURES[measure](map, at) : null));
  heat = heatOf(measure);
  const known = values.filter((value) => value !== null), least = known.reduce((a, b) => Math.min(a, b), Infinity);
  const best = Math.max(values.indexOf(least), 0), row = Math.floor(best / map.betas.length), column = best % map.betas.length;
  ui.best.textContent = [
    known.length && `The ${measure.endsWith("s") ? "fewest" : "least"} ${measure} among this map's ${spelt(values.length)} cells: ${spelt(least)}, at (${map.alphas[row]}, ${map.betas[column]}).`,
    known.length < values.length && `${spelt(values.length - known.length)} blank cells did not reach the tolerance.`,
    map.every > 1 && `It has one in ${map.every} of the table's rows and columns.`,
  ].filter(Boolean).join(" ");
  if (chosen) choose(nearest(map.alphas, chosen.alpha), nearest(map.betas, chosen.beta));
  else choose(row, column);
}

function heatOf(measure) {
  const logs = values.map((value) => (value > 0 ? Math.log10(value) : null)), known = logs.filter((value) => value !== null).sort((a, b) => a - b);
  // The maps of a sweep share one scale, so that a colour means the same in each.
  const reached = (each) => each.status.map((code, at) => (each.statuses[code] === "converged" ? Math.log10(MEASURES[measure](each, at)) : NaN));
  const scaled = map.swept ? maps.filter((each) => each.swept).flatMap(reached).filter(Number.isFinite).sort((a, b) => a - b) : known;
  const low = scaled[0] ?? 0, high = Math.max(scaled.at(-1) ?? 0, low + 0.1);
  const inRows = (of) => map.alphas.map((_, row) => map.betas.map((_, column) => of(row * map.betas.length + column)));
  const ticks = [0, 1, 2, 3, 4].map((part) => low + (part * (high - low)) / 4);
  const tick = (log) => (log >= 0 && log < 9 ? Number((10 ** log).toPrecision(high - low < 1 ? 3 : 2)).toLocaleString("en") : (10 ** log).toExponential(0));
  // Plotly lays out no cell if none has a value.
  const blank = known.length ? {} : { z: inRows(() => low), colorscale: [[0, "#8a93a0"], [1, "#8a93a0"]], opacity: 0.2, showscale: false };
  return {
    type: "heatmap", x: map.betas, y: map.alphas, zmin: low, zmax: high, colorscale: "Viridis", reversescale: true,
    z: inRows((at) => (values[at] === 0 ? low : logs[at])),
    text: inRows((at) => (values[at] === null ? statusOf(map, at) : spelt(values[at]))),
    hovertemplate: `α = %{y}, β = %{x}<br>${measure}: %{text}<extra></extra>`,
    colorbar: { tickvals: ticks, ticktext: ticks.map(tick), thickness: 12, outlinewidth: 0, title: { text: measure, side: "right" } },
    ...blank,
  };
}

charts.set(ui.map, () => {
  const here = compared().filter((cell) => cell.map === map);
  const ring = ({ alpha, beta, colour }) => ({
    type: "circle", xsizemode: "pixel", ysizemode: "pixel", xanchor: beta, yanchor: alpha, x0: -7, x1: 7, y0: -7, y1: 7, line: { color: colour, width: 3, dash: "solid" },
  });
  const axis = (text, range) => ({ title: { text }, showgrid: false, zeroline: false, ...(range ? { range: [...range] } : { autorange: true }) });
  const names = ["wolfe", "interpolating"].includes(map.search) ? ["β, which is c₂", "α, which is c₁"] : ["β", "α"];
  const annotations = map.recommended ? [{ x: map.recommended[1], y: map.recommended[0], text: "recommended", bgcolor: "#fff", font: { color: "#000" } }] : [];
  return { data: [heat], layout: { uirevision: false, annotations, xaxis: axis(names[0], view?.x), yaxis: axis(names[1], view?.y), shapes: here.map(ring) } };
});

charts.set(ui.curves, () => {
  const data = compared().flatMap(({ run, map: cells, alpha, beta, colour, isOwn, mark }, place) => {
    if (!run) return [];
    const remark = !isOwn ? `, nearest to (${alpha}, ${beta})` : mark ? `, ${mark}` : "";
    const name = plain(`${cells.label} (${run.alpha}, ${run.beta})${remark}`);
    const shared = { x: run.epoch, name, legendgroup: String(place), line: { color: colour, width: 1.2, dash: mark ? "dash" : "solid" }, marker: { color: colour, size: 3 } };
    return [
      { ...shared, y: run[ui.curve.value], mode: "lines", showlegend: true },
      { ...shared, y: run.step.map((step) => step * lipschitz || null), mode: "markers", yaxis: "y2", showlegend: false },
    ];
  });
  const axis = (text, domain) => ({ title: { text }, type: "log", exponentformat: "power", domain });
  const layout = { xaxis: { title: { text: "epoch" }, anchor: "y2", zeroline: false }, yaxis: axis(ui.curve.selectedOptions[0].text, [0.42, 1]), yaxis2: axis("step × L", [0, 0.36]) };
  return { data, layout: { ...layout, uirevision: data.map((each) => each.name).join() + ui.curve.value } };
});

function keep() {
  if (!kept.includes(chosen)) kept = [chosen, ...kept].slice(0, COLOURS.length - 1);
  showCells();
}

function zoom(factor) {
  const about = ({ range: [low, high] }, centre) => [-1, 1].map((side) => centre + (side * factor * (high - low)) / 2);
  const { xaxis, yaxis } = ui.map.layout;
  const whole = factor * (xaxis.range[1] - xaxis.range[0]) > map.betas.at(-1) - map.betas[0];
  view = whole && factor > 1 ? null : { x: about(xaxis, chosen.beta), y: about(yaxis, chosen.alpha) };
  showCells();
}

ui.map.onkeydown = (event) => {
  const move = (up, right) => () => choose(chosen.row + up, chosen.column + right);
  const actions = { ArrowUp: move(1, 0), ArrowDown: move(-1, 0), ArrowLeft: move(0, -1), ArrowRight: move(0, 1), Enter: keep, "+": () => zoom(0.5), "-": () => zoom(2) };
  if (event.target !== ui.map || event.ctrlKey || event.metaKey || !(event.key in actions)) return;
  event.preventDefault();
  actions[event.key]();
};
ui.search.onchange = ui.which.onchange = ui.measure.onchange = showMap;
ui.alpha.onchange = ui.beta.onchange = () => choose(ui.alpha.selectedIndex, ui.beta.selectedIndex);
ui.curve.onchange = showCells;
ui.keep.onclick = keep;
ui.clear.onclick = () => { kept = []; showCells(); };
const searches = new Map(maps.map((each) => [each.method, each.label]));
offer(ui.search, [...searches.values()], [...searches.keys()]);
showMap();
recall();
isReady = true;
addEventListener("hashchange", recall);
unpacked.then(() => {
  ui.map.on("plotly_click", ({ points: [{ x, y }], event }) => {
    choose(nearest(map.alphas, y), nearest(map.betas, x));
    const counts = ["epochs", "backtracks", "calls"].map((name) => `${name}: ${spelt(MEASURES[name](map, chosen.at))}`);
    if (matchMedia("(max-width: 50rem)").matches) showTip([`α = ${chosen.alpha}, β = ${chosen.beta}`, ...counts].join("\n"), event);
  });
  ui.map.on("plotly_relayout", () => {
    const { xaxis, yaxis } = ui.map.layout;
    view = xaxis.autorange ? null : { x: [...xaxis.range], y: [...yaxis.range] };
    const isLost = view && [[view.x, chosen.beta], [view.y, chosen.alpha]].some(([[low, high], at]) => at < low || at > high);
    const middle = (axis, [low, high]) => nearest(axis, (low + high) / 2);
    if (isLost) choose(middle(map.alphas, view.y), middle(map.betas, view.x));
    else remember();
  });
});
