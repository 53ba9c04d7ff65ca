"""A user's code, watched so that whatever goes wrong in it is told with its name."""

import math
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ridgelab.engine.fingerprint import PACKAGE, Code, closure
from ridgelab.engine.loading import load
from ridgelab.errors import InputError
from ridgelab.numerics.descent.directions import Direction
from ridgelab.numerics.descent.line import Line, Misuse, StepUnderflow
from ridgelab.numerics.rows import Array

OFFERED = [
    *["decrease", "slope", "curvature", "value", "minimum", "gap", "lipschitz"],
    *["rate", "gradient", "direction", "min_step"],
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
    except (StepUnderflow, Misuse, KeyboardInterrupt, PluginError):
        raise
    except passing:
        raise
    except InputError as error:
        raise Misuse(f"cannot be used: {str(error).rstrip('.')}") from None
    except BaseException as error:
        place = _place(code, traceback.extract_tb(error.__traceback__))
        raise Misuse(f"raised {type(error).__name__}{place}: {str(error)[:300]}") from None


def _place(code: Code, frames: traceback.StackSummary) -> str:
    """Name the last line of the user's own files in a stack, if there is one."""
    own = {str(file) for file in closure(code.file) if not file.is_relative_to(PACKAGE)}
    last = next((frame for frame in reversed(frames) if frame.filename in own), None)
    return f" on line {last.lineno} of {Path(last.filename).name}" if last else ""


class ReadOnly:
    """The line as a plug-in sees it."""

    def __init__(self, line: Line) -> None:
        line.gradient.flags.writeable = False
        line.direction.flags.writeable = False
        vars(self).update({name: getattr(line, name) for name in OFFERED})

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
            place = _place(self.code, traceback.extract_stack(frame))
            raise Misuse(f"never stops: it was still busy after {self.patience} s{place}")


class OwnDirection(Direction):
    """A plug-in's direction, with a check of what it returns."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.own = guarded(code, lambda: load(code)())
        self.is_scaled = bool(getattr(self.own, "is_scaled", False))

    def choose(self, gradient: Array, move: Array | None) -> Array:
        def ask() -> Array:
            way = np.array(self.own.choose(gradient.copy(), move), float)
            if way.shape != gradient.shape:
                raise Misuse(f"returned the shape {way.shape} for a gradient of {gradient.shape}")
            return way

        way = guarded(self.code, ask)
        return way if -math.inf < way @ gradient < 0 else -gradient
