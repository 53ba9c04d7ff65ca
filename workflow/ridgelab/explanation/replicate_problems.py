"""The objective of each replicate, at the λ of the main run."""

from contextlib import suppress

from ridgelab.data.dataset import Dataset
from ridgelab.descent.problem import at
from ridgelab.errors import InputError
from ridgelab.explanation.replicates import Drawing, replicates
from ridgelab.numerics.descent.problem import Quadratic
from ridgelab.numerics.rows import Rows

CURVED_SEEDS, CURVED_ENTRIES = 12, 1_000_000
"""Another loss stores its rows, so it is posed on few replicates, and on none if they are large."""


def pose(
    data: Dataset,
    problem: Quadratic,
    drawing: Drawing,
    start: float | list[float],
    first: int,
    last: int,
    thinned: list[Rows | None],
) -> dict[int, Quadratic]:
    """Return the objective of each seed that has a minimum."""
    problems = {}
    if problem.curved:
        small = problem.entries // drawing.stride(data) <= CURVED_ENTRIES
        last = min(last, CURVED_SEEDS * small - 1)
    for seed, drawn in replicates(data, drawing, first, last, thinned):
        with suppress(InputError):
            problems[seed] = at(drawn.data, drawn.spectrum, problem.lam, start)
    return problems
