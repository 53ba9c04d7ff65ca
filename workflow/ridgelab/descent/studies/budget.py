"""How much of the optional work is worth doing, and an estimate of what it will take."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgelab.descent.kernels.choice import is_compiled, kernel_for
from ridgelab.descent.objective import Objective
from ridgelab.descent.plugins import Method
from ridgelab.descent.quadratic import FEWEST_COMPONENTS
from ridgelab.descent.run import Limits, RunSettings, Status
from ridgelab.descent.studies.dynamics import flow_time
from ridgelab.descent.tuning import FEWEST_CASES
from ridgelab.design.dataset import Dataset
from ridgelab.regression.replicates import Drawing, descent_seconds, fitting_seconds
from ridgelab.wording import cut_replicates, duration
from ridgelab.workflow.console import say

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


WORTH_SAYING = 300
"""Seconds of fitting from which a run tells its user what to expect."""


def workload_table(
    data: Dataset, drawing: Drawing, seeds: int, runs: dict[str, tuple[int, int, int | None]]
) -> pd.DataFrame:
    """Make the table `workload`, and say at once if fitting will be long.

    `runs` has each part of descent's cells, their cap and the work that each may spend.
    """
    rows = len(data.parts)
    features = data.width
    rank = min(rows, features)
    drawn = min(seeds, drawing.affordable(data))
    ridge_seconds = fitting_seconds(rows, features, drawing.folds + 3)
    replicate_seconds = drawn * drawing.seconds(data)
    fitting = ridge_seconds + replicate_seconds
    if fitting > WORTH_SAYING or drawn < seeds:
        cut = cut_replicates(drawn, seeds) if drawn < seeds else ""
        say(f"Fitting {rows:,} × {features:,} takes one core about {duration(fitting)}. {cut}")

    parts = [("ridge", 1, 1, ridge_seconds), ("replicates", seeds, drawn, replicate_seconds)]
    for name, (cells, cap, work) in runs.items():
        asked = run = cells
        if name == "replicate_cells":
            asked = cells * seeds
            run = cells * drawn
        epochs = min(cap, work // max(rank, FEWEST_COMPONENTS)) if work else cap
        parts.append((name, asked, run, descent_seconds(run, epochs, rank)))
    return pd.DataFrame(parts, columns=["part", "asked", "run", "seconds"])


LONGEST_MEAN = 1000
"""The mean step, times L, that the forecast grants a run."""

PROBES = [0.05, 0.2, 0.4, 0.5, 0.6, 0.8, 0.95]
"""The α and the β of a coarse map."""

COLUMNS = ["part", "cap", "needed_epochs", "hopeless", "enough_lambda"]


def outlook_table(
    objective: Objective, method: Method, settings: RunSettings, work: dict[str, int]
) -> pd.DataFrame:
    """Make the table `outlook`, for the parts whose runs may each spend so much `work`.

    A part is hopeless if the spectrum says so, and a coarse map bears that out.
    """
    rows = []
    for part, allowed in work.items():
        limits = settings.limits(objective, allowed)
        needed = _needed_epochs(objective, limits)
        hopeless = needed > limits.max_epochs and _none_finishes(objective, method, limits)
        rows.append((part, limits.max_epochs, needed, hopeless, _enough_penalty(objective, limits)))
    return pd.DataFrame(rows, columns=COLUMNS)


def is_hopeless(outlook: pd.DataFrame | None, part: str) -> bool:
    """Say whether to skip a part. With no outlook, none is skipped."""
    return outlook is not None and bool(outlook.set_index("part").hopeless[part])


def _needed_epochs(objective: Objective, limits: Limits) -> float:
    spectrum = objective.spectrum
    if spectrum is None:
        return np.nan
    step = min(limits.initial_step, LONGEST_MEAN / spectrum.lipschitz)
    return flow_time(spectrum, limits.goal(objective)) / step


def _none_finishes(objective: Objective, method: Method, limits: Limits) -> bool:
    kernel = kernel_for(method, objective, limits)
    probes = PROBES if kernel.is_compiled else PROBES[1::2]
    ends = {run.status for beta in probes for run in kernel.descend(probes, beta)}
    return Status.MAX_EPOCHS in ends and Status.CONVERGED not in ends


def _enough_penalty(objective: Objective, limits: Limits) -> float:
    """Return a round λ at which steps of 1/L finish within the cap, if a larger λ is needed."""
    spectrum = objective.spectrum
    if not (spectrum and spectrum.is_constant):
        return np.nan
    first = objective.first_grad_norm
    share = math.log(first / limits.goal(objective)) / limits.max_epochs if first else 0
    rise = (share * spectrum.lipschitz - spectrum.convexity) / 2
    if not (rise > 0 and share < 1):
        return np.nan
    lam = objective.lam + rise / (1 - share)
    return float(10.0 ** math.ceil(math.log10(lam))) if lam > 0 else 0.0
