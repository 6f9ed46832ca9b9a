// The page of `fairsweep evaluate`.

function tile(metric) {
  const [values, meaning] = [DATA.figures[metric], DATA.meanings[metric]];
  const figure = [element("b", {}, fixed(values[0])), classed("span", "note", span(values))];
  return classed("div", "tile", NAMES.get(metric), ...figure, note(meaning ?? ""));
}

byId("tiles").append(...DATA.headline.map(tile));
byId("groups").append(...groupRates(DATA));
byId("slices").append(...sliceRates(DATA));
byId("slices").hidden = byId("to-slices").hidden = !DATA.slices.length;
byId("metrics").append(metricTable([["Value, with its 95% interval", DATA.figures]]));
