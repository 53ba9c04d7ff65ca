"""A method of descent, by the names that a config gives: which way to go, and how far."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from ridgelab.descent.plugins import OwnDirection, Watched
from ridgelab.engine.fingerprint import Code
from ridgelab.numerics.descent.directions import DIRECTIONS, STEEPEST, Direction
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
    """A search, along one of `DIRECTIONS` or a user's own."""

    search: NamedSearch = NamedSearch()
    direction: str = STEEPEST

    momentum: float = 0.9
    memory: int = 10
    """What the directions momentum and lbfgs are given."""

    plugin: Code | None = None
    """The direction's, if it is a user's."""

    def way(self) -> Direction:
        """Make the direction for one run."""
        if self.plugin:
            return OwnDirection(self.plugin)
        return DIRECTIONS[self.direction](self.momentum, self.memory)


ARMIJO = Method()
"""Steepest descent with plain backtracking."""
