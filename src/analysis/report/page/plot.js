// Axes and painting, for uPlot.

const AXIS_FONT = "11px system-ui, sans-serif";
const NO_SERIES = { paths: () => null, points: { show: false } };

function axis(options) {
  const faint = { stroke: colour("grid"), width: 1 };
  return { font: AXIS_FONT, stroke: colour("faint"), grid: faint, ticks: { show: false }, ...options };
}

// The time since the start, and under it the clock's.
function timeAxis(clock, options) {
  const minutes = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10080, 43200, 525600];
  const incrs = [0.001, 0.01, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, ...minutes.map((m) => 60 * m)];
  const label = (step) => (seconds) => {
    const shown = clockAt(clock, seconds);
    if (!shown) return duration(seconds);
    const time = step < 600 ? shown.time : shown.time.slice(0, 5);
    return `${duration(seconds)}\n${step < 86400 ? time : shown.day}`;
  };
  const values = (_plot, ticks, _axis, _space, step) => ticks.map(label(step));
  return axis({ incrs, size: clock.length > 0 ? 36 : 24, space: 76, lineGap: 1.25, values, ...options });
}

function textWidth(texts) {
  const context = (textWidth.context ??= make("canvas").getContext("2d"));
  context.font = AXIS_FONT;
  return Math.ceil(Math.max(0, ...texts.map((text) => context.measureText(text).width)));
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
  draw(
    ctx,
    (value) => plot.valToPos(value, "x", true),
    (value) => plot.valToPos(value, "y", true),
  );
  ctx.restore();
}

const shade = (spans) => (plot) =>
  drawInside(plot, (context, x) => {
    context.fillStyle = colour("pause");
    for (const [from, to] of spans) {
      const width = Math.max(x(to) - x(from), 2 * uPlot.pxRatio);
      context.fillRect(x(from), plot.bbox.top, width, plot.bbox.height);
    }
  });

function drawDot(context, x, y, radius, fill) {
  context.beginPath();
  context.arc(x, y, radius * uPlot.pxRatio, 0, 2 * Math.PI);
  context.fillStyle = fill;
  context.fill();
}
