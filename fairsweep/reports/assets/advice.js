// The first screen. Its words are the terminal's, and come from reports/advice.py.

const bullets = (lines) => lines.map((line) => element("li", {}, line));

function block({ title, lines, tone }) {
  const heading = classed("h3", tone.replaceAll(" ", "-"), title);
  return classed("div", "block", heading, element("ul", {}, bullets(lines)));
}

function usage({ job, files, steps }) {
  const file = ([name, path]) => classed("p", "note", `${name}: `, element("code", {}, path));
  return [
    element("h3", {}, job === null ? "What to try" : "How to use it"),
    ...steps.flatMap(({ text, command }) => [paragraph(text), command && commandBox(command)]),
    ...Object.entries(files).map(file),
  ];
}

function showAdvice(advice, protocol) {
  const job = JOBS.get(advice.job);
  const cautions = advice.cautions.length > 0 && classed("ul", "warning", bullets(advice.cautions));
  const sides = [element("div", {}, advice.groups.map(block), cautions), element("div", {}, advice.figures.map(block))];
  byId("recommendation").classList.toggle("none", !job);
  fill("advice", [
    job ? jobHeading(advice.headline, job) : element("h2", {}, advice.headline),
    paragraph(advice.reason),
    advice.verdict && classed("p", `verdict ${advice.finding.replaceAll(" ", "-")}`, advice.verdict),
    job ? classed("div", "pair", sides) : cautions,
    ...usage(advice),
    note(protocol),
  ]);
}
