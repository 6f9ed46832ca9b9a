// Building blocks. Text reaches the page as text nodes only, so no name can become markup.

const ROWS_AT_ONCE = 25;
const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child !== null && child !== false));
  return node;
}

const classed = (tag, className, ...children) => element(tag, { className }, ...children);
const fixed = (value) => value?.toFixed(1).replace(/^-0\.0$/, "0.0") ?? "–";
const signed = (value) => (value === null ? "–" : fixed(value).replace(/^(?!-)/, "+").replace("-", "−"));
const span = ([, low, high], format = fixed) =>
  low === null ? "" : `${format(low)} to ${format(high)}`;
const paragraph = (...children) => element("p", {}, ...children);
const note = (text) => classed("p", "note", text);
const withInterval = (values) => [fixed(values[0]), " ", element("small", {}, span(values))];
const status = (text) => classed("span", `status ${text.replaceAll(" ", "-")}`, text);

function plain(value) {
  if (typeof value !== "number") return value === null || value === undefined ? "–" : String(value);
  if (value !== 0 && Math.abs(value) < 1e-3) return (+value.toPrecision(3)).toExponential();
  return Math.abs(value) >= 100
    ? Math.round(value).toLocaleString("en")
    : String(+value.toPrecision(3));
}

function commandBox(command) {
  const code = element("code", {}, command);
  const copy = element("button", {}, "Copy");
  copy.onclick = async () => {
    getSelection().selectAllChildren(code);
    await navigator.clipboard.writeText(command);
    copy.textContent = "Copied";
  };
  return classed("div", "command", code, copy);
}

// A column has a `title` and a `value(row)` to sort by. `show(row)` or `format(value)` draws it.
function table(columns, rows, onPick = null) {
  const body = element("tbody");
  const more = classed("p", "more note");
  const aligned = (column) => (column.text ? "text" : "");
  let [sorted, shown] = [rows, ROWS_AT_ONCE];

  function line(row) {
    const content = (c) => (c.show ? c.show(row) : (c.format ?? plain)(c.value(row)));
    const cells = columns.map((column) => classed("td", aligned(column), content(column)));
    const picking = { tabIndex: 0, onclick: () => onPick(row) };
    picking.onkeydown = (event) => event.key === "Enter" && onPick(row);
    return element("tr", onPick ? picking : {}, cells);
  }

  function draw() {
    body.replaceChildren(...sorted.slice(0, shown).map(line));
    const button = element("button", { onclick: () => ((shown *= 4), draw()) }, "Show more");
    more.replaceChildren(`${shown} of ${rows.length.toLocaleString("en")} `, button);
    more.hidden = shown >= rows.length;
  }

  function sort(column, head) {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of heads) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    sorted = rows.toSorted((first, second) => {
      const [a, b] = [column.value(first) ?? null, column.value(second) ?? null];
      if (a === null || b === null) return (a === null) - (b === null);
      const numbers = typeof a === "number" && typeof b === "number";
      return sign * (numbers ? a - b : String(a).localeCompare(b, "en", { numeric: true }));
    });
    draw();
  }

  const heads = columns.map((column) => {
    const head = classed("th", aligned(column), element("button", {}, column.title));
    head.onclick = () => sort(column, head);
    return head;
  });
  draw();
  const whole = element("table", {}, element("thead", {}, element("tr", {}, heads)), body);
  return element("div", {}, classed("div", "scroll", whole), more);
}

// A table whose rows are arrays. `formats` holds one format per column, where it is not `plain`.
function arrayTable(titles, rows, formats = []) {
  const text = (i) => rows.some((row) => typeof row[i] === "string");
  const column = (title, i) => ({
    title,
    value: (row) => row[i],
    text: text(i),
    format: formats[i],
  });
  return table(titles.map(column), rows);
}
