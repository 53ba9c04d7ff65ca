"""Other searches along the gradient of a quadratic, without cancellation and at O(p) an epoch.

With a = gᵀg and b = gᵀHg, a step t lowers J by t(a − tb/2), and the slope there is tb − a. So two
sums over the energies settle a whole search. Unlike Armijo's, not all of these steps lie on a
ladder, and the factors (1 − t·hᵢ)² are computed as they are needed.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ridgelab.descent.kernels.exact import Energies, rescale
from ridgelab.descent.kernels.lanes import WIDTH, any_below, lesser, load, repeat, store, totals
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.run import CONVERGED, MAX_EPOCHS, STATUSES, STEP_UNDERFLOW, Limits, Run
from ridgelab.descent.searches import Armijo
from ridgelab.numerics.jit import kernel, with_methods
from ridgelab.numerics.rows import Array

SERVED = ("warm", "adaptive", "nonmonotone", "wolfe")
"""These searches try no step twice, and take the same steps whatever the unit of J."""

DRIFT = 2.0**280
"""Energies are rescaled once they may have moved by this. One more epoch stays within `SWING`."""

VALUES, SLOPES, LAST_SLOPED = range(3)
"""The places in a line's `tally`."""


@with_methods
class EnergyLine(NamedTuple):
    """A line that only counts its calls. A step below the floor passes, and so ends the search."""

    rate: float
    second_derivative: float
    min_step: float
    tally: Array

    def decrease(self, t: float) -> float:
        """Return J(w) − J(w − t·g)."""
        if t < self.min_step:
            return math.inf
        self.tally[VALUES] += 1
        return t * (self.rate - t * self.second_derivative / 2)

    def slope(self, t: float) -> float:
        """Return dJ/dt."""
        if t < self.min_step:
            return 0.0
        self.tally[SLOPES] += 1
        self.tally[LAST_SLOPED] = self.tally[VALUES]
        return t * self.second_derivative - self.rate

    def first_passing(
        self, ladder: Array, rung: int, alpha: float, allowance: float, guess: int
    ) -> tuple[int, float]:
        """Walk from the guess, since every step below one that passes does so too."""
        room = 2 * (1 - alpha) * self.rate
        second = self.second_derivative
        last = len(ladder) - 1
        found = guess
        while found < last and ladder[found] * (ladder[found] * second - room) > 2 * allowance:
            found += 1
        while found > rung:
            above = ladder[found - 1]
            if above * (above * second - room) > 2 * allowance:
                break
            found -= 1
        self.tally[VALUES] += found - rung
        return found, self.decrease(ladder[found])

    def share_of_bound(self, share: float, alpha: float, t: float, decrease: float) -> float:
        """Return a share of the longest step that passes, which is known without any trial."""
        return share * (2 * (1 - alpha) * self.rate / self.second_derivative)


class Batch:
    """Runs of one of the searches `SERVED`, which differ only in α."""

    def __init__(
        self,
        objective: Quadratic,
        alphas: Sequence[float],
        beta: float,
        limits: Limits,
        search: type[Armijo],
        memory: int,
    ) -> None:
        self.energies = energies = Energies(objective, limits, len(alphas))
        unit = energies.unit
        scaled = replace(
            limits, initial_step=limits.initial_step * unit, min_step=limits.min_step * unit
        )
        self.searches = [with_methods(search).of(alpha, beta, scaled, memory) for alpha in alphas]
        self.numbers = (scaled.min_step, energies.goal, energies.goal_exponent)
        self.scales = np.zeros(len(alphas), np.int64)
        """The exponent of the unit in which each search has remembered J."""

    def advance(self, most: int, keep: bool) -> list[Run]:
        """Take the runs up to so many epochs further, and keep their steps if asked to."""
        energies = self.energies
        taken = np.empty((len(self.searches), most if keep else 0))
        ends = np.empty((len(self.searches), 4), np.int64)
        tally = np.zeros(LAST_SLOPED + 1, np.int64)
        arrays = (energies.curvature, energies.values, energies.bits, energies.exponents)
        for place, search in enumerate(self.searches):
            _iterate(search, place, arrays, (self.scales, tally, taken, ends), self.numbers, most)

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
    search: Armijo,
    run: int,
    arrays: tuple[Array, ...],
    kept: tuple[Array, ...],
    numbers: tuple[float, float, int],
    max_epochs: int,
) -> None:
    """Take a run on, and fill in its status, epochs, backtracks and extra gradients."""
    curvature, energy, bits, exponents = arrays
    scales, tally, taken, ends = kept
    floor, tolerance, tolerance_exponent = numbers
    width = len(curvature)
    here = run * width
    one = repeat(1.0)
    tally[VALUES] = tally[SLOPES] = tally[LAST_SLOPED] = 0
    status = -1
    epoch = 0
    t = 0.0
    while status < 0:
        scale = rescale(bits, exponents, run)
        goal = math.ldexp(tolerance, tolerance_exponent - scale)
        for age in range(len(search.decreases)):
            search.decreases[age] = math.ldexp(search.decreases[age], scales[run] - scale)
        scales[run] = scale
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

            t, _ = search.step(EnergyLine(squared, curved, floor, tally), None)  # type: ignore[arg-type]
            if t < floor:
                status = STEP_UNDERFLOW
                break
            tally[SLOPES] -= tally[LAST_SLOPED] == tally[VALUES]  # the next gradient is that one
            if taken.shape[1]:
                taken[run, epoch] = t
            epoch += 1
            grown *= max(t * t, 1.0)
            if grown > DRIFT:
                break
    ends[run, 0] = status
    ends[run, 1] = epoch
    ends[run, 2] = tally[VALUES] - epoch
    ends[run, 3] = tally[SLOPES]
