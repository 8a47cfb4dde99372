// What every page has: large type, "Copy link", and the download buttons under figures.

const MAX_LINK_LENGTH = 8000; // servers and chat programs refuse longer addresses

export default function ({ parentElement, data }) {
  document.documentElement.classList.toggle("cc-large", data.large);
  document.onclick = saveFigure;
  if (!parentElement.querySelector("button")) {
    parentElement.insertAdjacentHTML(
      "beforeend",
      `<button class="cc-chip" aria-live="polite">Copy link</button>
      <input class="cc-link" aria-label="Link" readonly hidden>`,
    );
  }
  const button = parentElement.querySelector("button");
  button.onclick = async () => {
    button.textContent = await copyLink(data, parentElement.querySelector("input"));
    setTimeout(() => (button.textContent = "Copy link"), 2500);
  };
}

async function copyLink(data, field) {
  // While a text box is on the page, the browser's text is the newest.
  const text = document.querySelector("#cc-input")?.value ?? data.text;
  const address = new URL(location); // it already names the open tab
  address.searchParams.set("model", data.model);
  address.searchParams.set("text", text);
  const link = address.href;
  if (link.length > MAX_LINK_LENGTH) return "Too long for a link";
  history.replaceState(history.state, "", link);
  try {
    await navigator.clipboard.writeText(link);
    return "Copied";
  } catch {
    // Browsers keep the clipboard from pages that another machine serves over plain HTTP.
    Object.assign(field, { value: link, hidden: false, onblur: () => (field.hidden = true) });
    field.select();
    return "Copy this link";
  }
}

// Streamlit takes Plotly's own download button away along with its tables' unescaped CSV export.
function saveFigure({ target }) {
  if (!target.matches?.(".cc-save button")) return;
  const { format } = target.dataset;
  const filename = target.parentElement.dataset.name;
  const plot = target.closest('[data-testid="stVerticalBlock"]').querySelector(".js-plotly-plot");
  Plotly.downloadImage(plot, { format, filename, scale: format === "png" ? 2 : 1 });
}
