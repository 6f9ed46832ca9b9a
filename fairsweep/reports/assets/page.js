// What is shown, and how the controls change it.

const state = { tradeoff: DATA.tradeoffs[0], gap: DATA.gaps[0] };

function fill(id, children) {
  byId(id).hidden = !children;
  byId(id).replaceChildren(...(children || []));
}

function pick(number) {
  if (number === undefined) return;
  showDetails(JOBS.get(number));
  byId("details").scrollIntoView({ behavior: "smooth" });
}

function showJobs() {
  fill("job-table", jobTable(state.tradeoff, state.gap, byId("filter").value, pick));
}

// The plots of the settings hold most of the page's points, so each waits until it is in view.
const waiting = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    waiting.unobserve(target);
    if (target.isConnected) drawEffect(target, state.tradeoff, state.gap, target.setting, pick);
  }
});

function showGap(gap) {
  state.gap = gap;
  const choice = (option) =>
    element("button", { ariaPressed: option === gap, onclick: () => showGap(option) }, option.name);
  fill("gaps", DATA.gaps.map(choice));
  byId("sum-note").hidden = gap.parts.length === 1;
  drawTradeoff(state.tradeoff, gap, pick);
  waiting.disconnect();
  const plots = () => byId("effect-plots").querySelectorAll(".plot");
  for (const plot of plots()) Plotly.purge(plot);
  fill("effect-plots", effectPlots(state.tradeoff));
  for (const plot of plots()) waiting.observe(plot);
  showJobs();
}

function showRecommendation(tradeoff) {
  fill("recommendation", recommendation(tradeoff));
  byId("recommendation").classList.toggle("none", !tradeoff || tradeoff.recommended === null);
}

function showTradeoff(tradeoff) {
  state.tradeoff = tradeoff;
  byId("dataset").selectedIndex = DATA.tradeoffs.indexOf(tradeoff);
  byId("about").textContent =
    `· ${tradeoff.title}: ${plain(tradeoff.nodes)} nodes, ${plain(tradeoff.edges)} edges`;
  byId("tradeoff").hidden = byId("details").hidden = false;
  byId("effects").hidden = !tradeoff.varied.length;
  showRecommendation(tradeoff);
  fill("methods", methodKey(tradeoff));
  fill("comparison", DATA.tradeoffs.some((each) => each.comparison) && comparison(tradeoff, pick));
  fill("audit", tradeoff.audit.length > 0 && audit(tradeoff));
  showGap(gapNamed(tradeoff.gap));
  showDetails(JOBS.get(tradeoff.recommended ?? tradeoff.fronts[tradeoff.gap][0]) ?? tradeoff.jobs[0]);
}

for (const tradeoff of DATA.tradeoffs) {
  byId("dataset").append(element("option", {}, tradeoff.title));
}
byId("datasets").hidden = DATA.tradeoffs.length < 2;
byId("dataset").onchange = (event) => showTradeoff(DATA.tradeoffs[event.target.selectedIndex]);
byId("filter").oninput = showJobs;
if (state.tradeoff) {
  showTradeoff(state.tradeoff);
} else {
  showRecommendation(null);
  showJobs();
}
