"""With several targets, a table has each one's rows in turn, and a column that names it."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from ridgelab.engine.tables import Tables


def stacked(targets: Sequence[str], frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Put each target's frame into one table."""
    frames = list(frames)
    if len(frames) == 1:
        return frames[0]
    named = pd.concat(frames, keys=targets, names=["target", None])
    return named.reset_index("target").reset_index(drop=True)


def rows_of(table: pd.DataFrame, target: str | None) -> pd.DataFrame:
    """Keep one target's rows of a table. None stands for the first target."""
    if table.empty or "target" not in table:
        return table
    return table[table.target == (target or table.target.iloc[0])]


def of_target(tables: Mapping[str, pd.DataFrame], target: str | None) -> Tables:
    """Keep one target's rows of every table."""
    return {name: rows_of(table, target) for name, table in tables.items()}


def of_first(tables: Mapping[str, pd.DataFrame]) -> Tables:
    """Keep the rows of the first target, which the figures and descent are about."""
    return of_target(tables, None)
