"""The other four searches on a quadratic, without cancellation and at O(p) an epoch.

With a = gᵀg and b = gᵀHg, a step t lowers J by t(a − tb/2), and the slope there is tb − a. So two
sums over the energies settle a whole search. Unlike Armijo's, not all of these steps lie on a
ladder, and the factors (1 − t·hᵢ)² are computed as they are needed.
"""

import math
from collections.abc import Sequence

import numpy as np

from ridgelab.numerics.descent.energies import Energies, rescale
from ridgelab.numerics.descent.lanes import (
    WIDTH,
    any_below,
    lesser,
    load,
    repeat,
    store,
    totals,
)
from ridgelab.numerics.descent.problem import Limits
from ridgelab.numerics.descent.quadratic import Quadratic
from ridgelab.numerics.descent.run import CONVERGED, MAX_EPOCHS, STATUSES, STEP_UNDERFLOW, Run
from ridgelab.numerics.descent.searches import NARROWEST, SHARPEST_CUT
from ridgelab.numerics.jit import kernel
from ridgelab.numerics.rows import Array

RULES = ("warm", "adaptive", "nonmonotone", "wolfe")
WARM, ADAPTIVE, NONMONOTONE, WOLFE = range(len(RULES))
DRIFT = 2.0**280
"""Energies are rescaled once they may have moved by this. One more epoch stays within `SWING`."""


class Batch:
    """Runs of one of the `RULES` that differ only in α."""

    def __init__(
        self,
        objective: Quadratic,
        alphas: Sequence[float],
        beta: float,
        limits: Limits,
        *,
        rule: str,
        memory: int,
    ) -> None:
        self.alphas = np.array(alphas, float)
        self.energies = energies = Energies(objective, limits, len(alphas))
        steps = limits.ladder(beta) if rule in ("warm", "nonmonotone") else limits.initial_step
        ladder = np.append(steps, 0.0) * energies.unit
        floor = limits.min_step * energies.unit
        self.given = (RULES.index(rule), energies.curvature, ladder)
        self.numbers = (float(beta), floor, energies.goal, energies.goal_exponent)
        # Each run's rung and scale, and how far above its J the earlier values are.
        self.places = np.zeros((len(alphas), 2), np.int64)
        self.heights = np.zeros((len(alphas), memory))

    def advance(self, most: int, keep: bool) -> list[Run]:
        """Take the runs up to so many epochs further, and keep their steps if asked to."""
        energies = self.energies
        taken = np.empty((len(self.alphas), most if keep else 0))
        ends = np.empty((len(self.alphas), 4), np.int64)
        state = (energies.values, energies.bits, energies.exponents, self.places, self.heights)
        _iterate((self.alphas, *state, taken, ends), self.given, self.numbers, most)

        runs = []
        for end, norms, kept in zip(ends.tolist(), energies.norms(), taken, strict=True):
            status, epochs, backtracks, slopes = end
            grad_norm, distance = norms
            run = Run(
                status=STATUSES[status],
                epochs=epochs,
                backtracks=backtracks,
                grad_norm=grad_norm,
                distance=distance,
                steps=kept[:epochs] / energies.unit,
                surplus=slopes,
            )
            runs.append(run)
        return runs


@kernel
def _iterate(
    runs: tuple[Array, ...],
    given: tuple[int, Array, Array],
    numbers: tuple[float, float, float, int],
    max_epochs: int,
) -> None:
    """Take each run on, and fill in its status, epochs, backtracks and extra gradients."""
    alphas, energy, bits, exponents, places, heights, taken, ends = runs
    rule, curvature, ladder = given
    beta, floor, tolerance, tolerance_exponent = numbers
    width = len(curvature)
    one = repeat(1.0)
    memory = heights.shape[1]
    for run in range(len(alphas)):
        alpha = alphas[run]
        here = run * width
        rung = places[run, 0]
        status = -1
        epoch = 0
        backtracks = 0
        slopes = 0
        t = 0.0
        while status < 0:
            scale = rescale(bits, exponents, run)
            goal = math.ldexp(tolerance, tolerance_exponent - scale)
            allowance = 0.0
            for age in range(memory):
                heights[run, age] = math.ldexp(heights[run, age], places[run, 1] - scale)
                allowance = max(allowance, heights[run, age])
            places[run, 1] = scale
            grown = 1.0
            shrunk = one
            while True:
                step = repeat(t)
                least = one
                squares = repeat(0.0)
                curves = repeat(0.0)
                for i in range(0, width, WIDTH):
                    factor = one - step * load(curvature, i)
                    factor = factor * factor
                    lanes = load(energy, here + i) * factor
                    store(energy, here + i, lanes)
                    least = lesser(least, factor)
                    squares += lanes
                    curves += lanes * load(curvature, i)
                squared, curved = totals(squares, curves)
                shrunk = shrunk * least
                t = 0.0
                if any_below(shrunk, repeat(1 / DRIFT)):
                    break
                if squared <= goal or epoch == max_epochs:
                    status = CONVERGED if squared <= goal else MAX_EPOCHS
                    break

                room = 2 * (1 - alpha) * squared
                if rule == WARM:
                    rung = max(rung - 1, 0)
                    while ladder[rung] * curved > room:
                        rung = rung + 1
                        backtracks = backtracks + 1
                    t = ladder[rung]
                elif rule == NONMONOTONE:
                    rung = _first_allowed(ladder, rung, curved, room, 2 * allowance)
                    t = ladder[rung]
                    backtracks = backtracks + rung
                    allowance = 0.0
                    decrease = t * (squared - t * curved / 2)
                    for age in range(memory - 1, 0, -1):
                        heights[run, age] = heights[run, age - 1] + decrease
                        allowance = max(allowance, heights[run, age])
                elif rule == ADAPTIVE:
                    t, failed = _adaptive(ladder[0], beta, floor, room / curved)
                    backtracks += failed
                else:
                    t, failed, asked = _wolfe(ladder[0], alpha, beta, floor, squared, curved)
                    backtracks = backtracks + failed
                    slopes = slopes + asked
                if t == 0:
                    status = STEP_UNDERFLOW
                    break
                if taken.shape[1]:
                    taken[run, epoch] = t
                epoch += 1
                grown *= max(t * t, 1.0)
                if grown > DRIFT:
                    break
        places[run, 0] = rung
        ends[run, 0] = status
        ends[run, 1] = epoch
        ends[run, 2] = backtracks
        ends[run, 3] = slopes


@kernel
def _first_allowed(ladder: Array, rung: int, curved: float, room: float, allowance: float) -> int:
    """Return the highest rung with t·(t·curved − room) ≤ allowance, searching from `rung`."""
    while ladder[rung] * (ladder[rung] * curved - room) > allowance:
        rung += 1
    while rung and ladder[rung - 1] * (ladder[rung - 1] * curved - room) <= allowance:
        rung -= 1
    return rung


@kernel
def _adaptive(t: float, beta: float, floor: float, bound: float) -> tuple[float, int]:
    """Return the step, or 0, and the failed trials. Each cut aims at β times Armijo's bound."""
    failed = 0
    while t > bound and t >= floor:
        t = max(SHARPEST_CUT * t, beta * bound)
        failed = failed + 1
    return t if t >= floor else 0.0, failed


@kernel
def _wolfe(
    t: float, alpha: float, beta: float, floor: float, squared: float, curved: float
) -> tuple[float, int, int]:
    """Return the step, or 0, the failed trials, and how many of those cost a gradient."""
    failed = asked = 0
    while t * curved > 2 * (1 - alpha) * squared and t >= floor:
        t = t / 2
        failed = failed + 1
    best = 0.0
    gained = 0.0
    other = 2 * t if failed else math.inf
    while t >= floor and abs(other - best) > NARROWEST * best:
        decrease = t * (squared - t * curved / 2)
        slope = t * curved - squared
        if not (decrease >= alpha * t * squared and decrease > gained):
            other = t
        elif abs(slope) <= beta * squared:
            return t, failed, asked
        else:
            if (slope > 0) == (other > best):
                other = best
            best = t
            gained = decrease
            asked = asked + 1
        t = 2 * t if other == math.inf else (best + other) / 2
        failed = failed + 1
    return 0.0, failed, asked
