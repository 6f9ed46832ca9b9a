// The page of `fairsweep evaluate`.

byId("tiles").append(...DATA.headline.map((metric) => tile(NAMES.get(metric), DATA.figures[metric])));
byId("groups").append(...groupRates(DATA));
byId("slices").append(...sliceRates(DATA));
byId("slices").hidden = byId("to-slices").hidden = !DATA.slices.length;
byId("metrics").append(metricTable([["Value, with its 95% interval", DATA.figures]]));
