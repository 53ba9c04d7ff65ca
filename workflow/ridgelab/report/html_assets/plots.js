// Unpack Plotly, and keep every chart in step with the theme, the window and the printer.
const charts = new Map();
const prefersDark = matchMedia("(prefers-color-scheme: dark)"), inPrint = matchMedia("print");
let dark = prefersDark.matches, printing = false, closed = [];

function draw(box) {
  if (!window.Plotly || !box.offsetWidth) return;
  const style = getComputedStyle(root), [ink, rule] = ["--ink", "--rule"].map((name) => style.getPropertyValue(name));
  const { data, layout } = charts.get(box)();
  const axis = { gridcolor: rule, zerolinecolor: ink, linecolor: rule, automargin: true, exponentformat: "SI", minexponent: 4, separatethousands: true, title: { standoff: 6 } };
  const template = {
    layout: {
      font: { color: ink, family: "system-ui, sans-serif", size: box.offsetWidth < 400 ? 10 : 12 },
      // A saved image keeps this colour. On a clear one, a dark theme's text could not be read.
      paper_bgcolor: style.getPropertyValue("--paper"),
      plot_bgcolor: "rgba(0,0,0,0)",
      colorway: ["#1f83c3", "#de8f05", "#029e73", "#d55e00", "#cc78bc", "#ca9161", "#8c7ae6", "#56b4e9"],
      margin: { l: 10, r: 10, t: 28, b: 10 },
      legend: { orientation: "h", yref: "container", y: 0, yanchor: "bottom" },
      modebar: { bgcolor: "rgba(0,0,0,0)", color: style.getPropertyValue("--quiet"), activecolor: ink },
      // On a touch screen, a drag must scroll the page until a tool is chosen.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      shapedefaults: { line: { color: ink, width: 1, dash: "dot" } },
      xaxis: axis,
      yaxis: axis,
    },
  };
  const size = { width: box.offsetWidth, height: box.offsetHeight };
  const modeBarButtons = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]];
  return Plotly.react(box, data, { uirevision: true, ...layout, ...size, template }, { displaylogo: false, modeBarButtons, toImageButtonOptions: { filename: box.ariaLabel?.slice(0, 60), scale: 2 } });
}

const drawAll = () => Promise.all([...charts.keys()].map(draw));

function restyle() {
  // The media query lapses while a print is set up, and charts of screen width would shrink the sheet.
  const paper = printing || inPrint.matches;
  root.classList.toggle("paper", paper);
  root.classList.toggle("dark", dark && !paper);
  if (paper) closed.push(...document.querySelectorAll("details:not([open]):not(.screen)"));
  for (const details of paper ? closed : closed.splice(0)) details.open = paper;
  dispatchEvent(new Event("restyle"));
  drawAll();
}

async function unpack() {
  const packed = document.getElementById("plotly");
  if (packed) {
    const bytes = Uint8Array.from(atob(packed.textContent), (c) => c.charCodeAt(0));
    const source = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
    document.head.append(element("script", { textContent: source }));
    await drawAll();
  }
  root.classList.add("ready");
}

for (const data of document.querySelectorAll(".chart script")) {
  const spec = JSON.parse(data.textContent);
  charts.set(data.previousElementSibling, () => spec);
}
Object.assign(document.getElementById("theme"), { hidden: false, onclick: () => { dark = !dark; restyle(); } });
prefersDark.onchange = () => { dark = prefersDark.matches; restyle(); };
inPrint.onchange = () => restyle();
addEventListener("beforeprint", () => { printing = true; restyle(); });
addEventListener("afterprint", () => { printing = false; restyle(); });
addEventListener("resize", drawAll);
restyle();
const unpacked = unpack();
