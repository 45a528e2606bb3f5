// Gives each series its edges, and lays finer data of a stretch over the whole job's.

const SERIES_OF_TIMELINE = ["median", "lowest", "highest", "least", "most"];

// `detail` is null, or has the chart `data` of the seconds `from` to `to`.
function overlay(coarseCells, job, fineCells, factor, detail) {
  const coarse = evenEdges(coarseCells, job.from, job.seconds);
  if (!fineCells) return { edges: coarse, join: (cells) => cells };
  const { from, to } = detail;
  const fine = evenEdges(fineCells, from, to);
  const margin = (fine[1] - from) / 2;
  const edges = [
    ...coarse.filter((edge) => edge < from - margin),
    ...fine,
    ...coarse.filter((edge) => edge > to + margin),
  ];
  const isKnown = (value) => value !== null;
  const join = (cells, finer = []) => {
    // The finer data lacks the rates of the intervals that cross its ends.
    const [first, last] = [finer.findIndex(isKnown), finer.findLastIndex(isKnown)];
    return middles(edges).map((time) => {
      if (first < 0 || time < fine[first] || time > fine[last + 1]) return valueAt(cells, coarse, time);
      const value = valueAt(finer, fine, time);
      return value === null ? null : value * factor;
    });
  };
  return { edges, join: (cells, finer) => (cells.length > 0 ? join(cells, finer) : []) };
}

const sameMetric = (list, { metric }) => list?.find((other) => other.metric === metric);

const joinRows = (rows, finer, join) =>
  rows.map((row) => ({
    ...row,
    cells: join(row.cells, finer?.find(({ name }) => name === row.name)?.cells),
  }));

function detailedTimeline(line, job, detail) {
  let fine = sameMetric(detail?.data.timelines, line);
  // With fewer members in that stretch, its lines may mean something else.
  if (fine && fine.each.length > 0 !== line.each.length > 0) fine = null;
  const { edges, join } = overlay(
    line.median.length,
    job,
    fine?.median.length,
    fine?.divisor / line.divisor,
    detail,
  );
  const series = SERIES_OF_TIMELINE.map((name) => [name, join(line[name], fine?.[name])]);
  return { ...line, ...Object.fromEntries(series), edges, each: joinRows(line.each, fine?.each, join) };
}

function detailedHeatMap(map, job, detail) {
  let fine = sameMetric(detail?.data.heatMaps, map);
  // Rows that are averaged by rank have other members in each.
  if (fine && [...map.rows, ...fine.rows].some((row) => row.members > 1)) fine = null;
  const cells = (one) => one?.rows[0].cells.length;
  const { edges, join } = overlay(cells(map), job, cells(fine), fine?.divisor / map.divisor, detail);
  return { ...map, edges, rows: joinRows(map.rows, fine?.rows, join) };
}

function withDetail(job, detail) {
  return {
    ...job,
    timelines: job.timelines.map((line) => detailedTimeline(line, job, detail)),
    heatMaps: job.heatMaps.map((map) => detailedHeatMap(map, job, detail)),
  };
}
