// A chart that mouse, finger and keyboard can read and zoom. uPlot only paints it, and its element
// outlives each painting, so that fresh data does not disturb whoever is reading.
//
// A view says what to show:
//   label             the text that stands for the picture
//   options(width)    for uPlot, as is `data`
//   xs                the places that can be read, in order
//   ys                their heights, if they are scattered dots
//   rows              how many rows there are to choose from, if any
//   read(index, row)  a reading for the tooltip

const SHORTEST_DRAG = 8;

class Chart {
  element = make("div", "chart");
  #canvas = make("div", "canvas");
  #mark = make("div", "mark");
  #selection = make("div", "selection");
  #view = null;
  #spot = null; // What was last read: { x, row }.
  #pointer = null; // Where that was, unless by keyboard.
  #dragFrom = null;

  constructor(zoom = null) {
    this.zoom = zoom;
    const { element } = this;
    element.chart = this;
    element.tabIndex = 0;
    // Screen readers pass the arrow keys on only to an application.
    element.role = "application";
    element.ariaRoleDescription = "chart";
    this.#mark.hidden = this.#selection.hidden = true;
    element.append(this.#canvas, this.#mark, this.#selection);
    element.onpointerdown = (event) => this.#press(event);
    element.onpointermove = (event) => this.#move(event);
    element.onpointerup = (event) => this.#release(event);
    element.onpointercancel = element.onblur = () => this.#cancel();
    // A finger leaves when it is lifted, and what it tapped is yet to be read.
    element.onpointerleave = (event) => event.pointerType === "touch" || this.leave();
    element.ondblclick = () => zoom?.reset();
    element.onkeydown = (event) => this.#key(event);
    element.onfocus = () => element.matches(":focus-visible") && this.#step(0, 0);
    zoom?.addEventListener("change", () => this.#followZoom());
  }

  // It is painted by the next paintCharts().
  set view(view) {
    this.#view = view;
    this.element.ariaLabel = view.label;
  }

  paint(width) {
    const options = { width, legend: { show: false }, cursor: { show: false }, ...this.#view.options(width) };
    if (this.zoom) options.scales.x = { time: false, range: () => this.zoom.range };
    this.plot?.destroy();
    // uPlot takes its size a moment later, and the page must not jump in between.
    this.#canvas.style.height = `${options.height}px`;
    this.plot = new uPlot(options, this.#view.data, this.#canvas);
    queueMicrotask(() => this.follow());
  }

  // Keeps the tooltip true when the chart moves or changes under it.
  follow() {
    if (tooltip.owner !== this) return;
    if (this.#pointer) this.#point(this.#pointer);
    else this.#show(this.#nearest(this.#spot.x), this.#spot.row);
  }

  leave() {
    this.#mark.hidden = true;
    if (tooltip.owner !== this) return;
    tooltip.owner = null;
    tooltip.box.hidden = true;
  }

  get #area() {
    return this.plot.over.getBoundingClientRect();
  }

  #valueAt(clientX) {
    const { left, width } = this.#area;
    return this.plot.posToVal(clamp(clientX - left, 0, width), "x");
  }

  #nearest(x) {
    const [from, to] = this.zoom?.range ?? [-Infinity, Infinity];
    return indexOfLeast(this.#view.xs.map((own) => (own < from || own > to ? Infinity : Math.abs(own - x))));
  }

  #followZoom() {
    const [min, max] = this.zoom.range;
    this.plot?.setScale("x", { min, max });
    queueMicrotask(() => this.follow());
  }

  // In the window's pixels.
  #place(element, left, top, width, height) {
    const own = this.element.getBoundingClientRect();
    const box = { left: left - own.left, top: top - own.top, width, height };
    for (const [side, pixels] of Object.entries(box)) element.style[side] = `${pixels}px`;
    element.hidden = false;
  }

  #show(index, chosenRow) {
    const { xs, ys, rows = 1, read } = this.#view;
    const row = clamp(chosenRow, 0, rows - 1);
    const area = this.#area;
    const x = area.left + this.plot.valToPos(xs[index], "x");
    const height = ys ? 12 : area.height / rows;
    const top = area.top + (ys ? this.plot.valToPos(ys[index], "y") - height / 2 : row * height);
    const width = ys || rows > 1 ? 12 : 2;
    if (tooltip.owner !== this) tooltip.owner?.leave();
    this.#spot = { x: xs[index], row };
    this.#place(this.#mark, x - width / 2, top, width, height);
    const reading = read(index, row);
    tooltip.show(this, reading, this.#pointer?.clientX ?? x, this.#pointer?.clientY ?? top + height / 2);
    if (top + height < 0 || top > innerHeight) tooltip.box.hidden = true;
    return reading;
  }

  #point({ clientX, clientY }) {
    const { xs, ys, rows = 1 } = this.#view;
    const area = this.#area;
    const [left, top] = [clientX - area.left, clientY - area.top];
    if (top < 0 || top > area.height) return this.leave();
    const away = (x, at) =>
      Math.hypot(this.plot.valToPos(x, "x") - left, this.plot.valToPos(ys[at], "y") - top);
    this.#pointer = { clientX, clientY };
    this.#show(
      ys ? indexOfLeast(xs.map(away)) : this.#nearest(this.#valueAt(clientX)),
      Math.floor((rows * top) / area.height),
    );
  }

  #press(event) {
    this.#point(event);
    if (!this.zoom || event.button !== 0 || !event.isPrimary) return;
    this.#dragFrom = event.clientX;
    this.element.setPointerCapture(event.pointerId);
  }

  #move(event) {
    this.#point(event);
    if (this.#dragFrom === null) return;
    const { left, right, top, height } = this.#area;
    const [from, to] = [this.#dragFrom, event.clientX].map((x) => clamp(x, left, right));
    this.#place(this.#selection, Math.min(from, to), top, Math.abs(to - from), height);
  }

  #release({ clientX }) {
    const from = this.#dragFrom ?? clientX;
    this.#dragFrom = null;
    this.#selection.hidden = true;
    const ends = [this.#valueAt(from), this.#valueAt(clientX)].sort((a, b) => a - b);
    if (Math.abs(clientX - from) < SHORTEST_DRAG || ends[0] === ends[1]) return;
    this.leave();
    this.zoom.show(...ends);
  }

  #cancel() {
    this.#dragFrom = null;
    this.#selection.hidden = true;
    this.leave();
  }

  // Stays within the zoom, but takes that along by single steps.
  #step(across, down) {
    const { xs } = this.#view;
    const { x, row } = this.#spot ?? { x: xs[0], row: 0 };
    const [from, to] = this.zoom?.range ?? [xs[0], xs.at(-1)];
    const index = Number.isFinite(across)
      ? clamp(this.#nearest(x) + across, 0, xs.length - 1)
      : this.#nearest(across < 0 ? from : to);
    this.#pointer = null;
    tooltip.say(this.#show(index, row + down));
    if (xs[index] < from || xs[index] > to)
      this.zoom.show(xs[index] - (to - from) / 2, xs[index] + (to - from) / 2);
  }

  #key(event) {
    if (event.ctrlKey || event.altKey || event.metaKey) return;
    const stride = event.shiftKey ? 10 : 1;
    const zoomBy = (factor) => this.zoom && (() => this.zoom.scale(factor, this.#spot?.x));
    const action = {
      ArrowLeft: () => this.#step(-stride, 0),
      ArrowRight: () => this.#step(stride, 0),
      ArrowUp: this.#view.rows && (() => this.#step(0, -stride)),
      ArrowDown: this.#view.rows && (() => this.#step(0, stride)),
      Home: () => this.#step(-Infinity, 0),
      End: () => this.#step(Infinity, 0),
      Escape: () => this.leave(),
      "+": zoomBy(0.5),
      "=": zoomBy(0.5),
      "-": zoomBy(2),
      0: () => this.zoom?.reset(),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

function paintCharts(within = document, isStale = () => true) {
  // All are measured first, so that the page is laid out once.
  const widths = [...within.querySelectorAll(".chart")].map((element) => [
    element.chart,
    element.clientWidth,
  ]);
  for (const [chart, width] of widths) if (width > 0 && isStale(chart, width)) chart.paint(width);
}

function paintForPrinting(printing) {
  document.documentElement.classList.toggle("printing", printing);
  paintCharts();
}

// Not the window's size: the charts themselves may bring a scroll bar.
new ResizeObserver(() =>
  requestAnimationFrame(() => paintCharts(document, (chart, width) => chart.plot?.width !== width)),
).observe(document.body);
addEventListener("scroll", () => tooltip.owner?.follow());
addEventListener("pointerdown", (event) => event.target.chart || tooltip.owner?.leave());
addEventListener("beforeprint", () => paintForPrinting(true));
addEventListener("afterprint", () => paintForPrinting(false));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => paintCharts());
