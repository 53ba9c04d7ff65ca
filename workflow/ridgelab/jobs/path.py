"""The dense λ path, and each criterion's choice on it."""

from pathlib import Path

import numpy as np

from ridgelab.numerics import criteria
from ridgelab.numerics.path import search_grid, trace
from ridgelab.storage.cache import write_record
from ridgelab.storage.dataset import Dataset, read_design
from ridgelab.storage.records import read_factors, read_spectrum


def run(
    data: list[Path],
    spectrum: Path,
    folds: Path,
    grid: list[float],
    standardize: bool,
    ordered: bool,
    path: Path,
) -> None:
    dataset = Dataset(*data)
    decomposed, test = read_spectrum(spectrum)
    search = search_grid(decomposed)
    traced = trace(
        decomposed,
        read_factors(folds, test),
        dataset,
        np.union1d(search, grid),
        truth=read_design(dataset.design).truth,
        standardize=standardize,
        ordered=ordered,
    )
    choices = criteria.choose(decomposed, traced.at(search))
    on_grid = criteria.choose_among(traced.at(np.array(grid)))
    write_record(path, {"path": traced, "choices": choices, "on_grid": on_grid})
