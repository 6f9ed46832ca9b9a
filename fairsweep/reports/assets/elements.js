// Building blocks. Text reaches the page as text nodes only, so no name can become markup.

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
  low === null || low === high ? "" : `${format(low)} to ${format(high)}`;
const paragraph = (...children) => element("p", {}, ...children);
const note = (text) => classed("p", "note", text);
const warning = (text) => classed("p", "warning", text);
const withInterval = (values) => [fixed(values[0]), " ", element("small", {}, span(values))];
const status = (text) => classed("span", `status ${text.replaceAll(" ", "-")}`, text);

function plain(value) {
  if (typeof value !== "number") return value === null || value === undefined ? "–" : String(value);
  if (value !== 0 && Math.abs(value) < 1e-3) return (+value.toPrecision(3)).toExponential();
  return Math.abs(value) >= 100
    ? Math.round(value).toLocaleString("en")
    : String(+value.toPrecision(3));
}

function fill(id, children) {
  byId(id).hidden = !children;
  byId(id).replaceChildren(...(children || []).filter(Boolean));
}

// A frame such as MLflow's has no `navigator.clipboard`, but may copy what is selected.
function commandBox(command) {
  const code = element("code", {}, command);
  const copy = element("button", { ariaLive: "polite" }, "Copy");
  copy.onclick = () => {
    getSelection().selectAllChildren(code);
    copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  };
  return classed("div", "command", code, copy);
}
