// Point at a character, its Braille or its column, and the other two light up.

export default function ({ parentElement, data }) {
  const view = parentElement.closest(".st-key-encoding-view");

  function columnAt(plot, event) {
    const axis = plot._fullLayout.xaxis;
    return Math.round(axis.p2l(event.clientX - plot.getBoundingClientRect().left - axis._offset));
  }

  function light(plot, start, end, only) {
    for (const character of view.querySelectorAll("[data-start]")) {
      const { start: from, end: to } = character.dataset;
      character.classList.toggle("cc-on", from < end && to > start);
    }
    const columns = data.spans.flatMap(([from, to], i) => (from < end && to > start ? [i] : []));
    plot.querySelector(".cc-column")?.remove();
    if (!columns.length) return;
    const [first, last] = [only ?? columns[0], only ?? columns.at(-1)];
    const { xaxis, yaxis } = plot._fullLayout;
    const band = Object.assign(document.createElement("div"), { className: "cc-column" });
    band.dataset.column = first;
    Object.assign(band.style, {
      left: `${xaxis._offset + xaxis.l2p(first - 0.5)}px`,
      width: `${xaxis.l2p(last + 0.5) - xaxis.l2p(first - 0.5)}px`,
      top: `${yaxis._offset - 22}px`,
      height: `${yaxis._length + 22}px`,
    });
    plot.append(band);
  }

  view.onpointermove = view.onpointerdown = (event) => {
    const plot = view.querySelector(".js-plotly-plot");
    if (!plot?._fullLayout?.xaxis) return;
    const character = event.target.closest("[data-start]");
    if (character) return light(plot, +character.dataset.start, +character.dataset.end);
    const column = plot.contains(event.target) ? columnAt(plot, event) : -1;
    light(plot, ...(data.spans[column] ?? [0, 0]), column);
  };
  view.querySelector(".cc-column")?.remove(); // it belonged to the text before
}
