// What the portal adds to the pages. Each works without it, apart from its charts.
(() => {
"use strict";

const FOLLOW_MS = 3000;
const byId = (id) => document.getElementById(id);

// The cookie has taken the token's place, and a copied address must not give it away.
function tidyAddress() {
  const address = new URL(location.href);
  for (const [name, value] of [...address.searchParams]) {
    if (name === "token" || value === "") address.searchParams.delete(name);
  }
  history.replaceState(history.state, "", address);
}

// Leaves alone what the reader has selected or is in.
function renew(id, fresh) {
  const [old, other] = [byId(id), fresh.getElementById(id)];
  const selection = getSelection();
  const inUse = old.contains(document.activeElement) || (!selection.isCollapsed && selection.containsNode(old, true));
  if (!inUse && old.innerHTML !== other.innerHTML) old.replaceChildren(...other.childNodes);
}

async function follow(live) {
  while ("running" in live.dataset) {
    await new Promise((resolve) => setTimeout(resolve, FOLLOW_MS));
    if (document.hidden) continue;
    const answer = await fetch(`job?${new URLSearchParams({ job: live.dataset.job })}`).catch(() => null);
    const text = answer?.ok ? await answer.text().catch(() => "") : "";
    const fresh = new DOMParser().parseFromString(text, "text/html");
    const state = fresh.getElementById("live");
    live.classList.toggle("stale", !state);
    if (!state) continue;
    live.textContent = state.textContent;
    live.dataset.job = state.dataset.job;
    if (!("running" in state.dataset)) delete live.dataset.running;
    window.jobPage?.update(JSON.parse(fresh.getElementById("data").textContent));
    for (const id of ["summary", "details"]) renew(id, fresh);
  }
}

function refineWhenZoomed(live) {
  let latest = 0;
  document.addEventListener("jobzoom", async ({ detail: { from, to, whole } }) => {
    const turn = ++latest;
    // Not for each step of a zoom that goes on.
    await new Promise((resolve) => setTimeout(resolve, 200));
    if (whole || turn !== latest) return;
    const address = `stretch?${new URLSearchParams({ job: live.dataset.job, from, to })}`;
    const finer = await fetch(address).then((answer) => (answer.ok ? answer.json() : null)).catch(() => null);
    if (finer && turn === latest) window.jobPage.refine(finer, from, from + finer.seconds);
  });
}

function overlayCurves(area, jobs) {
  const { addLines, Zoom, zoomBar } = window.pageCharts;
  const zoom = new Zoom();
  const heading = Object.assign(document.createElement("h2"), { textContent: "Over time" });
  const grid = Object.assign(document.createElement("div"), { className: "grid" });
  area.append(heading, zoomBar(zoom), grid);
  const all = jobs.flatMap(({ timelines }) => timelines);
  for (const metric of new Set(all.map((line) => line.metric))) {
    const first = all.find((line) => line.metric === metric);
    const lines = jobs.map(({ from, seconds, timelines }, at) => {
      // The latest part of a running job does not begin where the others do.
      const line = (from > 0 ? [] : timelines).find((one) => one.metric === metric && one.scope === first.scope);
      // Each job has the unit that suits its own figures.
      const values = line?.median.map((value) => (value === null ? null : (value * line.divisor) / first.divisor));
      return { name: String.fromCharCode(65 + at), seconds, values: values ?? [] };
    });
    if (lines.every(({ values }) => values.every((value) => !value))) continue;
    addLines(grid, { lines, zoom, metric, title: first.title, unit: first.unit, per: `of the median ${first.member}`, height: 150 });
  }
  if (grid.children.length === 0) area.replaceChildren();
}

function countTheChosen(form) {
  const button = form.querySelector("button");
  const count = () => (button.disabled = form.querySelectorAll("input:checked").length < 2);
  form.addEventListener("change", count);
  addEventListener("pageshow", count);
}

tidyAddress();
if (byId("live")) {
  follow(byId("live"));
  refineWhenZoomed(byId("live"));
}
if (byId("curves") && window.pageCharts) overlayCurves(byId("overlays"), JSON.parse(byId("curves").textContent));
if (byId("chosen")) countTheChosen(byId("chosen"));
})();
