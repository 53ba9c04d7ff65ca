"""Which kernel serves a method on an objective, for running it and for replaying it.

The general loop serves any pair. Each row of `KERNELS` is a faster way to the same counts.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from ridgelab.descent.compiling import compiled
from ridgelab.descent.method import Method
from ridgelab.descent.plugins import Watched
from ridgelab.numerics.descent import (
    bracketed,
    counted,
    directed,
    exact,
    float64,
    history,
    loop,
    stepwise,
)
from ridgelab.numerics.descent.directions import STEEPEST
from ridgelab.numerics.descent.float64 import Textbook
from ridgelab.numerics.descent.glm import GlmObjective
from ridgelab.numerics.descent.history import Iterates
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import Limits, in_stages
from ridgelab.numerics.descent.quadratic import Quadratic
from ridgelab.numerics.descent.run import Run, joined
from ridgelab.numerics.rows import Array

Served = TypeVar("Served", bound=Objective, covariant=True)


@dataclass(frozen=True)
class Kernel(Generic[Served]):
    """Runs of one method on one objective. This base is the general loop."""

    is_compiled: ClassVar[bool] = False

    method: Method
    objective: Served
    limits: Limits

    def stages(self, alpha: float, beta: float) -> Iterator[Run]:
        """Run once, and yield stages that keep each epoch's step."""
        limits = self.limits
        objective = self.objective
        with self.method.search.running(alpha, beta, limits.initial_step) as search:
            descent = loop.Loop(
                objective,
                self.method.way(),
                search,
                goal=limits.goal(objective),
                min_step=limits.min_step,
                misfit=limits.misfit_of(objective),
            )
            return iter([descent.until(limits.max_epochs, limits.max_calls)])

    def run(self, alpha: float, beta: float) -> Run:
        """Run once, and keep the steps of the first stage."""
        return joined(self.stages(alpha, beta))

    def descend(self, alphas: Sequence[float], beta: float) -> list[Run]:
        """Run once for each α, for the counts alone."""
        return [self.run(alpha, beta).counts_only() for alpha in alphas]

    def iterates(self, alpha: float, beta: float, steps: Iterable[Array]) -> Iterates:
        """Take blocks of a run's steps again, rounding as the run did."""
        return loop.iterates(self.objective, self.method.way(), steps)


class _Exact(Kernel[Quadratic]):
    is_compiled = True

    def stages(self, alpha: float, beta: float) -> Iterator[Run]:
        return exact.stages(self.objective, alpha, beta, self.limits)

    def descend(self, alphas: Sequence[float], beta: float) -> list[Run]:
        return exact.descend(self.objective, alphas, beta, self.limits)

    def iterates(self, alpha: float, beta: float, steps: Iterable[Array]) -> Iterates:
        return history.exact_iterates(self.objective, steps)


class _Stepwise(Kernel[Quadratic]):
    is_compiled = True

    def stages(self, alpha: float, beta: float) -> Iterator[Run]:
        batch = self._batch([alpha], beta)
        return in_stages(lambda epochs: batch.advance(epochs, keep=True)[0], self.limits.max_epochs)

    def descend(self, alphas: Sequence[float], beta: float) -> list[Run]:
        return self._batch(alphas, beta).advance(self.limits.max_epochs, keep=False)

    def iterates(self, alpha: float, beta: float, steps: Iterable[Array]) -> Iterates:
        return history.exact_iterates(self.objective, steps)

    def _batch(self, alphas: Sequence[float], beta: float) -> stepwise.Batch:
        search = self.method.search
        return stepwise.Batch(
            self.objective, alphas, beta, self.limits, rule=search.name, memory=search.memory
        )


class Directed(Kernel[Quadratic]):
    """Any built-in direction, with a built-in search or a plug-in that compiles."""

    is_compiled = True

    def stages(self, alpha: float, beta: float) -> Iterator[Run]:
        return iter([self._run(alpha, beta, keep=True)])

    def descend(self, alphas: Sequence[float], beta: float) -> list[Run]:
        return [self._run(alpha, beta, keep=False) for alpha in alphas]

    def iterates(self, alpha: float, beta: float, steps: Iterable[Array]) -> Iterates:
        return directed.iterates(self._work(keep=False), steps)

    def _work(self, keep: bool) -> directed.Work:
        method = self.method
        return directed.work_for(
            self.objective, self.limits, method.direction, method.momentum, method.memory, keep
        )

    def _run(self, alpha: float, beta: float, keep: bool) -> Run:
        search = self.method.search
        work = self._work(keep)
        if search.plugin is None:
            return directed.built_in(work, self.limits, search.name, search.memory, alpha, beta)
        own = Watched(search.plugin).made(alpha, beta, self.limits.initial_step)
        translated: Any = compiled(search.plugin)
        try:
            return translated.run(own, self.objective, work)
        except Exception:  # Python then meets the same fault, and can name its line
            return Kernel(self.method, self.objective, self.limits).run(alpha, beta)


class _Bracketed(Kernel[GlmObjective]):
    is_compiled = True

    def stages(self, alpha: float, beta: float) -> Iterator[Run]:
        return bracketed.stages(self.objective, alpha, beta, self.limits)

    def iterates(self, alpha: float, beta: float, steps: Iterable[Array]) -> Iterates:
        return bracketed.iterates(self.objective, alpha, beta, self.limits, steps)


class _Float64Replay(Kernel[Textbook]):
    """The general loop runs, and only the replay is compiled."""

    def iterates(self, alpha: float, beta: float, steps: Iterable[Array]) -> Iterates:
        return float64.iterates(self.objective, steps)


class _Float64(_Float64Replay):
    is_compiled = True

    def stages(self, alpha: float, beta: float) -> Iterator[Run]:
        return float64.stages(self.objective, alpha, beta, self.limits)


def _is_quadratic(objective: Objective) -> bool:
    return isinstance(objective, Quadratic)


def _is_textbook(objective: Objective) -> bool:
    return isinstance(objective, Textbook)


def _has_bounded_curvature(objective: Objective) -> bool:
    return isinstance(objective, GlmObjective) and objective.loss.saturation is not None


ANY_SEARCH = None

KERNELS: list[
    tuple[str, Sequence[str] | None, Callable[[Objective], bool], type[Kernel[Objective]]]
] = [
    (STEEPEST, ["armijo"], _is_quadratic, _Exact),
    (STEEPEST, stepwise.RULES, _is_quadratic, _Stepwise),
    (STEEPEST, ["armijo"], _has_bounded_curvature, _Bracketed),
    (STEEPEST, ["armijo"], _is_textbook, _Float64),
    (STEEPEST, ANY_SEARCH, _is_textbook, _Float64Replay),
]
"""A direction, some searches, a kind of objective, and their kernel. The first that fits serves.

`Directed` serves what these do not on a quadratic, and every run that stops by its misfit.
"""


def kernel_for(method: Method, objective: Objective, limits: Limits) -> Kernel[Objective]:
    """Return the fastest way to run a method on an objective."""
    return _kind(method, objective, limits.discrepancy)(method, objective, limits)


def is_compiled(method: Method, objective: Objective) -> bool:
    """Say whether a method's runs on an objective are spared the general loop."""
    return _kind(method, objective, discrepancy=False).is_compiled


def why_not_compiled(method: Method, objective: Objective) -> str | None:
    """Say why a user's search runs in Python, where another could have been compiled."""
    plugin = method.search.plugin
    if not (plugin and _can_be_directed(method, objective)):
        return None
    found = compiled(plugin)
    return found if isinstance(found, str) else None


def _can_be_directed(method: Method, objective: Objective) -> bool:
    return _is_quadratic(objective) and method.direction in directed.WAYS


def _kind(method: Method, objective: Objective, discrepancy: bool) -> type[Kernel[Objective]]:
    for direction, searches, serves, kernel in () if discrepancy else KERNELS:
        has_search = searches is None or method.search.name in searches
        if direction == method.direction and has_search and serves(objective):
            return kernel
    is_known = method.search.plugin or method.search.name in counted.RULES
    if is_known and _can_be_directed(method, objective) and not why_not_compiled(method, objective):
        return Directed
    return Kernel
