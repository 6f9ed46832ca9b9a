// The parts of the page that are text and tables.

const JOBS = new Map(DATA.tradeoffs.flatMap((tradeoff) => tradeoff.jobs).map((job) => [job.number, job]));
const HEADLINE = DATA.headline;
const briefName = (metric) => (metric === "balanced_accuracy" ? "Bal. acc." : NAMES.get(metric));
const gapNamed = (key) => DATA.gaps.find((gap) => gap.key === key);

const origins = (job, tag, look) => classed(tag, look, job.origins.join(", "));

function jobHeading(title, job) {
  const chips = [...new Set([...job.method, ...job.described])].map((text) =>
    classed("span", "chip", text),
  );
  return classed("div", "chips", element("h2", {}, title), chips, origins(job, "span", "note"));
}

// The test values of the card, each under its name.
const figures = (job, gap, metrics) => [
  ...metrics.map((metric) => [NAMES.get(metric), job.test[metric]]),
  [guardedName(gap), gapOf(job, "test", gap)],
];

function cost(tradeoff, job) {
  const front = tradeoff.fronts[tradeoff.gap];
  const rivals = [
    [tradeoff.comparison?.baseline ?? job.number, "the baseline"],
    [front.at(-1), "the most accurate on validation"],
    [front[0], "the fairest on validation"],
  ];
  const [number, role] = rivals.find(([number]) => number !== job.number) ?? [];
  if (!role) return paragraph("No job with useful decisions is fairer or more accurate on validation.");
  const other = JOBS.get(number);
  const method = other.method.find((part) => !job.method.includes(part));
  const [ours, theirs] = [job, other].map((each) => figures(each, gapNamed(tradeoff.gap), HEADLINE));
  const changes = ours
    .map(([name, [value]], i) => [inSentence(name), value, theirs[i][1][0]])
    .filter((row) => !row.includes(null))
    .map(([name, value, rival]) => `${name} ${signed(value - rival)}`);
  return paragraph(
    element("b", {}, "What it costs. "),
    job.number === front.at(-1) ? "It is the most accurate on validation. " : "",
    `Test values against job ${number}${method ? ` (${method})` : ""}, ${role}: ${changes.join(", ")}.`,
  );
}

function recommendation(tradeoff) {
  if (!tradeoff) return [element("h2", {}, "No job finished"), paragraph("The table below says why.")];
  const [job, gap] = [JOBS.get(tradeoff.recommended), gapNamed(tradeoff.gap)];
  if (!job) return [element("h2", {}, tradeoff.headline), paragraph(tradeoff.reason), note(tradeoff.protocol)];
  const [own, atBaseRate] = (tradeoff.sides ?? [null, null]).map(fixed);
  return [
    jobHeading(tradeoff.headline, job),
    paragraph(tradeoff.reason),
    classed("div", "tiles", figures(job, gap, [...HEADLINE, "positive_rate"]).map((each) => tile(...each, "on test, "))),
    note(
      `${guardedName(gap)} takes each run's larger gap: at the model's own threshold ` +
        `(${own} on test) or at the base rate (${atBaseRate}).`,
    ),
    note(tradeoff.protocol),
    tradeoff.jobs.length > 1 && cost(tradeoff, job),
    tradeoff.cautions.length > 0 && classed("p", "warning", tradeoff.cautions.join(" ")),
    commandBox(job.command),
  ].filter(Boolean);
}

function methodKey(tradeoff) {
  const entry = ([name, tint]) => {
    const dot = element("span", {}, "● ");
    dot.style.color = tint;
    return classed("span", "chip", dot, name);
  };
  const needy = tradeoff.jobs.some((job) => job.needsGroup);
  return [...[...methodTints(tradeoff)].map(entry), ...(needy ? [note(`▲ ${DATA.needsGroup}`)] : [])];
}

// An empty plot for each setting that varies, under its method's name where there are several.
function effectPlots(tradeoff) {
  const several = methodTints(tradeoff).size > 0;
  const plot = (setting) => element("div", { className: "plot", setting });
  const groups = Map.groupBy(tradeoff.varied, (setting) => (several ? setting.method : null));
  return [...groups].flatMap(([method, settings]) => [
    ...(method === null ? [] : [element("h3", {}, `fairness=${method}`)]),
    classed("div", "panels", settings.map(plot)),
  ]);
}

function comparison(tradeoff, onPick) {
  if (!tradeoff.comparison) return [note("No job on this data was compared with a baseline.")];
  const { baseline, elsewhere, warning, rows } = tradeoff.comparison;
  const job = (row) => JOBS.get(row.number);
  const metrics = Object.keys(rows.find((row) => row.found)?.found ?? {});
  function difference(found) {
    if (!found) return "–";
    const interval = element("small", {}, span([found.mean, found.low, found.high], signed));
    return [signed(found.mean), " ", interval, classed("small", "block", status(found.verdict))];
  }
  function settings(row) {
    const flaw = job(row).flaws[tradeoff.gap];
    return [
      job(row).label,
      " ",
      flaw && status(flaw),
      origins(job(row), "small", "block"),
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
    jobHeading(`Against the baseline, job ${baseline}${elsewhere ? ` on ${elsewhere}` : ""}`, JOBS.get(baseline)),
    ...(warning ? [classed("p", "warning", warning)] : []),
    note(
      `Each job minus the baseline. ${tradeoff.comparison.note} “Not distinguishable” does not mean equal.`,
    ),
    table(columns, rows, (row) => onPick(row.number)),
  ];
}

function showDetails(job) {
  const heading = [
    jobHeading(`Job ${job.number} in detail`, job),
    note(`Its files are in jobs/${job.folder}. ${job.needsGroup ? DATA.needsGroup : ""}`),
    commandBox(job.command),
  ];
  byId("job-heading").replaceChildren(...heading);
  byId("groups").replaceChildren(...groupRates(job));
  byId("slices").replaceChildren(...sliceRates(job));
  byId("metrics").replaceChildren(
    metricTable([
      ["Model, validation", job.model.val],
      ["Model, test", job.model.test],
      ["Mean of seeds, test", job.test],
    ]),
  );
  const titles = ["Seed", "Split", "Epoch kept", "Seconds", "Collapsed", ...HEADLINE.map(briefName)];
  const yesNo = (value) => (value ? status("yes") : "no");
  const about = [String, (split) => String(split ?? "–"), plain, fixed, yesNo];
  byId("runs").replaceChildren(arrayTable(titles, job.runs, [...about, ...HEADLINE.map(() => fixed)]));
  drawCurves(job);
}

function standing(tradeoff, job, gap) {
  if (job.number === tradeoff.recommended) return "recommended";
  return job.flaws[gap.key] ?? (tradeoff.fronts[gap.key].includes(job.number) ? "front" : "");
}

// The jobs on this data, and the failures that belong to no other. Those a reader looks for come first.
function jobTable(tradeoff, gap, filter, onPick) {
  const finished = (tradeoff?.jobs ?? []).map((job) => ({ ...job, standing: standing(tradeoff, job, gap) }));
  const elsewhere = (job) => DATA.tradeoffs.some((b) => b !== tradeoff && b.fingerprint === job.fingerprint);
  const failed = DATA.failures
    .filter((job) => !elsewhere(job))
    .map((job) => ({ ...job, label: job.command, standing: "failed" }));
  const rank = (row) => ["failed", "front", "recommended"].indexOf(row.standing);
  const text = (row) =>
    [row.label, row.command, ...row.origins, row.standing, row.error].join(" ").toLowerCase();
  const rows = [...finished, ...failed]
    .filter((row) => text(row).includes(filter.trim().toLowerCase()))
    .sort((a, b) => rank(b) - rank(a) || a.number - b.number);
  const settings = (row) => [
    ...(row.test ? [row.label] : [element("code", {}, row.command), classed("small", "block", row.error)]),
    origins(row, "small", "block"),
  ];
  const tested = (metric) => ({
    title: `Test ${inSentence(briefName(metric))}`,
    value: (row) => row.test?.[metric][0],
    show: (row) =>
      row.test
        ? [fixed(row.test[metric][0]), classed("small", "block", span(row.test[metric]))]
        : "–",
  });
  const columns = [
    { title: "Job", value: (row) => row.number, format: String },
    {
      title: "Status",
      value: (row) => row.standing || null,
      show: (row) => status(row.standing),
      text: true,
    },
    { title: "Settings", value: (row) => row.label, show: settings, text: true },
    { title: "Val. AUC", value: (row) => row.val?.auc[0], format: fixed },
    { title: `Val. guarded ${gap.name}`, value: (row) => row.guarded?.val[gap.key][0], format: fixed },
    ...HEADLINE.map(tested),
  ];
  const others = DATA.failures.filter(elsewhere).length;
  return [
    table(columns, rows, (row) => row.test && onPick(row.number)),
    ...(others ? [note(`${others} failed on other data: see the menu at the top.`)] : []),
  ];
}

function audit(tradeoff) {
  const part = ({ title, note: text, columns, rows }) =>
    element("div", {}, element("h3", {}, title), note(text ?? ""), arrayTable(columns, rows));
  return [
    element("h2", {}, "The data before any model"),
    classed("div", "pair", tradeoff.audit.map(part)),
  ];
}
