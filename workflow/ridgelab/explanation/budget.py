"""How much of the optional work is done, by what an epoch costs."""

from dataclasses import dataclass

from ridgelab.descent.kernels import is_compiled
from ridgelab.descent.method import Method
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.tuning import FEWEST_CASES

SLOW_CELLS = 6


@dataclass(frozen=True)
class Budget:
    """Bounds on tuning and on the table `spread`. None is no bound."""

    tuning_work: int
    """What tuning one method may spend, as `Objective.affords` counts it."""

    tuning_epochs: int | None = None
    """The most epochs that this may come to."""

    tuning_cap: int | None = None
    """The most epochs of one of its runs."""

    tuning_cases: int | None = None
    """The most replicates that it sees."""

    spread_cells: int | None = None
    """How many of the fastest cells are run again."""


def budget_for(method: Method, objective: Objective) -> Budget:
    """Return the budget that suits a compiled kernel or the general loop, on this objective."""
    compiled = is_compiled(method, objective)
    if compiled and not objective.is_costly:
        return Budget(tuning_work=4 * 10**9)
    if compiled:
        return Budget(tuning_work=3 * 10**8, spread_cells=SLOW_CELLS)
    if not objective.is_costly:
        return Budget(
            tuning_work=10**8, tuning_cap=50_000, tuning_cases=FEWEST_CASES, spread_cells=SLOW_CELLS
        )
    return Budget(
        tuning_work=3 * 10**8,
        tuning_epochs=60_000,
        tuning_cap=5000,
        tuning_cases=FEWEST_CASES,
        spread_cells=SLOW_CELLS,
    )
