// Run a cell again from the spectrum. An epoch multiplies each squared component of ∇J by (1 − t·h)².
const MOST_UPDATES = 1e8, BUCKETS = 300;
// A component can shrink past float64's range and grow back, so each counts how often it was lifted.
const LIFT = 2 ** 600;

// Each search takes J's decrease and slope along the line, and counts its trials.
function searchOf(name, alpha, beta, { initialStep, minStep, memory }) {
  let ladder = [initialStep], heights = [0], fallen = 0;
  const passes = (line, t, allowance = 0) => line.decrease(t) + allowance >= alpha * t * line.rate;

  function backtrack(line, t, allowance = 0, shorter = (step) => step * beta) {
    while (t >= minStep && !passes(line, t, allowance)) {
      line.backtracks++;
      t = shorter(t);
    }
    return t;
  }

  return {
    armijo: (line) => backtrack(line, initialStep),
    warm(line) {
      if (ladder.length > 1) ladder.pop();
      return backtrack(line, ladder.at(-1), 0, (t) => ladder[ladder.push(t * beta) - 1]);
    },
    adaptive: (line) =>
      backtrack(line, initialStep, 0, (t) => t * Math.max(0.01, (beta * (1 - alpha)) / (1 - line.decrease(t) / (t * line.rate)))),
    nonmonotone(line) {
      const t = backtrack(line, initialStep, Math.max(...heights));
      heights = [0, ...heights.slice(0, memory - 1).map((height) => height + line.decrease(t))];
      return t;
    },
    wolfe(line) {
      let best = 0, gained = 0, other = Infinity, t = initialStep;
      while (Math.abs(other - best) > 1e-10 * best && t >= minStep) {
        const decrease = line.decrease(t), slope = t * line.bend - line.rate;
        if (!(passes(line, t) && decrease > gained)) other = t;
        else if (Math.abs(slope) <= beta * line.rate) return t;
        else [other, best, gained] = [slope > 0 === other > best ? best : other, t, decrease];
        line.backtracks++;
        t = other === Infinity ? 2 * t : (best + other) / 2;
      }
      return 0;
    },
    // On a parabola, both its interpolations aim at the minimum.
    interpolating(line) {
      const guess = !fallen ? 1.01 / Math.sqrt(line.rate) : line.isScaled ? Infinity : (2.02 * fallen) / line.rate, least = line.rate / line.bend;
      const within = (value, low, high) => Math.min(Math.max(value, low), high);
      let best = 0, gained = 0, other = Infinity, t = Math.max(Math.min(initialStep, guess), minStep);
      while (Math.abs(other - best) > 1e-10 * best && t >= minStep) {
        const decrease = line.decrease(t), slope = t * line.bend - line.rate;
        if (!(passes(line, t) && decrease > gained)) other = t;
        else if (Math.abs(slope) <= beta * line.rate) { fallen = decrease; return t; }
        else [other, best, gained] = [slope > 0 === other > best ? best : other, t, decrease];
        line.backtracks++;
        t = other === Infinity ? within(least, 1.1 * t, 10 * t) : best + within((least - best) / (other - best), best ? 0.1 : 0.02, 0.9) * (other - best);
      }
      return 0;
    },
  }[name];
}

// Keep the early epochs, and each stretch's extremes of ‖∇J‖ and of the step.
function thinned(whole, count) {
  const width = Math.ceil(count / BUCKETS), kept = new Set([count - 1]);
  for (let start = 0; start < count; start += width) {
    for (const values of [whole.grad_norm, whole.step]) {
      let low = start, high = start;
      for (let at = start; at < Math.min(start + width, count); at++) {
        if (values[at] < values[low]) low = at;
        if (values[at] > values[high]) high = at;
      }
      kept.add(start).add(low).add(high);
    }
  }
  const epoch = [...kept].sort((a, b) => a - b);
  return { epoch, ...Object.fromEntries(Object.entries(whole).map(([name, values]) => [name, epoch.map((at) => values[at])])) };
}

function replay(problem, name, alpha, beta, cap, tolerance) {
  const h = Float64Array.from(problem.curvature), unit = Math.max(...problem.gradient.map(Math.abs)) || 1;
  const energy = Float64Array.from(problem.gradient, (g) => (g / unit) ** 2), lifted = new Int32Array(h.length);
  const rungs = Math.log(problem.initialStep * problem.lipschitz + 1) / (1 - beta);
  const most = Math.min(cap, Math.floor(MOST_UPDATES / (h.length + rungs + 50)));
  const whole = { grad_norm: new Float64Array(most + 1), gap: new Float64Array(most + 1), step: new Float64Array(most + 1).fill(NaN) };
  const line = { backtracks: 0, rate: 0, bend: 0, decrease: (t) => t * (line.rate - (t * line.bend) / 2) };
  const search = searchOf(name, alpha, beta, problem);
  for (let epochs = 0, t = 0; ; epochs++) {
    let rate = 0, bend = 0, gap = 0;
    for (let i = 0; i < h.length; i++) {
      let e = energy[i] * (1 - t * h[i]) ** 2;
      if (e * LIFT < 1 && e) { e *= LIFT; lifted[i]++; }
      else if (lifted[i] && e > 1) { e /= LIFT; lifted[i]--; }
      energy[i] = e;
      if (!lifted[i]) { rate += e; bend += e * h[i]; gap += e / h[i]; }
    }
    whole.grad_norm[epochs] = unit * Math.sqrt(rate);
    whole.gap[epochs] = (unit * unit * gap) / 2;
    line.rate = rate;
    line.bend = bend;
    const ended = whole.grad_norm[epochs] <= tolerance, faded = rate < 1e-160;
    if (ended || faded || epochs === most || (t = search(line)) < problem.minStep) {
      const cut = !ended && epochs < cap && (faded || epochs === most);
      return { epochs, backtracks: line.backtracks, cut, ...thinned(whole, epochs + 1) };
    }
    whole.step[epochs] = t;
  }
}
