"""One (α, β) in the textbook's arithmetic."""

from pathlib import Path
from typing import Any

from ridgelab.numerics.descent import float64
from ridgelab.numerics.descent.problem import Limits
from ridgelab.storage.cache import write_record
from ridgelab.storage.dataset import Dataset
from ridgelab.storage.records import read_spectrum
from ridgelab.storage.runs import read_problem

WORK = 2 * 10**10
"""Epochs times matrix entries that one cell may spend if its cap is `auto`: a few seconds."""


def run(
    data: list[Path],
    spectrum: Path,
    problem: Path,
    limits: dict[str, Any],
    bounded: bool,
    alpha: float,
    beta: float,
    output: Path,
) -> None:
    decomposed, quadratic = read_spectrum(spectrum)[0], read_problem(problem)
    matrices = float64.matrices(decomposed, Dataset(*data))
    stop = Limits(**limits).within(WORK // matrices.columns.size if bounded else None)
    result = float64.descend(matrices, quadratic, alpha, beta, stop)
    cell = {"arithmetic": "float64", "alpha": alpha, "beta": beta, "limits": stop}
    write_record(output, cell | {"run": result})
