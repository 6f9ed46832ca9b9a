// The parts of the page that are text and tables.

const DATA = JSON.parse(byId("data").textContent);
const NAMES = new Map(DATA.metrics);
const HEADLINE = ["auc", "balanced_accuracy", "delta_sp", "delta_eo"];
const gapNamed = (key) => DATA.gaps.find((gap) => gap.key === key);
const paragraph = (...children) => element("p", {}, ...children);
const note = (text) => classed("p", "note", text);
const withInterval = (values) => [fixed(values[0]), " ", element("small", {}, span(values))];

function jobHeading(title, job) {
  const chips = [...new Set([...job.method, ...job.described])].map((text) =>
    classed("span", "chip", text),
  );
  return classed("div", "chips", element("h2", {}, title), chips);
}

function tile(job, metric) {
  const interval = span(job.test[metric]);
  const value = element("b", {}, fixed(job.test[metric][0]));
  return classed(
    "div",
    "tile",
    NAMES.get(metric),
    value,
    classed("span", "note", `on test, ${interval || "undefined"}`),
  );
}

function cost(board, job) {
  const baseline = board.comparison?.baseline;
  const other = board.byNumber.get(baseline ?? board.fronts[board.gap].at(-1));
  const role = baseline === undefined ? "the most accurate on validation" : "the baseline";
  if (other === job) return paragraph(`This job is also ${role}.`);
  const method = other.method.find((part) => !job.method.includes(part));
  const measured = HEADLINE.filter(
    (metric) => job.test[metric][0] !== null && other.test[metric][0] !== null,
  );
  const changes = measured.map(
    (m) => `${NAMES.get(m).replace("Bal", "bal")} ${signed(job.test[m][0] - other.test[m][0])}`,
  );
  return paragraph(
    element("b", {}, "What it costs. "),
    `Test values against job ${other.number}${method ? ` (${method})` : ""}, ${role}: ${changes.join(", ")}.`,
  );
}

function cautions(board, job) {
  const gap = gapNamed(board.gap);
  const [tested, , high] = gapOf(job, "test", gap);
  const limit = board.maxGap ?? Infinity;
  return [
    tested > limit &&
      `On test nodes its ${gap.name} is ${fixed(tested)}, above the limit of ${limit}.`,
    tested <= limit &&
      high > limit &&
      `The test nodes cannot confirm the limit: ${gap.name} may be as large as ${fixed(high)}.`,
    new Set(job.runs.map(([seed]) => seed)).size === 1 &&
      "With one seed, the intervals leave out how much another seed would differ.",
  ].filter(Boolean);
}

function recommendation(board) {
  if (!board) return [element("h2", {}, "No job finished"), paragraph("The table below says why.")];
  const job = board.byNumber.get(board.recommended);
  if (!job) return [element("h2", {}, "Nothing qualifies"), paragraph(board.reason)];
  const warnings = cautions(board, job);
  return [
    jobHeading(`Take job ${job.number}`, job),
    paragraph(board.reason),
    classed(
      "div",
      "tiles",
      [...HEADLINE, "positive_rate"].map((metric) => tile(job, metric)),
    ),
    cost(board, job),
    ...(warnings.length ? [classed("p", "warning", warnings.join(" "))] : []),
    commandBox(job.command),
  ];
}

function comparison(board, onPick) {
  const { baseline, rows } = board.comparison;
  const job = (row) => board.byNumber.get(row.number);
  const metrics = Object.keys(rows.find((row) => row.found)?.found ?? {});
  function difference(found) {
    if (!found) return "–";
    const interval = element("small", {}, span([found.mean, found.low, found.high], signed));
    return [signed(found.mean), " ", interval, classed("small", "block", status(found.verdict))];
  }
  function settings(row) {
    const flaw = job(row).flaws[board.gap];
    return [
      job(row).label,
      " ",
      flaw && status(flaw),
      classed("small", "block", row.problem ?? ""),
    ];
  }
  const columns = [
    { title: "Job", value: (row) => row.number, format: String },
    { title: "Settings", value: (row) => job(row).label, show: settings, text: true },
    ...metrics.map((metric) => ({
      title: NAMES.get(metric),
      value: (row) => row.found?.[metric].mean,
      show: (row) => difference(row.found?.[metric]),
    })),
  ];
  return [
    jobHeading(`Against the baseline, job ${baseline}`, board.byNumber.get(baseline)),
    note(
      `Each job minus the baseline. ${board.comparison.note} “Not distinguishable” does not mean equal.`,
    ),
    table(columns, rows, (row) => onPick(row.number)),
  ];
}

function showDetails(job) {
  const heading = [
    jobHeading(`Job ${job.number} in detail`, job),
    note(`Its files are in jobs/${job.folder}.`),
    commandBox(job.command),
  ];
  byId("job-heading").replaceChildren(...heading);
  const rates = [
    "Labelled positive",
    "Approved",
    "True positive rate",
    "False positive rate",
    "Precision",
    "AUC",
  ];
  const formats = [plain, plain, plain, ...rates.map(() => fixed)];
  byId("groups").replaceChildren(
    arrayTable(["Group", "Nodes", "Positives", ...rates], job.groups, formats),
  );
  const split = (title, part) => ({
    title,
    value: (m) => job[part][m][0],
    show: (m) => withInterval(job[part][m]),
  });
  const columns = [
    { title: "Metric", value: (m) => NAMES.get(m), text: true },
    split("Validation", "val"),
    split("Test", "test"),
  ];
  byId("metrics").replaceChildren(
    table(
      columns,
      [...NAMES.keys()].filter((metric) => metric in job.test),
    ),
  );
  const titles = [
    "Seed",
    "Split",
    "Epoch kept",
    "Seconds",
    "Collapsed",
    "AUC",
    "Bal. acc.",
    "ΔSP",
    "ΔEO",
  ];
  const yesNo = (value) => (value ? status("yes") : "no");
  byId("runs").replaceChildren(
    arrayTable(titles, job.runs, [
      String,
      (split) => String(split ?? "–"),
      plain,
      fixed,
      yesNo,
      fixed,
      fixed,
      fixed,
      fixed,
    ]),
  );
  drawCurves(job);
}

function standing(board, job, gap) {
  if (job.number === board.recommended) return "recommended";
  return job.flaws[gap.key] ?? (board.fronts[gap.key].includes(job.number) ? "front" : "");
}

// Every job of every board, and the failures: the ones that a reader looks for come first.
function jobTable(gap, filter, onPick) {
  const finished = DATA.boards.flatMap((board) =>
    board.jobs.map((job) => ({
      ...job,
      board,
      dataset: board.title,
      standing: standing(board, job, gap),
    })),
  );
  const failed = DATA.failures.map((job) => ({ ...job, label: job.command, standing: "failed" }));
  const rank = (row) => ["failed", "front", "recommended"].indexOf(row.standing);
  const text = (row) =>
    [row.label, row.command, row.dataset, row.standing, row.error].join(" ").toLowerCase();
  const rows = [...finished, ...failed]
    .filter((row) => text(row).includes(filter.trim().toLowerCase()))
    .sort((a, b) => rank(b) - rank(a) || a.number - b.number);
  const settings = (row) =>
    row.board
      ? row.label
      : [element("code", {}, row.command), classed("small", "block", row.error)];
  const tested = (metric) => ({
    title: `Test ${metric === "balanced_accuracy" ? "bal. acc." : NAMES.get(metric)}`,
    value: (row) => row.test?.[metric][0],
    show: (row) =>
      row.test
        ? [fixed(row.test[metric][0]), classed("small", "block", span(row.test[metric]))]
        : "–",
  });
  const columns = [
    { title: "Job", value: (row) => row.number, format: String },
    ...(new Set(rows.map((row) => row.dataset)).size > 1
      ? [{ title: "Dataset", value: (row) => row.dataset, text: true }]
      : []),
    {
      title: "Status",
      value: (row) => row.standing || null,
      show: (row) => status(row.standing),
      text: true,
    },
    { title: "Settings", value: (row) => row.label, show: settings, text: true },
    { title: "Val. AUC", value: (row) => row.val?.auc[0], format: fixed },
    { title: `Val. ${gap.name}`, value: (row) => row.guarded?.[gap.key], format: fixed },
    ...HEADLINE.map(tested),
  ];
  return table(columns, rows, (row) => row.board && onPick(row.board, row.number));
}

function audit(board) {
  const part = ({ title, note: text, columns, rows }) =>
    element("div", {}, element("h3", {}, title), note(text ?? ""), arrayTable(columns, rows));
  return [
    element("h2", {}, "The data before any model"),
    classed("div", "pair", board.audit.map(part)),
  ];
}
