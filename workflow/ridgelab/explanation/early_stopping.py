"""Descent with no penalty where the solution is known, so that stopping early regularises."""

import numpy as np
import pandas as pd

from ridgelab.data.dataset import Dataset
from ridgelab.descent import exact
from ridgelab.descent.method import Method
from ridgelab.descent.problem import at
from ridgelab.descent.replay import Replay
from ridgelab.numerics.descent.history import MEASURES
from ridgelab.numerics.descent.problem import RunSettings
from ridgelab.numerics.linear.spectrum import Spectrum

POINTS = 300
ALPHA = 0.5
BETA = 0.5


def table(
    data: Dataset, spectrum: Spectrum, method: Method, settings: RunSettings, noise: float | str
) -> pd.DataFrame:
    """Give the error at some epochs, among them the best and the discrepancy principle's."""
    truth = data.design.truth
    if truth is None or not data.family.is_quadratic:
        return pd.DataFrame({"epoch": 0, "error": 0.0, "within_noise": False}, index=[])
    objective = at(data, spectrum, lam=0.0, start=0, noise=noise)
    cell = exact.cell(objective, settings, alpha=ALPHA, beta=BETA, method=method)
    distances = []
    within = []
    for measures, errors in Replay(cell, objective, matrices=None).blocks():
        distances.append(measures[:, MEASURES.index("true_distance")])
        assert objective.misfit is not None
        within.append(objective.misfit.is_met(errors))
    error = np.concatenate(distances) / (np.linalg.norm(truth.weights) or np.nan)
    frame = pd.DataFrame({"error": error, "within_noise": np.concatenate(within)})

    spaced = np.geomspace(1, len(frame), POINTS).astype(int) - 1
    kept = np.union1d(spaced, [np.nan_to_num(error).argmin(), frame.within_noise.argmax()])
    return frame.iloc[kept].rename_axis("epoch").reset_index()
