"""Every baseline, on the problem and tolerance of the descent grid."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ridgelab.numerics.descent.problem import Limits
from ridgelab.numerics.solvers import METHODS
from ridgelab.numerics.solvers.loop import Oracle, solve
from ridgelab.storage.cache import write_record
from ridgelab.storage.runs import read_problem


def run(problem: Path, limits: dict[str, Any], alpha: float, beta: float, solvers: Path) -> None:
    quadratic, stop = read_problem(problem), Limits(**limits)
    outcomes = {
        name: asdict(solve(Oracle(quadratic, stop, alpha, beta), *method))
        for name, method in METHODS.items()
    }
    write_record(solvers, outcomes)
