// What all plots share. Plotly reads tags in its text, so every name passes through `inert`.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const inert = (text) => String(text).replace(/[&<>%$]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const DOUBLE_CLICK = 400; // milliseconds
const touched = matchMedia("(pointer: coarse), (max-width: 600px)"); // where a drag must scroll

function axis(title, more = {}) {
  const look = {
    gridcolor: "#edf0f4",
    linecolor: colour("line"),
    zeroline: false,
    automargin: true,
  };
  return { title: { text: inert(title), standoff: 8 }, ...look, ...more };
}

// A click waits to see whether it is half of the double click that undoes a zoom.
function watchClicks(node, onPick) {
  let [pending, doubled] = [null, -Infinity];
  node.on("plotly_click", ({ points }) => {
    clearTimeout(pending);
    if (performance.now() - doubled < DOUBLE_CLICK) return;
    pending = setTimeout(onPick, DOUBLE_CLICK, points[0].customdata);
  });
  node.on("plotly_doubleclick", () => {
    clearTimeout(pending);
    doubled = performance.now();
  });
}

function offerReset(node) {
  const reset = element("button", { className: "reset", hidden: true, onclick: node.redraw }, "Reset zoom");
  node.querySelector(".reset")?.remove();
  node.append(reset);
  node.on("plotly_relayout", (changed) => {
    if (!changed.autosize) reset.hidden = !Object.keys(changed).some((key) => key.includes(".range["));
  });
}

function draw(node, traces, layout, onPick = null) {
  node.redraw = () => draw(node, traces, layout, onPick);
  const common = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("soft") },
    margin: { l: 44, r: 8, t: 28, b: 40 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    dragmode: touched.matches ? false : "zoom",
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", align: "left", font: { color: colour("ink") } },
  };
  const config = { responsive: true, displayModeBar: false, doubleClickDelay: DOUBLE_CLICK, showTips: false };
  Plotly.newPlot(node, traces, structuredClone({ ...common, ...layout }), config);
  offerReset(node);
  if (onPick) watchClicks(node, onPick);
}
