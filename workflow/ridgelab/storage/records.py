"""Cached spectra, factors and choices of λ, as the numerics' dataclasses."""

from pathlib import Path

from ridgelab.errors import InputError
from ridgelab.numerics.factor import Factor, Factors
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.storage.cache import read_record


def read_spectrum(path: Path) -> tuple[Spectrum, Factor | None]:
    """Return the training rows' spectrum and the test rows' factor."""
    record = read_record(path)
    spectrum = record["spectrum"] | {"train": Factor(**record["spectrum"]["train"])}
    return Spectrum(**spectrum), record["test"] and Factor(**record["test"])


def read_factors(folds: Path, test: Factor | None) -> Factors:
    return Factors([Factor(**fold) for fold in read_record(folds).values()], test)


def selected_lambda(path: Path, criterion: str) -> float:
    choice = read_record(path)["choices"][criterion]
    if choice is None:
        raise InputError(
            f"The criterion {criterion} is undefined for this data. Set ridge.select to another."
        )
    return float(choice["lam"])
