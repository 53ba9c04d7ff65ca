// The directions of numerics/descent/directions.py. Each gives a way, and may move the point on.
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const plus = (a, factor, b) => a.map((value, i) => value + factor * b[i]);
const negated = (a) => a.map((value) => -value);

function directionOf(name, { momentum, memory }) {
  let way, before, last, count = 0, pairs = [];
  const ways = {
    momentum: (g) => plus(negated(g), momentum, way),
    conjugate: (g) => plus(negated(g), Math.max(dot(g, plus(g, -1, before)) / dot(before, before), 0), way),
    lbfgs(g, move) {
      const change = plus(g, -1, before);
      if (dot(move, change) > 0) pairs = [[move, change, dot(move, change)], ...pairs].slice(0, memory);
      let found = negated(g);
      const shares = pairs.map(([s, y, bend]) => {
        const share = dot(s, found) / bend;
        found = plus(found, -share, y);
        return share;
      });
      if (pairs.length) found = found.map((value) => value * (pairs[0][2] / dot(pairs[0][1], pairs[0][1])));
      return pairs.reduceRight((so, [s, y, bend], at) => plus(so, shares[at] - dot(y, so) / bend, s), found);
    },
  };
  return {
    choose(g, move) {
      way = move && name in ways ? ways[name](g, move) : negated(g);
      if (!(dot(way, g) < 0)) way = negated(g);
      before = g;
      return way;
    },
    ahead(point) {
      if (name !== "nesterov") return point;
      const move = last && plus(point, -1, last);
      count = move && dot(move, before) <= 0 ? count + 1 : 0;
      last = point;
      return count ? plus(point, count / (count + 3), move) : point;
    },
  };
}

// Run a cell again along any direction, in the Hessian's eigenbasis.
function replayAlong(problem, direction, name, alpha, beta, cap, tolerance) {
  const h = problem.curvature, chooser = directionOf(direction, problem), search = searchOf(name, alpha, beta, problem);
  const most = Math.min(cap, Math.floor(MOST_UPDATES / (h.length + 50) / (direction === "lbfgs" ? 200 : 20)));
  const whole = { grad_norm: [], gap: [], step: [] };
  const line = { backtracks: 0, isScaled: direction === "lbfgs", decrease: (t) => t * (line.rate - (t * line.bend) / 2) };
  let point = problem.gradient.map((g, i) => g / h[i]), move;
  for (let epochs = 0; ; epochs++) {
    const gradient = point.map((value, i) => value * h[i]), norm = Math.sqrt(dot(gradient, gradient));
    const way = chooser.choose(gradient, move), ended = !(norm > Math.max(tolerance, 1e-120));
    line.rate = -dot(gradient, way);
    line.bend = way.reduce((sum, value, i) => sum + value * value * h[i], 0);
    const t = ended || epochs === most ? 0 : search(line);
    whole.grad_norm.push(norm);
    whole.gap.push(dot(gradient, point) / 2);
    whole.step.push(t || NaN);
    if (t < problem.minStep) return { epochs, backtracks: line.backtracks, cut: !ended && epochs === most && most < cap, ...thinned(whole, epochs + 1) };
    const next = chooser.ahead(plus(point, t, way));
    move = plus(next, -1, point);
    point = next;
  }
}
