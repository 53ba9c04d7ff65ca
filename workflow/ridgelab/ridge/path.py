"""One target's scores along λ, and each criterion's choice among them."""

from dataclasses import dataclass, field

import numpy as np

from ridgelab.errors import InputError
from ridgelab.notes import Note
from ridgelab.numerics.linear.path import Curves
from ridgelab.numerics.optimum import Choice
from ridgelab.numerics.rows import Array
from ridgelab.vocabulary import setting

Criterion = str | float
"""The name of a way to choose λ, or λ itself."""

FIXED = "fixed"
"""What tables call a criterion that is a number."""

LIKELIHOOD = "reml"
"""What they call the restricted likelihood, which chooses a penalty for each term."""


@dataclass(frozen=True)
class Path:
    """What a solver found along λ."""

    curves: Curves

    optima: dict[str, Choice | None]
    """Each criterion's continuous optimum, or None where the data leave it undefined."""

    on_grid: dict[str, float | None] = field(default_factory=dict)
    """Each criterion's best among the config's own grid of λ."""

    stand_ins: dict[str, str] = field(default_factory=dict)
    """The criteria that this path cannot give, and those that take their places."""

    starts: Array | None = None
    """A row for each λ, from which the solver can resume."""

    notes: tuple[Note, ...] = ()

    settled: bool = False
    """Whether the penalties were chosen with the terms, so that no other criterion applies."""

    def name(self, criterion: Criterion) -> str:
        """Return the criterion that chooses λ when this one is asked for."""
        if not isinstance(criterion, str):
            return FIXED
        return LIKELIHOOD if self.settled else self.stand_ins.get(criterion, criterion)

    def beside(self, criterion: Criterion) -> dict[str, Choice | None]:
        """Return the optima and, if the criterion is a number, that as one more."""
        if isinstance(criterion, str):
            return self.optima
        return self.optima | {FIXED: Choice(criterion, np.nan)}

    def choice(self, criterion: Criterion) -> Choice | None:
        """Return a criterion's choice, if it has one."""
        return self.beside(criterion).get(self.name(criterion))

    def selected(self, criterion: Criterion) -> float:
        """Return a criterion's λ, or say that it has none."""
        if choice := self.choice(criterion):
            return choice.lam
        remedy = f"{setting('ridge.select')} to another"
        if criterion == "discrepancy":
            remedy = f"{setting('ridge.noise')}, or {remedy}"
        raise InputError(f"The criterion {criterion} is undefined for this data. Set {remedy}.")

    def start(self, lam: float) -> Array | None:
        """Return the row of `starts` that is nearest to a λ."""
        if self.starts is None:
            return None
        place = int(self.curves.lambdas.searchsorted(lam))
        return self.starts[min(place, len(self.starts) - 1)]


Paths = tuple[Path, ...]
"""One for each target."""
