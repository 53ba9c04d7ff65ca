"""The objective of descent on a batch of replicates."""

from pathlib import Path
from typing import Any

from ridgelab.errors import InputError
from ridgelab.jobs.replicate_data import replicates
from ridgelab.numerics.descent.problem import Quadratic, quadratic
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.storage.cache import write_record
from ridgelab.storage.runs import read_problem


def run(
    data: list[Path],
    spectrum: Path,
    problem: Path,
    drawing: dict[str, Any],
    seeds: list[int],
    output: Path,
) -> None:
    """Pose each replicate's objective at the λ of the main run."""
    lam = read_problem(problem).lam
    drawn = replicates(data, spectrum, drawing, seeds)
    write_record(output, {replicate.seed: _posed(replicate.spectrum, lam) for replicate in drawn})


def _posed(spectrum: Spectrum, lam: float) -> Quadratic | None:
    try:
        return quadratic(spectrum, lam)
    except InputError:
        return None
