"""Armijo descent on a loss whose variance is μ(1 − sμ), at two passes over X an epoch.

J is convex, so the steps that pass the test are an interval from 0. Along a step t, a row's
curvature changes by at most exp(±t·|uᵢ|), where u = X·g. Three sums over the rows therefore bound
J from both sides, which settles nearly every rung without evaluating it. The rungs that are left
between the bounds are bisected. The counts are those of a loop that tries every one.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from ridgelab.descent.glm import GlmObjective
from ridgelab.descent.kernels.history import Iterates
from ridgelab.descent.kernels.lanes import WIDE, WIDTH, lesser, load, padded, repeat, store, total
from ridgelab.descent.loop import NOTHING
from ridgelab.descent.run import (
    CONVERGED,
    MAX_EPOCHS,
    STATUSES,
    STEP_UNDERFLOW,
    Limits,
    Run,
    in_stages,
)
from ridgelab.numerics.jit import kernel
from ridgelab.numerics.rows import Array

FLOOR = -500.0
HIGHEST = 600.0
"""A mean below exp(`FLOOR`) counts as that, and exp(`HIGHEST`) times it is as good as certain."""
MARGIN = 1e-9
"""A bound decides only by more than its rounding error."""
REFRESH = 64
"""X·(w − w*) is carried along, and formed anew after so many epochs or a sharp fall in ‖∇J‖."""
FACTORIALS = 1 / np.cumprod(np.arange(1.0, 14))


def stages(objective: GlmObjective, alpha: float, beta: float, limits: Limits) -> Iterator[Run]:
    """Run descent once, and keep each epoch's rung."""
    descent = _Descent(objective, alpha, beta, limits)
    return in_stages(lambda epochs: descent.advance(epochs, traced=0)[0], limits.max_epochs)


def iterates(
    objective: GlmObjective, alpha: float, beta: float, limits: Limits, steps: Iterable[Array]
) -> Iterates:
    """Run again, keeping the iterates. Another order of the sums would drift from its steps."""
    descent = _Descent(objective, alpha, beta, limits)
    for block in steps:
        _, trail = descent.advance(len(block), traced=len(block))
        yield block, trail[:, :-1], trail[:, -1]


class _Descent:
    """One run, with the arrays that the kernel works in."""

    def __init__(self, objective: GlmObjective, alpha: float, beta: float, limits: Limits) -> None:
        self.ladder = limits.ladder(beta)
        self.rows = _laid_out(objective)
        self.error = objective.start.copy()
        gradient = np.zeros(len(self.error))
        delta, image, residuals, variances = padded(np.zeros((4, len(self.rows[1]))))
        sums = padded(np.zeros(len(self.error) * WIDTH))
        self.state = (self.error, gradient, delta, image, residuals, variances, sums)
        saturation = float(objective.loss.saturation or 0)
        self.numbers = (saturation, alpha, max(limits.goal(objective), NOTHING))
        # The epochs since X·(w − w*) was formed anew, and the largest ‖∇J‖ in them.
        self.since = np.array([REFRESH, 0.0])

    def advance(self, most: int, traced: int) -> tuple[Run, Array]:
        """Go up to so many epochs further. Also return w − w* and ‖∇J‖ in the first `traced`."""
        rungs = np.empty(most, np.uint32)
        trail = np.zeros((traced, len(self.error) + 1))
        status, epochs, backtracks, norm = _iterate(
            self.rows, self.state, self.numbers, self.ladder, (self.since, rungs, trail)
        )
        run = Run(
            status=STATUSES[status],
            epochs=epochs,
            backtracks=backtracks,
            grad_norm=norm if norm > NOTHING else 0.0,
            distance=float(np.linalg.norm(self.error)),
            rungs=rungs[:epochs].copy(),
        )
        return run, trail


def _laid_out(glm: GlmObjective) -> tuple[Array, ...]:
    """Return X in tiles of `WIDE` rows; each row's mean, weight, shift and η; and the penalty.

    A loss that saturates is symmetric, so each of its rows is turned to have a mean below a half,
    which float64 holds best.
    """
    signs = np.where((glm.eta > 0) & bool(glm.loss.saturation), -1.0, 1.0)
    height = math.ceil(len(signs) / WIDE) * WIDE
    tiles = padded(glm.x.T * signs, height).reshape(-1, height // WIDE, WIDE).swapaxes(0, 1)
    eta = signs * glm.eta
    anchor = np.maximum(eta, FLOOR)
    by_row = (glm.loss.mean(anchor), glm.weights, eta - anchor, eta)
    return padded(tiles.ravel()), *(padded(values, height) for values in by_row), glm.penalty


@kernel
def _iterate(
    rows: tuple[Array, ...],
    state: tuple[Array, ...],
    numbers: tuple[float, float, float],
    ladder: Array,
    kept: tuple[Array, Array, Array],
) -> tuple[int, int, int, float]:
    """Take the run on. Return its status, epochs, backtracks and last ‖∇J‖."""
    tiles, _, _, _, _, penalty = rows
    error, gradient, delta, image, residuals, variances, sums = state
    saturation, alpha, goal = numbers
    since, rungs, trail = kept
    epochs = backtracks = 0
    while True:
        if since[0] >= REFRESH:
            _times(tiles, error, delta)
            since[0] = since[1] = 0.0
        _at(rows, saturation, delta, residuals, variances)
        _transposed(tiles, residuals, sums)
        squared = penalty_curvature = 0.0
        for j in range(len(error)):
            gradient[j] = 2 * (total(load(sums, j * WIDTH)) + penalty[j] * error[j])
            squared += gradient[j] * gradient[j]
            penalty_curvature += penalty[j] * gradient[j] * gradient[j]
        norm = math.sqrt(squared)
        if epochs < len(trail):
            for j in range(len(error)):
                trail[epochs, j] = error[j]
            trail[epochs, len(error)] = norm
        if norm <= goal or epochs == len(rungs):
            return CONVERGED if norm <= goal else MAX_EPOCHS, epochs, backtracks, norm

        _times(tiles, gradient, image)
        room = (1 - alpha) * squared
        rung, passing = _bracket(ladder, image, variances, penalty_curvature, room)
        while rung < passing:
            middle = (rung + passing) // 2
            t = ladder[middle]
            if (
                2 * _remainder(rows, saturation, delta, image, t) + t * t * penalty_curvature
                <= t * room
            ):
                passing = middle
            else:
                rung = middle + 1
        backtracks += rung
        if rung == len(ladder):
            return STEP_UNDERFLOW, epochs, backtracks, norm
        for j in range(len(error)):
            error[j] -= ladder[rung] * gradient[j]
        for i in range(0, len(delta), WIDTH):
            store(delta, i, load(delta, i) - repeat(ladder[rung]) * load(image, i))
        since[1] = max(since[1], norm)
        since[0] += 1 if norm > 1e-3 * since[1] else REFRESH
        rungs[epochs] = rung
        epochs += 1


@kernel
def _times(tiles: Array, vector: Array, image: Array) -> None:
    """Fill in X·vector."""
    at = 0
    for i in range(0, len(image), WIDE):
        a = b = c = d = repeat(0.0)
        for j in range(len(vector)):
            entry = repeat(vector[j])
            a += load(tiles, at) * entry
            b += load(tiles, at + WIDTH) * entry
            c += load(tiles, at + 2 * WIDTH) * entry
            d += load(tiles, at + 3 * WIDTH) * entry
            at += WIDE
        store(image, i, a)
        store(image, i + WIDTH, b)
        store(image, i + 2 * WIDTH, c)
        store(image, i + 3 * WIDTH, d)


@kernel
def _transposed(tiles: Array, vector: Array, sums: Array) -> None:
    """Leave each entry of Xᵀ·vector in lanes that are still to be added."""
    at = 0
    for j in range(0, len(sums), WIDTH):
        store(sums, j, repeat(0.0))
    for i in range(0, len(vector), WIDE):
        a = load(vector, i)
        b = load(vector, i + WIDTH)
        c = load(vector, i + 2 * WIDTH)
        d = load(vector, i + 3 * WIDTH)
        for j in range(0, len(sums), WIDTH):
            first = load(tiles, at) * a + load(tiles, at + WIDTH) * b
            second = load(tiles, at + 2 * WIDTH) * c + load(tiles, at + 3 * WIDTH) * d
            store(sums, j, load(sums, j) + (first + second))
            at += WIDE


@kernel
def _at(
    rows: tuple[Array, ...], saturation: float, delta: Array, residuals: Array, variances: Array
) -> None:
    """Fill in each row's weighted μ − μ* and variance, from e^δ − 1 in whole lanes.

    That is a series at δ / 2ᵏ, then doubled k times by e²ˣ − 1 = (eˣ − 1)(eˣ + 1).
    """
    _, means, weights, shifts, _, _ = rows
    zero = repeat(0.0)
    one = repeat(1.0)
    squares = repeat(0.0)
    for i in range(0, len(delta), WIDTH):
        x = lesser(load(delta, i) + load(shifts, i), repeat(HIGHEST))
        x = zero - lesser(zero - x, repeat(40.0))
        store(residuals, i, x)
        squares = lesser(squares, zero - x * x)
    largest = math.sqrt(-total(squares))
    halvings = 0
    scale = 1.0
    while largest * scale > 0.25:
        halvings = halvings + 1
        scale = scale / 2
    terms = 2 if largest < 1e-8 else 4 if largest < 1e-4 else 7 if largest < 1e-2 else 12
    for i in range(0, len(delta), WIDTH):
        x = load(residuals, i) * repeat(scale)
        grown = repeat(FACTORIALS[terms - 1])
        for term in range(terms - 2, -1, -1):
            grown = grown * x + repeat(FACTORIALS[term])
        grown = grown * x
        for _ in range(halvings):
            grown = grown * (grown + repeat(2.0))
        mean = load(means, i)
        full = repeat(saturation) * mean
        share = one / (one + full * grown)
        spread = load(weights, i) * mean * (one - full) * share
        store(residuals, i, spread * grown)
        store(variances, i, spread * ((one + grown) * share))


@kernel
def _bracket(
    ladder: Array, image: Array, variances: Array, penalty_curvature: float, room: float
) -> tuple[int, int]:
    """Return the first rung that may pass, and the first that surely does."""
    zero = second = third = least = repeat(0.0)
    size = 1 / math.sqrt(room)  # keeps the cubes within range
    for i in range(0, len(image), WIDTH):
        u = load(image, i) * repeat(size)
        negative = lesser(u, zero - u)
        weighted = load(variances, i) * u * u
        second += weighted
        third += weighted * negative
        least = lesser(least, zero - u * u)
    curved = total(second)
    penalty_curvature = penalty_curvature / room
    typical = -total(third) / max(curved, 1e-300) / size
    largest = math.sqrt(-total(least)) / size
    # With φ(x) = 2(eˣ − 1 − x)/x², a row's remainder is within φ(±t·|u|) of its parabola's. φ is
    # convex, φ(−x) ≥ 1/(1 + x/2), and φ(x) ≤ 1/(1 − x/3).
    rung = 0
    while rung < len(ladder):
        t = ladder[rung]
        if t * curved <= (1 + MARGIN - t * penalty_curvature) * (1 + t * typical / 2):
            break
        rung += 1
    for passing in range(rung, len(ladder)):
        t = ladder[passing]
        left = 3 - t * largest
        if left > 0 and t * (curved * (1 + t * typical / left) + penalty_curvature) <= 1 - MARGIN:
            return rung, passing
    return rung, len(ladder)


@kernel
def _remainder(
    rows: tuple[Array, ...], saturation: float, delta: Array, image: Array, t: float
) -> float:
    """Return the weighted sum of b(η + d) − b(η) − μd, for d = −t·u."""
    _, _, weights, _, etas, _ = rows
    result = 0.0
    for i in range(len(delta)):
        eta = etas[i] + delta[i]
        d = -t * image[i]
        if saturation and eta > 0:
            eta = -eta
            d = -d
        odds = math.exp(eta)
        mean = odds / (1 + saturation * odds)
        if abs(d) < 3e-4:
            full = saturation * mean
            higher = (1 - 2 * full) / 3 + (1 - 6 * full * (1 - full)) * d / 12
            remainder = mean * (1 - full) * d * d / 2 * (1 + d * higher)
        elif d < 30:
            rise = mean * math.expm1(d)
            remainder = (math.log1p(rise) if saturation else rise) - mean * d
        elif saturation:
            far = max(eta + d, 0.0) + math.log1p(math.exp(-abs(eta + d)))
            remainder = far - math.log1p(odds) - mean * d
        else:
            remainder = math.exp(min(eta + d, HIGHEST)) - mean * (1 + d)
        result += weights[i] * remainder
    return result
