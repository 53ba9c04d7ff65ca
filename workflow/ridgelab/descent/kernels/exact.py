"""Armijo descent without cancellation, at O(p) an epoch.

J is quadratic, so a step t passes the Armijo test exactly when t·gᵀHg ≤ 2(1 − α)·gᵀg. In the
basis V an epoch multiplies each gᵢ by 1 − t·hᵢ. The test needs only the energies gᵢ², so an epoch
is one multiplication by a tabulated (1 − t·hᵢ)², two sums, and a search for the next rung.

Two things make it fast:

- The search walks from the previous rung, with branches. Most epochs belong to runs that repeat
  themselves, so the processor predicts the walk and starts the next epoch before the sums are in.
  A search without branches has to wait for them, and is three times as slow.
- The first 32 energies stay in registers.

An energy can shrink by thousands of orders of magnitude and grow back. Each has a separate integer
exponent, so none is ever flushed to zero or becomes subnormal.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ridgelab.descent.kernels.lanes import (
    WIDE,
    WIDTH,
    load,
    load_wide,
    narrow,
    padded,
    store,
    totals,
)
from ridgelab.descent.quadratic import Quadratic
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

MANTISSA = 52
BIAS = 1023
TOP = 600
FLOOR = -600
SWING = 400
"""Rescaling puts the largest energy at 2^TOP, and holds negligible ones at 2^FLOOR. It is repeated
before any energy can have moved by 2^SWING, so a held one neither underflows nor affects a sum."""


class Energies:
    """One row for each of several runs from the same start.

    A power of two as the `unit` of curvature changes no rounding, and keeps gᵀHg below gᵀg.
    """

    def __init__(self, objective: Quadratic, limits: Limits, runs: int) -> None:
        self.objective = objective
        self.unit, self.curvature, values, exponents = _at_start(objective)
        self.values = padded(values.repeat(runs, 0))
        self.exponents = exponents.repeat(runs, 0)
        self.bits = self.values.view(np.int64)
        tolerance = limits.goal(objective)
        # Below 2⁻¹⁰⁷⁶ the norm is zero to float64, which meets any tolerance.
        goal, goal_exponent = math.frexp(tolerance) if tolerance else (1.0, -1076)
        self.goal = goal**2
        self.goal_exponent = 2 * goal_exponent

    def norms(self) -> list[list[float]]:
        """Return each run's ‖∇J‖ and ‖w − w*‖."""
        curvature = self.objective.spectrum.curvature
        # Each exponent is even, so this is the square root of energy·2^exponent.
        sizes = np.ldexp(np.sqrt(self.values), self.exponents // 2)[:, : len(curvature)]
        return list(np.hypot.reduce([sizes, sizes / curvature], axis=2).T.tolist())


@lru_cache(maxsize=256)
def _at_start(objective: Quadratic) -> tuple[float, Array, Array, Array]:
    """Return the unit, the curvatures in that unit, and the first energies with their exponents.

    Tuning makes thousands of runs on each objective, and most are shorter than their set-up.
    """
    spectrum = objective.spectrum
    unit = 2.0 ** math.frexp(spectrum.lipschitz)[1]
    curvature = padded(spectrum.curvature / unit, WIDE)
    mantissa, exponent = np.frexp(padded(spectrum.gradient[None], WIDE))
    return unit, curvature, mantissa**2, 2 * exponent.astype(np.int64)


@kernel
def rescale(bits: Array, exponents: Array, run: int) -> int:
    """Move powers of four between the energies and their exponents. Return the common exponent."""
    largest = -(1 << 60)
    for i in range(bits.shape[1]):
        size = (bits[run, i] >> MANTISSA) - BIAS + exponents[run, i]
        largest = max(largest, size if bits[run, i] else -(1 << 60))
    scale = (largest - TOP) & -2
    for i in range(bits.shape[1]):
        room = (FLOOR + BIAS - (bits[run, i] >> MANTISSA)) & -2
        shift = max(exponents[run, i] - scale, room) if bits[run, i] else 0
        bits[run, i] += shift << MANTISSA
        exponents[run, i] -= shift
    return scale


FINE = 0.97
"""Above this β the rungs are too many to walk, and the search bisects."""
ONE = np.uint64(1)
"""Rungs are unsigned, which spares each look-up a test for a negative index."""


def descend(
    objective: Quadratic, alphas: Sequence[float], beta: float, limits: Limits
) -> list[Run]:
    """Run descent once for each α, keeping no rungs."""
    return _Batch(objective, alphas, beta, limits).advance(limits.max_epochs, keep=False)


def stages(objective: Quadratic, alpha: float, beta: float, limits: Limits) -> Iterator[Run]:
    """Run descent once, and keep each epoch's rung."""
    batch = _Batch(objective, [alpha], beta, limits)
    return in_stages(lambda epochs: batch.advance(epochs, keep=True)[0], limits.max_epochs)


class _Batch:
    """Runs that differ only in α, and so share one table of factors."""

    def __init__(
        self, objective: Quadratic, alphas: Sequence[float], beta: float, limits: Limits
    ) -> None:
        self.energies = Energies(objective, limits, len(alphas))
        curvature = self.energies.curvature[: len(objective.start)]
        slacks = [2 * (1 - alpha) for alpha in alphas]
        self.slacks = np.array(slacks)

        # Only the rungs between these two steps can be reached.
        longest = 2 * max(slacks) / curvature.min()
        shortest = min(slacks) / 2
        ladder = np.append(limits.ladder(beta) * self.energies.unit, 0.0)
        first, last = (-ladder).searchsorted([-longest, -shortest])
        self.first = int(first)

        # The table's rung 0 changes nothing, and never passes.
        steps = np.concatenate(([0.0], ladder[first : last + 1]))
        factors = np.square(1 - steps[:, None] * curvature)
        swings = np.abs(np.frexp(factors)[1]).max(axis=1) + 1
        steps[0] = np.inf
        self.table = (self.energies.curvature, padded(factors, WIDE), steps, swings, beta > FINE)

    def advance(self, most: int, keep: bool) -> list[Run]:
        """Take the runs up to so many epochs further, and keep their rungs if asked to."""
        energies = self.energies
        taken = np.empty((len(self.slacks), most if keep else 0), np.uint32)
        ends = np.empty((len(self.slacks), 3), np.int64)
        state = (self.slacks, energies.values, energies.bits, energies.exponents, taken, ends)
        _iterate(state, self.table, energies.goal, energies.goal_exponent, most)

        runs = []
        for end, norms, kept in zip(ends.tolist(), energies.norms(), taken, strict=True):
            status, epochs, climbed = end
            grad_norm, distance = norms
            searches = epochs + 1 if status == STEP_UNDERFLOW else epochs
            run = Run(
                status=STATUSES[status],
                epochs=epochs,
                backtracks=climbed + (self.first - 1) * searches,
                grad_norm=grad_norm,
                distance=distance,
                rungs=kept[:epochs] + np.uint32(self.first) - 1,
            )
            runs.append(run)
        return runs


@kernel
def _iterate(
    runs: tuple[Array, ...],
    table: tuple[Array, Array, Array, Array, bool],
    tolerance: float,
    tolerance_exponent: int,
    max_epochs: int,
) -> None:
    """Take each run on, and fill in its status, its epochs and the sum of its rungs.

    `fuel` is how far the energies' exponents may still move before they are rescaled.
    """
    slacks, energy, bits, exponents, taken, ends = runs
    curvature, factors, steps, swings, fine = table
    width = len(curvature)
    stiffness = load_wide(curvature, 0)
    for run in range(len(slacks)):
        slack = slacks[run]
        here = run * width
        rung = np.uint64(0)
        status = -1
        epoch = 0
        climbed = np.int64(0)
        while status < 0:
            goal = math.ldexp(tolerance, tolerance_exponent - rescale(bits, exponents, run))
            fuel = SWING - swings[rung]
            head = load_wide(energy, here)
            while True:
                there = np.int64(rung) * width
                head = head * load_wide(factors, there)
                squares = narrow(head)
                curves = narrow(head * stiffness)
                for i in range(WIDE, width, WIDTH):
                    lanes = load(energy, here + i) * load(factors, there + i)
                    store(energy, here + i, lanes)
                    squares += lanes
                    curves += lanes * load(curvature, i)
                squared, curved = totals(squares, curves)
                if squared <= goal or epoch == max_epochs:
                    status = CONVERGED if squared <= goal else MAX_EPOCHS
                    break
                rung = _first_passing(steps, fine, rung, curved, slack * squared)
                climbed += np.int64(rung)
                if steps[rung] == 0:
                    status = STEP_UNDERFLOW
                    break
                if taken.shape[1]:
                    taken[run, np.uint64(epoch)] = rung
                epoch += 1
                fuel -= swings[rung]
                if fuel < 0:
                    break
            store(energy, here, head)
        ends[run, 0] = status
        ends[run, 1] = epoch
        ends[run, 2] = climbed


@kernel
def _first_passing(steps: Array, fine: bool, rung: Any, curved: float, room: float) -> Any:
    """Return the highest rung with step·curved ≤ room, searching from `rung`."""
    if fine:
        rung = np.uint64(0)
        span = len(steps)
        while span > 1:
            middle = rung + np.uint64(span // 2)
            rung = middle if steps[middle] * curved > room else rung
            span -= span // 2
    while steps[rung] * curved > room:
        rung += ONE
    while steps[rung - ONE] * curved <= room:
        rung -= ONE
    return rung
