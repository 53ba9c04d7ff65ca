"""Cached objectives and runs of descent, as the numerics' dataclasses."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from ridgelab.numerics.descent.problem import Quadratic, Run, Status
from ridgelab.storage.cache import read_record, write_record


def read_problem(path: Path) -> Quadratic:
    return Quadratic(**read_record(path))


@lru_cache(maxsize=16)  # every replicate cell reads the same few files
def read_problems(path: Path) -> dict[int, Quadratic | None]:
    """Return each seed's objective, or None if it has no minimum."""
    return {int(seed): fields and Quadratic(**fields) for seed, fields in read_record(path).items()}


def write_counts(path: Path, runs: list[Run], **settings: list[Any]) -> None:
    """Write how each of many runs ended, beside the settings that tell them apart."""
    counts = {
        "status": [run.status.value for run in runs],
        "epochs": [run.epochs for run in runs],
        "backtracks": [run.backtracks for run in runs],
    }
    write_record(path, settings | counts)


def read_run(path: Path) -> tuple[dict[str, Any], Run]:
    """Return a cell's settings and its run."""
    record = read_record(path)
    run = record.pop("run")
    return record, Run(**run | {"status": Status(run["status"])})
