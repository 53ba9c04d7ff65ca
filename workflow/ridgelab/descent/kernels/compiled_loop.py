"""The general loop of loop.py on a quadratic, compiled, at O(p) an epoch in its eigenbasis.

It takes any built-in direction, and any search that Numba can compile.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ridgelab.descent.directions import Direction
from ridgelab.descent.kernels.compiled_line import (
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
    Broken,
    CompiledLine,
    TooShort,
)
from ridgelab.descent.loop import NOTHING, TOO_MUCH
from ridgelab.descent.objective import LIPSCHITZ_PRICE, MOST_CALLS
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.run import (
    CONVERGED,
    DIVERGED,
    MAX_EPOCHS,
    STATUSES,
    STEP_UNDERFLOW,
    Limits,
    Run,
)
from ridgelab.numerics.jit import compiled_as, inlined, kernel, summing, with_methods
from ridgelab.numerics.rows import Array

# The rows of `vectors`, and the places in `counts` and in `sums`.
CURVATURE, POINT, GRADIENT, DIRECTION, MOVE, FIT_SLOPES, FIT_OFFSETS = range(7)
STATUS, EPOCHS, BACKTRACKS, CALLS, KNOWS_VALUE, KNOWS_LIPSCHITZ = range(6)
SQUARED, RATE, SECOND_DERIVATIVE = range(3)

GOING = -1

PADDING = 16
"""Vectors end in zeros up to a multiple of this, so that no loop has a slow remainder."""


class Work(NamedTuple):
    """One run's settings, and the arrays that hold its state."""

    components: int
    is_scaled: bool

    known: tuple[float, float]
    """J at the minimum, and L."""

    goal: float
    """The squared norm of the gradient at which the run has converged."""

    misfit: float
    """The run ends once the misfit, less its least value, is at most this, unless it is NaN."""

    min_step: float
    max_epochs: int
    vectors: Array

    shown: Array
    """A view of the vectors, through which a search cannot change them."""

    axes: Array
    turned: Array
    """A quadratic's axes, if it has any, and the gradient and the direction as they turn them."""

    seen: Array
    """A view of the gradient and the direction that a search sees, turned or not."""

    counts: Array
    sums: Array
    tally: Array
    tried: Array
    steps: Array


def padded_size(objective: Quadratic) -> int:
    """Return the length of the vectors of a run."""
    return math.ceil(len(objective.start) / PADDING) * PADDING


def work_for(objective: Quadratic, limits: Limits, direction: Direction, keep: bool) -> Work:
    """Lay out a run at its start. It may `keep` its steps."""
    with_methods(type(direction))
    count = len(objective.start)
    vectors = np.zeros((FIT_OFFSETS + 1, padded_size(objective)))
    vectors[CURVATURE, :count] = objective.spectrum.curvature
    vectors[POINT, :count] = objective.start
    bound = math.nan
    if misfit := limits.misfit_of(objective):
        vectors[FIT_SLOPES, :count] = misfit.slopes
        vectors[FIT_OFFSETS, :count] = misfit.offsets
        bound = misfit.bound
    shown = vectors.view()
    shown.flags.writeable = False
    counts = np.zeros(KNOWS_LIPSCHITZ + 1, np.int64)
    counts[STATUS] = GOING
    counts[CALLS] = 1
    return Work(
        components=count,
        is_scaled=direction.is_scaled,
        known=(float(objective.minimum), float(objective.spectrum.lipschitz)),
        goal=max(limits.goal(objective), NOTHING) ** 2,
        misfit=float(bound),
        min_step=float(limits.min_step),
        max_epochs=int(limits.max_epochs),
        vectors=vectors,
        shown=shown,
        axes=np.empty((0, count)),
        turned=np.empty((2, 0)),
        seen=shown[GRADIENT : DIRECTION + 1],
        counts=counts,
        sums=np.zeros(SECOND_DERIVATIVE + 1),
        tally=np.zeros(HIGHEST + 1),
        tried=np.empty(4 * MOST_CALLS),
        steps=np.empty(limits.max_epochs if keep else 0),
    )


def showing(work: Work, axes: Array) -> Work:
    """Let a run's search see its vectors in the problem's own coordinates."""
    turned = np.zeros((2, len(axes)))
    seen = turned.view()
    seen.flags.writeable = False
    return work._replace(axes=np.array(axes, order="C"), turned=turned, seen=seen)


def drive(work: Work, direction: Direction, search: Any) -> None:
    """Take a run to its end. This is the source of a kernel for each kind of search."""
    state = None
    while _begin(work, direction):
        line = _line(work)
        t, state = search.step(line, state)
        if not _finish(work, direction, line, t):
            return


built_in = kernel(drive)


def run(work: Work, direction: Direction, search: Any, driver: Callable[..., None]) -> Run:
    """Run a search with a compiled form of `drive`, and say how that ended."""
    with_methods(type(search))
    with suppress(TooShort):
        driver(work, direction, search)
    if work.counts[STATUS] == GOING:
        _give_up(work, direction)
    status, epochs, backtracks, calls = work.counts[:KNOWS_VALUE].tolist()
    norm = math.sqrt(work.sums[SQUARED])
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


def iterates(
    work: Work, direction: Direction, steps: Iterable[Array]
) -> Iterator[tuple[Array, Array, Array]]:
    """Take blocks of a run's steps again, rounding as the run did."""
    curvature = work.vectors[CURVATURE, : work.components]
    for block in steps:
        points = np.empty((len(block), work.components))
        _retrace(work, direction, np.ascontiguousarray(block, float), points)
        yield block, points, np.hypot.reduce(points * curvature, axis=1, initial=0)


@kernel
def _retrace(work: Work, direction: Direction, steps: Array, points: Array) -> None:
    for epoch in range(len(steps)):
        for i in range(points.shape[1]):
            points[epoch, i] = work.vectors[POINT, i]
        if not math.isnan(steps[epoch]):  # none is taken from the last iterate
            _aim(work, direction)
            _advance(work, direction, steps[epoch])


@kernel
def _give_up(work: Work, direction: Direction) -> None:
    _finish(work, direction, _line(work), None)


@inlined
def _begin(work: Work, direction: Direction) -> bool:
    """Choose the epoch's direction, or say that the run ends here."""
    _aim(work, direction)
    if len(work.axes):
        _turn(work.axes, work.vectors, work.turned)
    squared = work.sums[SQUARED]
    if not work.goal < squared < TOO_MUCH**2:
        work.counts[STATUS] = CONVERGED if squared <= work.goal else DIVERGED
    elif not math.isnan(work.misfit) and _misfit(work.vectors) <= work.misfit:
        work.counts[STATUS] = CONVERGED
    elif work.counts[EPOCHS] >= work.max_epochs:
        work.counts[STATUS] = MAX_EPOCHS
    for place in range(LOWEST):
        work.tally[place] = 0
    work.tally[LOWEST] = math.inf
    work.tally[HIGHEST] = 0
    return work.counts[STATUS] == GOING


def _line(work: Work) -> CompiledLine:
    size = len(work.axes) or work.components
    return CompiledLine(
        work.sums[RATE],
        work.min_step,
        work.is_scaled,
        work.seen[0, :size],
        work.seen[1, :size],
        work.sums[SECOND_DERIVATIVE],
        work.shown[GRADIENT, : work.components],
        work.shown[POINT, : work.components],
        work.known,
        work.tally,
        work.tried,
    )


# Code that counts references, as a search that makes arrays must, cannot take them from a kernel.
compiled_as(_line)(_line)


@inlined
def _finish(work: Work, direction: Direction, line: CompiledLine, step: float | None) -> bool:
    """Charge the search's calls as the general loop does, and take its step if it has one."""
    t = 0.0 if step is None else step + 0.0
    if step is not None and not 0 < t < math.inf:
        raise Broken
    tally = work.tally
    counts = work.counts
    is_taken = t >= work.min_step
    place = line.place_of(t) if is_taken else -1
    marks = int(work.tried[place + 1]) if place >= 0 else 0
    counts[BACKTRACKS] += int(tally[DISTINCT]) - (place >= 0)
    counts[CALLS] += int(tally[VALUES] + tally[SLOPES] + tally[PRODUCTS])
    if (tally[VALUES] or tally[ASKS_VALUE]) and not counts[KNOWS_VALUE]:
        counts[CALLS] += 1
    if tally[ASKS_LIPSCHITZ] and not counts[KNOWS_LIPSCHITZ]:
        counts[CALLS] += LIPSCHITZ_PRICE
        counts[KNOWS_LIPSCHITZ] = 1
    if not is_taken:
        counts[STATUS] = STEP_UNDERFLOW
        return False

    if len(work.steps):
        work.steps[counts[EPOCHS]] = t
    has_stayed = not _advance(work, direction, t)
    counts[CALLS] += not (has_stayed and (marks & SLOPED != 0 or tally[PRODUCTS] > 0))
    counts[KNOWS_VALUE] = has_stayed and marks & VALUED != 0
    return True


@inlined
def _aim(work: Work, direction: Direction) -> None:
    """Find the gradient and the direction, and the sums that settle J along it."""
    vectors = work.vectors
    gradient = vectors[GRADIENT]
    curvature = vectors[CURVATURE]
    point = vectors[POINT]
    for i in range(len(point)):
        gradient[i] = curvature[i] * point[i]
    direction.choose(gradient, vectors[MOVE], vectors[DIRECTION])
    work.sums[SQUARED], work.sums[RATE], work.sums[SECOND_DERIVATIVE] = _sums(vectors)


@inlined
def _advance(work: Work, direction: Direction, t: float) -> bool:
    """Take a step, and say whether the direction then looked further ahead."""
    point = work.vectors[POINT]
    move = work.vectors[MOVE]
    chosen = work.vectors[DIRECTION]
    work.counts[EPOCHS] += 1
    for i in range(len(point)):
        reached = point[i] + t * chosen[i]
        move[i] = reached - point[i]
        point[i] = reached
    return direction.look_ahead(point, work.vectors[GRADIENT])


@summing
def _sums(vectors: Array) -> tuple[float, float, float]:
    squared = rate = second = 0.0
    for i in range(vectors.shape[1]):
        squared += vectors[GRADIENT, i] * vectors[GRADIENT, i]
        rate -= vectors[GRADIENT, i] * vectors[DIRECTION, i]
        second += vectors[DIRECTION, i] * vectors[DIRECTION, i] * vectors[CURVATURE, i]
    return squared, rate, second


@summing
def _turn(axes: Array, vectors: Array, turned: Array) -> None:
    for row in range(len(axes)):
        gradient = direction = 0.0
        for i in range(axes.shape[1]):
            gradient += axes[row, i] * vectors[GRADIENT, i]
            direction += axes[row, i] * vectors[DIRECTION, i]
        turned[0, row] = gradient
        turned[1, row] = direction


@summing
def _misfit(vectors: Array) -> float:
    total = 0.0
    for i in range(vectors.shape[1]):
        total += (vectors[FIT_SLOPES, i] * vectors[POINT, i] + vectors[FIT_OFFSETS, i]) ** 2
    return total
