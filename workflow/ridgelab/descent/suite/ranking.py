"""The step that makes the suite's tables. One half of the problems chooses, and the other ranks."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.config.suite import REFERENCE
from ridgelab.descent.suite.comparing import charged, compared, over_the_best, pairs, profile
from ridgelab.descent.suite.outcome import FAILED, HELD_OUT, TUNING, Levels, Outcome, Rules
from ridgelab.workflow.tables import Tables

OF_A_SEARCH = ["alpha", "beta", "initial_step"]


@dataclass(frozen=True)
class _Trial:
    """One method at one setting, with its run on each problem."""

    method: str
    outcomes: tuple[Outcome, ...]
    levels: list[Levels]
    rules: Rules

    def calls(self, tolerance: float) -> list[float]:
        """Return what each problem took to solve."""
        runs = zip(self.outcomes, self.levels, strict=True)
        return [outcome.calls_to(levels.goal(tolerance)) for outcome, levels in runs]

    @cached_property
    def tuning_calls(self) -> list[float]:
        """The geometric mean of calls on the tuning half, at each τ from the tightest."""
        each_tolerance = (pd.Series(self.calls(each)[::2]) for each in self.rules.tolerances[::-1])
        return [math.exp(charged(each, self.rules.max_calls).mean()) for each in each_tolerance]

    @property
    def preference(self) -> tuple[int, list[float]]:
        """What settings are chosen by: first the problems that they decline, and then the calls."""
        declined = np.isnan(self.calls(self.rules.tolerance)[::2]).sum()
        return int(declined), np.nan_to_num(self.tuning_calls).tolist()

    @property
    def always_fails(self) -> bool:
        """Whether it failed on every problem, and so was not really tried."""
        return all(outcome.status == FAILED for outcome in self.outcomes)

    @property
    def described(self) -> dict[str, Any]:
        """The columns that name the method and its setting."""
        setting = self.outcomes[0].setting
        direction, _, search = self.method.partition(" ")
        return {
            "method": self.method,
            "direction": direction if search else None,
            "search": search or None,
            **{name: setting[name] if search else math.nan for name in OF_A_SEARCH},
        }

    @property
    def setting(self) -> str:
        """The setting, as the arguments of a call."""
        return ", ".join(f"{name}={value!r}" for name, value in self.outcomes[0].setting.items())


def tables(
    runs: list[list[Outcome]],
    levels: list[Levels],
    methods: list[str],
    problems: list[str],
    rules: Rules,
) -> Tables:
    """Make the tables. `runs` has the first method on each problem, then the second, and so on."""
    trials = {}
    for place, method in enumerate(methods):
        own = runs[place * len(problems) : (place + 1) * len(problems)]
        trials[method] = [_Trial(method, each, levels, rules) for each in zip(*own, strict=True)]
    # A looser τ decides between settings that are level, as those are that solve nothing.
    chosen = [min(each, key=lambda trial: trial.preference) for each in trials.values()]
    held_out = {
        tolerance: pd.DataFrame({trial.method: trial.calls(tolerance)[1::2] for trial in chosen})
        for tolerance in rules.tolerances
    }
    return {
        "suite": _runs(chosen, problems),
        "suite_ranking": _ranking(chosen, trials, held_out[rules.tolerance], rules),
        "suite_tuning": _tuning(trials, chosen),
        "suite_traces": _traces(chosen, problems),
        "suite_pairs": pd.DataFrame(
            {"tolerance": tolerance, **pair}
            for tolerance, calls in held_out.items()
            for pair in pairs(calls, rules.max_calls)
        ),
        "suite_profiles": _profiles(held_out),
        "profiles": _performance_profiles(held_out[rules.tolerance]),
    }


def _runs(chosen: list[_Trial], problems: list[str]) -> pd.DataFrame:
    (reference,) = (trial for trial in chosen if trial.method == REFERENCE)
    tolerance = reference.rules.tolerance
    theirs = reference.calls(tolerance)
    rows = []
    for trial in chosen:
        ours = trial.calls(tolerance)
        for place, (outcome, levels) in enumerate(zip(trial.outcomes, trial.levels, strict=True)):
            _, objective, grad_norm = outcome.trace[-1]
            rows.append(
                {
                    "problem": problems[place],
                    "half": HELD_OUT if place % 2 else TUNING,
                    **trial.described,
                    "status": outcome.status,
                    "calls": outcome.calls,
                    "grad_norm": grad_norm,
                    "objective": objective,
                    "best_objective": levels.best,
                    "first_objective": levels.first,
                    "objective_calls": outcome.values,
                    "size": levels.size,
                    "reason": outcome.reason or None,
                    "replaced": outcome.replaced,
                    "result": None if trial is reference else _result(ours[place], theirs[place]),
                    "setting": trial.setting,
                }
            )
    texts = dict.fromkeys(["direction", "search", "reason", "result"], "str")
    return pd.DataFrame(rows).astype(texts)


def _result(ours: float, theirs: float) -> str | None:
    if math.isnan(ours):
        return None
    return "win" if ours < theirs else "loss" if ours > theirs else "tie"


def _ranking(
    chosen: list[_Trial], trials: dict[str, list[_Trial]], calls: pd.DataFrame, rules: Rules
) -> pd.DataFrame:
    """Rank by the ratio to the reference, which is taken where a method applies.

    Only a method that applies to every tuning problem can be compared there, and recommended.
    """
    rivals = [each for each in chosen if not np.isnan(each.calls(rules.tolerance)[::2]).any()]
    best = min(rivals, key=lambda trial: trial.tuning_calls)
    rows = []
    for trial in chosen:
        own = calls[trial.method]
        beside = compared(own.to_numpy(), calls[REFERENCE].to_numpy(), rules.max_calls)
        if trial.method == REFERENCE:
            beside |= {"lower": 1.0, "upper": 1.0}
        rows.append(
            {
                **trial.described,
                "problems": beside.pop("problems"),
                "solved": int(np.isfinite(own).sum()),
                "tuning_calls": trial.tuning_calls[0],
                "calls": math.exp(charged(own, rules.max_calls).mean()),
                "ratio": beside.pop("ratio"),
                "recommended": trial is best,
                **beside,
                "candidate": any(trial is each for each in rivals),
                "trials": len(trials[trial.method]),
                "failed_trials": sum(each.always_fails for each in trials[trial.method]),
                "setting": trial.setting,
                "tolerance": rules.tolerance,
                "max_calls": rules.max_calls,
            }
        )
    ranking = pd.DataFrame(rows).astype({"direction": "str", "search": "str"})
    return ranking.sort_values("ratio", kind="stable", ignore_index=True)


def _tuning(trials: dict[str, list[_Trial]], chosen: list[_Trial]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "method": trial.method,
            "setting": trial.setting,
            "solved": int(np.isfinite(trial.calls(trial.rules.tolerance)[::2]).sum()),
            "tuning_calls": trial.tuning_calls[0],
            "chosen": trial is best,
        }
        for each, best in zip(trials.values(), chosen, strict=True)
        for trial in each
    )


def _traces(chosen: list[_Trial], problems: list[str]) -> pd.DataFrame:
    rows = (
        (trial.method, problem, int(calls), objective, grad_norm)
        for trial in chosen
        for problem, outcome in zip(problems, trial.outcomes, strict=True)
        for calls, objective, grad_norm in outcome.trace.tolist()
        if outcome.calls
    )
    return pd.DataFrame(rows, columns=["method", "problem", "calls", "objective", "grad_norm"])


def _profiles(held_out: dict[float, pd.DataFrame]) -> pd.DataFrame:
    frames = [
        profile(costs).assign(tolerance=tolerance, kind=kind)
        for tolerance, calls in held_out.items()
        for kind, costs in (("performance", over_the_best(calls)), ("data", calls))
    ]
    return pd.concat(frames, ignore_index=True)[["tolerance", "kind", "method", "budget", "share"]]


def _performance_profiles(calls: pd.DataFrame) -> pd.DataFrame:
    """Make the table `profiles`, in which every method has a row at the same ratios."""
    ratios = over_the_best(calls)
    steps = np.union1d(ratios.to_numpy()[np.isfinite(ratios)], [1.0])
    return profile(ratios, steps).rename(columns={"budget": "ratio"})
