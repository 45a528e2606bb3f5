// One metric by node or GPU and time. A colour is the difference from the others at that moment,
// so that phases which all share fade and a straggler is a stripe.

// Wide columns average out noise, and leave what lasts. Zooming in makes them finer.
const MOST_COLUMNS = 36;

let chosenHeatMap = 0;

function blend(from, to, share) {
  const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
  const mixed = [1, 3, 5].map((at) => channel(from, at) + share * (channel(to, at) - channel(from, at)));
  return `rgb(${mixed.map(Math.round)})`;
}

// Rows that stand for several count as several.
function medianOfRows(rows, cell) {
  const values = rows.flatMap((row) => Array(row.members).fill(row.cells[cell]));
  return present(values).length > 0 ? median(present(values)) : null;
}

function compareRows(map) {
  const usual = map.rows[0].cells.map((_, cell) => medianOfRows(map.rows, cell));
  const level = mean(present(usual).map(Math.abs));
  const degrees = map.unit === "°C";
  const describeRow = (row) => {
    const cells = row.cells.flatMap((value, cell) => (value === null ? [] : [cell]));
    const [own, others] = [row.cells, usual].map((values) => mean(cells.map((cell) => values[cell])));
    const difference = Math.round(degrees ? own - others : (100 * (own - others)) / others);
    if (!Number.isFinite(difference)) return "";
    return `${difference > 0 ? "+" : ""}${difference} ${degrees ? "°C" : "%"}`.replace("-", "−");
  };
  const highest = Math.max(...map.rows.flatMap((row) => present(row.cells)));
  const fullScale = degrees ? 15 : (level || highest || 1) / 4;
  return { usual, fullScale, differences: map.rows.map(describeRow) };
}

function addHeatMap(parent) {
  if (job.heatMaps.length === 0) return;
  const map = job.heatMaps[chosenHeatMap];
  const { rows } = map;
  const { usual, fullScale, differences } = compareRows(map);
  const times = cellTimes(usual);
  const nameOf = (row) => (row.members > 1 ? `${row.members} ${map.member}s` : row.name);
  const shorten = (name) => (name.length > 18 ? `${name.slice(0, 6)}…${name.slice(-11)}` : name);
  const labels = rows.map((row) => shorten(nameOf(row)));

  const section = add(parent, "figure");
  add(section, "h2", "", `Each ${map.member} against the others: ${map.metric}`);
  const explanation =
    `The difference from the median ${map.member} at each moment, and on the right over the whole ` +
    `job. The lowest ${map.member} is on top. Blank is no data.`;
  add(section, "p", "note", explanation);
  const controls = add(section, "div", "controls");
  job.heatMaps.forEach((other, index) => {
    const choose = () => {
      chosenHeatMap = index;
      drawCharts();
    };
    addButton(controls, other.metric, other.description, choose).ariaPressed = other === map;
  });
  const key = add(controls, "span", "key", `−${figure(fullScale, 2)}`);
  // Red is for trouble, which in a temperature is the high end.
  const tones = map.unit === "°C" ? ["blue", "level", "red"] : ["red", "level", "blue"];
  add(key, "i").style.background = `linear-gradient(to right, ${tones.map(colour)})`;
  key.append(`+${figure(fullScale, 2)} ${unitAndScope(map)}`);

  const paint = (plot) =>
    drawInside(plot, (context, x, y) => {
      const [below, level, above] = tones.map(colour);
      const edges = [...usual.keys(), usual.length].map((at) => Math.round(x((at * job.seconds) / usual.length)));
      const cellsShown = (usual.length * (shown.max - shown.min)) / job.seconds;
      const cellsInColumn = Math.max(1, Math.round(cellsShown / MOST_COLUMNS));
      rows.forEach((row, index) => {
        const [top, bottom] = [y(index), y(index + 1)].map(Math.round);
        const excess = row.cells.map((value, cell) => (value === null ? null : value - usual[cell]));
        row.cells.forEach((value, cell) => {
          if (value === null) return;
          const first = cell - (cell % cellsInColumn);
          const share = mean(present(excess.slice(first, first + cellsInColumn))) / fullScale;
          context.fillStyle = blend(level, share < 0 ? below : above, Math.min(1, Math.abs(share)));
          context.fillRect(edges[cell], top, edges[cell + 1] - edges[cell], bottom - top - 1);
        });
      });
    });
  const describe = (plot) => {
    const { idx, top } = plot.cursor;
    const row = idx == null ? undefined : rows[Math.floor(plot.posToVal(top, "y"))];
    const value = row?.cells[idx] ?? null;
    readout.textContent =
      value === null ? "" : `${nameOf(row)} at ${duration(times[idx])}: about ${figure(value, 2)} ${map.unit}`;
  };
  const rowAxis = (side, texts) =>
    axis({
      side,
      scale: "y",
      size: 14 + 7 * Math.max(...texts.map((text) => text.length)),
      grid: { show: false },
      splits: () => rows.map((_, index) => index + 0.5),
      values: () => texts,
      space: 1,
    });
  const holder = add(section, "div");
  const readout = add(section, "div", "readout");
  addTimePlot(
    holder,
    {
      height: 28 + rows.length * (rows.length > 12 ? 12 : 22),
      padding: [4, 0, 0, 0],
      yScale: { range: [0, rows.length], dir: -1 },
      axes: [timeAxis({ grid: { show: false } }), rowAxis(3, labels), rowAxis(1, differences)],
      series: [{}, { paths: () => null, points: { show: false } }],
      hooks: { draw: [paint, shadePauses], setCursor: [describe] },
    },
    [times, times.map(() => 0)],
  );
}
