"""How each of a batch of runs ended, and the tables that join such batches."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ridgelab.numerics.descent.run import Run

COUNTS = ["status", "epochs", "backtracks", "calls"]

KINDS = {
    "seed": "int64",
    "status": "str",
    "epochs": "int64",
    "backtracks": "int64",
    "calls": "int64",
}
"""The types of the columns that are not floats."""


@dataclass(frozen=True)
class Counts:
    """Columns with one entry for each run."""

    columns: dict[str, list[Any]]


def counted(runs: list[Run], **settings: list[Any]) -> Counts:
    """Keep the counts of some runs. `settings` are the columns that tell the runs apart."""
    counts = {name: [getattr(run, name) for run in runs] for name in COUNTS}
    return Counts(settings | counts)


def table(
    batches: list[Counts], by: list[str], name: str | None = None, direction: str | None = None
) -> pd.DataFrame:
    """Join batches, whose settings are `by`, in the order of those. `name` is the search's."""
    kinds = {column: KINDS.get(column, "float64") for column in by + COUNTS}
    columns = {
        column: [value for batch in batches for value in batch.columns[column]] for column in kinds
    }
    frame = pd.DataFrame(columns).astype(kinds).sort_values(by, ignore_index=True)
    labels = {"search": name, "direction": direction}
    return frame.assign(**{column: text for column, text in labels.items() if text})
