"""One (α, β), run to tolerance on every replicate."""

from pathlib import Path
from typing import Any

from ridgelab.numerics.descent import exact
from ridgelab.numerics.descent.problem import Limits
from ridgelab.storage.runs import read_problems, write_counts


def run(
    problems: list[Path],
    limits: dict[str, Any],
    work: int | None,
    alpha: float,
    beta: float,
    output: Path,
) -> None:
    posed = {seed: p for path in problems for seed, p in read_problems(path).items() if p}
    stop = Limits(**limits)
    runs = [
        exact.descend(p, [alpha], beta, stop.within(p.affords(work)))[0] for p in posed.values()
    ]
    write_counts(output, runs, seed=list(posed), alpha=[alpha] * len(runs), beta=[beta] * len(runs))
