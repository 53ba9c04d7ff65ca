// Sort, search and save each table. A number's cell has its exact value in data-v.
const FIRST_ROWS = 15, PRINTED_ROWS = 100;
const root = document.documentElement;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// 15361 finds 15,361.
const bare = (text) => text.toLowerCase().replace(/(?<=\d),(?=\d)/g, "");

function valueOf(cell) {
  return "v" in cell.dataset ? Number(cell.dataset.v.replace("inf", "Infinity")) : cell.textContent;
}

function asCsv(rows) {
  // A spreadsheet would calculate a text that starts like a formula.
  const spelt = (cell) =>
    cell.dataset.v ?? `"${cell.textContent.replace(/^[-=+@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  return "\ufeff" + rows.map((row) => [...row.cells].map(spelt).join(",") + "\r\n").join("");
}

function enliven(box) {
  const { tHead: head, tBodies: [body] } = box.querySelector("table");
  const { name, total } = box.dataset;
  const count = (n) => Number(n).toLocaleString("en");
  const search = element("input", { type: "search", autocomplete: "off", placeholder: "Search", ariaLabel: `Search ${name}`, oninput: show });
  const more = element("button", { type: "button", onclick: () => { whole = !whole; show(); } });
  const status = element("span", { className: "quiet", role: "status" });
  let whole = false, found = [];

  function show() {
    const rows = [...body.rows], wanted = bare(search.value);
    const most = whole ? Infinity : root.classList.contains("paper") ? PRINTED_ROWS : FIRST_ROWS;
    found = rows.filter((row) => [...row.cells].some((cell) => bare(cell.textContent).includes(wanted)));
    const shown = new Set(found.slice(0, most));
    for (const row of rows) row.hidden = !shown.has(row);
    more.hidden = found.length <= FIRST_ROWS;
    more.textContent = whole ? "Show fewer" : "Show all";
    const held = rows.length < total ? ` The page holds the first ${count(rows.length)}, and the run's tables have the rest.` : "";
    const cut = root.classList.contains("paper") && shown.size < found.length ? " The page on screen has more." : "";
    status.textContent = shown.size < total ? `${count(shown.size)} of ${count(total)} rows.${held}${cut}` : "";
  }

  function sort(heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of head.rows[0].cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const texts = new Intl.Collator("en", { numeric: true });
    const order = (a, b) => (typeof a === "number" ? (a > b) - (a < b) : texts.compare(a, b));
    const keyed = [...body.rows].map((row) => [valueOf(row.cells[heading.cellIndex]), row]);
    keyed.sort(([a], [b]) => (a === "") - (b === "") || sign * order(a, b));
    body.append(...keyed.map(([, row]) => row));
    show();
  }

  function save() {
    const href = URL.createObjectURL(new Blob([asCsv([head.rows[0], ...found])], { type: "text/csv" }));
    element("a", { href, download: found.length < total ? `${name}, ${found.length} of ${total} rows.csv` : `${name}.csv` }).click();
  }

  for (const heading of head.rows[0].cells) {
    heading.dataset.label = heading.textContent;
    heading.replaceChildren(element("button", { type: "button", onclick: () => sort(heading) }, heading.textContent));
  }
  const saving = element("button", { type: "button", onclick: save }, "Save as CSV");
  // The box stands above the rows, so that it does not move as they are filtered.
  box.prepend(element("div", { className: "controls screen" }, search, saving));
  box.append(element("div", { className: "controls" }, more, status));
  addEventListener("restyle", show);
  new MutationObserver(show).observe(body, { childList: true });
  show();
}

document.querySelectorAll(".table").forEach(enliven);
