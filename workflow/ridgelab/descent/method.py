"""A method of descent, by the names that a config gives: which way to go, and how far."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from ridgelab.descent.plugins import Watched
from ridgelab.engine.fingerprint import Code
from ridgelab.numerics.descent.directions import STEEPEST
from ridgelab.numerics.descent.line import Search
from ridgelab.numerics.descent.searches import SEARCHES


@dataclass(frozen=True)
class NamedSearch:
    """One of `SEARCHES`, or a user's plug-in."""

    name: str = "armijo"

    memory: int = 1
    """How many values of J a nonmonotone search compares with."""

    plugin: Code | None = None

    def running(
        self, alpha: float, beta: float, initial_step: float
    ) -> AbstractContextManager[Search]:
        """Make the search for one run."""
        if self.plugin:
            return Watched(self.plugin).running(alpha, beta, initial_step)
        return nullcontext(SEARCHES[self.name](alpha, beta, initial_step, self.memory))


@dataclass(frozen=True)
class Method:
    """A search, along one of `DIRECTIONS`."""

    search: NamedSearch = NamedSearch()
    direction: str = STEEPEST


ARMIJO = Method()
"""Steepest descent with plain backtracking."""
