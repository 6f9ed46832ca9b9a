// The Plotly figures. Plotly reads tags in its text, so every name passes through `inert`.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const inert = (text) => String(text).replace(/[&<>%$]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const CROWDED = 200; // jobs, beyond which points are drawn smaller
const TINTS = [
  "#2563c9", "#d55e00", "#009e73", "#cc5aa0", "#e0a100", "#56b4e9",
  "#6a3d9a", "#8c564b", "#8aa318", "#c1121f", "#00767a", "#555f6e",
];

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
    ...[...job.origins, job.method[0], ...job.described].map(inert),
    `<b>Validation</b> AUC ${fixed(job.val.auc[0])}, guarded ${gap.name} ${fixed(gapOf(job, "val", gap)[0])}`,
    `<b>Test</b> ${tested("AUC", job.test.auc)}`,
    tested(guardedName(gap), gapOf(job, "test", gap)),
    tested("Balanced accuracy", job.test.balanced_accuracy),
  ].join("<br>");
}

// The jobs in the sets that are drawn alike, from the back to the fore.
function layers(tradeoff, gap) {
  const front = tradeoff.fronts[gap.key].map((number) => JOBS.get(number));
  const flawed = (flaw) => tradeoff.jobs.filter((job) => job.flaws[gap.key] === flaw);
  const only = (number) => tradeoff.jobs.filter((job) => job.number === number);
  const size = tradeoff.jobs.length > CROWDED ? 4 : 7;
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
      only(tradeoff.comparison?.baseline),
      { color: colour("ink"), size: 14, symbol: "diamond-open" },
    ],
    ["Recommended", only(tradeoff.recommended), star],
  ]
    .filter(([, jobs]) => jobs.length)
    .map(([name, jobs, marker]) => ({ name, jobs, marker }));
}

// A colour for each fairness method, where there are several. The most tried come first.
function methodTints(tradeoff) {
  const groups = [...Map.groupBy(tradeoff.jobs, (job) => job.fairness)];
  const methods = groups.sort(([, a], [, b]) => b.length - a.length).map(([method]) => method);
  return new Map(methods.length > 1 ? methods.map((m, i) => [m, TINTS[i % TINTS.length]]) : []);
}

// Colour tells the method, and a triangle in place of a dot a job that needs the group.
function byMethod({ name, jobs, marker }, tints) {
  const look = { ...marker };
  if (!marker.symbol && jobs.some((job) => job.needsGroup)) {
    look.symbol = jobs.map((job) => (job.needsGroup ? "triangle-up" : "circle"));
    look.size = marker.size + 2;
  }
  if (!tints.size || name === "Baseline") return look;
  look.color = jobs.map((job) => tints.get(job.fairness));
  if (name === "Front" || name === "Recommended") look.line = { color: colour("ink"), width: 1.5 };
  return look;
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

// The front's steps on validation, and intervals on test for the jobs that matter.
function adornments({ name, jobs }, part, tint, x, y) {
  if (part === "val") {
    const steps = { mode: "lines+markers", line: { shape: "hv", width: 1.5, color: tint } };
    return name === "Front" ? steps : {};
  }
  if (!["Front", "Baseline", "Recommended"].includes(name)) return {};
  const look = name === "Front" ? [`${tint}50`, 1] : [tint, 1.5];
  return { error_x: bars(jobs.map(x), ...look), error_y: bars(jobs.map(y), ...look) };
}

function drawTradeoff(tradeoff, gap, onPick) {
  const tints = methodTints(tradeoff);
  const neutral = (tint) => (tints.size ? colour("soft") : tint);
  for (const part of ["val", "test"]) {
    const [x, y] = [(job) => gapOf(job, part, gap), (job) => job[part].auc];
    const [across, up] = [x, y].map((read) => (job) => read(job)[0]);
    const traces = layers(tradeoff, gap).flatMap((layer) => {
      const marker = byMethod(layer, tints);
      const tint = neutral(layer.marker.color);
      const grouped = { legendgroup: layer.name };
      const drawn = points({ ...layer, marker }, gap, across, up);
      // The legend would show the look of a layer's first point, so an empty trace stands for it.
      const key = { ...layer.marker, line: marker.line, color: tint };
      return [
        { ...drawn, ...grouped, ...adornments(layer, part, tint, x, y), showlegend: false },
        { name: layer.name, mode: "markers", x: [null], y: [null], marker: key, ...grouped },
      ];
    });
    const limited = tradeoff.maxGap !== null && gap.key === tradeoff.gap;
    const limit = { type: "line", x0: tradeoff.maxGap, x1: tradeoff.maxGap, yref: "paper", y0: 0, y1: 1 };
    limit.line = { dash: "dot", width: 1.5, color: colour("soft") };
    limit.label = {
      text: "limit",
      textposition: "start",
      textangle: 0,
      xanchor: "left",
      yanchor: "bottom",
    };
    const title = `${guardedName(gap)}: the larger at threshold or base rate`;
    const axes = { xaxis: axis(title, { rangemode: "tozero" }), yaxis: axis("AUC") };
    draw(
      byId(`plot-${part}`),
      traces,
      { ...axes, showlegend: true, shapes: limited ? [limit] : [] },
      onPick,
    );
  }
}

function drawCurves(job) {
  byId("curves").parentElement.hidden = !job.curves.length; // a learner has no epochs
  if (!job.curves.length) return;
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
