// The named wall. Python draws the buttons, and hears which one is pressed. Arrow keys move on.

export default function ({ parentElement, data, setTriggerValue }) {
  let wall = parentElement.querySelector(".cc-tiles");
  if (!wall) {
    wall = Object.assign(document.createElement("div"), { className: "cc-tiles", role: "group" });
    wall.ariaLabel = "Kernels";
    parentElement.append(wall);
  }
  if (wall.drawn !== data.html) {
    const focused = wall.contains(document.activeElement) && document.activeElement.value;
    wall.innerHTML = wall.drawn = data.html;
    if (focused) wall.querySelector(`[value="${focused}"]`)?.focus({ preventScroll: true });
  }
  if (wall.sorted !== data.sorted) wall.scrollTop = 0;
  wall.sorted = data.sorted;

  wall.onclick = ({ target }) => {
    const tile = target.closest("button");
    if (tile) setTriggerValue("kernel", Number(tile.value));
  };
  wall.onkeydown = (event) => {
    const columns = getComputedStyle(wall).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
    if (!step) return;
    event.preventDefault();
    const tiles = [...wall.querySelectorAll("button")];
    tiles[tiles.indexOf(event.target) + step]?.focus();
  };
}
