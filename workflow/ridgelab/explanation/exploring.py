"""What the report needs to show any cell: a spectrum to replay it from, or its stored history."""

import math

import numpy as np
import pandas as pd

from ridgelab.config.schema import DIRECTIONS, SEARCHES
from ridgelab.descent.cell import Cell
from ridgelab.descent.replay import Replay
from ridgelab.engine.tables import Tables
from ridgelab.numerics.descent import history
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.objective import Objective

BUCKETS = 25
MOST_CELLS = 200

WORK = 500_000
"""What one cell's history may cost, as `Objective.affords` counts it."""


def tables(objective: Objective, matrices: Matrices | None, cells: list[Cell]) -> Tables:
    """Make the tables `components` and `cell_histories`."""
    frames = [pd.DataFrame(columns=["alpha", "beta", *history.MEASURES], dtype=float)]
    if not _page_replays(Replay(cells[0], objective, matrices)):
        stride = math.ceil(len(cells) / MOST_CELLS)
        frames += [_envelope(Replay(cell, objective, matrices)) for cell in cells[::stride]]
    return {
        "components": _components(objective),
        "cell_histories": pd.concat(frames, ignore_index=True).astype({"epoch": int}),
    }


def _page_replays(replay: Replay) -> bool:
    """The page's script repeats the compiled kernels that need nothing but the spectrum."""
    spectrum = replay.objective.spectrum
    is_settled = spectrum is not None and spectrum.is_constant
    cell = replay.cell
    is_built_in = cell.search in SEARCHES and cell.direction in DIRECTIONS
    return is_settled and is_built_in and cell.arithmetic == "exact" and not cell.limits.discrepancy


def _envelope(replay: Replay) -> pd.DataFrame:
    whole, _ = replay.history(most=replay.objective.affords(WORK))
    kept = history.envelope(whole.to_numpy(), len(whole) - 1, BUCKETS)
    frame = pd.DataFrame(kept, columns=history.MEASURES)
    return frame.assign(alpha=replay.cell.alpha, beta=replay.cell.beta)


def _components(objective: Objective) -> pd.DataFrame:
    spectrum = objective.spectrum
    curvature = spectrum.curvature if spectrum else np.empty(0)
    gradient = spectrum.gradient if spectrum else np.empty(0)
    numbers = np.arange(len(curvature)) + 1
    return pd.DataFrame({"component": numbers, "curvature": curvature, "gradient": gradient})
