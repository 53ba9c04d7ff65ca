"""A user's search, watched so that whatever goes wrong in it is told with its name."""

import math
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any

from ridgelab.engine.fingerprint import PACKAGE, Code, closure
from ridgelab.engine.loading import load
from ridgelab.errors import InputError
from ridgelab.numerics.descent.line import Line, Misuse, StepUnderflow

PATIENCE = 10
LOADING = 60
"""Seconds that one line search, and loading the file, may take."""
_hung: dict[Code, str] = {}
"""Jobs that were already queued must not each wait for a plug-in that has hung."""


class PluginError(InputError):
    """The plug-in is at fault, and not the data."""


class Watched:
    """A plug-in's search, with a timer and a check of what it returns."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.search: Any = None
        self.waited = 0
        self.patience = LOADING

    @contextmanager
    def running(self, alpha: float, beta: float, initial_step: float) -> Iterator["Watched"]:
        """Make the search. This needs a process's main thread, where a timer can interrupt it."""
        if self.code in _hung:
            raise PluginError(_hung[self.code])
        before = signal.signal(signal.SIGALRM, self._tick)
        signal.setitimer(signal.ITIMER_REAL, 1, 1)
        where = ""
        try:
            kind = self._call(load, self.code)
            self.patience = PATIENCE
            where = f" at α = {alpha:g}, β = {beta:g}"
            self.search = self._call(kind, alpha, beta, initial_step)
            yield self
        except Misuse as fault:
            name = Path(self.code.address.rpartition(":")[0]).name
            text = f"The plug-in {name}{where} {fault}."
            if self.waited > self.patience:
                _hung[self.code] = text
            raise PluginError(text) from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)

    def step(self, line: Line, state: Any) -> tuple[float | None, Any]:
        """Ask the plug-in for its step, and refuse anything but a positive number or None."""
        line.gradient.flags.writeable = line.direction.flags.writeable = False
        answer = self._call(lambda: self.search.step(line, state))
        if isinstance(answer, tuple) and len(answer) == 2:
            if (t := answer[0]) is None:
                return answer
            if isinstance(t, float | Real) and t is not True and 0 < float(t) < math.inf:
                return float(t), answer[1]
        raise Misuse(
            f"returned {repr(answer)[:80]}, and step must return (t, state), with t a positive "
            "number or None"
        )

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call the plug-in's code, and turn whatever it raises into a `Misuse`."""
        self.waited = 0
        try:
            return function(*arguments)
        except (StepUnderflow, Misuse, KeyboardInterrupt):
            raise
        except InputError as error:
            raise Misuse(f"cannot be used: {str(error).rstrip('.')}") from None
        except BaseException as error:
            place = self._place(traceback.extract_tb(error.__traceback__))
            raise Misuse(f"raised {type(error).__name__}{place}: {str(error)[:300]}") from None

    def _tick(self, _: int, frame: Any) -> None:
        self.waited += 1
        if self.waited > self.patience:
            place = self._place(traceback.extract_stack(frame))
            raise Misuse(f"never stops: it was still busy after {self.patience} s{place}")

    def _place(self, frames: traceback.StackSummary) -> str:
        """Name the last line of the user's own files in a stack, if there is one."""
        own = {str(file) for file in closure(self.code.file) if not file.is_relative_to(PACKAGE)}
        last = next((frame for frame in reversed(frames) if frame.filename in own), None)
        return f" on line {last.lineno} of {Path(last.filename).name}" if last else ""
