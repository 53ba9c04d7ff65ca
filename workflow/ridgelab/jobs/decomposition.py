"""The one pass over the rows that every fit and every run reuses."""

from pathlib import Path

from ridgelab.numerics.factor import factorise, merge
from ridgelab.numerics.refinement import refined
from ridgelab.numerics.spectrum import decompose
from ridgelab.storage.cache import write_record
from ridgelab.storage.dataset import Dataset


def run(data: list[Path], intercept: bool, standardize: bool, spectrum: Path, folds: Path) -> None:
    dataset = Dataset(*data)
    factors = factorise(dataset, intercept)
    decomposed = refined(decompose(merge(factors.folds), intercept, standardize), dataset)
    write_record(folds, dict(enumerate(factors.folds)))
    write_record(spectrum, {"spectrum": decomposed, "test": factors.test})
