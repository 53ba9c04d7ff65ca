"""Which kernel serves a method on an objective, for running it and for replaying it.

The general loop serves any pair. Each row of `KERNELS` is a faster way to the same counts.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from ridgelab.descent import loop
from ridgelab.descent.directions import STEEPEST, Direction
from ridgelab.descent.glm import GlmObjective
from ridgelab.descent.kernels import bracketed, compiled_loop, exact, float64, history, stepwise
from ridgelab.descent.kernels.compiling import compiled
from ridgelab.descent.kernels.float64 import Textbook
from ridgelab.descent.kernels.history import Iterates
from ridgelab.descent.objective import Objective
from ridgelab.descent.plugins import Method, Watched
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.run import Limits, Run, in_stages, joined
from ridgelab.descent.searches import SEARCHES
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
        with self.method.search.running(alpha, beta, limits) as search:
            descent = loop.Loop(
                objective,
                self.method.direction_for(len(objective.start)),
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
        direction = self.method.direction_for(len(self.objective.start))
        return loop.iterates(self.objective, direction, steps)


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
        kind = SEARCHES[search.name]
        return stepwise.Batch(self.objective, alphas, beta, self.limits, kind, search.memory)


class Directed(Kernel[Quadratic]):
    """The compiled loop, for any built-in direction with any search that compiles."""

    is_compiled = True

    def stages(self, alpha: float, beta: float) -> Iterator[Run]:
        return iter([self._run(alpha, beta, keep=True)])

    def descend(self, alphas: Sequence[float], beta: float) -> list[Run]:
        return [self._run(alpha, beta, keep=False) for alpha in alphas]

    def iterates(self, alpha: float, beta: float, steps: Iterable[Array]) -> Iterates:
        return compiled_loop.iterates(*self._start(keep=False), steps)

    def _start(self, keep: bool) -> tuple[compiled_loop.Work, Direction]:
        direction = self.method.direction_for(compiled_loop.padded_size(self.objective))
        work = compiled_loop.work_for(self.objective, self.limits, direction, keep)
        if self.method.search.plugin and self.objective.axes is not None:
            work = compiled_loop.showing(work, self.objective.axes)
        return work, direction

    def _run(self, alpha: float, beta: float, keep: bool) -> Run:
        search = self.method.search
        work, direction = self._start(keep)
        if search.plugin is None:
            made = SEARCHES[search.name].of(alpha, beta, self.limits, search.memory)
            return compiled_loop.run(work, direction, made, compiled_loop.built_in)
        own = Watched(search.plugin).made(alpha, beta, self.limits.initial_step)
        compiled_search: Any = compiled(search.plugin)
        try:
            return compiled_search.run(work, direction, own)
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
    (STEEPEST, stepwise.SERVED, _is_quadratic, _Stepwise),
    (STEEPEST, ["armijo"], _has_bounded_curvature, _Bracketed),
    (STEEPEST, ["armijo"], _is_textbook, _Float64),
    (STEEPEST, ANY_SEARCH, _is_textbook, _Float64Replay),
]
"""A direction, some searches, a kind of objective, and their kernel. The first that fits serves.

`Directed` serves what these do not on a quadratic, and every run that stops by its misfit.
"""


def kernel_for(method: Method, objective: Objective, limits: Limits) -> Kernel[Objective]:
    """Return the fastest way to run a method on an objective.

    The eigenbasis is a short cut for our own directions alone, which no rotation changes.
    """
    if method.plugin and isinstance(objective, Quadratic):
        objective = objective.turned()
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
    return _is_quadratic(objective) and method.plugin is None


def _kind(method: Method, objective: Objective, discrepancy: bool) -> type[Kernel[Objective]]:
    for direction, searches, serves, kernel in () if discrepancy else KERNELS:
        has_search = searches is None or method.search.name in searches
        if direction == method.direction and has_search and serves(objective):
            return kernel
    is_known = method.search.plugin or method.search.name in SEARCHES
    if is_known and _can_be_directed(method, objective) and not why_not_compiled(method, objective):
        return Directed
    return Kernel
