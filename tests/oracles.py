"""Slow, plain versions of the numerics. They share no code with the product."""

import mpmath
import numpy as np


def reference_data(seed=2025):
    """The study's training rows, drawn as its recipe says."""
    random = np.random.RandomState(seed)
    x = random.randn(500, 10) @ (0.8 * random.randn(10, 50)) + 0.1 * random.randn(500, 50)
    truth = np.r_[np.linspace(5, 1, 8) * random.choice([1, -1], 8), np.zeros(42)]
    y = x @ truth + random.randn(500)
    train = random.permutation(500)[:350]
    return x[train], y[train]


def random_problem(shape, seed):
    """Draw a small regression that is tall, wide or deficient in rank."""
    random = np.random.default_rng(seed)
    n, p = {"tall": (30, 5), "wide": (5, 9), "deficient": (20, 6)}[shape]
    x = random.normal(size=(n, p)) * np.geomspace(1, 6, p)
    if shape == "deficient":
        x[:, -1] = x[:, 0]
        x[:, -2] = x[:, 1] - 2 * x[:, 2]
    return x, x @ random.normal(size=p) + random.normal(size=n)


def precise(array):
    """An array of mpmath numbers, on which NumPy's operators work at mpmath's precision."""
    return np.vectorize(mpmath.mpf, otypes=[object])(np.asarray(array, float))


def objective(x, y, lam, w):
    """Return J(w) = ‖Xw − y‖² + λ‖w‖²."""
    residual = x @ w - y
    return residual @ residual + lam * (w @ w)


def gradient(x, y, lam, w):
    """Return ∇J(w)."""
    return 2 * (x.T @ (x @ w - y) + lam * w)


def armijo(x, y, lam, alpha, beta, max_epochs, tolerance=0.0, warm=False):
    """Backtrack by evaluating J. Return each epoch's rung, every iterate, and the calls of J."""
    w = 0 * x[0]
    rungs = []
    calls = 1
    iterates = [w]
    while len(rungs) < max_epochs and (g := gradient(x, y, lam, w)) @ g > tolerance**2:
        rung = max(rungs[-1] - 1, 0) if warm and rungs else 0
        step = 1.0
        value = objective(x, y, lam, w)
        for _ in range(rung):
            step *= beta
        calls += 1
        while value - objective(x, y, lam, w - g * step) < (g @ g) * alpha * step:
            step = step * beta
            rung = rung + 1
            calls = calls + 1
        w = w - g * step
        rungs.append(rung)
        iterates.append(w)
    return rungs, np.array(iterates), calls


def ridge(x, y, lam, weights=None, intercept=True):
    """Return the intercept and the slopes, by least squares on rows augmented with √λ·I."""
    weights = np.ones(len(y)) if weights is None else weights
    x_mean, y_mean = (np.average(a, axis=0, weights=weights) * intercept for a in (x, y))
    root = np.sqrt(weights)
    left = np.vstack([(x - x_mean) * root[:, None], np.sqrt(lam) * np.eye(x.shape[1])])
    right = np.r_[(y - y_mean) * root, np.zeros(x.shape[1])]
    slopes = np.linalg.lstsq(left, right, rcond=1e-11)[0]
    return y_mean - x_mean @ slopes, slopes


def leave_one_out(x, y, lam, weights=None, intercept=True):
    """Return the leave-one-out MSE, by one refit for each row."""
    weights = np.ones(len(y)) if weights is None else weights
    errors = []
    for row in range(len(y)):
        kept = np.arange(len(y)) != row
        constant, slopes = ridge(x[kept], y[kept], lam, weights[kept], intercept)
        errors.append(y[row] - constant - x[row] @ slopes)
    return np.average(np.square(errors), weights=weights)


def armijo_grid(x, y, lam, pairs, max_epochs, tolerance):
    """Run every (α, β) in long double. Return each one's epochs, backtracks and last ‖∇J‖.

    J is quadratic, so a step t passes exactly when t·gᵀHg ≤ 2(1 − α)·gᵀg.
    """
    x = x.astype(np.longdouble)
    y = y.astype(np.longdouble)
    hessian = 2 * (x.T @ x + np.longdouble(lam) * np.eye(x.shape[1]))
    v = np.linalg.eigh(hessian.astype(float))[1].astype(np.longdouble)
    for _ in range(2):  # Newton's method for the eigenvectors (Ogita and Aishima)
        overlap = np.eye(len(v)) - v.T @ v
        coupling = v.T @ hessian @ v
        h = coupling.diagonal() / (1 - overlap.diagonal())
        change = (coupling + h * overlap) / (h - h[:, None] + np.eye(len(v)))
        np.fill_diagonal(change, overlap.diagonal() / 2)
        v += v @ change
    alphas, betas = np.array(pairs).T
    ladders = np.cumprod(np.column_stack([np.ones(len(pairs)), *[betas] * 400]), axis=1)
    energy = np.tile(np.square(2 * v.T @ (x.T @ y)), (len(pairs), 1))
    ends = np.zeros((len(pairs), 3))
    live = np.arange(len(pairs))
    for epoch in range(max_epochs + 1):
        squared = energy.sum(axis=1)
        ends[live, 0] = epoch
        ends[live, 2] = np.sqrt(squared)
        if not (going := (squared > tolerance**2) & (epoch < max_epochs)).all():
            energy = energy[going]
            squared = squared[going]
            live = live[going]
        if not len(live):
            break
        bound = (2 * (1 - alphas[live]) * squared / (energy @ h)).astype(float)
        rungs = np.maximum(np.ceil(np.log(bound) / np.log(betas[live])), 0).astype(int)
        ends[live, 1] += rungs
        energy *= np.square(1 - ladders[live, rungs, None] * h)
    return ends


def line_search(name, f, df, w, alpha, beta, step, tolerance, max_epochs, memory=10):
    """Steepest descent on any f, as its source states each search. Return the end and its costs."""
    values = {}
    gradients = {}

    def value(point):
        return values.setdefault(tuple(point), f(point))

    def slope(point):
        return gradients.setdefault(tuple(point), df(point))

    def too_long(t, reference):
        trials.append(t)
        return value(w - g * t) > reference - alpha * t * (g @ g)

    def zoom(low, high):
        while abs(high - low) > 1e-10 * low:
            t = (low + high) / 2
            if too_long(t, value(w)) or value(w - g * t) >= value(w - g * low):
                high = t
            elif abs(derivative := -slope(w - g * t) @ g) <= beta * (g @ g):
                return t
            else:
                if derivative * (high - low) >= 0:
                    high = low
                low = t
        return None

    def wolfe(before, t):
        if too_long(t, value(w)) or value(w - g * t) >= value(w - g * before):
            return zoom(before, t)
        if abs(derivative := -slope(w - g * t) @ g) <= beta * (g @ g):
            return t
        return zoom(t, before) if derivative >= 0 else wolfe(t, 2 * t)

    def along(t):
        return value(w - g * t), -slope(w - g * t) @ g

    def interpolating(t, low=0, high=None):
        """Algorithms 3.5 and 3.6, with the secant's root and the parabola's minimum as trials."""
        if too_long(t, value(w)) or value(w - g * t) >= value(w - g * low):
            high = t
        elif abs(derivative := along(t)[1]) <= beta * (g @ g):
            return t
        elif high is None and derivative < 0:
            rise = derivative - along(low)[1]
            root = t - derivative * (t - low) / rise if rise > 0 else 10 * t
            return interpolating(min(max(root, 1.1 * t), 10 * t), t)
        else:
            high = low if high is None or derivative * (high - low) >= 0 else high
            low = t
        width = high - low
        if abs(width) <= 1e-10 * low:
            return None
        height, tilt = along(low)
        share = -tilt * width / (2 * (value(w - g * high) - height - tilt * width))
        return interpolating(low + min(max(share, 0.1 if low else 0.02), 0.9) * width, low, high)

    trials = []
    past = []
    t = step
    status = "converged"
    while (g := slope(w)) @ g > tolerance**2:
        if len(past) == max_epochs:
            status = "max_epochs"
            break
        now = value(w)
        if name == "wolfe":
            t = wolfe(0, step)
        elif name == "interpolating":
            guess = 2.02 * (past[-1] - now) / (g @ g) if past else 1.01 / (g @ g) ** 0.5
            t = interpolating(min(step, guess))
        else:
            reference = max([now, *past[::-1][: memory - 1]]) if name == "nonmonotone" else now
            t = min(t / beta, step) if name == "warm" else step
            while too_long(t, reference):
                violation = (now - value(w - g * t)) / (alpha * t * (g @ g))
                factor = max(0.01, beta * (1 - alpha) / (1 - alpha * violation))
                t = t * (factor if name == "adaptive" else beta)
        if t is None:
            status = "step_underflow"
            break
        w = w - g * t
        past = [*past, now]
    return w, (status, len(past), len(trials) - len(past), len(values) + len(gradients))


def glm(family, x, y, lam, weights=1.0, offsets=0.0):
    """Return the intercept and the slopes, by plain Newton steps. λ may be a list."""
    x = np.column_stack([np.ones(len(y)), x])
    penalty = np.append(0, lam * np.ones(x.shape[1] - 1))
    w = np.zeros(x.shape[1])
    for _ in range(60):
        eta = x @ w + offsets
        mean = np.exp(eta) if family == "poisson" else (1 + np.tanh(eta / 2)) / 2
        variance = mean if family == "poisson" else mean * (1 - mean)
        hessian = x.T * (weights * variance) @ x + np.diag(penalty)
        step = np.linalg.solve(hessian, x.T @ (weights * (mean - y)) + penalty * w)
        w -= step / max(1, np.abs(x @ step).max() / 2)
    return w


def deviance(family, eta, y):
    """Return each row's binomial or Poisson deviance."""
    if family == "binomial":
        return 2 * (np.logaddexp(0, eta) - y * eta)
    return 2 * (y * np.log(np.where(y > 0, y, 1)) - y * eta - y + np.exp(eta))


def precise_loss(family, x, y, lam):
    """Return J, up to a constant, and its gradient in mpmath. The last weight is the intercept."""
    x = precise(np.column_stack([x, np.ones(len(y))]))
    y = precise(y)
    penalty = precise(np.append(np.full(x.shape[1] - 1, lam), 0))
    exp = np.vectorize(mpmath.exp)
    log = np.vectorize(mpmath.log)

    def f(w):
        eta = x @ w
        if family == "gamma":
            halves = eta - log(y) + y * exp(-eta) - 1
        elif family == "poisson":
            halves = exp(eta) - y * eta
        else:
            halves = log(1 + exp(eta)) - y * eta
        return 2 * halves.sum() + penalty @ w**2

    def df(w):
        odds = exp(x @ w)
        if family == "gamma":
            residuals = 1 - y / odds
        elif family == "poisson":
            residuals = odds - y
        else:
            residuals = odds / (1 + odds) - y
        return 2 * (residuals @ x + penalty * w)

    return f, df


def random_outcome(family, rows, columns, seed):
    """Draw correlated features, and a target of the family."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + 0.7 * random.normal(size=(rows, 1))
    eta = x @ random.normal(size=columns) / np.sqrt(columns) + 0.3
    if family == "gamma":
        return x, random.gamma(3, np.exp(eta / 2) / 3)
    if family == "poisson":
        return x, random.poisson(np.exp(eta / 2)).astype(float)
    return x, (random.logistic(size=rows) < 1.5 * eta).astype(float)
