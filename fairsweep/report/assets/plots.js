// The Plotly figures. Plotly reads tags in its text, so every name passes through `inert`.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const inert = (text) => String(text).replace(/[&<>%$]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const CROWDED = 200; // jobs, beyond which points are drawn smaller
const BINS = 6;

function axis(title, more = {}) {
  const look = {
    gridcolor: "#edf0f4",
    linecolor: colour("line"),
    zeroline: false,
    automargin: true,
  };
  return { title: { text: inert(title), standoff: 8 }, ...look, ...more };
}

function draw(node, traces, layout, onPick = null) {
  const common = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("soft") },
    margin: { l: 44, r: 8, t: 28, b: 40 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", align: "left", font: { color: colour("ink") } },
  };
  const config = { responsive: true, displayModeBar: false };
  Plotly.newPlot(node, traces, { ...common, ...layout }, config);
  if (onPick) node.on("plotly_click", ({ points }) => onPick(points[0].customdata));
}

// A job's [mean, low, high] of the gap that fronts and limits rest on.
const gapOf = (job, part, gap) => job.guarded[part][gap.key];
const guardedName = (gap) => `Guarded ${gap.name}`;
const inSentence = (name) => name.replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());

function hoverText(job, gap) {
  const flaw = job.flaws[gap.key];
  const tested = (name, values) => `${name} ${fixed(values[0])} (${span(values)})`;
  return [
    `<b>Job ${job.number}</b>${flaw ? `, ${flaw}` : ""}`,
    ...[...job.origins, ...job.described].map(inert),
    `<b>Validation</b> AUC ${fixed(job.val.auc[0])}, guarded ${gap.name} ${fixed(gapOf(job, "val", gap)[0])}`,
    `<b>Test</b> ${tested("AUC", job.test.auc)}`,
    tested(guardedName(gap), gapOf(job, "test", gap)),
    tested("Balanced accuracy", job.test.balanced_accuracy),
  ].join("<br>");
}

// The board's jobs in the sets that are drawn alike, from the back to the fore.
function layers(board, gap) {
  const front = board.fronts[gap.key].map((number) => JOBS.get(number));
  const flawed = (flaw) => board.jobs.filter((job) => job.flaws[gap.key] === flaw);
  const only = (number) => board.jobs.filter((job) => job.number === number);
  const size = board.jobs.length > CROWDED ? 4 : 7;
  const [other, warning] = [colour("other"), colour("flawed")];
  const star = {
    symbol: "star",
    size: 18,
    color: colour("chosen"),
    line: { color: "white", width: 1 },
  };
  return [
    [
      "Other",
      flawed(null).filter((job) => !front.includes(job)),
      { color: other, size, opacity: 0.7 },
    ],
    ["Collapsed", flawed("collapsed"), { color: warning, size, symbol: "x" }],
    ["Near chance", flawed("near chance"), { color: warning, size, symbol: "circle-open" }],
    ["Selected on test", flawed("selected on test"), { color: warning, size, symbol: "square" }],
    ["Front", front, { color: colour("front"), size: 9 }],
    [
      "Baseline",
      only(board.comparison?.baseline),
      { color: colour("ink"), size: 14, symbol: "diamond-open" },
    ],
    ["Recommended", only(board.recommended), star],
  ]
    .filter(([, jobs]) => jobs.length)
    .map(([name, jobs, marker]) => ({ name, jobs, marker }));
}

function points({ name, jobs, marker }, gap, x, y) {
  const hovertext = jobs.map((job) => hoverText(job, gap));
  const customdata = jobs.map((job) => job.number);
  const places = { x: jobs.map(x), y: jobs.map(y) };
  return { name, marker, mode: "markers", hoverinfo: "text", hovertext, customdata, ...places };
}

function bars(values, color, thickness) {
  const array = values.map(([mean, , high]) => high - mean);
  return { array, arrayminus: values.map(([mean, low]) => mean - low), color, thickness, width: 0 };
}

function drawTradeoff(board, gap, onPick) {
  for (const part of ["val", "test"]) {
    const [x, y] = [(job) => gapOf(job, part, gap), (job) => job[part].auc];
    const traces = layers(board, gap).map((layer) => {
      const trace = points(
        layer,
        gap,
        (job) => x(job)[0],
        (job) => y(job)[0],
      );
      if (part === "val" && layer.name === "Front") {
        return {
          ...trace,
          mode: "lines+markers",
          line: { shape: "hv", width: 1.5, color: colour("front") },
        };
      }
      if (part === "val" || !["Front", "Baseline", "Recommended"].includes(layer.name))
        return trace;
      const look = layer.name === "Front" ? [`${colour("front")}50`, 1] : [layer.marker.color, 1.5];
      return {
        ...trace,
        error_x: bars(layer.jobs.map(x), ...look),
        error_y: bars(layer.jobs.map(y), ...look),
      };
    });
    const limited = board.maxGap !== null && gap.key === board.gap;
    const limit = { type: "line", x0: board.maxGap, x1: board.maxGap, yref: "paper", y0: 0, y1: 1 };
    limit.line = { dash: "dot", width: 1.5, color: colour("soft") };
    limit.label = {
      text: "limit",
      textposition: "start",
      textangle: 0,
      xanchor: "left",
      yanchor: "bottom",
    };
    const across = `${guardedName(gap)}: the larger at threshold or base rate`;
    const axes = { xaxis: axis(across, { rangemode: "tozero" }), yaxis: axis("AUC") };
    draw(
      byId(`plot-${part}`),
      traces,
      { ...axes, showlegend: true, shapes: limited ? [limit] : [] },
      onPick,
    );
  }
}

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

function drawEffect(node, board, gap, { key, name }, onPick) {
  const having = (jobs) => jobs.filter((job) => key in job.settings);
  const along = scale(
    having(board.jobs).map((job) => job.settings[key]),
    name,
  );
  const x = (job) => along.place(job.settings[key]);
  const useful = having(board.jobs).filter((job) => job.flaws[gap.key] === null);
  const rows = { y: (job) => job.val.auc[0], y2: (job) => gapOf(job, "val", gap)[0] };
  const traces = Object.entries(rows).flatMap(([yaxis, y]) => {
    const drawn = layers(board, gap).map(({ jobs, marker, ...layer }) => {
      const small = { ...marker, size: Math.max(3, marker.size * 0.75) };
      return points({ ...layer, jobs: having(jobs), marker: small }, gap, x, y);
    });
    return [...drawn, medians(useful, x, y, along)].map((trace) => ({ ...trace, yaxis }));
  });
  const layout = {
    showlegend: false,
    margin: { l: 44, r: 8, t: 6, b: 40 },
    xaxis: { ...along.axis, anchor: "y2" },
    yaxis: axis("AUC", { domain: [0.54, 1] }),
    yaxis2: axis(guardedName(gap), { domain: [0, 0.46], rangemode: "tozero" }),
  };
  draw(node, traces, layout, onPick);
}

function drawCurves(job) {
  const losses = [
    ["train", "Training", "other"],
    ["val", "Validation", "front"],
  ];
  const traces = losses.flatMap(([key, name, tint]) =>
    job.curves.map((curve, i) => {
      const look = { mode: "lines", line: { color: colour(tint), width: 1.5 } };
      return {
        x: curve.epochs,
        y: curve[key],
        name,
        legendgroup: key,
        showlegend: i === 0,
        ...look,
      };
    }),
  );
  draw(byId("curves"), traces, { xaxis: axis("Epoch"), yaxis: axis("Loss"), showlegend: true });
}
