"""The objective of each replicate, at the λ of the main run."""

from contextlib import suppress

from ridgelab.data.dataset import Dataset
from ridgelab.descent.own_objective import OwnObjective
from ridgelab.descent.problem import at
from ridgelab.errors import InputError
from ridgelab.explanation.replicates import Drawing, replicates
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.rows import Rows

COSTLY_SEEDS = 12
"""An objective that holds its rows is posed on only so many replicates."""

MOST_ENTRIES = 1_000_000
"""It is posed on none if each would hold more entries than this."""


def pose(
    data: Dataset,
    objective: Objective,
    drawing: Drawing,
    start: float | list[float],
    noise: float | str,
    first: int,
    last: int,
    thinned: list[Rows | None],
) -> dict[int, Objective]:
    """Return the objective of each seed from `first` to `last` that has a minimum."""
    if isinstance(objective, OwnObjective):  # which is drawn from no data
        return {}
    if objective.entries // drawing.stride(data) > MOST_ENTRIES:
        return {}
    if objective.is_costly:
        last = min(last, COSTLY_SEEDS - 1)
    posed = {}
    for seed, drawn in replicates(data, drawing, first, last, thinned):
        with suppress(InputError):
            posed[seed] = at(drawn.data, drawn.spectrum, objective.lam, start, noise)
    return posed
