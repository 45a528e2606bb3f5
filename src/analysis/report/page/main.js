// Draws the charts, and again whenever their width or colours change.

const chartArea = document.getElementById("charts");
let drawnWidth = 0;

function drawCharts() {
  // Keeps the page from collapsing, and so from scrolling, in between.
  chartArea.style.minHeight = `${chartArea.clientHeight}px`;
  for (const plot of plots.splice(0)) plot.destroy();
  chartArea.replaceChildren();
  drawnWidth = chartArea.clientWidth;
  if (job.seconds > 0) {
    // What heat did to a job matters most, if it did anything.
    const order = job.pauses.length > 0 ? [addTemperature, addHeatMap] : [addHeatMap, addTemperature];
    for (const addCharts of [...order, addTimelines, addRoofline]) addCharts(chartArea);
  }
  chartArea.style.minHeight = "";
}

function redrawIfResized() {
  if (chartArea.clientWidth !== drawnWidth) drawCharts();
}

function drawForPrinting(printing) {
  document.documentElement.classList.toggle("printing", printing);
  drawCharts();
}

drawCharts();
redrawIfResized(); // The charts may have brought a scroll bar.
addEventListener("resize", redrawIfResized);
addEventListener("beforeprint", () => drawForPrinting(true));
addEventListener("afterprint", () => drawForPrinting(false));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
