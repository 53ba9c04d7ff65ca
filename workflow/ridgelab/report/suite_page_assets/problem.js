// Show the curves and the runs of the chosen problem.
const { tolerance, problems } = JSON.parse(document.getElementById("problems").textContent);
const choice = document.getElementById("problem"), curves = document.getElementById("curves");
const COLOURS = ["#0173b2", "#de8f05", "#029e73", "#d55e00", "#cc78bc", "#ca9161"];
const DASHES = ["solid", "dash", "dot", "dashdot"];
const NUMBERS = [2, 3];

charts.set(curves, () => ({
  data: problems[choice.selectedIndex].runs.map(({ name, x, y }, place) => ({
    name, x, y,
    mode: "lines",
    line: { shape: "hv", color: COLOURS[place % COLOURS.length], dash: DASHES[(place + Math.floor(place / 12)) % DASHES.length] },
  })),
  layout: {
    uirevision: choice.selectedIndex + 1,
    showlegend: true,
    xaxis: { title: { text: "calls" }, type: "log", dtick: 1 },
    yaxis: { title: { text: "(J − J*) / (J₀ − J*)" }, type: "log", exponentformat: "power", range: [Math.log10(tolerance) - 1, 0.3] },
    shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: tolerance, y1: tolerance }],
  },
}));

function showProblem() {
  const { about, runs } = problems[choice.selectedIndex];
  const cell = (text, column) => {
    const made = element("td", {}, text);
    if (NUMBERS.includes(column)) made.dataset.v = "";
    return made;
  };
  document.getElementById("about").textContent = `${about} It is solved at the dotted line.`;
  document.getElementById("runs").replaceChildren(...runs.map(({ cells }) => element("tr", {}, ...cells.map(cell))));
  draw(curves);
}

choice.onchange = showProblem;
showProblem();
