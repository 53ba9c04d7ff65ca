"""Replay cached cells, in whichever arithmetic they ran."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ridgelab.numerics.descent import float64
from ridgelab.numerics.descent.history import History, Iterates, exact_iterates, summarise
from ridgelab.numerics.descent.problem import Limits
from ridgelab.numerics.rows import Array
from ridgelab.storage.dataset import Dataset
from ridgelab.storage.records import read_spectrum
from ridgelab.storage.runs import read_problem, read_run


class Replayer:
    def __init__(self, data: list[Path], spectrum: Path, problem: Path) -> None:
        self.dataset = Dataset(*data)
        self.spectrum, self.problem = read_spectrum(spectrum)[0], read_problem(problem)

    @cached_property
    def matrices(self) -> float64.Matrices:
        return float64.matrices(self.spectrum, self.dataset)

    def iterates(self, path: Path, epochs: int | None = None) -> tuple[Array, Iterates]:
        """Return a cell's steps and its iterates, as far as `epochs`."""
        cell, run = read_run(path)
        steps = Limits(**cell["limits"]).ladder(cell["beta"])[run.rungs[:epochs]]
        if cell["arithmetic"] == "float64":
            return steps, float64.iterates(self.matrices, self.problem, steps)
        return steps, exact_iterates(self.problem, steps)

    def history(self, path: Path, epochs: int | None = None) -> History:
        return summarise(self.problem, *self.iterates(path, epochs))

    def coefficients(self, errors: Array) -> Array:
        """Turn w − w* in the basis V into coefficients in original units."""
        return self.spectrum.in_original_units(self.problem.solution + errors)


def history_frame(history: History) -> pd.DataFrame:
    columns = {name: values for name, values in vars(history).items() if name != "last_error"}
    return pd.DataFrame({"epoch": np.arange(len(history.step)), **columns})
