// One metric over time: a line for each of a few nodes or GPUs, or else their median in a band.

const THRESHOLD_TONES = { resume: "fine", pause: "warning", critical: "critical" };
const SENSORS = {
  core: { metric: "gpu_temperature", title: "GPU temperature" },
  memory: { metric: "gpu_memory_temperature", title: "GPU memory temperature" },
  junction: { title: "GPU junction temperature" },
};

function scopeInWords({ scope, includesOthers }) {
  const per = { job: "", cpu: "per CPU", gpu: "per GPU" }[scope] ?? `per ${scope.replace("_", " ")}`;
  return [per, includesOthers && "(with other jobs)"].filter(Boolean).join(" ");
}

const valuesOf = (line) =>
  present([...SERIES_OF_TIMELINE.map((name) => line[name]), ...line.each.map(({ cells }) => cells)].flat());

function isAlwaysZero(line) {
  const values = valuesOf(line);
  return values.length > 0 && values.every((value) => value === 0);
}

function ownLines({ each, edges, member }, tones) {
  const names = shortNames(
    each.map(({ name }) => name),
    28,
  );
  const lines = each.map(({ name, cells }, at) => ({
    name: names[at],
    cells,
    edges,
    tone: tones.get(name) ?? "line",
    bold: tones.has(name),
  }));
  lines.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const [odd, usual] = [true, false].map((bold) => lines.filter((line) => line.bold === bold));
  const legend = odd.map(({ name, tone }) => legendEntry(name, tone));
  const rest = odd.length > 0 ? `${usual.length} other ${member}s` : `each of ${usual.length} ${member}s`;
  if (usual.length > 0) legend.push(legendEntry(usual.length === 1 ? usual[0].name : rest, "line"));
  return { lines, bands: [], legend };
}

function medianInBand({ median: cells, lowest, highest, edges, members, member }) {
  if (members === 1) return { lines: [{ name: "Mean", cells, edges, tone: "line" }], bands: [], legend: [] };
  return {
    lines: [{ name: `Median ${member}`, cells, edges, tone: "line" }],
    bands: [{ name: `All ${member}s`, low: lowest, high: highest, edges, tone: "band" }],
    legend: [
      legendEntry(`median of ${members} ${member}s`, "line"),
      legendEntry("lowest to highest", "band", "area"),
    ],
  };
}

// A peak of one cell is too thin to catch the eye.
function markOfPeak({ most, edges }, peak) {
  if (most.indexOf(peak) !== most.lastIndexOf(peak)) return [];
  const time = middles(edges)[most.indexOf(peak)];
  return [
    (plot) => drawInside(plot, (context, x, y) => drawDot(context, x(time), y(peak), 2.5, colour("faint"))),
  ];
}

function timelineFigure(line, job, tones) {
  const { least, most, edges, unit, metric } = line;
  const drawn = line.each.length > 0 ? ownLines(line, tones) : medianInBand(line);
  const peak = Math.max(...present(most));
  if (Number.isFinite(peak))
    drawn.bands.push({
      name: "Single readings",
      low: least,
      high: most,
      edges,
      tone: "extremes",
      outline: "peak",
    });
  return {
    ...line,
    ...drawn,
    per: scopeInWords(line),
    aside: line.max == null ? "" : `max ${withUnit(line.max, unit)}`,
    painters: Number.isFinite(peak) ? markOfPeak(line, peak) : [],
    marks: unit === "%" && /usage_user|utilization/.test(metric) ? [100] : [],
    clock: job.clock,
    pauses: job.pauses,
    height: 150,
  };
}

const paintGuard = (thresholds, events) => (plot) =>
  drawInside(plot, (context, x, y) => {
    const { left, width } = plot.bbox;
    context.lineWidth = uPlot.pxRatio;
    context.setLineDash([5 * uPlot.pxRatio, 4 * uPlot.pxRatio]);
    for (const [kind, celsius] of thresholds) {
      context.strokeStyle = colour(THRESHOLD_TONES[kind]);
      context.beginPath();
      context.moveTo(left, y(celsius));
      context.lineTo(left + width, y(celsius));
      context.stroke();
    }
    for (const { time, celsius, kind } of events) {
      drawDot(context, x(time), y(celsius), 5.5, colour("card"));
      drawDot(context, x(time), y(celsius), 4, colour(THRESHOLD_TONES[kind] ?? "critical"));
    }
  });

// For a sensor that is simulated, or that only the guard reads.
function figureOfEvents(sensor, events, job) {
  const edges = evenEdges(180, 0, job.seconds);
  const cells = Array(180).fill(null);
  for (const { time, celsius } of events) {
    const cell = clamp(Math.floor(time / edges[1]), 0, cells.length - 1);
    cells[cell] = Math.max(cells[cell] ?? celsius, celsius);
  }
  return {
    title: sensor,
    ...SENSORS[sensor],
    unit: "°C",
    description: `${job.simulated ? "SIMULATED, and known" : "Known"} only at the guard's events`,
    lines: [{ name: "At the guard's events", cells, edges }],
    legend: [],
    clock: job.clock,
    pauses: job.pauses,
  };
}

// Null if nothing is known of it.
function sensorFigure(sensor, job, tones) {
  const events = job.events.filter((event) => event.sensor === sensor);
  const line = sameMetric(job.timelines, SENSORS[sensor] ?? {});
  if (!line && events.length === 0) return null;
  const drawn = line ? timelineFigure(line, job, tones) : figureOfEvents(sensor, events, job);
  // The job's thresholds are the cores'. Those of other sensors are known from their events.
  const limits =
    sensor === "core"
      ? job.thresholds
      : Object.fromEntries(events.map(({ kind, threshold }) => [kind, threshold]));
  const thresholds = Object.keys(THRESHOLD_TONES).flatMap((kind) =>
    limits[kind] == null ? [] : [[kind, limits[kind]]],
  );
  return {
    ...drawn,
    height: 220,
    marks: [...thresholds.map(([, celsius]) => celsius), ...events.map(({ celsius }) => celsius)],
    painters: [...(drawn.painters ?? []), paintGuard(thresholds, events)],
    // Not in the chart, where the readings and a threshold close by would cover them.
    legend: [
      ...drawn.legend,
      ...thresholds.map(([kind, celsius]) =>
        legendEntry(`${kind} ${celsius} °C`, THRESHOLD_TONES[kind], "dashed"),
      ),
    ],
  };
}

// Those that paused the job, the most often first.
function sensorsThatPaused(job) {
  const causes = causesOfPauses(job).map(({ sensor }) => sensor);
  const count = (sensor) => causes.filter((cause) => cause === sensor).length;
  return [...new Set(causes)].sort((a, b) => count(b) - count(a));
}

function howToRead(line, job) {
  const step = line && duration((job.seconds - job.from) / line.median.length).replaceAll(" ", "\u00a0");
  return [
    line && `A line's point is the mean of ${step}.`,
    line?.most.length > 0 &&
      "The grey band reaches to the lowest and the highest single reading in that time.",
    job.pauses.length > 0 && "Pauses are shaded.",
  ]
    .filter(Boolean)
    .join(" ");
}
