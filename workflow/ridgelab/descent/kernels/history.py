"""Every iterate of a run, replayed from its steps a block at a time."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from ridgelab.descent.objective import Objective
from ridgelab.descent.quadratic import Quadratic
from ridgelab.numerics.jit import kernel
from ridgelab.numerics.rows import Array

BLOCK = 2048
LIFT = 2.0**600
MEASURES = ("epoch", "objective", "gap", "grad_norm", "distance", "step", "true_distance")
"""What a history holds. `gap` is J(w) − J(w*)."""

Iterates = Iterator[tuple[Array, Array, Array]]
"""Blocks of epochs from 0 on: the step taken from each, the objective's `errors`, and ‖∇J‖."""


def in_blocks(steps: Iterable[Array], epochs: int) -> Iterator[Array]:
    """Cut a run's first steps into even blocks, with a step of NaN from the last iterate."""
    source = iter(steps)
    held = np.empty(0)
    blocks = (epochs + 1) // BLOCK + 1
    size, longer = divmod(epochs + 1, blocks)
    for number in range(blocks):
        is_last = number == blocks - 1
        wanted = size + 1 if number < longer else size
        if is_last:
            wanted -= 1
        while len(held) < wanted:
            held = np.append(held, next(source))
        yield np.append(held[:wanted], [np.nan] if is_last else [])
        held = held[wanted:]


def exact_iterates(objective: Quadratic, steps: Iterable[Array]) -> Iterates:
    """Multiply out wₖ − w* = (w₀ − w*)·Π(1 − t·h), in a way that loses nothing to underflow."""
    curvature = objective.spectrum.curvature
    error = objective.start.copy()
    lifts = np.zeros(len(error))
    for block in steps:
        errors = np.empty((len(block), len(error)))
        _multiply(error, lifts, curvature, block, errors)
        yield block, errors, _norms(errors * curvature)


@kernel
def _multiply(error: Array, lifts: Array, curvature: Array, steps: Array, found: Array) -> None:
    """Fill in the errors before each step. A component is `error` over `LIFT` to its `lifts`."""
    for epoch in range(len(steps)):
        for i in range(len(error)):
            value = error[i]
            lift = lifts[i]
            found[epoch, i] = value * (1.0 if lift == 0 else 1 / LIFT if lift == 1 else 0.0)
            value *= 1 - steps[epoch] * curvature[i]
            up = abs(value) < 1 / LIFT
            down = (abs(value) > 1) & (lift > 0)
            error[i] = value * (LIFT if up else 1 / LIFT if down else 1.0)
            lifts[i] = lift + (1.0 if up else -1.0 if down else 0.0)


def measured(objective: Objective, iterates: Iterates) -> Iterator[tuple[Array, Array]]:
    """Yield each block's `MEASURES`, one row an epoch, and its w − w*."""
    start = 0
    for steps, errors, grad_norms in iterates:
        epochs = start + np.arange(len(steps))
        values, gaps = objective.levels(errors)
        distances = _norms(errors) if objective.minimiser else np.full(len(steps), np.nan)
        missed = objective.truth.of(errors) if objective.truth else np.full(len(steps), np.nan)
        yield np.column_stack([epochs, values, gaps, grad_norms, distances, steps, missed]), errors
        start += len(steps)


def envelope(measures: Array, epochs: int, buckets: int = 200) -> Array:
    """Keep the rows to draw: the early ones, the last, and each bucket's extremes of ‖∇J‖ and step.

    Rows may be thinned as they come: what this drops from some rows, it would drop from them all.
    """
    epoch = measures[:, 0]
    width = math.ceil((epochs + 1) / buckets)
    kept = np.isin(epoch, np.geomspace(1, epochs + 1, 80).astype(int) - 1) | (epoch == epochs)
    edges = np.flatnonzero(np.diff(epoch // width, prepend=-1, append=-1))
    for name in ("grad_norm", "step"):
        values = np.nan_to_num(measures[:, MEASURES.index(name)])
        for start, end in pairwise(edges):
            kept[[start + values[start:end].argmin(), start + values[start:end].argmax()]] = True
    return measures[kept]


def _norms(vectors: Array) -> Array:
    """Return the length of each row, even where its square would underflow."""
    plain = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    if ((plain > 1e-140) & (plain < 1e140)).all():
        return plain
    largest = np.abs(vectors).max(axis=1)
    return largest * np.linalg.norm(vectors / np.where(largest, largest, 1)[:, None], axis=1)
