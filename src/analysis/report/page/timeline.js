// One metric over time: the median of the nodes or GPUs, in a band from the lowest to the highest.

const THRESHOLD_COLOURS = { resume: "fine", pause: "warning", critical: "critical" };
const thresholds = Object.entries(job.thresholds).filter(([, celsius]) => celsius !== null);
const isGuarded = (chart) => chart.metric === "gpu_temperature";

function drawGuard(plot) {
  drawInside(plot, (context, x, y) => {
    const { left, width } = plot.bbox;
    context.lineWidth = uPlot.pxRatio;
    context.setLineDash([5 * uPlot.pxRatio, 4 * uPlot.pxRatio]);
    for (const [name, celsius] of thresholds) {
      context.strokeStyle = colour(THRESHOLD_COLOURS[name]);
      context.beginPath();
      context.moveTo(left, y(celsius));
      context.lineTo(left + width, y(celsius));
      context.stroke();
    }
    for (const [time, celsius, kind] of job.events) {
      drawDot(context, x(time), y(celsius), 3.5, colour(THRESHOLD_COLOURS[kind] ?? "critical"));
    }
  });
}

// From zero, so that noise does not look like change; temperatures have no such zero.
function valueRange(chart, guarded) {
  const values = present([...chart.median, ...chart.lowest, ...chart.highest]);
  if (guarded) values.push(...[...thresholds, ...job.events].map((mark) => mark[1]));
  if (values.length === 0) return [0, 1];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  if (chart.unit === "°C") return [low - 3, high + 6];
  const percentOfAll = chart.unit === "%" && high <= 100 && /usage_user|utilization/.test(chart.metric);
  return [Math.min(0, 1.05 * low), percentOfAll ? 104 : Math.max(0, 1.08 * high) || 1];
}

function addTimeline(parent, chart) {
  const guarded = isGuarded(chart);
  const box = add(parent, "figure", guarded ? "wide" : "");
  const caption = add(box, "figcaption");
  add(caption, "b", "", chart.metric);
  caption.append(` ${unitAndScope(chart)}`);
  add(caption, "span", "", chart.description || "\u00a0");
  // Not in the chart, where the readings and a threshold close by would cover them.
  if (guarded) {
    const legend = add(box, "div", "legend");
    for (const [name, celsius] of thresholds) add(legend, "span", THRESHOLD_COLOURS[name], `${name} ${celsius} °C`);
  }

  const spread = chart.members > 1;
  const times = cellTimes(chart.median);
  const describe = ({ cursor: { idx } }) => {
    readout.textContent = "";
    if (idx == null || chart.median[idx] === null) return;
    const range = spread ? ` (${figure(chart.lowest[idx])} to ${figure(chart.highest[idx])})` : "";
    readout.textContent = `${duration(times[idx])}: ${figure(chart.median[idx])} ${chart.unit}${range}`;
  };
  const edge = { stroke: "transparent", points: { show: false } };
  const line = { stroke: colour("line"), width: 1.5, points: { show: false } };
  const holder = add(box, "div");
  const readout = add(box, "div", "readout");
  addTimePlot(
    holder,
    {
      height: guarded ? 210 : 125,
      padding: [8, 14, 0, 0],
      yScale: { range: valueRange(chart, guarded) },
      axes: [timeAxis(), axis({ size: 46, space: 24, values: (_, all) => all.map((v) => figure(v)) })],
      series: spread ? [{}, line, edge, edge] : [{}, line],
      bands: spread ? [{ series: [3, 2], fill: colour("band") }] : [],
      hooks: { drawAxes: [shadePauses], draw: guarded ? [drawGuard] : [], setCursor: [describe] },
    },
    spread ? [times, chart.median, chart.lowest, chart.highest] : [times, chart.median],
  );
}

// Simulated temperatures are not stored, but what the guard did about them is.
function chartOfEventsAlone() {
  return {
    metric: "gpu_temperature",
    description: `${job.simulated ? "SIMULATED, and known" : "Known"} only at the guard's events`,
    unit: "°C",
    scope: "job",
    members: 1,
    median: [null, null],
    lowest: [],
    highest: [],
  };
}

function addZoomButtons(parent) {
  const controls = add(parent, "div", "controls zoom");
  const move = (left, right) => () => {
    const width = shown.max - shown.min;
    show(shown.min + left * width, shown.max + right * width);
  };
  addButton(controls, "+", "Zoom in", move(0.25, -0.25));
  addButton(controls, "−", "Zoom out", move(-0.5, 0.5));
  addButton(controls, "←", "Earlier", move(-0.5, -0.5));
  addButton(controls, "→", "Later", move(0.5, 0.5));
  addButton(controls, "All", "Show the whole job", () => show(0, job.seconds));
  add(controls, "span", "note", "or drag across a chart");
}

function isAlwaysZero(chart) {
  const values = present([...chart.median, ...chart.lowest, ...chart.highest]);
  return values.length > 0 && values.every((value) => value === 0);
}

function addSectionOverTime(parent, title, charts) {
  const section = add(parent, "section");
  add(section, "h2", "", title);
  if (charts.length === 0) return section;
  const notes = [];
  const members = new Set(charts.filter((chart) => chart.members > 1).map((chart) => `${chart.member}s`));
  if (members.size > 0) {
    const all = [...members].join(" or ");
    notes.push(`The line is the median of the ${all}; the band runs from the lowest to the highest.`);
  }
  if (job.pauses.length > 0) notes.push("Pauses are shaded.");
  if (job.timelines.includes(charts[0])) {
    const step = duration(job.seconds / charts[0].median.length);
    notes.push(`A point stands for ${step.replaceAll(" ", "\u00a0")}.`);
  }
  add(section, "p", "note", notes.join(" "));
  addZoomButtons(section);
  const grid = add(section, "div", "grid");
  for (const chart of charts) addTimeline(grid, chart);
  return section;
}

function addTemperature(parent) {
  const chart = job.timelines.find(isGuarded) ?? (job.events.length > 0 ? chartOfEventsAlone() : null);
  if (chart) addSectionOverTime(parent, "Heat", [chart]);
}

function addTimelines(parent) {
  const charts = job.timelines.filter((chart) => !isGuarded(chart));
  if (charts.length === 0) return;
  const section = addSectionOverTime(parent, "Over time", charts.filter((chart) => !isAlwaysZero(chart)));
  const zeros = charts.filter(isAlwaysZero).map((chart) => chart.metric);
  if (zeros.length > 0) add(section, "p", "note", `Always zero: ${zeros.join(", ")}.`);
}
