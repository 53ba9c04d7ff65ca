"""Descent on the replicates."""

import pandas as pd

from ridgelab.descent.kernels import kernel_for
from ridgelab.descent.method import Method
from ridgelab.explanation.counts import Counts, counted
from ridgelab.explanation.outlook import is_hopeless
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import RunSettings


def cell(
    batches: list[dict[int, Objective]],
    outlook: pd.DataFrame | None,
    method: Method,
    settings: RunSettings,
    work: int | None,
    slow_seeds: int,
    alpha: float,
    beta: float,
) -> Counts:
    """Run one (α, β) on each replicate, or on the first `slow_seeds` if an epoch is dear."""
    if is_hopeless(outlook, "replicates"):
        batches = []
    seeds = []
    runs = []
    for batch in batches:
        for seed, objective in batch.items():
            kernel = kernel_for(method, objective, settings.limits(objective, work))
            is_cheap = kernel.is_compiled and not objective.is_costly
            if is_cheap or seed < slow_seeds:
                seeds.append(seed)
                runs += kernel.descend([alpha], beta)
    return counted(runs, seed=seeds, alpha=[alpha] * len(runs), beta=[beta] * len(runs))
