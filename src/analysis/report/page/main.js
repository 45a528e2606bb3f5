// The charts of a job's page. Other scripts steer them through `window.jobPage`.

class FiguresSection {
  #note = make("p", "note");
  #grid;
  #footnote = make("p", "note");
  #figureFor;

  constructor(title, layout, zoom) {
    this.#grid = make("div", layout);
    this.#figureFor = remembered(() => new LinesFigure(zoom));
    this.element = make("section", "", make("h2", "", title), this.#note, this.#grid, this.#footnote);
  }

  show(figures, note, footnote = "") {
    if (figures.length === 0 && !footnote) return null;
    this.#note.textContent = figures.length > 0 ? note : "";
    this.#footnote.textContent = footnote;
    arrange(
      this.#grid,
      figures.map((given) => this.#figureFor(given.metric ?? given.title).show(given)),
    );
    return this.element;
  }
}

function startJobPage(area, firstData) {
  const zoom = new Zoom();
  const bar = zoomBar(zoom);
  const heat = new FiguresSection("Heat", "stack", zoom);
  const heatMap = new HeatMapSection(zoom);
  const overTime = new FiguresSection("Over time", "grid", zoom);
  const roofline = new RooflineSection();
  let data = firstData;
  let detail = null;

  function draw() {
    if (!(data.seconds > data.from)) return area.replaceChildren();
    const [job, detailed] = [withDetail(data, null), withDetail(data, detail)];
    [zoom.start, zoom.end] = [job.from, job.seconds];
    // Enough for three cells of any chart.
    zoom.narrowest = (detail ? detail.to - detail.from : job.seconds - job.from) / 30;
    // A running job's figures may have moved on.
    if (!zoom.whole && zoom.range[0] < zoom.start) queueMicrotask(() => zoom.show(...zoom.range));
    const tones = oddTones(job);
    const paused = sensorsThatPaused(job);
    const sensors = [...new Set([...paused, "core"])];
    const isOfSensor = ({ metric }) => sensors.some((sensor) => SENSORS[sensor]?.metric === metric);
    const temperatures = present(sensors.map((sensor) => sensorFigure(sensor, detailed, tones)));
    const others = detailed.timelines.filter((line) => !isOfSensor(line));
    const zeros = others.filter(isAlwaysZero).map(({ metric }) => metric);
    const note = (line) =>
      howToRead(line, job) + (detail ? " Finer readings are shown where you zoomed in." : "");
    const first = [
      heatMap.show(job, detailed),
      heat.show(temperatures, note(job.timelines.find(isOfSensor))),
    ];
    const sections = [
      // What heat did to a job matters most, if it did anything.
      ...(paused.length > 0 ? first.reverse() : first),
      overTime.show(
        others.filter((line) => !isAlwaysZero(line)).map((line) => timelineFigure(line, detailed, tones)),
        job.timelines.some(isOfSensor) ? "" : note(job.timelines[0]),
        zeros.length > 0 ? `Always zero: ${zeros.join(", ")}.` : "",
      ),
      roofline.show(job),
    ];
    arrange(area, [sections.some((section) => section?.querySelector(".chart")) && bar, ...sections]);
    paintCharts(area);
  }

  const shown = () => ({ from: zoom.range[0], to: zoom.range[1], whole: zoom.whole });
  zoom.addEventListener("change", () => {
    if (zoom.whole && detail) {
      detail = null;
      draw();
    }
    document.dispatchEvent(new CustomEvent("jobzoom", { detail: shown() }));
  });
  draw();
  return {
    get zoom() {
      return shown();
    },
    show: (from, to) => zoom.show(from, to),
    // Takes the chart data of the same job at a later time.
    update(fresh) {
      data = fresh;
      draw();
    },
    // Lays the chart data of only those seconds over the rest, until all of the job is shown again.
    refine(finer, from, to) {
      if (zoom.whole || !(from < to)) return;
      detail = { data: finer, from, to };
      draw();
    },
  };
}

const [chartArea, chartData] = ["charts", "data"].map((id) => document.getElementById(id));
if (chartArea && chartData) window.jobPage = startJobPage(chartArea, JSON.parse(chartData.textContent));
