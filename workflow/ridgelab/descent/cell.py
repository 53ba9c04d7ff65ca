"""A cell: one run of descent at one (α, β)."""

from dataclasses import dataclass

from ridgelab.descent.kernels import Directed, Kernel
from ridgelab.descent.method import Method, NamedSearch
from ridgelab.engine.fingerprint import Code
from ridgelab.numerics.descent.directions import STEEPEST
from ridgelab.numerics.descent.objective import Objective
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
    momentum: float = 0.0
    pairs: int = 0

    plugin: str | None = None
    """The address of a user's direction, which a replay needs."""

    is_directed: bool = False
    """Whether the compiled loop for any direction ran it, whose rounding a replay must repeat."""

    @classmethod
    def of(cls, kernel: Kernel[Objective], alpha: float, beta: float, arithmetic: str) -> "Cell":
        """Run once, and keep the run with the names of its method."""
        method = kernel.method
        return cls(
            arithmetic=arithmetic,
            alpha=alpha,
            beta=beta,
            limits=kernel.limits,
            run=kernel.run(alpha, beta),
            search=method.search.name,
            memory=method.search.memory,
            direction=method.direction,
            momentum=method.momentum,
            pairs=method.memory,
            plugin=f"{method.plugin.file}:{method.plugin.name}" if method.plugin else None,
            is_directed=isinstance(kernel, Directed),
        )

    @property
    def method(self) -> Method:
        """The one that ran. A user's search is only named, since a replay needs just its steps."""
        return Method(
            search=NamedSearch(self.search, self.memory),
            direction=self.direction,
            momentum=self.momentum,
            memory=self.pairs,
            plugin=Code(self.plugin) if self.plugin else None,
        )
