"""Histories of the cells that the figures show, thinned to their envelopes."""

from pathlib import Path

import numpy as np
import pandas as pd

from ridgelab.numerics.descent.history import History, envelope
from ridgelab.storage.dataset import read_design
from ridgelab.storage.runs import read_run
from ridgelab.tables.publish import Tables
from ridgelab.tables.replay import Replayer, history_frame


def shown(
    data: list[Path],
    spectrum: Path,
    problem: Path,
    cells: list[Path],
    views: dict[str, list[int]],
) -> Tables:
    """`views` lists the positions in `cells` of the pairs that each figure draws."""
    replayer = Replayer(data, spectrum, problem)
    thinned = [_thinned(path, replayer.history(path)) for path in cells]
    frames = [
        thinned[place].assign(view=view) for view, places in views.items() for place in places
    ]
    return {"histories": pd.concat(frames, ignore_index=True)}


def demonstration(data: list[Path], spectrum: Path, problem: Path, cell: Path) -> Tables:
    replayer = Replayer(data, spectrum, problem)
    history, design = replayer.history(cell), read_design(replayer.dataset.design)
    weights = {
        "feature": design.features,
        "descent": replayer.coefficients(history.last_error),
        "closed_form": replayer.coefficients(np.zeros(replayer.spectrum.rank)),
        "true_weight": design.truth.weights if design.truth else np.nan,
    }
    return {
        "demonstration": _thinned(cell, history),
        "demonstration_weights": pd.DataFrame(weights),
    }


def _thinned(path: Path, history: History) -> pd.DataFrame:
    cell, _ = read_run(path)
    frame = history_frame(history).iloc[envelope(history)]
    return frame.assign(alpha=cell["alpha"], beta=cell["beta"])
