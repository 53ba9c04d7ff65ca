"""Compile a user's search as it is written, and trust that only if it takes Python's steps."""

import inspect
import re
import threading
import warnings
from collections import namedtuple
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from ridgelab.descent import plugins
from ridgelab.descent.directions import Direction
from ridgelab.descent.kernels import compiled_loop
from ridgelab.descent.kernels.compiled_loop import EPOCHS, Work
from ridgelab.descent.loop import Loop
from ridgelab.descent.plugins import PluginError, Watched
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.run import Limits, Run
from ridgelab.numerics.jit import with_methods
from ridgelab.workflow.fingerprint import Code

TRIAL = Quadratic.of(curvature=np.geomspace(0.3, 40, 7), solution=np.linspace(1, 2, 7), minimum=1)
LIMITS = Limits(initial_step=1.0, min_step=1e-16, max_epochs=12, tolerance=0.0)
ALPHA = 0.3
BETA = 0.6


@overload(bool, jit_options={"forceinline": True})
def _truth(value):  # type: ignore[no-untyped-def]
    """Let `state or default` compile, where the state is None at first and then a number."""
    if isinstance(value, numba.types.NoneType):
        return lambda value: False
    if isinstance(value, numba.types.Optional):
        return lambda value: value is not None and value != 0
    return None


@dataclass(frozen=True)
class CompiledSearch:
    """A user's class as a named tuple of its numbers, with the same methods, and its loop."""

    kind: Any
    driver: Any

    def compile(self, work: Work, direction: Direction, search: Any) -> None:
        """Compile the loop for runs like this one, unless that is done."""
        with warnings.catch_warnings(action="ignore"):
            self.driver.compile(tuple(map(numba.typeof, (work, direction, self._tuple(search)))))

    def run(self, work: Work, direction: Direction, search: Any) -> Run:
        """Run a search to its end. Whatever it raises, Python can repeat with a better message."""
        self.compile(work, direction, search)
        numbers = self._tuple(search)
        return _watched(work, lambda: compiled_loop.run(work, direction, numbers, self.driver))

    def _tuple(self, search: Any) -> Any:
        return self.kind(*(getattr(search, name) for name in self.kind._fields))


@cache
def compiled(code: Code) -> CompiledSearch | str:
    """Return a search's compiled loop, or why it has none."""
    try:
        with Watched(code).running(ALPHA, BETA, LIMITS.initial_step) as watched:
            steepest = Direction.of(len(TRIAL.start))
            loop = Loop(TRIAL, steepest, watched, goal=0.0, min_step=LIMITS.min_step)
            expected = loop.until(LIMITS.max_epochs)
        search = Watched(code).made(ALPHA, BETA, LIMITS.initial_step)
    except PluginError:
        return "fails in Python"

    direction = Direction.of(compiled_loop.padded_size(TRIAL))
    work = compiled_loop.work_for(TRIAL, LIMITS, direction, keep=True)
    found = _first_that_compiles(work, direction, search)
    if isinstance(found, str):
        return found
    try:
        run = found.run(work, direction, search)
    except Exception:  # compiled code may raise anything that its source names
        return "fails when it is compiled"
    is_alike = (run.calls, run.epochs) == (expected.calls, expected.epochs)
    if is_alike and np.allclose(run.steps, expected.steps, rtol=1e-6, atol=0):
        return found
    return "takes other steps when it is compiled"


def _first_that_compiles(work: Work, direction: Direction, search: Any) -> CompiledSearch | str:
    """Counting references costs as much as an epoch, but a search that makes arrays needs it."""
    public = (name for name in dir(search) if not name.startswith("_"))
    numbers = [
        name for name in public if isinstance(getattr(search, name), int | float | np.number)
    ]
    functions = inspect.getmembers(type(search), inspect.isfunction)
    methods = {name: function for name, function in functions if not name.startswith("__")}
    reason = ""
    for allocates in (False, True):
        kind = with_methods(type("Search", (namedtuple("Numbers", numbers),), methods))
        found = CompiledSearch(kind, numba.njit(nogil=True, _nrt=allocates)(compiled_loop.drive))
        try:
            found.compile(work, direction, search)
            return found
        except Exception as error:  # Numba raises many unrelated types
            reason = _reason(error)
    return reason


def _watched(work: Work, run: Callable[[], Run]) -> Run:
    """Run in a thread, and abandon it if an epoch hangs. No timer can interrupt compiled code."""
    result: Future[Run] = Future()

    def attempt() -> None:
        try:
            result.set_result(run())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    epochs = 0
    while wait([result], timeout=plugins.PATIENCE).not_done:
        if work.counts[EPOCHS] == epochs:
            raise TimeoutError
        epochs = work.counts[EPOCHS]
    return result.result()


def _reason(error: Exception) -> str:
    """Say why a search does not compile, by the innermost failure in Numba's message."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    if assigned := re.search(r"Cannot resolve setattr: \(Search.*\)\.(\w+) =", text):
        return f"changes self.{assigned[1]}, which belongs in its state"
    _, _, innermost = text.rpartition("Failed in nopython mode pipeline")
    lines = (line.strip() for line in innermost.splitlines()[1:] or [text])
    return f"uses what Numba cannot compile ({next(filter(None, lines), '')[:120]})"
