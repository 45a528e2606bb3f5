// The median node's flop rate against its flops per byte, under what the hardware allows.

function roundNumbersBetween(low, high) {
  const numbers = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    numbers.push(10 ** power, ...(high / low < 1e4 ? [3 * 10 ** power] : []));
  }
  return numbers.filter((number) => number >= low && number <= high);
}

function logAxis(label, size) {
  return axis({
    label,
    size,
    labelFont: AXIS_FONT,
    labelSize: 18,
    splits: (_plot, _axis, low, high) => roundNumbersBetween(low, high),
    filter: (_, ticks) => ticks,
    values: (_, ticks) => ticks.map((tick) => figure(tick)),
  });
}

// Each stretch of time in which both rates are known, by rising intensity.
function rooflineDots({ roofline: { flops, bandwidth }, from, seconds }) {
  const times = middles(evenEdges(flops.length, from, seconds));
  const dots = flops.map((rate, cell) => ({ rate, intensity: rate / bandwidth[cell], time: times[cell] }));
  return dots
    .filter(({ rate }, cell) => rate > 0 && bandwidth[cell] > 0)
    .sort((a, b) => a.intensity - b.intensity);
}

function rooflineView(dots, { roofline: { peakFlops, peakBandwidth }, clock }) {
  const ridge = peakFlops / peakBandwidth;
  const [intensities, rates] = ["intensity", "rate"].map((name) => dots.map((dot) => dot[name]));
  const [intensity, rate] = [median(intensities), median(rates)];
  const roofAt = (flopsPerByte) => Math.min(peakFlops, peakBandwidth * flopsPerByte);
  const xRange = [Math.min(intensity, ridge) / 10, Math.max(intensity, ridge) * 10];
  const yRange = [Math.min(rate, roofAt(xRange[0])) / 2, Math.max(peakFlops, ...rates) * 2];
  const label =
    `The median node typically did ${figure(rate)} GFlop/s at ${figure(intensity)} Flop/B: ` +
    `${Math.round((100 * rate) / roofAt(intensity))} % of the roof there, which is set by ` +
    `${intensity < ridge ? "memory bandwidth" : "the peak flop rate"}. Each dot is a stretch of time.`;
  const paint = (plot) =>
    drawInside(plot, (context, x, y) => {
      context.strokeStyle = context.fillStyle = colour("text");
      context.lineWidth = 2 * uPlot.pxRatio;
      context.beginPath();
      for (const at of [xRange[0], ridge, xRange[1]]) context.lineTo(x(at), y(roofAt(at)));
      context.stroke();
      context.textAlign = "right";
      context.fillText(`${figure(peakFlops, 4)} GFlop/s`, x(xRange[1]) - 4, y(peakFlops) - 4);
      context.fillText(`${figure(peakBandwidth, 4)} GB/s`, x(ridge / 2) - 8, y(peakFlops / 2) - 4);
      context.globalAlpha = 0.4;
      for (const dot of dots) drawDot(context, x(dot.intensity), y(dot.rate), 3, colour("line"));
    });
  const options = () => ({
    height: 280,
    padding: [8, 14, 0, 0],
    scales: { x: { time: false, distr: 3, range: () => xRange }, y: { distr: 3, range: () => yRange } },
    axes: [logAxis("Flop/B", 24), logAxis("GFlop/s per node", 46)],
    series: [{}, NO_SERIES],
    hooks: { draw: [paint] },
  });
  const within = (value, [low, high]) => low <= value && value <= high;
  const seen = dots.filter((dot) => within(dot.intensity, xRange) && within(dot.rate, yRange));
  const readable = seen.length > 0 ? seen : dots;
  const read = (index) => ({
    title: moment(clock, readable[index].time),
    rows: [
      { name: "Flop rate", value: withUnit(readable[index].rate, "GFlop/s") },
      { name: "Intensity", value: withUnit(readable[index].intensity, "Flop/B") },
    ],
  });
  const [xs, ys] = ["intensity", "rate"].map((name) => readable.map((dot) => dot[name]));
  return { label, options, data: [xRange, yRange], xs, ys, read };
}

class RooflineSection {
  chart = new Chart();
  #note = make("p", "note");
  element = make(
    "section",
    "",
    make("h2", "", "Roofline"),
    this.#note,
    make("figure", "card", this.chart.element),
  );

  show(job) {
    const dots = job.roofline ? rooflineDots(job) : [];
    if (dots.length === 0) return null;
    if (!job.roofline.peakFlops || !job.roofline.peakBandwidth)
      return (this.advice ??= make("p", "note", "A roofline needs --peak-gflops and --peak-memory-gb-s."));
    const view = rooflineView(dots, job);
    this.#note.textContent = view.label;
    this.chart.view = view;
    return this.element;
  }
}
