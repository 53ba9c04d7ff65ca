"""Each search at its best settings: tuned on the even replicates, and tried on the odd ones."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgelab.descent import tuning
from ridgelab.descent.kernels.choice import Kernel, kernel_for, why_not_compiled
from ridgelab.descent.objective import Objective
from ridgelab.descent.plugins import Method, PluginError
from ridgelab.descent.run import Run, RunSettings, Status
from ridgelab.descent.studies import maps
from ridgelab.descent.studies.budget import Budget, budget_for
from ridgelab.descent.studies.dynamics import power_iterations, shaken
from ridgelab.descent.studies.maps import SHAKES, mapped
from ridgelab.descent.tables import PAIR
from ridgelab.descent.tuning import SearchSetting, TuningResult, tune
from ridgelab.workflow.tables import Tables

COLUMNS = {
    "search": "str",
    "alpha": "float64",
    "beta": "float64",
    "initial_step": "float64",
    "initial_step_l": "float64",
    "epochs": "Int64",
    "backtracks": "Int64",
    "calls": "Int64",
    "holdout_median_calls": "float64",
    "holdout_median_loops": "float64",
    "holdout_worst_calls": "float64",
    "calls_low": "float64",
    "calls_high": "float64",
    "shortest_step_l": "float64",
    "mean_step_l": "float64",
    "longest_step_l": "float64",
    "lipschitz_calls": "Int64",
    "trials": "Int64",
    "tuning_seeds": "Int64",
    "holdout_seeds": "Int64",
    "status": "str",
    "failure": "str",
    "direction": "str",
    "trials_drawn": "Int64",
    "not_compiled": "str",
    **dict.fromkeys(tuning.COLUMNS, "float64"),
}


NO_SPECTRUM = "Tuning needs L, which is not known, since no minimum with a curvature was found."

AROUND = (-0.4, -0.2, 0.0, 0.2, 0.4)

MARGIN_CASES = 3
RUNS_FOR_MARGINS = 60
"""Margins take about so many times the epochs of one run on each case."""


def tuned(
    objective: Objective,
    batches: list[dict[int, Objective]],
    method: Method,
    settings: RunSettings,
    work: int | None,
    trials: int,
) -> dict[str, Any]:
    """Tune one method, and return its row of the table `tuned`.

    A plug-in's failure here is a result, so that it costs the other searches nothing.
    """
    budget = budget_for(method, objective)
    posed = {seed: each for batch in batches for seed, each in batch.items()}
    seen = [each for seed, each in posed.items() if seed % 2 == 0][: budget.tuning_cases]
    unseen = [each for seed, each in posed.items() if seed % 2 == 1]
    names = {"search": method.search.name, "direction": method.direction}
    if objective.spectrum is None:
        return names | {"status": "failed", "failure": NO_SPECTRUM}
    try:
        tuner = _Tuner(
            method, settings, work, budget, is_scaled=method.direction_for(size=0).is_scaled
        )
        best, drawn, tried = tuner.best(objective, seen, trials)
        found = tuner.on_the_data(objective, best) | tuner.held_out(unseen, best)
        found |= tuner.margins(objective, unseen, best)
        found |= {"around": tuner.around(objective, best, found)}
    except PluginError as error:
        return names | {"status": "failed", "failure": str(error)}
    return {
        **names,
        **found,
        "not_compiled": why_not_compiled(method, objective),
        "trials_drawn": drawn,
        "trials": tried,
        "tuning_seeds": len(seen),
        "holdout_seeds": len(unseen),
    }


def tables(outcomes: list[dict[str, Any]]) -> Tables:
    """Make the table `tuned`, and the map around the setting that it recommends."""
    frame = table(outcomes)
    best = next((outcomes[place] for place in np.flatnonzero(frame.recommended)), None)
    batches = [pa.table(best["around"])] if best and best["around"] else []
    near = maps.table(batches, by=PAIR)
    names = {name: best[name] if best else "" for name in ("search", "direction")}
    return {"tuned": frame, "tuned_map": near.assign(**names)}


def table(outcomes: list[dict[str, Any]]) -> pd.DataFrame:
    """Make the table `tuned`, and recommend the search with the least held-out median.

    Only those are ranked that had the most trials and replicates. The others ran out of budget.
    """
    frame = pd.DataFrame(outcomes, columns=list(COLUMNS)).astype(COLUMNS)
    cost = frame.holdout_median_calls.fillna(frame.calls.astype(float))
    effort = frame[["trials_drawn", "tuning_seeds"]].fillna(-1).astype(int)
    ranked = (effort == effort.max()).all(axis=1) & (frame.status != "failed")
    is_done = (frame.status == "converged") & (frame.epochs.fillna(0) > 0)
    cost = cost.where(ranked & is_done, np.inf)
    is_best = (cost.rank(method="first") == 1) & np.isfinite(cost)
    frame.insert(list(COLUMNS).index("direction"), "recommended", is_best)
    return frame.assign(ranked=ranked)


@dataclass(frozen=True)
class _Tuner:
    """One method, with the limits of its runs. `work` is None if the config gives their cap."""

    method: Method
    settings: RunSettings
    work: int | None
    budget: Budget

    is_scaled: bool
    """Whether a setting's reach is the initial step itself, and not that times L."""

    def best(self, objective: Objective, seen: list[Objective], trials: int) -> TuningResult:
        """Find the best setting on some replicates, or else on the data."""
        cases = seen or [objective]
        plain = SearchSetting(alpha=0.5, beta=0.5, reach=1.0)
        goals = [self._kernel(case, plain).limits.goal(case) for case in cases]
        return tune(self._counts, cases, goals, trials, self._epochs(objective), self.is_scaled)

    def margins(
        self, objective: Objective, unseen: list[Objective], best: SearchSetting
    ) -> dict[str, Any]:
        """Find how far each setting can move for twice the calls, here and on replicates."""
        cases = [objective, *unseen][:MARGIN_CASES]
        runs = [self._counts(case, best) for case in cases]
        cost = RUNS_FOR_MARGINS * sum(run.epochs for run in runs)
        if not all(map(math.isfinite, map(_calls, runs))) or cost > self._epochs(objective):
            return {}

        def is_cheap(setting: SearchSetting) -> bool:
            pairs = zip(cases, runs, strict=True)
            return all(
                _calls(self._counts(case, setting, cap=2 * run.calls)) <= 2 * run.calls
                for case, run in pairs
            )

        found = tuning.margins(best, is_cheap)
        for name in ("initial_step_l_low", "initial_step_l_high"):
            found[name] *= self._per_reach(objective)
        return found

    def around(
        self, objective: Objective, best: SearchSetting, found: dict[str, Any]
    ) -> dict[str, Any]:
        """Run a small grid of α and β about a setting, each for up to ten times its calls."""
        cap = 5 * found["calls"]
        if found["status"] != Status.CONVERGED or 25 * cap > self._epochs(objective) / 10:
            return {}
        alphas, betas = (
            [float(f"{value + step * min(value, 1 - value):.4g}") for step in AROUND]
            for value in best[:2]
        )
        kernel = self._kernel(objective, best, cap)
        return mapped(objective, self.method, kernel.limits, alphas, betas).to_pydict()

    def _epochs(self, objective: Objective) -> int:
        epochs = max(objective.affords(self.budget.tuning_work), 1)
        return min(epochs, self.budget.tuning_epochs or epochs)

    def _per_reach(self, objective: Objective) -> float:
        """Return s·L for a reach of 1."""
        return objective.spectrum_for("Tuning").lipschitz if self.is_scaled else 1.0

    def on_the_data(self, objective: Objective, best: SearchSetting) -> dict[str, Any]:
        """Describe the run of a setting on the main objective."""
        spectrum = objective.spectrum_for("Tuning")
        kernel = self._kernel(objective, best)
        run = kernel.run(best.alpha, best.beta)
        steps = kernel.limits.steps(best.beta, run) * spectrum.lipschitz if run.epochs else [np.nan]
        nudged = [self._counts(other, best) for other in shaken(objective, SHAKES)]
        calls = [_calls(each) for each in (run, *nudged)]
        return {
            "alpha": best.alpha,
            "beta": best.beta,
            "initial_step": kernel.limits.initial_step,
            "initial_step_l": best.reach * self._per_reach(objective),
            "status": run.status,
            "epochs": run.epochs,
            "backtracks": run.backtracks,
            "calls": run.calls,
            "calls_low": min(calls),
            "calls_high": max(calls),
            "shortest_step_l": np.min(steps),
            "mean_step_l": np.mean(steps),
            "longest_step_l": np.max(steps),
            "lipschitz_calls": power_iterations(spectrum) if spectrum.is_constant else None,
        }

    def held_out(self, unseen: list[Objective], best: SearchSetting) -> dict[str, Any]:
        """Describe the runs of a setting on replicates that played no part in choosing it."""
        runs = [self._counts(other, best) for other in unseen]
        calls = [_calls(run) for run in runs]
        loops = [_loops(run) for run in runs]
        return {
            "holdout_median_calls": np.median(calls or np.nan),
            "holdout_median_loops": np.median(loops or np.nan),
            "holdout_worst_calls": max(calls, default=np.nan),
        }

    def _counts(self, objective: Objective, setting: SearchSetting, cap: int | None = None) -> Run:
        (run,) = self._kernel(objective, setting, cap).descend([setting.alpha], setting.beta)
        return run

    def _kernel(
        self, objective: Objective, setting: SearchSetting, cap: int | None = None
    ) -> Kernel[Objective]:
        lipschitz = objective.spectrum_for("Tuning").lipschitz
        step = max(setting.reach / (1 if self.is_scaled else lipschitz), self.settings.min_step)
        limits = replace(self.settings, initial_step=step).limits(objective, self.work)
        if self.work:
            limits = limits.within(self.budget.tuning_cap)
        return kernel_for(self.method, objective, limits.within(cap))


def _calls(run: Run) -> float:
    return run.calls if run.status == Status.CONVERGED else math.inf


def _loops(run: Run) -> float:
    return run.epochs + run.backtracks if run.status == Status.CONVERGED else math.inf
