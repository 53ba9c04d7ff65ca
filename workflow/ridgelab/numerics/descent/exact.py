"""Armijo descent without cancellation, at O(p) an epoch.

J is quadratic, so a step t passes the Armijo test exactly when t ≤ 2(1 − α)·gᵀg / gᵀHg. In the
basis V an epoch multiplies each gᵢ by 1 − t·hᵢ. The test needs only the energies gᵢ², so an epoch
is one multiplication by a tabulated (1 − t·hᵢ)², two sums, and a search for the next rung.

Three things make it fast and keep it exact:

- The rung comes from a table indexed by the leading bits of the bound, with no branch.
- Runs that share β take turns, so one run's sums and division overlap the next run's products.
- An energy can shrink by thousands of orders of magnitude and grow back. Each has a separate
  integer exponent, so none is ever flushed to zero or becomes subnormal.
"""

import math
from collections.abc import Sequence

import numpy as np

from ridgelab.numerics.descent.jit import kernel
from ridgelab.numerics.descent.lanes import WIDTH, load, padded, repeat, store, totals
from ridgelab.numerics.descent.problem import (
    CONVERGED,
    MAX_EPOCHS,
    STATUSES,
    STEP_UNDERFLOW,
    Limits,
    Quadratic,
    Run,
)
from ridgelab.numerics.rows import Array

TOGETHER = 16
"""Runs that take turns. Their energies and the table of factors fit the first-level cache."""
MANTISSA, BIAS = 52, 1023
BUCKET = MANTISSA - 5
"""Dropping this many bits of a bound leaves 32 buckets an octave."""
TOP, FLOOR, SWING = 600, -600, 400
"""Rescaling puts the largest energy at 2^TOP, and holds negligible ones at 2^FLOOR. It is repeated
before any energy can have moved by 2^SWING, so a held one neither underflows nor affects a sum."""

_RUNG = np.dtype([("step", "f8"), ("swing", "i8")], align=True)
"""A step, and the most bits by which it moves an energy. A swing of 0 marks the ladder's end."""
_RUN = np.dtype(
    [(name, "f8") for name in ("squared", "curved", "slack", "goal")]
    + [("rung", "u8"), ("climbed", "u8"), ("fuel", "i8"), ("epochs", "i4"), ("status", "i4")],
    align=True,
)
"""A run's state, in one cache line: gᵀg, gᵀHg, 2(1 − α), the gᵀg to stop at, the next rung, the
sum of the rungs so far, the swing left before rescaling, and how the run ended."""


def descend(
    problem: Quadratic, alphas: Sequence[float], beta: float, limits: Limits, record: bool = False
) -> list[Run]:
    """Run descent once for each α. With `record`, each run keeps its rungs."""
    # A power of two as the unit of curvature changes no rounding, and keeps gᵀHg below gᵀg.
    unit = 2.0 ** math.frexp(problem.lipschitz)[1]
    curvature = problem.curvature / unit
    slack = 2 * (1 - np.asarray(alphas, float))
    bounds = np.array([slack.min() / curvature.max() / 2, 2 * slack.max() / curvature.min()])
    ladder = np.append(limits.ladder(beta) * unit, 0.0)
    last, first = np.searchsorted(-ladder, -bounds).tolist()
    # Rung 0 of the table is a step that changes nothing, from which each run reads its first sums.
    rungs = np.zeros(last - first + 2, _RUNG)
    rungs["step"][1:] = ladder[first : last + 1]
    factors = np.square(1 - rungs["step"][:, None] * curvature)
    rungs["swing"] = (np.abs(np.frexp(factors)[1]).max(axis=1) + 1) * (rungs["step"] > 0)
    low, high = (bounds.view(np.int64) >> BUCKET).tolist()
    bucket_tops = (np.arange(low + 1, high + 2) << BUCKET).view(float)
    guesses = 1 + np.searchsorted(-rungs["step"][1:], -bucket_tops).astype(np.uint64)
    shared = (padded(curvature), padded(factors), rungs, guesses, low)

    mantissa, exponent = np.frexp(problem.gradient)
    # Below 2⁻¹⁰⁷⁶ the norm is zero to float64, which meets any tolerance.
    goal, goal_exponent = math.frexp(limits.goal(problem)) if limits.goal(problem) else (1, -1076)
    stop = (float(goal) ** 2, 2 * goal_exponent, limits.max_epochs)
    results = []
    for group in np.array_split(slack, -(-len(slack) // TOGETHER)):
        energy = padded(np.tile(mantissa**2, (len(group), 1)))
        exponents = padded(np.tile(2 * exponent, (len(group), 1))).astype(np.int64)
        taken = np.empty((len(group), limits.max_epochs if record else 0), np.uint32)
        runs = np.zeros(len(group), _RUN)
        runs["slack"], runs["fuel"] = group, -1
        turns = np.arange(len(group), dtype=np.uint64)
        _iterate(energy, energy.view(np.int64), exponents, runs, turns, taken, *shared, *stop)
        # Each exponent is even, so this is the square root of energy·2^exponent.
        sizes = np.ldexp(np.sqrt(energy), exponents // 2)[:, : len(curvature)]
        norms = np.hypot.reduce([sizes, sizes / problem.curvature], axis=2).T.tolist()
        ends = runs[["status", "epochs", "climbed"]].tolist()
        for (status, epochs, climbed), norm, kept in zip(ends, norms, taken, strict=True):
            backtracks = climbed + (first - 1) * (epochs + (status == STEP_UNDERFLOW))
            history = kept[:epochs] + np.uint32(first) - 1
            results.append(Run(STATUSES[status], epochs, backtracks, norm[0], norm[1], history))
    return results


@kernel
def _iterate(
    energy: Array,
    bits: Array,
    exponents: Array,
    runs: Array,
    turns: Array,
    rungs: Array,
    curvature: Array,
    factors: Array,
    ladder: Array,
    guesses: Array,
    lowest_bucket: int,
    tolerance: float,
    tolerance_exponent: int,
    max_epochs: int,
) -> None:
    width, live = len(curvature), len(runs)
    epoch = 0
    while live:
        for turn in range(live):
            index = turns[turn]
            run = runs[index]
            if run.fuel < 0:
                scale = _rescale(bits, exponents, index)
                run.goal = math.ldexp(tolerance, tolerance_exponent - scale)
                run.fuel = SWING - ladder[run.rung].swing
            here, there = np.int64(index) * width, np.int64(run.rung) * width
            squared, curved = repeat(0.0), repeat(0.0)
            for i in range(0, width, WIDTH):
                lanes = load(energy, here + i) * load(factors, there + i)
                store(energy, here + i, lanes)
                squared += lanes
                curved += lanes * load(curvature, i)
            run.squared, run.curved = totals(squared, curved)
        turn = 0
        while turn < live:
            index = turns[np.uint64(turn)]
            run = runs[index]
            if run.squared <= run.goal:
                run.status = CONVERGED
            elif epoch == max_epochs:
                run.status = MAX_EPOCHS
            else:
                bound = np.float64(run.slack * run.squared / run.curved)
                rung = guesses[np.uint64((bound.view(np.int64) >> BUCKET) - lowest_bucket)]
                rung += np.uint64(ladder[rung].step > bound)
                while ladder[rung].step > bound:  # only a β above 0.97 has two rungs in a bucket
                    rung += np.uint64(1)
                run.rung = rung
                run.climbed += rung
                run.fuel -= ladder[rung].swing
                if ladder[rung].swing:
                    if rungs.shape[1]:
                        rungs[index, np.uint64(epoch)] = rung
                    turn += 1
                    continue
                run.status = STEP_UNDERFLOW
            run.epochs = epoch
            live -= 1
            turns[turn] = turns[live]
        epoch += 1


@kernel
def _rescale(bits: Array, exponents: Array, run: int) -> int:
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
