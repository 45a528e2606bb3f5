// The median node's flop rate against its flops per byte, under what the hardware allows.

function roundNumbersBetween(low, high) {
  const numbers = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    numbers.push(10 ** power, ...(high / low < 1e4 ? [3 * 10 ** power] : []));
  }
  return numbers.filter((number) => number >= low && number <= high);
}

function addRoofline(parent) {
  if (!job.roofline) return;
  const { flops, bandwidth, peakFlops, peakBandwidth } = job.roofline;
  const points = flops.flatMap((rate, cell) =>
    rate > 0 && bandwidth[cell] > 0 ? [[rate / bandwidth[cell], rate]] : [],
  );
  if (points.length === 0) return;
  if (!peakFlops || !peakBandwidth) {
    add(parent, "p", "note", "A roofline needs --peak-gflops and --peak-memory-gb-s.");
    return;
  }
  const ridge = peakFlops / peakBandwidth;
  const [intensities, rates] = [0, 1].map((at) => points.map((point) => point[at]));
  const [intensity, rate] = [median(intensities), median(rates)];
  const roofAt = (flopsPerByte) => Math.min(peakFlops, peakBandwidth * flopsPerByte);
  const xRange = [Math.min(intensity, ridge) / 10, Math.max(intensity, ridge) * 10];
  const yRange = [Math.min(rate, roofAt(xRange[0])) / 2, Math.max(peakFlops, ...rates) * 2];

  const section = add(parent, "figure");
  add(section, "h2", "", "Roofline");
  const summary =
    `The median node typically did ${figure(rate)} GFlop/s at ${figure(intensity)} Flop/B: ` +
    `${Math.round((100 * rate) / roofAt(intensity))} % of the roof there, which is set by ` +
    `${intensity < ridge ? "memory bandwidth" : "the peak flop rate"}. Each dot is a stretch of time.`;
  add(section, "p", "note", summary);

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
      for (const point of points) drawDot(context, x(point[0]), y(point[1]), 3, colour("line"));
    });
  const logAxis = (label, size) =>
    axis({
      label,
      size,
      labelFont: AXIS_FONT,
      labelSize: 18,
      splits: (_plot, _axis, low, high) => roundNumbersBetween(low, high),
      filter: (_, ticks) => ticks,
      values: (_, ticks) => ticks.map((tick) => figure(tick)),
    });
  addPlot(
    section,
    {
      height: 280,
      padding: [8, 14, 0, 0],
      cursor: { show: false },
      scales: { x: { time: false, distr: 3, range: () => xRange }, y: { distr: 3, range: () => yRange } },
      axes: [logAxis("Flop/B", 24), logAxis("GFlop/s per node", 46)],
      series: [{}, { paths: () => null, points: { show: false } }],
      hooks: { draw: [paint] },
    },
    [xRange, yRange],
  );
}
