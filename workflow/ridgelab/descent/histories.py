"""Histories of the cells that the figures show, thinned to their envelopes."""

import numpy as np
import pandas as pd

from ridgelab.data.dataset import Dataset
from ridgelab.descent.cell import Cell
from ridgelab.descent.own_objective import OwnObjective
from ridgelab.descent.replay import Replay
from ridgelab.engine.tables import Tables
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.linear.ridge import unsettled
from ridgelab.numerics.linear.spectrum import Spectrum


def shown(
    objective: Objective,
    matrices: Matrices | None,
    cells: list[Cell],
    views: dict[str, list[dict[str, float]]],
) -> pd.DataFrame:
    """Make the table `histories`. `views` lists the α and β of the cells that each figure draws."""
    thinned = {}
    for cell in cells:
        history, _ = Replay(cell, objective, matrices).history(thin=True)
        thinned[cell.alpha, cell.beta] = history
    frames = [
        thinned[pair["alpha"], pair["beta"]].assign(**pair, view=view)
        for view, pairs in views.items()
        for pair in pairs
    ]
    return _in_order(pd.concat(frames, ignore_index=True))


def demonstration(
    objective: Objective, matrices: Matrices | None, cell: Cell, spectrum: Spectrum, data: Dataset
) -> Tables:
    """Set one cell's history and last coefficients beside the minimiser."""
    history, error = Replay(cell, objective, matrices).history(thin=True)
    ends = objective.coefficients(spectrum, np.array([error, np.zeros(len(error))]))
    is_own = isinstance(objective, OwnObjective)
    descent, closed_form = ends if is_own else data.expanded(ends)
    is_squared = data.family.is_quadratic and not is_own
    gradient = unsettled(spectrum, ends[1], objective.lam) if is_squared else np.nan
    truth = None if is_own else data.design.truth
    weights = {
        "feature": objective.names if isinstance(objective, OwnObjective) else data.design.features,
        "descent": descent,
        "closed_form": closed_form if objective.minimiser else np.nan,
        "true_weight": truth.weights if truth else np.nan,
    }
    return {
        "demonstration": _in_order(
            history.assign(alpha=cell.alpha, beta=cell.beta, closed_form_gradient=gradient)
        ),
        "demonstration_weights": pd.DataFrame(weights),
    }


def _in_order(history: pd.DataFrame) -> pd.DataFrame:
    """Put `true_distance` last, since programs may take the other columns by their places."""
    return history[[*history.columns.drop("true_distance"), "true_distance"]]
