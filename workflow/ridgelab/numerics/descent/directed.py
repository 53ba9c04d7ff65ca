"""Any built-in direction on a quadratic, compiled, at O(p) an epoch in the Hessian's eigenbasis.

It is the general loop of loop.py with the directions of directions.py. An epoch is `begin`, a
search along `line_of`, and `finish`, so that a user's compiled search can stand in the middle.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ridgelab.numerics.descent import counted
from ridgelab.numerics.descent.counted import (
    ASKS_LIPSCHITZ,
    ASKS_VALUE,
    DISTINCT,
    HIGHEST,
    LOWEST,
    PRODUCTS,
    SLOPED,
    SLOPES,
    VALUED,
    VALUES,
    Counted,
)
from ridgelab.numerics.descent.line import LIPSCHITZ_PRICE, MOST_CALLS
from ridgelab.numerics.descent.loop import NOTHING, TOO_MUCH
from ridgelab.numerics.descent.problem import Limits
from ridgelab.numerics.descent.quadratic import Quadratic
from ridgelab.numerics.descent.run import (
    CONVERGED,
    DIVERGED,
    MAX_EPOCHS,
    STATUSES,
    STEP_UNDERFLOW,
    Run,
)
from ridgelab.numerics.jit import inlined, kernel, summing
from ridgelab.numerics.rows import Array

WAYS = ("gradient", "momentum", "nesterov", "conjugate", "lbfgs")
STEEPEST, MOMENTUM, NESTEROV, CONJUGATE, LBFGS = range(len(WAYS))

# The rows of `vectors`. The moves of L-BFGS follow, and then their changes of the gradient.
CURVATURE, POINT, GRADIENT, WAY, MOVE, BEFORE, FIT_SLOPES, FIT_OFFSETS, PAIRS = range(9)

# The places in `counts`, and in `numbers`.
STATUS, EPOCHS, BACKTRACKS, CALLS, KNOWS_VALUE, KNOWS_LIPSCHITZ, HELD = range(7)
SQUARED, RATE, BEND = range(3)

GOING = -1

PADDING = 16
"""Vectors end in zeros up to a multiple of this, so that no loop has a slow remainder."""


class Work(NamedTuple):
    """One run's settings, and the arrays that hold its state."""

    components: int
    way: int
    momentum: float
    memory: int
    goal: float

    misfit: float
    """The run ends once the misfit, less its least value, is at most this, unless it is NaN."""

    min_step: float
    max_epochs: int
    vectors: Array

    scalars: Array
    """For each pair of L-BFGS, sᵀy and then its share."""

    counts: Array
    numbers: Array
    book: Array
    tried: Array
    steps: Array


def work_for(
    objective: Quadratic, limits: Limits, way: str, momentum: float, memory: int, keep: bool
) -> Work:
    """Lay out a run at its start."""
    pairs = memory if way == "lbfgs" else 0
    count = len(objective.start)
    vectors = np.zeros((PAIRS + 2 * pairs, count + -count % PADDING))
    vectors[CURVATURE, :count] = objective.spectrum.curvature
    vectors[POINT, :count] = objective.start
    bound = math.nan
    if misfit := limits.misfit_of(objective):
        vectors[FIT_SLOPES, :count] = misfit.slopes
        vectors[FIT_OFFSETS, :count] = misfit.offsets
        bound = misfit.bound
    counts = np.zeros(HELD + 1, np.int64)
    counts[CALLS] = 1
    return Work(
        components=count,
        way=WAYS.index(way),
        momentum=float(momentum),
        memory=pairs,
        goal=max(limits.goal(objective), NOTHING) ** 2,
        misfit=bound,
        min_step=float(limits.min_step),
        max_epochs=int(limits.max_epochs),
        vectors=vectors,
        scalars=np.zeros(2 * pairs),
        counts=counts,
        numbers=np.zeros(BEND + 1),
        book=np.zeros(counted.BOOK),
        tried=np.empty(4 * MOST_CALLS),
        steps=np.empty(limits.max_epochs if keep else 0),
    )


def run(work: Work, drive: Callable[[], None]) -> Run:
    """Take a run to its end with a compiled loop, and return it."""
    work.counts[STATUS] = GOING
    with suppress(counted.TooShort):
        drive()
    if work.counts[STATUS] == GOING:
        finish(work, line_of(work), 0.0)
    status, epochs, backtracks, calls = work.counts[:KNOWS_VALUE].tolist()
    norm = math.sqrt(work.numbers[SQUARED])
    distance = float(np.hypot.reduce(work.vectors[POINT], initial=0))
    if status == DIVERGED:
        norm = distance = math.inf
    found = Run(
        status=STATUSES[status],
        epochs=epochs,
        backtracks=backtracks,
        grad_norm=norm if norm > NOTHING else 0.0,
        distance=distance,
        steps=work.steps[:epochs].copy(),
    )
    return found.costing(calls)


def built_in(work: Work, limits: Limits, rule: str, memory: int, alpha: float, beta: float) -> Run:
    """Run with one of the built-in searches."""
    state = np.append(0.0, limits.ladder(beta)) if rule == "warm" else np.zeros(1)
    settings = float(alpha), float(beta), float(limits.initial_step)
    place = counted.RULES.index(rule)
    return run(work, lambda: _drive(work, place, settings, state, np.zeros(memory)))


def iterates(work: Work, steps: Iterable[Array]) -> Iterator[tuple[Array, Array, Array]]:
    """Take blocks of a run's steps again, rounding as the run did."""
    for block in steps:
        points = np.empty((len(block), work.components))
        _retrace(work, np.ascontiguousarray(block, float), points)
        yield (
            block,
            points,
            np.hypot.reduce(points * work.vectors[CURVATURE, : work.components], axis=1, initial=0),
        )


@kernel
def _drive(
    work: Work, rule: int, settings: tuple[float, ...], state: Array, heights: Array
) -> None:
    while begin(work):
        line = line_of(work)
        if not finish(work, line, counted.step(line, rule, settings, state, heights)):
            return


@kernel
def _retrace(work: Work, steps: Array, points: Array) -> None:
    for epoch in range(len(steps)):
        for i in range(points.shape[1]):
            points[epoch, i] = work.vectors[POINT, i]
        if not math.isnan(steps[epoch]):  # none is taken from the last iterate
            _aim(work)
            _advance(work, steps[epoch])


@inlined
def begin(work: Work) -> bool:
    """Choose the epoch's direction, or say that the run ends here."""
    _aim(work)
    squared = work.numbers[SQUARED]
    if not work.goal < squared < TOO_MUCH**2:
        work.counts[STATUS] = CONVERGED if squared <= work.goal else DIVERGED
    elif not math.isnan(work.misfit) and _misfit(work.vectors) <= work.misfit:
        work.counts[STATUS] = CONVERGED
    elif work.counts[EPOCHS] >= work.max_epochs:
        work.counts[STATUS] = MAX_EPOCHS
    for place in range(LOWEST):
        work.book[place] = 0
    work.book[LOWEST] = math.inf
    work.book[HIGHEST] = 0
    return work.counts[STATUS] == GOING


@inlined
def line_of(work: Work) -> Counted:
    """Return the epoch's line."""
    numbers = work.numbers
    is_scaled = work.way == LBFGS
    return Counted(numbers[RATE], numbers[BEND], work.min_step, is_scaled, work.book, work.tried)


@inlined
def finish(work: Work, line: Counted, t: float) -> bool:
    """Charge the search's calls as the general loop does, and take its step unless that is 0."""
    book = work.book
    counts = work.counts
    is_taken = t >= work.min_step
    place = counted.place_of(line, t) if is_taken else -1
    known = int(work.tried[place + 1]) if place >= 0 else 0
    counts[BACKTRACKS] += int(book[DISTINCT]) - (place >= 0)
    counts[CALLS] += int(book[VALUES] + book[SLOPES] + book[PRODUCTS])
    if (book[VALUES] or book[ASKS_VALUE]) and not counts[KNOWS_VALUE]:
        counts[CALLS] += 1
    if book[ASKS_LIPSCHITZ] and not counts[KNOWS_LIPSCHITZ]:
        counts[CALLS] += LIPSCHITZ_PRICE
        counts[KNOWS_LIPSCHITZ] = 1
    if not is_taken:
        counts[STATUS] = STEP_UNDERFLOW
        return False

    if len(work.steps):
        work.steps[counts[EPOCHS]] = t
    has_stayed = _advance(work, t)
    counts[CALLS] += not (has_stayed and (known & SLOPED != 0 or book[PRODUCTS] > 0))
    counts[KNOWS_VALUE] = has_stayed and known & VALUED != 0
    return True


@inlined
def _aim(work: Work) -> None:
    """Find the gradient and the direction, and the sums that settle J along it."""
    vectors = work.vectors
    numbers = work.numbers
    width = vectors.shape[1]
    last_squared = numbers[SQUARED]
    gradient = vectors[GRADIENT]
    way = vectors[WAY]
    curvature = vectors[CURVATURE]
    point = vectors[POINT]
    for i in range(width):
        gradient[i] = curvature[i] * point[i]

    is_steepest = work.way in (STEEPEST, NESTEROV) or work.counts[EPOCHS] == 0
    if not is_steepest:
        if work.way == LBFGS:
            _two_loops(work)
        else:
            momentum = work.momentum
            if work.way == CONJUGATE:
                momentum = max(_gain(vectors) / last_squared, 0.0)
            for i in range(width):
                way[i] = momentum * way[i] - gradient[i]
        numbers[SQUARED], numbers[RATE], numbers[BEND] = _sums(vectors)
    if is_steepest or not numbers[RATE] > 0:
        for i in range(width):
            way[i] = -gradient[i]
        numbers[SQUARED], numbers[RATE], numbers[BEND] = _sums(vectors)


@inlined
def _advance(work: Work, t: float) -> bool:
    """Take a step, and say whether the next gradient is wanted where it ends."""
    vectors = work.vectors
    counts = work.counts
    width = vectors.shape[1]
    counts[EPOCHS] += 1
    if work.way in (STEEPEST, MOMENTUM):
        point = vectors[POINT]
        way = vectors[WAY]
        for i in range(width):
            point[i] += t * way[i]
        return True
    if work.way != NESTEROV:
        for i in range(width):
            reached = vectors[POINT, i] + t * vectors[WAY, i]
            vectors[MOVE, i] = reached - vectors[POINT, i]
            vectors[POINT, i] = reached
            vectors[BEFORE, i] = vectors[GRADIENT, i]
        return True

    # Here BEFORE is the last point that a step reached, and HELD is k.
    for i in range(width):
        vectors[POINT, i] += t * vectors[WAY, i]
        vectors[MOVE, i] = vectors[POINT, i] - vectors[BEFORE, i]
        vectors[BEFORE, i] = vectors[POINT, i]
    if counts[EPOCHS] == 1 or _dot(vectors, MOVE, GRADIENT) > 0:
        counts[HELD] = 0
        return True
    counts[HELD] += 1
    share = counts[HELD] / (counts[HELD] + 3)
    for i in range(width):
        vectors[POINT, i] += share * vectors[MOVE, i]
    return False


@kernel
def _two_loops(work: Work) -> None:
    vectors = work.vectors
    scalars = work.scalars
    memory = work.memory
    width = vectors.shape[1]
    for i in range(width):
        vectors[BEFORE, i] = vectors[GRADIENT, i] - vectors[BEFORE, i]
        vectors[WAY, i] = -vectors[GRADIENT, i]
    bend = _dot(vectors, MOVE, BEFORE)
    if bend > 0:
        slot = work.counts[HELD] % memory
        for i in range(width):
            vectors[PAIRS + slot, i] = vectors[MOVE, i]
            vectors[PAIRS + memory + slot, i] = vectors[BEFORE, i]
        scalars[slot] = bend
        work.counts[HELD] += 1

    held = work.counts[HELD]
    oldest = max(held - memory, 0)
    for age in range(held - 1, oldest - 1, -1):
        slot = age % memory
        scalars[memory + slot] = _dot(vectors, PAIRS + slot, WAY) / scalars[slot]
        _add_to_way(vectors, PAIRS + memory + slot, -scalars[memory + slot])
    if held:
        slot = (held - 1) % memory
        scale = scalars[slot] / _dot(vectors, PAIRS + memory + slot, PAIRS + memory + slot)
        for i in range(width):
            vectors[WAY, i] *= scale
    for age in range(oldest, held):
        slot = age % memory
        share = _dot(vectors, PAIRS + memory + slot, WAY) / scalars[slot]
        _add_to_way(vectors, PAIRS + slot, scalars[memory + slot] - share)


@inlined
def _add_to_way(vectors: Array, row: int, factor: float) -> None:
    way = vectors[WAY]
    added = vectors[row]
    for i in range(len(way)):
        way[i] += factor * added[i]


@summing
def _dot(vectors: Array, one: int, other: int) -> float:
    first = vectors[one]
    second = vectors[other]
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@summing
def _sums(vectors: Array) -> tuple[float, float, float]:
    squared = rate = bend = 0.0
    for i in range(vectors.shape[1]):
        squared += vectors[GRADIENT, i] * vectors[GRADIENT, i]
        rate -= vectors[GRADIENT, i] * vectors[WAY, i]
        bend += vectors[WAY, i] * vectors[WAY, i] * vectors[CURVATURE, i]
    return squared, rate, bend


@summing
def _gain(vectors: Array) -> float:
    total = 0.0
    for i in range(vectors.shape[1]):
        total += vectors[GRADIENT, i] * (vectors[GRADIENT, i] - vectors[BEFORE, i])
    return total


@summing
def _misfit(vectors: Array) -> float:
    total = 0.0
    for i in range(vectors.shape[1]):
        total += (vectors[FIT_SLOPES, i] * vectors[POINT, i] + vectors[FIT_OFFSETS, i]) ** 2
    return total
