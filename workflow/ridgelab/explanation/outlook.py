"""Whether a map is worth making, or every one of its runs would end at the cap."""

import math

import numpy as np
import pandas as pd

from ridgelab.descent.kernels import kernel_for
from ridgelab.descent.method import Method
from ridgelab.numerics.descent.dynamics import flow_time
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import Limits, RunSettings
from ridgelab.numerics.descent.run import Status

LONGEST_MEAN = 1000
"""The mean step, times L, that the forecast grants a run."""

PROBES = [0.05, 0.2, 0.4, 0.5, 0.6, 0.8, 0.95]
"""The α and the β of a coarse map."""

COLUMNS = ["part", "cap", "needed_epochs", "hopeless", "enough_lambda"]


def table(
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
