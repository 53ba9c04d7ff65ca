"""A method of descent by its names. A user's code is watched, so that its faults are named."""

import math
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ridgelab.descent.directions import DIRECTIONS, STEEPEST, Direction
from ridgelab.descent.objective import Ended, Line, LineSearch, Misuse, StepUnderflow
from ridgelab.descent.run import Limits
from ridgelab.descent.searches import SEARCHES
from ridgelab.errors import InputError
from ridgelab.numerics.rows import Array
from ridgelab.workflow.fingerprint import PACKAGE, Code, closure
from ridgelab.workflow.jobs import load

OFFERED = [
    *["decrease", "slope", "curvature", "value", "minimum", "gap", "lipschitz"],
    *["rate", "min_step"],
]

PATIENCE = 10
LOADING = 60
"""Seconds that one line search, and loading the file, may take."""
_hung: dict[Code, str] = {}
"""Jobs that were already queued must not each wait for a plug-in that has hung."""


class PluginError(InputError):
    """The plug-in is at fault, and not the data."""


def guarded(
    code: Code, function: Callable[[], Any], passing: tuple[type[Exception], ...] = ()
) -> Any:
    """Call a plug-in's code, and tell whatever it raises with the plug-in's name."""
    try:
        return _called(code, function, passing)
    except Misuse as fault:
        raise PluginError(f"The plug-in {Path(code.place).name} {fault}.") from None


def _called(code: Code, function: Callable[[], Any], passing: tuple[type[Exception], ...]) -> Any:
    """Turn whatever a plug-in's code raises into a `Misuse`."""
    try:
        return function()
    except (StepUnderflow, Ended, Misuse, KeyboardInterrupt, PluginError):
        raise
    except passing:
        raise
    except InputError as error:
        raise Misuse(f"cannot be used: {str(error).rstrip('.')}") from None
    except BaseException as error:
        place = place_in(code, traceback.extract_tb(error.__traceback__))
        raise Misuse(f"raised {type(error).__name__}{place}: {str(error)[:300]}") from None


def place_in(code: Code, frames: traceback.StackSummary) -> str:
    """Name the last line of the user's own files in a stack, if there is one."""
    own = {str(file) for file in closure(code.file) if not file.is_relative_to(PACKAGE)}
    last = next((frame for frame in reversed(frames) if frame.filename in own), None)
    return f" on line {last.lineno} of {Path(last.filename).name}" if last else ""


class ReadOnly:
    """The line as a plug-in sees it."""

    def __init__(self, line: Line) -> None:
        objective, _ = line.here
        vars(self).update({name: getattr(line, name) for name in OFFERED})
        for name in ("gradient", "direction"):
            vector = vars(self)[name] = objective.shown(getattr(line, name)).view()
            vector.flags.writeable = False

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"line.{name} cannot be assigned to")


class Watched:
    """A plug-in's search, with a timer and a check of what it returns."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.search: Any = None
        self.waited = 0
        self.patience = LOADING

    def made(self, alpha: float, beta: float, initial_step: float) -> Any:
        """Return the user's own object, for a compiled loop to read."""
        with self.running(alpha, beta, initial_step):
            return self.search

    @contextmanager
    def running(self, alpha: float, beta: float, initial_step: float) -> Iterator["Watched"]:
        """Make the search. This needs a process's main thread, where a timer can interrupt it."""
        if self.code in _hung:
            raise PluginError(_hung[self.code])
        before = signal.signal(signal.SIGALRM, self._tick)
        signal.setitimer(signal.ITIMER_REAL, 1, 1)
        where = ""
        try:
            kind = self._call(lambda: load(self.code))
            self.patience = PATIENCE
            where = f" at α = {alpha:g}, β = {beta:g}"
            self.search = self._call(lambda: kind(float(alpha), float(beta), float(initial_step)))
            yield self
        except Misuse as fault:
            text = f"The plug-in {Path(self.code.place).name}{where} {fault}."
            if self.waited > self.patience:
                _hung[self.code] = text
            raise PluginError(text) from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)

    def step(self, line: Line, state: Any) -> tuple[float | None, Any]:
        """Ask the plug-in for its step, and refuse anything but a positive number or None."""
        answer = self._call(lambda: self.search.step(ReadOnly(line), state))
        if isinstance(answer, tuple) and len(answer) == 2:
            t, state = answer
            if t is None:
                return None, state
            if isinstance(t, float | Real) and t is not True and 0 < float(t) < math.inf:
                return float(t), state
        raise Misuse(
            f"returned {repr(answer)[:80]}, and step must return (t, state), with t a positive "
            "number or None"
        )

    def _call(self, function: Callable[[], Any]) -> Any:
        self.waited = 0
        return _called(self.code, function, passing=())

    def _tick(self, _: int, frame: Any) -> None:
        self.waited += 1
        if self.waited > self.patience:
            place = place_in(self.code, traceback.extract_stack(frame))
            raise Misuse(f"never stops: it was still busy after {self.patience} s{place}")


class OwnDirection(Direction):
    """A plug-in's direction, with a check of what it returns."""

    code: Code
    own: Any

    @classmethod
    def from_file(cls, code: Code, size: int) -> "OwnDirection":
        """Make the user's direction for one run on vectors of a size."""
        made = cls.of(size)
        made.code = code
        made.own = guarded(code, lambda: load(code)())
        made.is_scaled = bool(getattr(made.own, "is_scaled", False))
        return made

    def choose(self, gradient: Array, move: Array, direction: Array) -> None:
        def ask() -> Array:
            last_move = move if self.counter[0] else None
            found = np.array(self.own.choose(gradient.copy(), last_move), float)
            if found.shape != gradient.shape:
                raise Misuse(f"returned the shape {found.shape} for a gradient of {gradient.shape}")
            return found

        found = guarded(self.code, ask)
        self.counter[0] += 1
        is_downhill = -math.inf < found @ gradient < 0
        self.replaced += not is_downhill
        direction[:] = found if is_downhill else -gradient


@dataclass(frozen=True)
class NamedSearch:
    """One of `SEARCHES`, or a user's plug-in."""

    name: str = "armijo"

    memory: int = 1
    """How many values of J a nonmonotone search compares with."""

    plugin: Code | None = None

    def running(
        self, alpha: float, beta: float, limits: Limits
    ) -> AbstractContextManager[LineSearch]:
        """Make the search for one run."""
        if self.plugin:
            return Watched(self.plugin).running(alpha, beta, limits.initial_step)
        return nullcontext(SEARCHES[self.name].of(alpha, beta, limits, self.memory))


@dataclass(frozen=True)
class Method:
    """A search, along one of `DIRECTIONS` or a user's own."""

    search: NamedSearch = NamedSearch()
    direction: str = STEEPEST

    momentum: float = 0.9
    memory: int = 10
    """What the directions momentum and lbfgs are given."""

    plugin: Code | None = None
    """The file of the direction, if it is a user's."""

    def direction_for(self, size: int) -> Direction:
        """Make the direction for one run on vectors of a size."""
        if self.plugin:
            return OwnDirection.from_file(self.plugin, size)
        return DIRECTIONS[self.direction].of(size, self.momentum, self.memory)


ARMIJO = Method()
"""Steepest descent with plain backtracking."""
