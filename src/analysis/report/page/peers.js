// What is usual among a job's nodes or GPUs, and which of them are odd.

const IDLE_SHARE = 0.1;
const ODD_PERCENT = 10;
const ODD_CELSIUS = 8;

const isTemperature = ({ unit }) => unit === "°C";

// Says whether a row of the map works in a cell. Those that do not are no measure for the others.
function workIn(map, job) {
  const use = map.member === "GPU" && job.heatMaps.find(({ metric }) => metric === "gpu_utilization");
  const work = use && map.rows.every((row) => row.members === 1) ? use : map;
  const level = Math.max(...work.rows.map((row) => mean(present(row.cells)) || 0));
  const times = middles(map.edges);
  return map.rows.map((row) => {
    const own = work === map ? row : work.rows.find(({ name }) => name === row.name);
    return times.map((time) => !own || (valueAt(own.cells, work.edges, time) ?? level) >= IDLE_SHARE * level);
  });
}

// In each cell, the median of those that work. It is always a value that one of them had: of two in
// the middle, the cooler or the busier.
function usualValues(map, job) {
  const works = workIn(map, job);
  return map.rows[0].cells.map((_, cell) => {
    const known = map.rows.flatMap((row, at) => (row.cells[cell] === null ? [] : [[row, works[at][cell]]]));
    const working = known.filter(([, isWorking]) => isWorking);
    const values = (working.length > 0 ? working : known).flatMap(([row]) =>
      Array(row.members).fill(row.cells[cell]),
    );
    values.sort((a, b) => a - b);
    return values[(values.length - (isTemperature(map) ? 1 : 0)) >> 1] ?? null;
  });
}

// How far each row was from the usual, in °C or per cent, over the time for which it has values.
function differences(map, usual) {
  return map.rows.map(({ cells }) => {
    const known = [...cells.keys()].filter((cell) => cells[cell] !== null);
    const [own, others] = [cells, usual].map((values) => mean(known.map((cell) => values[cell])));
    if (isTemperature(map)) return own - others;
    return own === others ? 0 : (100 * (own - others)) / Math.abs(others);
  });
}

const causesOfPauses = (job) => job.events.filter(({ kind }) => kind === "pause" || kind === "critical");

// The colours of those that paused the job or stand out in a heat map, the same in every chart.
function oddTones(job) {
  const odd = new Set(causesOfPauses(job).map(({ gpu }) => gpu));
  for (const map of job.heatMaps) {
    const limit = isTemperature(map) ? ODD_CELSIUS : ODD_PERCENT;
    differences(map, usualValues(map, job)).forEach(
      (by, at) => Math.abs(by) >= limit && odd.add(map.rows[at].name),
    );
  }
  const tones = new Map();
  for (const { each } of job.timelines) {
    for (const { name } of each) {
      if (odd.has(name) && !tones.has(name)) tones.set(name, toneOf(1 + (tones.size % (TONES - 1))));
    }
  }
  return tones;
}
