"""One tile of the dense (α, β) map."""

from pathlib import Path
from typing import Any

from ridgelab.numerics.descent import exact
from ridgelab.numerics.descent.problem import Limits
from ridgelab.storage.runs import read_problem, write_counts


def run(
    problem: Path,
    limits: dict[str, Any],
    work: int | None,
    alphas: list[float],
    betas: list[float],
    output: Path,
) -> None:
    quadratic = read_problem(problem)
    stop = Limits(**limits).within(quadratic.affords(work))
    runs = [run for beta in betas for run in exact.descend(quadratic, alphas, beta, stop)]
    write_counts(output, runs, alpha=alphas * len(betas), beta=[b for b in betas for _ in alphas])
