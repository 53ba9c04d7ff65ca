"""The design: what the stored values mean, and the terms that turn them into features."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.design.terms.term import Term, encode
from ridgelab.errors import InputError, Note, Wording, note
from ridgelab.numerics.rows import Array, Truth
from ridgelab.numerics.sparse_rows import SparseRows
from ridgelab.numerics.spectrum import differences
from ridgelab.reading.column import Column, Numbers
from ridgelab.regression.families import DEFAULT
from ridgelab.regression.families.family import Family
from ridgelab.regression.families.registry import family_named
from ridgelab.wording import setting

INTERCEPT = "(intercept)"


@dataclass(frozen=True)
class Outcome:
    """What kind of thing the targets are."""

    family: Family = field(default_factory=lambda: family_named(DEFAULT))

    log: bool = False
    """Whether their logarithms are fitted."""

    classes: Sequence[str] = ()
    """The names of the classes. Of two, the target is 1 for the second."""

    positive: Sequence[float] = ()
    """The stored values that mean the second class."""

    members: Sequence[Sequence[float]] = ()
    """If each class is a target of its own, the stored values that mean each."""

    column: str = ""
    """The name of the table's column that those classes come from."""

    trials: bool = False
    """Whether the target is a proportion, and the weights are its numbers of trials."""

    exposure: str | None = None
    """The column whose logarithm is the offset."""

    is_chosen: bool = False
    """Whether a trial chose the family or the logarithm, for a target given as a plain number."""

    def encoded(self, stored: Array) -> Array:
        """Return the targets as they are fitted."""
        if self.members:
            return np.array([np.isin(stored[0], values) for values in self.members], float)
        if self.positive:
            return np.isin(stored, self.positive).astype(float)
        return np.log(stored) if self.log else stored

    @property
    def is_as_stored(self) -> bool:
        """Whether the targets are fitted as they are stored."""
        return not (self.positive or self.members or self.log)


@dataclass(frozen=True)
class Design:
    """A stored matrix has a row for each predictor, then for each target, then the weights."""

    targets: Sequence[str]
    columns: Numbers | list[Column]
    terms: Sequence[Term]
    outcome: Outcome = field(default_factory=Outcome)

    slots: Sequence[int] = ()
    """Each column's row in a stored matrix. With none, those rows are already the features."""

    positions: dict[int, Array] = field(default_factory=dict)
    """For the place of each category, the position of each stored code among its levels."""

    texts: dict[int, list[str]] = field(default_factory=dict)
    """For the place of each column of free text, the text of each stored code."""

    matrix: SparseRows | None = None
    """A user's sparse matrix. The one stored predictor is then the place of a row in it."""

    is_large: bool = False
    """Whether it has too many features, and rows too, for a decomposition."""

    sources: list[str] = field(default_factory=list)
    """The names of all the columns of a user's table."""

    id: str | None = None
    truth: Truth | None = None

    observed: dict[str, list[Column]] = field(default_factory=dict)
    """For the roles "target" and "weights", how the table's columns of numbers are read."""

    operator: Array | None = None
    """The L of a penalty λ‖Lw‖², unless it is the identity."""

    orders: dict[int, int] = field(default_factory=dict)
    """For the place of each column whose effect has an order: 1 if it rises, and −1 if it falls."""

    choice: Sequence[Note] = ()
    """If the terms were chosen among others, the notes on how."""

    notes: Sequence[Note] = ()
    """What a user should know about how the table was read."""

    @cached_property
    def features(self) -> list[str]:
        """The names of the features, term by term."""
        return [feature for term in self.terms for feature in term.features]

    @cached_property
    def width(self) -> int:
        """The number of the features."""
        return sum(term.width for term in self.terms)

    @property
    def stored_width(self) -> int:
        """About how many rows a stored matrix has."""
        return 1 if self.matrix else len(self.columns)

    @property
    def is_chosen(self) -> bool:
        """Whether the terms were chosen, and so may not follow from the columns."""
        return bool(self.choice)

    @cached_property
    def is_tuned(self) -> bool:
        """Whether each term has a penalty of its own, which λ = 1 gives."""
        return any(term.scale for term in self.terms)

    @property
    def has_group_effects(self) -> bool:
        """Whether the groups that are kept together have effects of their own."""
        return not isinstance(self.columns, Numbers) and any(c.is_group for c in self.columns)

    @property
    def is_sparse(self) -> bool:
        """Whether it is fitted iteratively. Its features then do not stream with its rows."""
        return self.is_large or any(term.is_sparse for term in self.terms)

    @property
    def effects(self) -> str:
        """The kind of model that this is: linear, curves or pairs."""
        if not self.is_tuned:
            return "linear"
        return "pairs" if any(len(term.columns) > 1 for term in self.terms) else "curves"

    @cached_property
    def penalized(self) -> Array:
        """Marks the features that are shrunk."""
        return self._by_feature([term.penalized for term in self.terms])

    @cached_property
    def standardized(self) -> Array:
        """Marks the features that are standardised, if the config asks for that."""
        return self._by_feature([term.standardized for term in self.terms])

    @cached_property
    def scales(self) -> Array:
        """What each feature is divided by, if the terms have penalties of their own."""
        return np.repeat(
            [term.scale or 1.0 for term in self.terms], [term.width for term in self.terms]
        )

    @cached_property
    def signs(self) -> Array:
        """The sign that each feature's coefficient must have, or 0 if it may have either."""
        return self._by_feature([term.order for term in self.terms], int)

    @property
    def has_remainder(self) -> bool:
        """Whether one of its features was itself fitted to the targets."""
        return not all(term.is_readable for term in self.terms)

    @cached_property
    def in_remainder(self) -> Array:
        """Marks the features of the remainder."""
        return self._by_feature([not term.is_readable for term in self.terms])

    def _by_feature(self, marks: Sequence[int], kind: type = bool) -> Array:
        return np.array(marks, kind).repeat(np.array([term.width for term in self.terms], int))

    def saved_columns(self) -> list[dict[str, Any]]:
        """Return the columns as a saved model keeps them."""
        if isinstance(self.columns, Numbers):
            return self.columns.as_saved()
        return [column.as_saved() for column in self.columns]

    def values(self, stored: Array, tested: Array) -> list[Array]:
        """Return each column's values. The `tested` rows count as new."""
        if self.matrix:
            return self.matrix.matrix[stored[0].astype(int)].T
        if isinstance(self.columns, Numbers):
            return list(stored[: len(self.columns)])
        found = []
        for place, column in enumerate(self.columns):
            slot = self.slots[place] if self.slots else place
            values = column.values(stored[slot], self._by_code.get(place))
            if column.rare:
                values = np.where(tested, column.for_new_rows(values), values)
            found.append(values)
        return found

    @cached_property
    def _by_code(self) -> dict[int, Array]:
        return self.positions | {place: np.array(own, object) for place, own in self.texts.items()}

    def stored_targets(self, stored: Array) -> Array:
        """Return a stored matrix's rows of targets. Classes are stored as one row of codes."""
        count = 1 if self.outcome.members else len(self.targets)
        return stored[-count - 1 : -1]

    def encoded(self, stored: Array, tested: Array) -> Array:
        """Return a row for each feature, unless it is sparse, and then for each target."""
        count = len(self.targets)
        targets = self.stored_targets(stored)
        if self.is_sparse:
            return self.outcome.encoded(targets)
        if self.slots:
            matrix = encode(self.terms, self.values(stored, tested), spare_rows=count)
            matrix[-count:] = self.outcome.encoded(targets)
            return matrix
        if self.outcome.is_as_stored:
            return stored[:-1]
        return np.vstack([stored[: -len(targets) - 1], self.outcome.encoded(targets)])


MOST_FEATURES = 2500


def with_operator(design: Design, name: str | None, own: Array | None = None) -> Design:
    """Take the differences that the config names, or else a file's `own` matrix, if any."""
    if name is None and own is None:
        return design
    subject = setting("ridge.operator") if name else "The file's L"
    is_plain = design.outcome.family.is_quadratic and design.penalized.all()
    if not is_plain or design.is_sparse or design.width > MOST_FEATURES:
        raise InputError(
            f"{subject} needs squared error, at most {MOST_FEATURES:,} dense features, and nothing "
            f"in {setting('ridge.unpenalized')}."
        )
    if name:
        return replace(design, operator=differences(name, design.width))
    assert own is not None
    if own.shape[1] != design.width:
        raise InputError(f"{subject} has {own.shape[1]:,} columns for {design.width:,} features.")
    return replace(design, operator=own)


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


COLUMNS = ["column", "role", "kind", "features", "missing", "what"]


def columns_table(accounts: tuple[Account, ...], word: Wording) -> pd.DataFrame:
    """Return a row for each column."""
    texts = iter(word(phrase for each in accounts for phrase in each.phrases).text)
    rows = []
    for each in accounts:
        what = "; ".join(islice(texts, len(each.phrases)))
        rows.append((each.column, each.role, each.kind, each.features, each.missing, what))
    return pd.DataFrame(rows, columns=COLUMNS)
