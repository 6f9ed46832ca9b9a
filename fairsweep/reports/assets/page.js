// What is shown, and how the controls change it.

const state = { board: DATA.boards[0], gap: DATA.gaps[0] };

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
  fill("job-table", jobTable(state.board, state.gap, byId("filter").value, pick));
}

// The plots of the settings hold most of the page's points, so each waits until it is in view.
const waiting = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    waiting.unobserve(target);
    if (target.isConnected) drawEffect(target, state.board, state.gap, target.setting, pick);
  }
});

function showGap(gap) {
  state.gap = gap;
  const choice = (option) =>
    element("button", { ariaPressed: option === gap, onclick: () => showGap(option) }, option.name);
  fill("gaps", DATA.gaps.map(choice));
  byId("sum-note").hidden = gap.parts.length === 1;
  drawTradeoff(state.board, gap, pick);
  waiting.disconnect();
  const plots = () => byId("effect-plots").querySelectorAll(".plot");
  for (const plot of plots()) Plotly.purge(plot);
  fill("effect-plots", effectPlots(state.board));
  for (const plot of plots()) waiting.observe(plot);
  showJobs();
}

function showRecommendation(board) {
  fill("recommendation", recommendation(board));
  byId("recommendation").classList.toggle("none", !board || board.recommended === null);
}

function showBoard(board) {
  state.board = board;
  byId("dataset").selectedIndex = DATA.boards.indexOf(board);
  byId("about").textContent =
    `· ${board.title}: ${plain(board.nodes)} nodes, ${plain(board.edges)} edges`;
  byId("tradeoff").hidden = byId("details").hidden = false;
  byId("effects").hidden = !board.varied.length;
  showRecommendation(board);
  fill("methods", methodKey(board));
  fill("comparison", DATA.boards.some((each) => each.comparison) && comparison(board, pick));
  fill("audit", board.audit.length > 0 && audit(board));
  showGap(gapNamed(board.gap));
  showDetails(JOBS.get(board.recommended ?? board.fronts[board.gap][0]) ?? board.jobs[0]);
}

for (const board of DATA.boards) {
  byId("dataset").append(element("option", {}, board.title));
}
byId("datasets").hidden = DATA.boards.length < 2;
byId("dataset").onchange = (event) => showBoard(DATA.boards[event.target.selectedIndex]);
byId("filter").oninput = showJobs;
if (state.board) {
  showBoard(state.board);
} else {
  showRecommendation(null);
  showJobs();
}
