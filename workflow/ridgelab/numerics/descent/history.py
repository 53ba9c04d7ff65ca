"""Every iterate of a run, replayed from its steps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ridgelab.numerics.descent.problem import Quadratic
from ridgelab.numerics.rows import Array

BLOCK = 2048

Iterates = Iterable[tuple[Array, Array]]
"""Blocks of w − w* in the basis V, with the gradient norms, from epoch 0 on."""


@dataclass(frozen=True)
class History:
    """One entry for each epoch from 0. `gap` is J(w) − J(w*), and the last `step` is NaN."""

    objective: Array
    gap: Array
    grad_norm: Array
    distance: Array
    step: Array
    last_error: Array


def exact_iterates(problem: Quadratic, steps: Array) -> Iterator[tuple[Array, Array]]:
    """Multiply out wₖ − w* = −w*·Π(1 − t·h) in logarithms, where no component can underflow."""
    distinct, taken = np.unique(np.append(0.0, steps), return_inverse=True)
    factors = 1 - distinct[:, None] * problem.curvature
    with np.errstate(divide="ignore"):
        log_factors, logs = np.log(np.abs(factors)), np.log(np.abs(problem.solution))[None]
    negative = (problem.solution > 0)[None]
    for block in np.array_split(taken, len(taken) // BLOCK + 1):
        logs = logs[-1] + np.cumsum(log_factors[block], axis=0)
        negative = negative[-1] ^ np.logical_xor.accumulate((factors < 0)[block], axis=0)
        errors = np.exp(logs) * (1 - 2.0 * negative)
        yield errors, _norms(errors * problem.curvature)


def summarise(problem: Quadratic, steps: Array, iterates: Iterates) -> History:
    gaps, norms, distances = [], [], []
    for errors, grad_norms in iterates:
        gaps.append(np.square(errors) @ problem.curvature / 2)
        norms.append(grad_norms)
        distances.append(_norms(errors))
    gap, norm, distance = map(np.concatenate, (gaps, norms, distances))
    step = np.append(steps, np.nan)
    return History(problem.minimum + gap, gap, norm, distance, step, errors[-1])


def envelope(history: History, buckets: int = 200) -> Array:
    """Pick epochs to draw: the early ones, then each bucket's extremes of gradient and step."""
    count = len(history.grad_norm)
    width = -(-count // buckets)
    chosen = [np.geomspace(1, count, 80).astype(int) - 1, np.array([count - 1])]
    for values in (history.grad_norm, np.nan_to_num(history.step)):
        grid = np.pad(values, (0, -count % width), mode="edge").reshape(-1, width)
        starts = width * np.arange(len(grid))
        chosen += [starts + grid.argmin(axis=1), starts + grid.argmax(axis=1)]
    return np.unique(np.concatenate(chosen))


def _norms(vectors: Array) -> Array:
    """Return the length of each row, even where its square would underflow."""
    largest = np.abs(vectors).max(axis=1)
    return largest * np.linalg.norm(vectors / np.where(largest, largest, 1)[:, None], axis=1)
