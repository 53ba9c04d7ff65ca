// Show what made one row's prediction, and predict again as its values are changed.
const model = JSON.parse(document.getElementById("examples").textContent);
const MOST_PARTS = 12;
const rowUi = Object.fromEntries(["row", "values", "parts", "prediction", "listed", "reset"].map((name) => [name, document.getElementById(`one-${name}`)]));
const figureOf = (value) => value.toLocaleString("en", Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
let inputs, outcome;

function fieldFor({ name, kind, levels, fixed }, at) {
  const value = inputs[at], isGap = Number.isNaN(value);
  let field, read;
  if (fixed || kind === "text") {
    field = element("input", { value: isGap ? "" : value, disabled: true });
  } else if (kind === "level") {
    const options = [...levels.map((level, place) => new Option(level, place)), new Option("(another level)", AVERAGE), new Option("(missing)", NaN)];
    field = Object.assign(element("select", {}, ...options), { value: String(value) });
    read = () => Number(field.value);
  } else if (kind === "date") {
    field = element("input", { type: "datetime-local", step: 1, valueAsNumber: 1000 * value });
    read = () => field.valueAsNumber / 1000;
  } else {
    field = element("input", { type: "number", step: "any", valueAsNumber: value, placeholder: "missing" });
    read = () => field.valueAsNumber;
  }
  field.oninput = () => { inputs[at] = read(); showPrediction(); };
  return element("label", {}, element("span", {}, kind === "seconds" ? `${name}, in seconds` : name), field);
}

function spelt(at) {
  const { name, kind, levels } = model.inputs[at], value = inputs[at];
  if (Number.isNaN(value) || value === "") return `${name} = (missing)`;
  const asDate = () => new Date(1000 * value).toISOString().slice(0, 19).replace("T00:00:00", "");
  return `${name} = ${kind === "level" ? (levels[value] ?? "(another level)") : kind === "date" ? asDate() : value}`;
}

function showRow() {
  const row = Math.max(rowUi.row.selectedIndex, 0);
  inputs = model.inputs.map(({ values }) => values[row] ?? NaN);
  const { parts } = predicted(model, row, inputs), size = (at) => Math.abs(parts.get(model.inputs[at].name)?.[targetShown()] ?? 0);
  const order = [...inputs.keys()].sort((a, b) => size(b) - size(a));
  rowUi.values.replaceChildren(...order.map((at) => fieldFor(model.inputs[at], at)));
  showPrediction();
}

function showPrediction() {
  const row = Math.max(rowUi.row.selectedIndex, 0), target = targetShown(), { classes } = model;
  outcome = predicted(model, row, inputs);
  const actual = model.actual[row], mean = figureOf(outcome.means[target]), usual = figureOf(outcome.usual[target]);
  const isJoint = model.link === "softmax", hasClasses = classes.length > 0;
  const was = () => hasClasses ? classes[isJoint ? actual.indexOf(1) : actual[0]] : figureOf(model.log ? Math.exp(actual[target]) : actual[target]);
  const what = hasClasses ? `The probability of ${classes[isJoint ? target : 1]} is` : "The prediction is";
  const alike = model.exposure ? ` with the same ${model.exposure}` : "";
  const changed = [...inputs.keys()].filter((at) => !Object.is(inputs[at], model.inputs[at].values[row] ?? NaN));
  const origin = changed.length ? ` This is no real row: you changed ${changed.map(spelt).join(", ")}.` : actual ? ` This row was ${was()}.` : "";
  rowUi.prediction.textContent = `${what} ${mean}, against ${usual} for an average row${alike}.${origin}`;
  rowUi.listed.textContent = `Its values are: ${[...inputs.keys()].map(spelt).join(", ")}.`;
  draw(rowUi.parts);
}

function partsChart() {
  const isFactor = model.log || model.link !== "identity";
  const ranked = [...outcome.parts].map(([name, own]) => [name, own[targetShown()]]).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const rest = ranked.splice(MOST_PARTS);
  if (rest.length) ranked.push([`the other ${rest.length}`, rest.reduce((sum, [, part]) => sum + part, 0)]);
  ranked.reverse();
  const parts = ranked.map(([, part]) => part);
  const bars = {
    type: "bar", orientation: "h", x: parts, y: [...parts.keys()], hoverinfo: "skip", textposition: "outside", cliponaxis: false,
    text: parts.map((part) => (isFactor ? `× ${Math.exp(part).toPrecision(3)}` : (part > 0 ? "+" : "") + figureOf(part))),
    marker: { color: parts.map((part) => (part > 0 ? "#1f83c3" : "#de8f05")) },
  };
  const yaxis = { tickvals: bars.y, ticktext: ranked.map(([name]) => escaped(name.length > 30 ? `${name.slice(0, 29)}…` : name)), showgrid: false, zeroline: false };
  const low = Math.min(0, ...parts), high = Math.max(0, ...parts), room = 0.4 * (high - low) || 1;
  return { data: [bars], layout: { uirevision: false, yaxis, xaxis: { range: [low - room, high + room], showticklabels: !isFactor, showgrid: !isFactor, title: { text: "lowers it ← → raises it" } } } };
}

charts.set(rowUi.parts, partsChart);
rowUi.row.append(...model.rows.map((row) => new Option(`row ${row.toLocaleString("en")}`, row)));
rowUi.row.onchange = rowUi.reset.onclick = showRow;
addEventListener("restyle", showPrediction);
showRow();

for (const table of document.querySelectorAll("[data-name=rows] table")) {
  const place = [...table.tHead.rows[0].cells].findIndex((heading) => heading.textContent === "row");
  for (const cell of [...table.tBodies[0].rows].map((row) => row.cells[place])) {
    if (!model.rows.includes(Number(cell.dataset.v))) continue;
    const onclick = () => { rowUi.row.value = cell.dataset.v; showRow(); };
    cell.replaceChildren(element("a", { href: "#one", onclick }, cell.textContent));
  }
}
