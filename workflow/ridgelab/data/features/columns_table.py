"""The table that says what happened to each column of the input."""

from dataclasses import dataclass
from itertools import islice

import pandas as pd

from ridgelab.notes import Note, Wording, note

COLUMNS = ["column", "role", "kind", "features", "missing", "what"]


@dataclass(frozen=True)
class Account:
    """What happened to one column of the file, and why."""

    column: str
    role: str
    kind: str
    features: int
    missing: int

    reason: str = ""
    """The code of why it is left out, if it is."""

    remarks: tuple[Note, ...] = ()

    @property
    def phrases(self) -> tuple[Note, ...]:
        """All that there is to say of it."""
        if self.reason:
            return (note("why_left_out", reason=self.reason), *self.remarks)
        return self.remarks


def table(accounts: tuple[Account, ...], word: Wording) -> pd.DataFrame:
    """Return a row for each column."""
    texts = iter(word(phrase for each in accounts for phrase in each.phrases).text)
    rows = []
    for each in accounts:
        what = "; ".join(islice(texts, len(each.phrases)))
        rows.append((each.column, each.role, each.kind, each.features, each.missing, what))
    return pd.DataFrame(rows, columns=COLUMNS)
