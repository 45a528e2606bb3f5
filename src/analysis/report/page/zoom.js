// The stretch of time that some charts show together.

class Zoom extends EventTarget {
  start = 0;
  end = 0;
  narrowest = 0;
  #range = null; // Null for all of it, however long that becomes.

  get whole() {
    return this.#range === null;
  }

  get range() {
    return this.#range ?? [this.start, this.end];
  }

  show(from, to) {
    const before = String(this.range);
    const width = Math.max(to - from, this.narrowest);
    const start = clamp((from + to - width) / 2, this.start, this.end - width);
    this.#range = width < 0.999 * (this.end - this.start) ? [start, start + width] : null;
    if (String(this.range) !== before) this.dispatchEvent(new Event("change"));
  }

  reset() {
    this.show(this.start, this.end);
  }

  scale(factor, around = mean(this.range)) {
    const [from, to] = this.range;
    if (factor < 1 && to - from <= 1.001 * this.narrowest) return;
    this.show(around + (from - around) * factor, around + (to - around) * factor);
  }

  pan(share) {
    const [from, to] = this.range;
    this.show(from + share * (to - from), to + share * (to - from));
  }
}

function button(text, label, onClick) {
  const element = make("button", "", text);
  element.type = "button";
  if (label) element.title = element.ariaLabel = label;
  element.onclick = onClick;
  return element;
}

function zoomBar(zoom) {
  const status = make("span", "note");
  const tell = () => {
    const [from, to] = zoom.range.map(duration);
    status.textContent = zoom.whole ? "or drag across a chart" : `${from} to ${to}`;
  };
  status.role = "status";
  zoom.addEventListener("change", tell);
  tell();
  const bar = make(
    "div",
    "controls zoom",
    button("+", "Zoom in", () => zoom.scale(0.5)),
    button("−", "Zoom out", () => zoom.scale(2)),
    button("←", "Earlier", () => zoom.pan(-0.5)),
    button("→", "Later", () => zoom.pan(0.5)),
    button("All", "Show all the time", () => zoom.reset()),
    status,
    make("span", "note keys", "In a chart, the arrow keys read values, + and − zoom, and 0 shows all"),
  );
  bar.role = "group";
  bar.ariaLabel = "Zoom";
  return bar;
}
