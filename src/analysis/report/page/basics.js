// What all the scripts share. Users' text only ever becomes text nodes or is drawn on a canvas.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

// Leaves the children alone if they are the same, so that focus and a drag go on.
function arrange(parent, children) {
  const wanted = children.filter(Boolean);
  const same = (child, at) => parent.children[at] === child;
  if (wanted.length !== parent.children.length || !wanted.every(same)) {
    const focused = document.activeElement;
    parent.replaceChildren(...wanted);
    if (parent.contains(focused)) focused.focus({ preventScroll: true });
  }
  return parent;
}

// A function that makes a thing for each key once.
function remembered(create) {
  const made = new Map();
  return (key) => made.get(key) ?? made.set(key, create(key)).get(key);
}

const present = (values) => values.filter((value) => value != null);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const figure = (value, digits = 3) => String(Number(value.toPrecision(digits)));
const withUnit = (value, unit) => (value == null ? "no data" : `${figure(value)} ${unit}`.trim());

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2;
}

function indexOfLeast(values) {
  return values.reduce((best, value, at) => (value < values[best] ? at : best), 0);
}

// A series has a value for each cell. Its `edges` are the seconds at which cells begin and end.
const evenEdges = (cells, from, to) =>
  Array.from({ length: cells + 1 }, (_, at) => from + ((to - from) * at) / cells);
const middles = (edges) => edges.slice(1).map((end, at) => (edges[at] + end) / 2);
const valueAt = (cells, edges, time) => cells[edges.findIndex((edge) => edge > time) - 1] ?? null;

function duration(seconds) {
  if (seconds < 59.5) return seconds === 0 ? "0" : `${figure(seconds)} s`;
  const inHours = seconds >= 3599.5;
  const small = Math.round(inHours ? seconds / 60 : seconds);
  const [large, rest] = [Math.floor(small / 60), small % 60];
  const units = inHours ? ["h", "min"] : ["min", "s"];
  return rest ? `${large} ${units[0]} ${rest} ${units[1]}` : `${large} ${units[0]}`;
}

// In the zone of the page's text, which need not be the browser's. Null if the job has no clock.
function clockAt(clock, seconds) {
  const offset = clock.findLast(([from], at) => at === 0 || from <= seconds);
  if (!offset) return null;
  const [, start, zone] = offset;
  const text = new Date(Math.round(1000 * (start + seconds))).toISOString();
  return { day: text.slice(0, 10), time: text.slice(11, 19), zone };
}

function moment(clock, seconds) {
  const shown = clockAt(clock, seconds);
  return `After ${duration(seconds)}${shown ? ` · ${shown.day} ${shown.time} ${shown.zone}` : ""}`;
}
