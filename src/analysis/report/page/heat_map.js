// One metric by node or GPU and time. A colour is the difference from the others at that moment,
// so that phases which all share fade and a straggler is a stripe.

// Wide columns average out noise, and leave what lasts. Zooming in makes them finer.
const MOST_COLUMNS = 36;

function blend(from, to, share) {
  const channel = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
  const mixed = [1, 3, 5].map((at) => channel(from, at) + share * (channel(to, at) - channel(from, at)));
  return `rgb(${mixed.map(Math.round)})`;
}

// Red is for trouble, which in a temperature is the high end.
const heatTones = (map) => (isTemperature(map) ? ["blue", "level", "red"] : ["red", "level", "blue"]);

function differenceInWords(by, map) {
  if (!Number.isFinite(by)) return "";
  return `${Math.round(by) > 0 ? "+" : ""}${Math.round(by)} ${isTemperature(map) ? "°C" : "%"}`.replace(
    "-",
    "−",
  );
}

// The order, the figures and the scale are of the `whole` job, so that zooming does not change them.
function compareRows(whole, detailed) {
  const map = sameMetric(detailed.heatMaps, whole.map);
  const usual = usualValues(whole.map, whole.job);
  const by = differences(whole.map, usual);
  const rows = map.rows.map((row, at) => ({
    ...row,
    name: row.members > 1 ? `${row.members} ${map.member}s` : row.name,
    by: by[at],
    difference: differenceInWords(by[at], map),
  }));
  rows.sort((a, b) => a.by - b.by || 0);
  const level =
    mean(present(usual).map(Math.abs)) || Math.max(...rows.flatMap((row) => present(row.cells))) || 1;
  return { ...map, rows, usual: usualValues(map, detailed), fullScale: isTemperature(map) ? 15 : level / 4 };
}

const paintRows = (map) => (plot) =>
  drawInside(plot, (context, x, y) => {
    const [below, level, above] = heatTones(map).map(colour);
    const edges = map.edges.map((edge) => Math.round(x(edge)));
    const cellsShown = map.edges.filter(
      (edge) => edge > plot.scales.x.min && edge <= plot.scales.x.max,
    ).length;
    const cellsInColumn = Math.max(1, Math.round(cellsShown / MOST_COLUMNS));
    map.rows.forEach((row, index) => {
      const [top, bottom] = [y(index), y(index + 1)].map(Math.round);
      const excess = row.cells.map((value, cell) => (value === null ? null : value - map.usual[cell]));
      row.cells.forEach((value, cell) => {
        if (value === null) return;
        const first = cell - (cell % cellsInColumn);
        const share = mean(present(excess.slice(first, first + cellsInColumn))) / map.fullScale;
        context.fillStyle = blend(level, share < 0 ? below : above, Math.min(1, Math.abs(share)));
        context.fillRect(edges[cell], top, edges[cell + 1] - edges[cell], bottom - top - 1);
      });
    });
  });

function rowLabels(rows, room) {
  const named = rows.filter((row) => row.members === 1);
  const short = shortNames(
    named.map(({ name }) => name),
    room,
  );
  return rows.map((row) => short[named.indexOf(row)] ?? row.name);
}

function heatMapView(map, { clock, pauses }) {
  const { rows, unit } = map;
  const times = middles(map.edges);
  const rowAxis = (side, texts, room) =>
    axis({
      side,
      scale: "y",
      size: Math.min(16 + textWidth(texts), room),
      grid: { show: false },
      splits: () => rows.map((_, index) => index + 0.5),
      values: () => texts,
      space: 1,
    });
  const options = (width) => ({
    height: 40 + rows.length * (rows.length > 12 ? 14 : 24),
    padding: [4, 0, 0, 0],
    scales: { y: { range: [0, rows.length], dir: -1 } },
    axes: [
      timeAxis(clock, { grid: { show: false } }),
      rowAxis(3, rowLabels(rows, width < 500 ? 14 : 24), width / 2),
      rowAxis(
        1,
        rows.map(({ difference }) => difference),
        width / 4,
      ),
    ],
    series: [{}, NO_SERIES],
    hooks: { draw: [paintRows(map), shade(pauses)] },
  });
  // A heat map is stored with about two digits.
  const about = (value) => (value === null ? "no data" : `about ${figure(value, 2)} ${unit}`.trim());
  const read = (cell, row) => ({
    title: moment(clock, times[cell]),
    rows: [
      { name: rows[row].name, value: about(rows[row].cells[cell]) },
      { name: `Typical ${map.member}`, value: about(map.usual[cell]) },
    ],
  });
  const ends = [rows[0], rows.at(-1)].map(({ name, difference }) => `${name} ${difference}`.trim());
  const label = `Heat map of ${map.title}, in ${rows.length} rows. Against the typical ${map.member}, the lowest is ${ends[0]}, and the highest ${ends[1]}.`;
  return { label, options, data: [times, times.map(() => 0)], xs: times, rows: rows.length, read };
}

class HeatMapSection {
  #title = make("h2");
  #note = make("p", "note");
  #choices = make("div", "controls");
  #caption = make("figcaption");
  #key = make("div", "legend");
  #chosen = null;
  #redraw = null;
  #buttonFor = remembered((metric) =>
    button("", "", () => {
      this.#chosen = metric;
      this.#redraw();
      paintCharts(this.element);
    }),
  );

  constructor(zoom) {
    this.chart = new Chart(zoom);
    this.#choices.role = "group";
    this.#choices.ariaLabel = "The heat map's metric";
    const card = make("figure", "card", this.#caption, this.chart.element, this.#key);
    this.element = make("section", "heat-map", this.#title, this.#note, this.#choices, card);
  }

  show(job, detailed) {
    if (job.heatMaps.length === 0) return null;
    this.#redraw = () => this.show(job, detailed);
    const wanted = [
      { metric: this.#chosen },
      ...sensorsThatPaused(job).map((sensor) => SENSORS[sensor] ?? {}),
    ];
    const chosen = wanted.map((one) => sameMetric(job.heatMaps, one)).find(Boolean) ?? job.heatMaps[0];
    const map = compareRows({ job, map: chosen }, detailed);
    this.#chosen = map.metric;
    this.#title.textContent = `Each ${map.member} against the others`;
    this.#note.textContent =
      `The difference from the typical working ${map.member} at each moment, and on the right over ` +
      `the whole job. The lowest is on top. Blank is no data.`;
    const choice = ({ metric, title }) =>
      Object.assign(this.#buttonFor(metric), {
        textContent: title,
        title: metric,
        ariaPressed: metric === map.metric,
      });
    arrange(this.#choices, job.heatMaps.map(choice));
    this.#caption.replaceChildren(...captionOf({ ...map, per: scopeInWords(map) }));
    const scale = make("i", "scale");
    scale.style.background = `linear-gradient(to right, ${heatTones(map).map((tone) => `var(--${tone})`)})`;
    const end = figure(map.fullScale, 2);
    this.#key.replaceChildren(make("span", "", `−${end}`, scale, `+${end} ${map.unit}`));
    this.chart.view = heatMapView(map, job);
    return this.element;
  }
}
