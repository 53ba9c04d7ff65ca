"""How a predictor's cells become values: numbers, or positions among its levels.

A saved model keeps these, and applies them to new rows. Terms make features of the values.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ridgelab.data import calendar
from ridgelab.numerics.rows import Array

FAR = 0.5
"""A value is far outside the training data if it is beyond their range by this share of it."""

AVERAGE = -1
"""The position of a level that has no effect of its own."""


@dataclass(frozen=True, slots=True)
class Column:
    """A predictor, or one part of a date. Format 1 kept only its name and its levels."""

    name: str

    levels: list[str] | None = None
    """Those of a category. With linear effects, the first is the baseline."""

    part: str = ""
    """Which part of a date this is, such as its trend or its month."""

    mean: float | list[float] | None = None
    """What fills a gap: the training rows' mean or, for a category, each level's share."""

    indicator: bool = False
    """Whether gaps are common enough for a feature that marks them."""

    rare: tuple[str, ...] = ()
    """Levels that get the column's average effect in a row that was not fitted."""

    scaled: bool = True
    """Whether its features are standardised, if any are."""

    spelling: str = ""
    """How the training file wrote its numbers or its dates."""

    extent: tuple[float, float] | None = None
    """The least and the greatest value in the training rows."""

    unit: str = ""
    """What stood beside its numbers, such as "$"."""

    held: bool = False
    """Whether a value beyond `extent` counts as one at its end."""

    has_many_levels: bool = False
    """Whether its dummies are sparse, with no baseline."""

    is_text: bool = False
    """Whether its values are the texts themselves."""

    @property
    def label(self) -> str:
        """Its name and, of a date, its part."""
        return f"{self.name}:{self.part}" if self.part else self.name

    @property
    def is_category(self) -> bool:
        """Whether its cells are labels, and not numbers or dates."""
        return self.levels is not None and not self.part

    @property
    def is_plain(self) -> bool:
        """Whether it is a number, with no mark for gaps."""
        return self.levels is None and not (self.part or self.indicator or self.is_text)

    @property
    def is_used(self) -> bool:
        """Whether it can tell rows apart, which a single level with no gaps cannot."""
        return self.levels is None or len(self.levels) > 1 or self.indicator

    def as_saved(self) -> dict[str, Any]:
        """Return the name and the levels, and whatever else is not the default."""
        saved = {"name": self.name, "levels": self.levels}
        for name, default in DEFAULTS.items():
            if getattr(self, name) != default:
                saved[name] = getattr(self, name)
        return saved

    def positions(self, labels: Sequence[str]) -> Array:
        """Return each label's position among the levels, or AVERAGE if it is none of them."""
        known = {level: place for place, level in enumerate(self.levels or ())}
        return np.array([known.get(label, AVERAGE) for label in labels], float)

    def for_new_rows(self, positions: Array) -> Array:
        """Give rare levels the average effect, since one row cannot tell an effect from noise."""
        is_rare = np.isin(positions, self.positions(self.rare))
        return np.where(is_rare, AVERAGE, positions)

    def values(self, stored: Array, positions: Array | None) -> Array:
        """Turn stored numbers, dates or codes into values. A gap is NaN.

        `positions` has the position of each of a category's codes, or the text of each code.
        """
        if self.is_text and positions is not None:
            return np.append(positions, "")[np.nan_to_num(stored, nan=-1).astype(int)]
        if self.part:
            stored = calendar.part(self.part, stored)
            positions = self.positions(calendar.PARTS[self.part]) if self.levels else None
        if positions is None:
            return stored
        codes = np.nan_to_num(stored, nan=-1).astype(int)
        return np.append(positions, np.nan)[codes]


DEFAULTS = {each.name: each.default for each in fields(Column)}


@dataclass(frozen=True)
class Numbers:
    """Columns of numbers with no gap. An object for each of 100,000 would cost seconds.

    `figures` has a row for their means, and one each for their least and greatest values.
    """

    names: list[str]
    figures: Array | None = None

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[Column]:
        return (Column(**saved) for saved in self.as_saved())

    def as_saved(self) -> list[dict[str, Any]]:
        """Return what `Column.as_saved` would for each."""
        if self.figures is None:
            return [{"name": name, "levels": None} for name in self.names]
        return [
            {"name": name, "levels": None, "mean": mean, "extent": (least, greatest)}
            for name, mean, least, greatest in zip(self.names, *self.figures.tolist(), strict=True)
        ]
