"""Histories of the cells that the figures show, thinned to their envelopes."""

import numpy as np
import pandas as pd

from ridgelab.data.dataset import Dataset
from ridgelab.descent.cell import Cell
from ridgelab.descent.replay import Replay
from ridgelab.engine.tables import Tables
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.problem import Quadratic
from ridgelab.numerics.linear.ridge import unsettled
from ridgelab.numerics.linear.spectrum import Spectrum


def shown(
    problem: Quadratic,
    matrices: Matrices | None,
    cells: list[Cell],
    views: dict[str, list[dict[str, float]]],
) -> pd.DataFrame:
    """`views` lists the α and β of the cells that each figure draws."""
    thinned = {(c.alpha, c.beta): Replay(c, problem, matrices).history(thin=True)[0] for c in cells}
    frames = [
        thinned[pair["alpha"], pair["beta"]].assign(**pair, view=view)
        for view, pairs in views.items()
        for pair in pairs
    ]
    return pd.concat(frames, ignore_index=True)


def demonstration(
    problem: Quadratic, matrices: Matrices | None, cell: Cell, spectrum: Spectrum, data: Dataset
) -> Tables:
    history, error = Replay(cell, problem, matrices).history(thin=True)
    ends = problem.coefficients(spectrum, np.array([error, np.zeros(len(error))]))
    (descent, closed_form), design = data.expanded(ends), data.design
    checked = {
        "closed_form_gradient": np.nan
        if problem.curved
        else unsettled(spectrum, ends[1], problem.lam)
    }
    weights = {
        "feature": design.features,
        "descent": descent,
        "closed_form": closed_form,
        "true_weight": design.truth.weights if design.truth else np.nan,
    }
    return {
        "demonstration": history.assign(alpha=cell.alpha, beta=cell.beta, **checked),
        "demonstration_weights": pd.DataFrame(weights),
    }
