// Show a heat-map cell's numbers. Each map gives its box as fractions of the figure, from bottom left.
const tip = document.getElementById("tip");

function showTip(text, { clientX, clientY }) {
  tip.textContent = text;
  tip.hidden = !text;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${Math.max(0, Math.min(clientX + 14, room))}px`;
  tip.style.top = `${Math.max(0, clientY - tip.offsetHeight - 10)}px`;
}

function describe(map, x, y) {
  const [left, bottom, width, height] = map.box;
  const column = Math.floor(((x - left) / width) * map.betas.length);
  const row = Math.floor(((bottom + height - y) / height) * map.alphas.length);
  if (!(column in map.betas && row in map.alphas)) return null;
  const cell = row * map.betas.length + column;
  const lines = map.fields.map(([name, values]) => `${name}: ${values[cell]}`);
  return [`α = ${map.alphas[row]}, β = ${map.betas[column]}`, ...lines].join("\n");
}

for (const data of document.querySelectorAll(".drawn script")) {
  const maps = JSON.parse(data.textContent);
  const image = data.parentElement.querySelector("img");
  const show = (event) => {
    const box = image.getBoundingClientRect();
    const x = (event.clientX - box.left) / box.width;
    const y = (box.bottom - event.clientY) / box.height;
    showTip(maps.map((map) => describe(map, x, y)).find(Boolean) ?? "", event);
  };
  image.addEventListener("mousemove", show);
  image.addEventListener("click", show);
  image.addEventListener("mouseleave", () => (tip.hidden = true));
}
document.addEventListener("scroll", () => (tip.hidden = true), true);

for (const button of document.querySelectorAll(".drawn button")) {
  button.onclick = () => (button.ariaPressed = button.closest("figure").classList.toggle("large"));
}

for (const link of document.querySelectorAll(".drawn .save")) link.href = link.closest("figure").querySelector("img").src;
