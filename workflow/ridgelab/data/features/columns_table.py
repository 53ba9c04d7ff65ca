"""The table that says what happened to each column of the input."""

from dataclasses import dataclass, fields

import pandas as pd


@dataclass(frozen=True)
class Account:
    """What happened to one column of the file, and why."""

    column: str
    role: str
    kind: str
    features: int
    missing: int
    what: str


def table(accounts: tuple[Account, ...]) -> pd.DataFrame:
    """Return a row for each column."""
    return pd.DataFrame(map(vars, accounts), columns=[each.name for each in fields(Account)])
