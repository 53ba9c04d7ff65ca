"""How far each cell's counts move when the spectrum moves by next to nothing."""

import pandas as pd

from ridgelab.descent.costs import GOALS, PAIR, to_tolerance, with_costs
from ridgelab.descent.kernels import kernel_for
from ridgelab.descent.method import Method
from ridgelab.explanation.budget import budget_for
from ridgelab.explanation.counts import COUNTS
from ridgelab.numerics.descent.dynamics import shaken
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import RunSettings

SHAKES = 8

WORK = 1e9
"""The fastest cells are run again, as far as their epochs times the components stay within that."""


def table(
    objective: Objective, descent: pd.DataFrame, method: Method, settings: RunSettings
) -> pd.DataFrame:
    """Make the table `spread`: each cell's least and greatest costs over `SHAKES` more runs."""
    cells = _affordable(to_tolerance(descent).query("status == 'converged'"), objective, method)
    limits = settings.limits(objective)
    rows = []
    for other in shaken(objective, SHAKES):
        kernel = kernel_for(method, other, limits)
        for alpha, beta in cells.index:
            (run,) = kernel.descend([alpha], beta)
            rows.append((alpha, beta, *(getattr(run, name) for name in COUNTS)))
    again = with_costs(pd.DataFrame(rows, columns=PAIR + COUNTS))
    every = pd.concat([again, cells.reset_index()[list(again)]]).astype(dict.fromkeys(PAIR, float))
    by_cell = every.groupby(PAIR)
    ends = {}
    for goal in GOALS:
        ends[f"{goal}_low"] = by_cell[goal].min()
        ends[f"{goal}_high"] = by_cell[goal].max()
    return pd.DataFrame(ends).reset_index()


def _affordable(cells: pd.DataFrame, objective: Objective, method: Method) -> pd.DataFrame:
    if most := budget_for(method, objective).spread_cells:
        return cells.nsmallest(most, "epochs").sort_index()
    spent = cells.epochs.sort_values(kind="stable").cumsum().reindex(cells.index)
    return cells[spent * len(objective.start) <= WORK]
