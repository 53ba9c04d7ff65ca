"""The kinds of column, and the part that each column of a table plays."""

import re
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np
import pyarrow as pa

from ridgelab.config.schema import Roles
from ridgelab.numerics.rows import Array
from ridgelab.reading import numbers
from ridgelab.reading.cells import Cells
from ridgelab.reading.columns import dates
from ridgelab.reading.columns.zones import Offsets
from ridgelab.reading.numbers import Missing
from ridgelab.reading.table import Ambiguities, Header, named_twice
from ridgelab.wording import setting

NUMBER = "number"
CATEGORY = "category"
DATE = "date"
LEFT_OUT = "left out"


class Reason(StrEnum):
    """Why a column adds no feature."""

    EMPTY = auto()
    IDS = auto()
    ROW_NAMES = auto()
    NESTED = auto()
    QUERIES = auto()
    DROPPED = auto()
    COPIED = auto()
    TOO_FEW_ROWS = auto()
    ONE_LEVEL = auto()


@dataclass(frozen=True)
class Reading:
    """How a column's cells become values."""

    kind: str

    spelling: str = ""
    """A number's decimal mark or a date's format. It is empty for cells stored as numbers."""

    remark: str = ""
    """The code of what a user should know of that."""

    unit: str = ""

    reason: str = ""
    """Why it is left out."""

    matters: bool = False
    """Whether the other decimal mark, or the other order of day and month, would change a cell."""

    is_open: bool = False
    """Whether the spelling is only a guess, which the table's other files are to settle."""

    is_text: bool = False
    """Whether a category's labels are free text."""

    century: int = dates.USUAL_CENTURY
    """The first of the hundred years that two digits stand for."""

    years: tuple[int, ...] = ()
    """The years that its dates of two digits were taken for."""

    zone: str = ""
    """The time zone, if the column's type names one."""

    offsets: Offsets = ()
    """Some of the dates that show how far they are from UTC."""

    def values(self, cells: Cells, codes: Array, utc: bool = False) -> Array:
        """Return numbers or dates, with NaN where there is none. `codes` mean a missing number."""
        is_counted = self.spelling in ("", dates.MILLISECONDS)
        if self.spelling == dates.ELAPSED or (self.kind == DATE and not is_counted):
            return dates.seconds(cells.text, self.spelling, utc, self.century)
        found = numbers.plain(cells) if self.spelling != "," else None
        if found is None:
            found = numbers.spelt(cells.text).values("." if is_counted else self.spelling)
        if len(codes):
            stored = codes.astype(np.float32) if cells.raw.type == pa.float32() else codes
            found = np.where(np.isin(found, stored), np.nan, found)
        if self.spelling == dates.MILLISECONDS:
            return found / 1000
        return dates.of_numbers(found) if self.kind == DATE else found

    def values_of(self, texts: list[str], utc: bool = False) -> Array:
        """Return the values of some texts that stand in no row."""
        return self.values(loose_cells("", texts), np.empty(0), utc)


def left_out(reason: Reason) -> Reading:
    """Return the reading of a column that is not read."""
    return Reading(LEFT_OUT, reason=reason)


def loose_cells(name: str, texts: list[str]) -> Cells:
    """Return some texts of a column as cells that stand in no row."""
    return Cells(name, pa.array(texts, pa.string()), rows=None, missing=Missing().texts)


UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1|rownames?", re.IGNORECASE)
"""The headings that programs give to row names."""


@dataclass(frozen=True)
class Places:
    """Where the columns are that the config names."""

    targets: list[int]
    weight: int | None
    exposure: int | None

    key: int | None
    """The column to split by."""

    id: int | None
    dropped: set[int]

    declared: dict[int, str]
    """The columns whose kind the config gives, with its key."""

    unnamed: set[int]
    """The first columns, if they are headed like row names."""

    series: int | None = None

    keeps_key: bool = False
    """Whether the column to split by is a predictor too."""

    def role(self, place: int) -> str | None:
        """Return the part of a column that is no predictor."""
        if place in self.targets:
            return "target"
        roles = {
            self.id: "ID",
            self.key: "split",
            self.weight: "weights",
            self.exposure: "exposure",
        }
        is_kept = self.keeps_key and place != self.id and place not in self.dropped
        return None if place == self.key and is_kept else roles.get(place)


def locate(header: Header, roles: Roles, problems: Ambiguities, hint: str) -> Places:
    """Find every column that the config names, or refuse with all those that are not there."""
    if problems.is_shard:
        hint += " If this file is no part of the table, move it away, or name the others by a glob."

    def every(key: str, names: list[str]) -> list[int]:
        for name in names:
            if not header.matches(name):
                text = f"{setting(f'data.{key}')}: {header.lacks(name)} {hint.strip()}"
                problems.add(text.strip())
        return [place for name in names for place in header.matches(name)]

    def one(key: str, name: str | None) -> int | None:
        if name is None:
            return None
        places = every(key, [name])
        if len(places) > 1:
            problems.add(named_twice(name, places))
        return places[0] if places else None

    targets = dict.fromkeys(one("target", name) for name in roles.targets)
    named = (place for place, name in enumerate(header.written) if not UNNAMED.fullmatch(name))
    found = Places(
        targets=[place for place in targets if place is not None],
        weight=one("trials", roles.trials) if roles.trials else one("weights", roles.weights),
        key=one("split_column", roles.split_column),
        id=one("id", roles.id),
        exposure=one("exposure", roles.exposure),
        dropped=set(every("drop", roles.drop)),
        declared={
            place: kind
            for kind in ("categorical", "numeric", "dates", "text")
            for place in every(kind, getattr(roles, kind))
        },
        series=one("series", roles.series),
        keeps_key=True in (roles.keep_time, roles.keep_group),
        unnamed=set(range(next(named, 0))),
    )

    special = [*found.targets, found.weight, found.key, found.exposure]
    special = [place for place in special if place is not None]
    if len(set(special)) < len(special) or {*found.dropped, found.id} & set(found.targets):
        keys = [setting(f"data.{key}") for key in ("target", "weights", "exposure")]
        problems.add(
            f"{', '.join(keys)} and {setting('data.split_column')} must name different columns, "
            f"and the target cannot be in {setting('data.drop')} or {setting('data.id')}."
        )
    problems.refuse()
    return found
