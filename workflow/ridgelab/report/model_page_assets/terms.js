// The features of a saved model's terms, as the files of design/terms make them. A gap is NaN.
const DAY = 86400, AVERAGE = -1;
const remainder = (value, by) => ((value % by) + by) % by;
const dot = (ones, others) => ones.reduce((sum, one, at) => sum + one * others[at], 0);
const DAYS_BEFORE = [0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335];
const NAMED = {
  month: (date) => "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ")[date.getUTCMonth()],
  weekday: (date) => "Sun Mon Tue Wed Thu Fri Sat".split(" ")[date.getUTCDay()],
  hour: (date) => String(date.getUTCHours()).padStart(2, "0"),
};
const MEASURED = {
  trend: (seconds) => 1970 + seconds / (365.2425 * DAY),
  hours: (seconds) => seconds / 3600,
  "time of day": (seconds) => remainder(seconds, DAY) / 3600,
  "day of year": (_, date) => DAYS_BEFORE[date.getUTCMonth()] + date.getUTCDate(),
};

function columnValue({ part, levels, rare }, input) {
  if (typeof input !== "number" || Number.isNaN(input)) return input === "" || typeof input !== "string" ? NaN : 0;
  if (!part) return rare.includes(input) ? AVERAGE : input;
  const date = new Date(1000 * input);
  return part in NAMED ? levels.indexOf(NAMED[part](date)) : MEASURED[part](input, date);
}

function interpolated(x, knots, places) {
  const after = knots.findIndex((knot) => knot >= x);
  if (after <= 0) return places.at(after);
  const share = (x - knots[after - 1]) / (knots[after] - knots[after - 1]);
  return places[after - 1] + share * (places[after] - places[after - 1]);
}

function margin({ term, centres, fills }, values) {
  const features = featuresOf(term, values);
  const isUnknown = Number.isNaN(values[term.columns[0]]) || (fills && term.kind === "levels" && !features.includes(1));
  return features.map((value, at) => (isUnknown ? (fills?.[at] ?? 0) : value - centres[at]));
}

const FEATURES = {
  slope(term, x) {
    const [low, high] = term.bounds ?? [-Infinity, Infinity];
    return [Math.min(Math.max(Number.isNaN(x) ? term.fill : x, low), high)];
  },
  gaps: (_, x) => [Number(Number.isNaN(x))],
  levels: (term, x) => term.positions.map((position) => Number(position === x)),
  contrasts: (term, x) => term.shares.slice(1).map((share, at) => (x >= 0 ? Number(x === at + 1) : share)),
  curve(term, x) {
    const wave = (k, at) => Math.cos(k * Math.PI * interpolated(at, term.knots, term.places)) * k ** -term.decay;
    const end = term.knots.at(-1), length = term.window * (end - term.knots[0]);
    const later = (k) => (length && x > end ? ((wave(k, end) - wave(k, end - length)) * (x - end)) / length : 0);
    return term.frequencies.map((k) => (Number.isNaN(x) ? 0 : wave(k, x) + later(k)));
  },
  ramps: (term, x) => term.corners.map(([knots, heights], at) => (Number.isNaN(x) ? term.fills[at] : interpolated(x, knots, heights))),
  season: (term, x) =>
    term.waves.map((wave) => {
      const turns = Math.ceil(wave / 2), angle = (2 * Math.PI * turns * x) / term.period;
      return Number.isNaN(x) ? 0 : (wave % 2 ? Math.cos(angle) : Math.sin(angle)) * turns ** -term.decay;
    }),
  remainder(term, _, values) {
    const [axes, less] = [term.axes, term.less].map((terms) => terms.flatMap((each) => featuresOf(each, values)));
    const apart = term.centres.map((centre) => Math.hypot(...centre.map((at, axis) => at - axes[axis] * term.scales[axis])));
    const bumps = apart.map((distance) => (1 + distance) * Math.exp(-distance));
    return term.heights.map((heights, at) => dot(heights, bumps) - dot(term.slopes[at], less));
  },
  pair(term, _, values) {
    const [first, second] = [margin(term.first, values), margin(term.second, values)];
    return term.products.map(([one, other]) => first[one] * second[other]);
  },
};

function featuresOf(term, values) {
  return FEATURES[term.kind](term, values[term.columns[0]], values);
}

// Return each column's part of each target's linear predictor, and each target's prediction.
function predicted(model, row, inputs) {
  const values = model.columns.map((column) => columnValue(column, inputs[column.input]));
  const parts = new Map(model.fixed.map(([name, byRow]) => [name, [...byRow[row]]]));
  for (const { term, owner, slopes, average } of model.terms) {
    const features = featuresOf(term, values), before = parts.get(owner);
    const own = slopes.map((each, target) => dot(each, features) - average[target]);
    parts.set(owner, own.map((part, target) => part + (before?.[target] ?? 0)));
  }
  const etas = model.average.map((average, target) => [...parts.values()].reduce((sum, part) => sum + part[target], average));
  const usual = model.average.map((average, target) => average + (parts.get(model.exposure)?.[target] ?? 0));
  parts.delete(model.exposure);
  return { parts, means: meansOf(model, etas), usual: meansOf(model, usual) };
}

function meansOf({ link, log, smearings, limits }, unheld) {
  const etas = unheld.map((eta, at) => Math.min(Math.max(eta, limits[at][0] ?? -Infinity), limits[at][1] ?? Infinity));
  if (log) return etas.map((eta, at) => smearings[at] * Math.exp(eta));
  if (link !== "softmax") return etas.map({ identity: (eta) => eta, log: Math.exp, logit: (eta) => 1 / (1 + Math.exp(-eta)) }[link]);
  const largest = Math.max(...etas), weights = etas.map((eta) => Math.exp(eta - largest));
  return weights.map((weight) => weight / weights.reduce((sum, each) => sum + each));
}
