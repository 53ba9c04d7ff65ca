"""A cell: one run of descent at one (α, β)."""

from dataclasses import dataclass

from ridgelab.descent.method import Method, NamedSearch
from ridgelab.numerics.descent.directions import STEEPEST
from ridgelab.numerics.descent.problem import Limits
from ridgelab.numerics.descent.run import Run


@dataclass(frozen=True)
class Cell:
    """A run, with all that is needed to replay it on its objective."""

    arithmetic: str
    alpha: float
    beta: float
    limits: Limits
    run: Run
    search: str = "armijo"
    memory: int = 1
    direction: str = STEEPEST

    @classmethod
    def of(
        cls, run: Run, method: Method, limits: Limits, *, alpha: float, beta: float, arithmetic: str
    ) -> "Cell":
        """Keep a run with the names of its method."""
        return cls(
            arithmetic=arithmetic,
            alpha=alpha,
            beta=beta,
            limits=limits,
            run=run,
            search=method.search.name,
            memory=method.search.memory,
            direction=method.direction,
        )

    @property
    def method(self) -> Method:
        """The one that ran. A plug-in is only named, since a replay needs just its steps."""
        return Method(NamedSearch(self.search, self.memory), self.direction)
