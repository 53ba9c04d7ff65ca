"""The objective that every run of descent minimises."""

from pathlib import Path

from ridgelab.numerics.descent.problem import quadratic
from ridgelab.storage.cache import write_record
from ridgelab.storage.records import read_spectrum, selected_lambda


def at_lambda(spectrum: Path, lam: float, problem: Path) -> None:
    write_record(problem, quadratic(read_spectrum(spectrum)[0], lam))


def at_selected(spectrum: Path, path: Path, criterion: str, problem: Path) -> None:
    at_lambda(spectrum, selected_lambda(path, criterion), problem)
