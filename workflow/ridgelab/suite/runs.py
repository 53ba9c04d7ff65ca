"""One method on every problem, at the one setting that suits the tuning half best."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from ridgelab.config.suite import SCIPY
from ridgelab.descent.kernels import kernel_for
from ridgelab.descent.method import Method
from ridgelab.numerics.descent.baselines import BASELINES, Given
from ridgelab.numerics.descent.loop import Loop
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import Limits
from ridgelab.numerics.descent.run import Run, Status
from ridgelab.suite import peers
from ridgelab.suite.problems import standard
from ridgelab.suite.tables import FAILURE, HELD_OUT, TUNING

SETTINGS = list(product((1e-4, 0.3), (0.5, 0.9, 0.1), (1.0, 0.01)))
"""The α, β and initial step that every method is tried with. None is told L."""

MIN_STEP = 1e-30
BEHIND = 8
"""A setting drops out once the product of its calls is this many times the leader's."""


@dataclass(frozen=True)
class Rules:
    """What holds for every run."""

    tolerance: float
    max_calls: int

    def limits(self, initial_step: float) -> Limits:
        """Return those of a run."""
        return Limits(
            initial_step=initial_step,
            min_step=MIN_STEP,
            max_epochs=self.max_calls,
            tolerance=self.tolerance,
            relative=True,
            max_calls=self.max_calls,
        )

    def judged(self, run: Run) -> Run:
        """Take a run that passed the cap on calls for one that was stopped there."""
        if run.calls <= self.max_calls:
            return run
        return replace(run, status=Status.MAX_EPOCHS).costing(self.max_calls)


def of_method(
    posed: list[Objective], names: list[str], name: str, method: Method | None, rules: Rules
) -> dict[str, list[Any]]:
    """Return one method's rows of the table `suite`, as columns.

    The user's problems are `posed`, and come last among the `names`.
    """
    problems = [*map(standard, names[: len(names) - len(posed)]), *posed]
    runs: list[Run | None]
    setting: tuple[float, ...]
    if method is None:
        setting = (math.nan,) * 3
        runs = [_untuned(name, problem, rules) for problem in problems]
    else:
        setting = _tuned(method, problems[::2], rules)
        runs = [_run(method, setting, problem, rules) for problem in problems]
    same = {
        "method": name,
        "direction": method and method.direction,
        "search": method and method.search.name,
        **dict(zip(("alpha", "beta", "initial_step"), setting, strict=True)),
    }
    return {
        "problem": names,
        "half": [HELD_OUT if place % 2 else TUNING for place in range(len(names))],
        **{column: [value] * len(names) for column, value in same.items()},
        "status": [run.status.value if run else "not_applicable" for run in runs],
        "calls": [run.calls if run else 0 for run in runs],
        "grad_norm": [run.grad_norm if run else math.nan for run in runs],
    }


def _run(method: Method, setting: tuple[float, ...], problem: Objective, rules: Rules) -> Run:
    alpha, beta, step = setting
    (run,) = kernel_for(method, problem, rules.limits(step)).descend([alpha], beta)
    return rules.judged(run)


def _tuned(method: Method, problems: list[Objective], rules: Rules) -> tuple[float, ...]:
    """Return the setting with the least geometric mean of calls."""
    best: tuple[float, ...] = SETTINGS[0]
    leading = [math.inf] * len(problems)
    for setting in SETTINGS:
        totals = [0.0]
        for problem, leader in zip(problems, leading, strict=True):
            run = _run(method, setting, problem, rules)
            calls = run.calls if run.status == Status.CONVERGED else FAILURE * rules.max_calls
            totals.append(totals[-1] + math.log(calls))
            if totals[-1] > leader + math.log(BEHIND):
                break
        else:
            if totals[-1] < leading[-1]:
                best = setting
                leading = totals[1:]
    return best


def _untuned(name: str, problem: Objective, rules: Rules) -> Run | None:
    """Run a baseline, unless the problem lacks what it needs."""
    goal = rules.limits(1.0).goal(problem)
    if name in SCIPY:
        return rules.judged(peers.run(name, problem, goal, rules.max_calls))
    given = Given(problem, alpha=0.5, beta=0.5, initial_step=1.0, min_step=MIN_STEP, memory=10)
    baseline = BASELINES[name](given)
    if baseline is None:
        return None
    loop = Loop(problem, baseline.direction, baseline.search, goal=goal, min_step=baseline.min_step)
    return rules.judged(loop.until(rules.max_calls, rules.max_calls))
