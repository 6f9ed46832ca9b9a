// The plots of validation AUC and gap along one setting.

const BINS = 6;

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// Where a setting's values lie along an axis. A few values, or any text, get a place each.
function scale(values, name) {
  const distinct = [...new Map(values.map((value) => [String(value), value])).values()];
  const numbers = distinct.filter((value) => typeof value === "number").sort((a, b) => a - b);
  if (numbers.length === distinct.length && numbers.length > BINS) {
    const [least, most] = [numbers[0], numbers.at(-1)];
    const log = least > 0 && most > 25 * least && median(numbers) < most / 3;
    const look = log ? { type: "log", dtick: 1 } : {};
    return { place: (value) => value, axis: axis(name, look), binned: true, ordered: true };
  }
  const texts = distinct.filter((value) => typeof value !== "number").sort();
  const order = [...numbers, ...texts].map(String);
  const ticktext = [...numbers, ...texts].map((value) => inert(plain(value)));
  const ticks = { tickvals: order.map((_, i) => i), ticktext, range: [-0.5, order.length - 0.5] };
  // Plotly drops a slanted label that reaches past the plot's edge, so long ones stand upright.
  Object.assign(ticks, { autotickangles: [0, 90], ticklabeloverflow: "allow" });
  const place = (value) => order.indexOf(String(value));
  return { place, axis: axis(name, ticks), binned: false, ordered: numbers.length > 0 };
}

function medians(jobs, x, y, { binned, ordered }) {
  const sorted = jobs.toSorted((a, b) => x(a) - x(b));
  const count = Math.min(BINS, Math.ceil(jobs.length / 8));
  const bin = (job, rank) => (binned ? Math.floor((rank * count) / jobs.length) : x(job));
  const bins = [...Map.groupBy(sorted, bin).values()];
  const [across, up] = [x, y].map((read) => bins.map((held) => median(held.map(read))));
  const line = { color: colour("ink"), width: 2 };
  const look = ordered
    ? { mode: "lines", line }
    : { mode: "markers", marker: { symbol: "line-ew", size: 22, line } };
  return { x: across, y: up, hoverinfo: "skip", ...look };
}

function drawEffect(node, view, setting, onPick) {
  const { tradeoff, gap } = view;
  const values = new Map(setting.values);
  const having = (jobs) => jobs.filter((job) => values.has(job.number));
  const along = scale([...values.values()], setting.name);
  const x = (job) => along.place(values.get(job.number));
  const tints = methodTints(tradeoff);
  const useful = having(tradeoff.jobs).filter((job) => job.flaws[gap.key] === null);
  const rows = { y: (job) => job.val.auc[0], y2: (job) => gapOf(job, "val", gap)[0] };
  const traces = Object.entries(rows).flatMap(([yaxis, y]) => {
    const drawn = layers(view).map(({ name, jobs, marker }) => {
      const size = Math.max(3, marker.size * 0.75);
      const layer = { name, jobs: having(jobs), marker: { ...marker, size } };
      return points({ ...layer, marker: byMethod(layer, tints) }, gap, x, y);
    });
    return [...drawn, medians(useful, x, y, along)].map((trace) => ({ ...trace, yaxis }));
  });
  const layout = {
    showlegend: false,
    margin: { l: 44, r: 8, t: 6, b: 40 },
    xaxis: { ...along.axis, anchor: "y2" },
    yaxis: axis("AUC", { domain: [0.54, 1] }),
    yaxis2: axis(gap.name, { domain: [0, 0.46], rangemode: "tozero" }),
  };
  draw(node, withTargets(traces), layout, onPick);
}

// These plots hold most of the page's points, so each waits until it is in view, or is printed.
const waiting = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    waiting.unobserve(target);
    if (target.isConnected) target.redraw();
  }
});

// A plot for each setting that varies, under its method's name where there are several.
function showEffects(view, onPick) {
  waiting.disconnect();
  for (const old of byId("effect-plots").querySelectorAll(".plot")) Plotly.purge(old);
  function plot(setting) {
    const node = element("div", { className: "plot", redraw: () => drawEffect(node, view, setting, onPick) });
    waiting.observe(node);
    return node;
  }
  const several = methodTints(view.tradeoff).size > 0;
  const groups = Map.groupBy(view.tradeoff.varied, (setting) => (several ? setting.method : null));
  const panels = ([method, settings]) => [
    method !== null && element("h3", {}, `fairness=${method}`),
    classed("div", "panels", settings.map(plot)),
  ];
  fill("effect-plots", [...groups].flatMap(panels));
}
