// A figure of lines over time, with its caption and legend.
//
// It is given:
//   title, metric, unit, per, description, aside   for the caption
//   lines    each with a `name`, `cells`, `edges` and a `tone`, and perhaps `bold`
//   bands    each with a `name`, `low`, `high`, `edges` and a `tone`, and perhaps an `outline` tone
//   legend   its entries
//   marks    values that the scale must hold, for what the `painters` add
//   clock, pauses, height

const TONES = 8;
const toneOf = (index) => `series-${(index % TONES) + 1}`;

// From zero, so that noise does not look like change; temperatures have no such zero.
function valueRange(values, unit) {
  if (values.length === 0) return [0, 1];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  if (unit === "°C") return [low - 3, high + 4];
  return [Math.min(0, 1.05 * low), Math.max(0, 1.06 * high) || 1];
}

// A value between two gaps makes no line.
function loneValues(plot, series) {
  const values = plot.data[series];
  const known = [...values.keys()].filter((at) => values[at] !== undefined);
  const has = (at) => values[known[at]] != null;
  return known.filter((_, at) => has(at) && !has(at - 1) && !has(at + 1));
}

function summaryOf({ name, cells }, unit) {
  const values = present(cells);
  if (values.length === 0) return `${name} has no data.`;
  const [low, high] = [Math.min(...values), Math.max(...values)];
  if (figure(low) === figure(high)) return `${name} stays at ${withUnit(low, unit)}.`;
  const [first, last] = [values[0], values.at(-1)].map((value) => figure(value));
  return `${name} is between ${figure(low)} and ${withUnit(high, unit)}, from ${first} at first to ${last} at last.`;
}

function linesView({
  title,
  unit,
  lines,
  bands = [],
  marks = [],
  painters = [],
  clock = [],
  pauses = [],
  height,
  aside,
}) {
  // The bold ones go on top.
  const painted = [...lines].sort((a, b) => Boolean(a.bold) - Boolean(b.bold));
  const sides = bands.flatMap(({ low, high, edges, outline }) => [
    { cells: high, edges, tone: outline },
    { cells: low, edges },
  ]);
  const all = [...sides, ...painted];
  const data = uPlot.join(all.map(({ edges, cells }) => [middles(edges), cells]));
  const range = valueRange([...marks, ...all.flatMap(({ cells }) => present(cells))], unit);
  const stroke = ({ tone }) => (tone ? colour(tone) : "transparent");
  const side = (one) => ({ stroke: stroke(one), width: 1, points: { show: false } });
  const line = (one) => ({
    stroke: stroke(one),
    width: one.bold ? 2 : 1.4,
    points: { show: false, filter: loneValues, size: 4, fill: stroke(one) },
  });
  const ticks = (_, values) => values.map((value) => figure(value, 4));
  const options = () => ({
    height,
    padding: [8, 25, 0, 0],
    scales: { y: { range: () => range } },
    axes: [
      timeAxis(clock),
      axis({ size: (_, texts) => Math.max(40, 16 + textWidth(texts ?? [])), space: 24, values: ticks }),
    ],
    series: [{}, ...sides.map(side), ...painted.map(line)],
    bands: bands.map(({ tone }, at) => ({ series: [2 * at + 1, 2 * at + 2], fill: colour(tone) })),
    hooks: { drawAxes: [shade(pauses)], draw: painters },
  });
  const read = (index) => {
    const time = data[0][index];
    const ofLine = ({ name, cells, edges, tone }) => ({
      name,
      tone,
      value: withUnit(valueAt(cells, edges, time), unit),
    });
    const ofBand = ({ name, low, high, edges }) => {
      const [least, most] = [low, high].map((cells) => valueAt(cells, edges, time));
      return least === null || most === null
        ? []
        : { name, value: `${figure(least)} to ${withUnit(most, unit)}` };
    };
    const paused = pauses.some(([from, to]) => from <= time && time <= to);
    return {
      title: moment(clock, time) + (paused ? " · paused" : ""),
      rows: [...lines.map(ofLine), ...bands.flatMap(ofBand)],
    };
  };
  const label = [
    `${title} over time${aside ? `, ${aside}` : ""}.`,
    ...lines.map((one) => summaryOf(one, unit)),
  ].join(" ");
  return { label, options, data, xs: data[0], read };
}

function captionOf({ title, metric, unit, per, description, aside = "" }) {
  const id = metric && metric !== title && make("code", "", metric);
  const parts = [id, [unit, per].filter(Boolean).join(" "), description !== title && description].filter(
    Boolean,
  );
  const about = make("small", "", ...parts.flatMap((part, at) => (at > 0 ? [" · ", part] : [part])));
  about.title = about.textContent;
  return [make("b", "", title), make("span", "aside", aside), about];
}

class LinesFigure {
  #caption = make("figcaption");
  #legend = make("div", "legend");

  constructor(zoom) {
    this.chart = new Chart(zoom);
    this.element = make("figure", "card", this.#caption, this.chart.element, this.#legend);
  }

  show(given) {
    this.#caption.replaceChildren(...captionOf(given));
    this.#legend.replaceChildren(...given.legend);
    this.chart.view = linesView(given);
    return this.element;
  }
}

// For other pages. Each of the `lines` has a `name`, and `values` that divide its `seconds` evenly.
function addLinesChart(parent, { lines, unit = "", height = 200, zoom = new Zoom(), ...caption }) {
  const drawn = lines.flatMap(({ name, seconds, values }, at) =>
    values.length > 0 && seconds > 0
      ? { name, cells: values, edges: evenEdges(values.length, 0, seconds), tone: toneOf(at) }
      : [],
  );
  if (drawn.length === 0) return null;
  zoom.end = Math.max(zoom.end, ...drawn.map(({ edges }) => edges.at(-1)));
  zoom.narrowest = Math.max(zoom.narrowest, 3 * Math.min(...drawn.map(({ edges }) => edges[1])));
  const legend = drawn.map(({ name, tone }) => legendEntry(name, tone));
  const element = new LinesFigure(zoom).show({ ...caption, unit, height, lines: drawn, legend });
  paintCharts(parent.appendChild(element));
  return element;
}

window.pageCharts = { addLines: addLinesChart, Zoom, zoomBar };
