"""The step that runs one method on one problem, once for each of its settings.

Settings are chosen afterwards, from the table of all runs. So no run depends on another problem.
"""

import random
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ridgelab.descent.objective import Ended, Misuse, Objective
from ridgelab.descent.plugins import PluginError, place_in
from ridgelab.descent.problem import OwnObjective
from ridgelab.descent.run import Status
from ridgelab.descent.suite.isolation import Crashed, isolated
from ridgelab.descent.suite.methods import Entry, Setting, whole
from ridgelab.descent.suite.oracle import Oracle
from ridgelab.descent.suite.outcome import FAILED, Levels, Outcome, Rules, thinned
from ridgelab.descent.suite.problems import problem_of

MOST_TIME_OUTS = 2
HASTE = 10
"""After so many on a problem, a method's other settings get that many times less time on it."""

TIMED_OUT = "It timed out"


def of_method(
    name: str, posed: Objective | None, levels: Levels, entry: Entry, rules: Rules
) -> list[Outcome]:
    """Run each of a method's settings on the problem of a name, or on one that is `posed`."""
    problem = problem_of(name, posed)
    minimize, settings = whole(entry)
    outcomes: list[Outcome] = []
    for setting in settings:
        with np.errstate(all="ignore"):
            oracle = Oracle(problem, levels.goal(rules.tolerance), rules.max_calls)
        is_slow = sum(each.reason.startswith(TIMED_OUT) for each in outcomes) >= MOST_TIME_OUTS
        own = replace(rules, max_seconds=rules.max_seconds / HASTE) if is_slow else rules
        attempt = _Attempt(entry, minimize, setting, oracle, levels, own)
        if entry.codes or isinstance(problem, OwnObjective):
            outcomes.append(attempt.apart())
        else:
            outcomes.append(attempt.run())
    return outcomes


@dataclass(frozen=True)
class _Attempt:
    """One run, at one setting."""

    entry: Entry
    minimize: Callable[..., Any]
    setting: Setting
    oracle: Oracle
    levels: Levels
    rules: Rules

    def run(self) -> Outcome:
        """Run it to whatever end."""
        oracle = self.oracle
        try:
            with (
                suppress(Ended),
                np.errstate(all="ignore"),
                warnings.catch_warnings(action="ignore"),
            ):
                self.minimize(oracle, oracle.problem.start.copy(), **self.setting)
        except PluginError as error:
            return self.failed(str(error))
        except Misuse as fault:
            return self.failed(f"It {fault}.")
        except (ArithmeticError, ValueError) as error:  # SciPy's code or ours has met a NaN or a 0
            return self.failed(f"It raised {type(error).__name__}: {error}.")
        oracle.end(Status.STALLED, "It stopped by itself, before the problem was solved.")
        return self._outcome()

    def apart(self) -> Outcome:
        """Run it in a process of its own, with a limit on its time and the same random numbers."""
        started = time.perf_counter()
        limit = self.rules.max_seconds
        too_long = f"{TIMED_OUT}, after {limit:g} s of its own work (suite.max_seconds)"

        def run() -> Outcome:
            random.seed(0)
            np.random.seed(0)
            return self.run()

        def cut_short() -> Outcome | None:
            if time.perf_counter() - started - self.oracle.seconds > limit:
                return self.failed(f"{too_long}{self._whereabouts()}.")
            # A bare `except` may have caught the end, and carried on.
            return self._outcome() if self.oracle.refusals > 1 else None

        try:
            return isolated(run, cut_short, patience=limit)
        except TimeoutError:
            return self.failed(f"{too_long}.")
        except Crashed as crash:
            return self.failed(f"Its process ended abruptly, with the exit code {crash}.")

    def failed(self, reason: str) -> Outcome:
        """Return the run as far as it got, as a failure unless it had already ended."""
        self.oracle.end(FAILED, reason)
        return self._outcome()

    def _whereabouts(self) -> str:
        stack = traceback.extract_stack(sys._current_frames()[threading.main_thread().ident or 0])
        return next(filter(None, (place_in(code, stack) for code in self.entry.codes)), "")

    def _outcome(self) -> Outcome:
        oracle = self.oracle
        assert oracle.ending
        status, reason = oracle.ending
        trace = np.array(oracle.trace[:]).reshape(-1, 3)  # the run may still be adding to its own
        return Outcome(
            setting={name: _plain(value) for name, value in self.setting.items()},
            status=status,
            reason=reason,
            calls=oracle.calls,
            values=oracle.values,
            replaced=oracle.replaced,
            trace=thinned(trace, oracle.calls, self.levels, self.rules),
        )


def _plain(value: Any) -> Any:
    """Return a choice as the cache can keep it. A function or a class is kept by its name."""
    if isinstance(value, bool | int | float | str):
        return value
    return getattr(value, "__name__", str(value))
