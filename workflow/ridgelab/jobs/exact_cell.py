"""One (α, β) in exact arithmetic."""

from pathlib import Path
from typing import Any

from ridgelab.numerics.descent import exact
from ridgelab.numerics.descent.problem import Limits
from ridgelab.storage.cache import write_record
from ridgelab.storage.runs import read_problem


def run(problem: Path, limits: dict[str, Any], alpha: float, beta: float, output: Path) -> None:
    (result,) = exact.descend(read_problem(problem), [alpha], beta, Limits(**limits), record=True)
    cell = {"arithmetic": "exact", "alpha": alpha, "beta": beta, "limits": limits}
    write_record(output, cell | {"run": result})
