// What all charts share. Users' text only ever becomes text nodes or is drawn on a canvas.

const job = JSON.parse(document.getElementById("data").textContent);
const AXIS_FONT = "11px system-ui, sans-serif";
const plots = [];
let shown = { min: 0, max: job.seconds };

const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

function addButton(parent, text, label, onClick) {
  const button = add(parent, "button", "", text);
  button.title = label;
  button.onclick = onClick;
  return button;
}

const present = (values) => values.filter((value) => value !== null);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const figure = (value, digits = 3) => String(Number(value.toPrecision(digits)));
const cellTimes = (cells) => cells.map((_, cell) => ((cell + 0.5) * job.seconds) / cells.length);

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2;
}

function duration(seconds) {
  if (seconds < 59.5) return seconds === 0 ? "0" : `${figure(seconds)} s`;
  const inHours = seconds >= 3599.5;
  const small = Math.round(inHours ? seconds / 60 : seconds);
  const [large, rest] = [Math.floor(small / 60), small % 60];
  const units = inHours ? ["h", "min"] : ["min", "s"];
  return rest ? `${large} ${units[0]} ${rest} ${units[1]}` : `${large} ${units[0]}`;
}

function unitAndScope(chart) {
  const per = { job: "", cpu: "per CPU", gpu: "per GPU" }[chart.scope] ?? `per ${chart.scope}`;
  const others = chart.includesOthers ? "(with other jobs)" : "";
  return [chart.unit, per.replace("_", " "), others].filter(Boolean).join(" ");
}

function axis(options) {
  const faint = { stroke: colour("grid"), width: 1 };
  return { font: AXIS_FONT, stroke: colour("faint"), grid: faint, ticks: { show: false }, ...options };
}

function timeAxis(options) {
  const minutes = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10080, 43200, 525600];
  const incrs = [0.001, 0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, ...minutes.map((m) => 60 * m)];
  return axis({ incrs, size: 24, space: 72, values: (_, ticks) => ticks.map(duration), ...options });
}

// Zooms every chart over time.
function show(min, max) {
  const width = Math.min(Math.max(max - min, job.seconds / 60), job.seconds);
  const start = Math.min(Math.max(min, 0), job.seconds - width);
  shown = { min: start, max: start + width };
  for (const plot of plots) if (plot.overTime) plot.setScale("x", shown);
}

function addPlot(parent, options, data) {
  const box = add(parent, "div");
  const plot = new uPlot({ width: box.clientWidth, legend: { show: false }, ...options }, data, box);
  plots.push(plot);
  return plot;
}

function addTimePlot(parent, { hooks, yScale, ...options }, data) {
  const zoomToSelection = (plot) => {
    const { left, width } = plot.select;
    if (width > 4) show(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
    plot.setSelect({ left: 0, width: 0 }, false);
  };
  const cursor = {
    y: false,
    points: { show: false },
    drag: { setScale: false },
    bind: { dblclick: () => () => show(0, job.seconds) },
  };
  const scales = { x: { time: false, range: () => [shown.min, shown.max] }, y: yScale };
  const allHooks = { ...hooks, setSelect: [zoomToSelection] };
  addPlot(parent, { cursor, scales, hooks: allHooks, ...options }, data).overTime = true;
}

// Calls draw(context, x, y) with functions from values to the canvas's pixels.
function drawInside(plot, draw) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.font = `${11 * uPlot.pxRatio}px system-ui, sans-serif`;
  ctx.textBaseline = "bottom";
  draw(ctx, (value) => plot.valToPos(value, "x", true), (value) => plot.valToPos(value, "y", true));
  ctx.restore();
}

function shadePauses(plot) {
  drawInside(plot, (context, x) => {
    context.fillStyle = colour("pause");
    for (const [from, to] of job.pauses) {
      const width = Math.max(x(to) - x(from), 2 * uPlot.pxRatio);
      context.fillRect(x(from), plot.bbox.top, width, plot.bbox.height);
    }
  });
}

function drawDot(context, x, y, radius, fill) {
  context.beginPath();
  context.arc(x, y, radius * uPlot.pxRatio, 0, 2 * Math.PI);
  context.fillStyle = fill;
  context.fill();
}
