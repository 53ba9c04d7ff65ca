"""Find the α, β and initial step at which a search needs the fewest calls.

Settings race the best one so far over several problems, and drop out as soon as they fall behind,
so a bad one costs about one short run. A setting is scored by its mean, and is nudged differently
on each problem. So one beside a cliff, or on a spike, scores as badly as it would serve.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ridgelab.descent.objective import Objective
from ridgelab.descent.run import Run, Status

FEWEST_CASES = 12
NUDGE = np.array([0.1, 0.1, 0.05])
"""The most by which logit α, logit β and log s are moved, as an error in estimating L would."""
LOWEST = (1e-4, 1e-12, 0.1)
HIGHEST = (0.99, 0.97, 1e15)
ELITE = 6
EXPLORING = 0.4
"""How many of the best settings are varied, and the share of the effort spent before that."""


class SearchSetting(NamedTuple):
    """α, β and the `reach`, which is the initial step times L."""

    alpha: float
    beta: float
    reach: float

    def moved(self, by: np.ndarray) -> "SearchSetting":
        """Return the setting with logit α, logit β and log s moved by so much."""
        alpha, beta = expit(logit(self[:2]) + by[:2]).tolist()
        return SearchSetting(alpha, beta, self.reach * math.exp(by[2]))

    def tidy(self) -> "SearchSetting":
        """Round it before it is tried, so that what users paste is what was measured."""
        alpha, beta, reach = np.clip(self, LOWEST, HIGHEST)
        return SearchSetting(float(f"{alpha:.2g}"), float(f"{beta:.3g}"), float(f"{reach:.3g}"))


Runner = Callable[[Objective, SearchSetting, int | None], Run]
"""Runs a setting, for at most so many epochs."""


class TuningResult(NamedTuple):
    """The best setting, how many were drawn before the budget ran out, and how many differed."""

    best: SearchSetting
    drawn: int
    tried: int


def tune(
    run: Runner,
    objectives: list[Objective],
    goals: list[float],
    trials: int,
    epochs: int,
    is_scaled: bool = False,
) -> TuningResult:
    """Draw settings until `trials` or `epochs` run out.

    Along a direction that `is_scaled`, the reach is the initial step itself.
    """
    random = np.random.RandomState(0)
    race = _Race(run, objectives, goals, random)
    spectra = [objective.spectrum_for("Tuning") for objective in objectives]
    condition = float(np.median([each.lipschitz / each.convexity for each in spectra]))
    if is_scaled:
        condition = 1.0
    drawn = 1
    race.enter(SearchSetting(0.6, 0.6, condition).tidy())
    for trial in range(1, trials):
        if (effort := max(trial / trials, race.spent / epochs)) >= 1:
            break
        drawn += 1
        if effort < EXPLORING:
            race.enter(_drawn(random, condition).tidy())
        else:
            parent = race.best[random.randint(len(race.best))].setting
            race.enter(_varied(random, parent, 1.2 - effort).tidy())
    return TuningResult(race.best[0].setting, drawn, len(race.tried))


def _drawn(random: np.random.RandomState, condition: float) -> SearchSetting:
    """Draw a setting. Half have a short ladder with a stable rung, which is one below 2/L."""
    alpha = random.uniform(0.01, 0.95) if random.rand() < 0.7 else 10 ** random.uniform(-4, -1)
    reach = math.exp(random.uniform(0, math.log(4 * condition)))
    if random.rand() < 0.5:
        return SearchSetting(alpha, random.uniform(0.01, 0.97), reach)
    stable = random.uniform(0.8, 2)
    rung = random.geometric(0.4)
    return SearchSetting(alpha, (stable / reach) ** (1 / rung), reach)


def _varied(random: np.random.RandomState, parent: SearchSetting, size: float) -> SearchSetting:
    """Draw a setting near another.

    Half the time, keep the lowest useful rung nearly where it is, while the top one moves.
    """
    by = size * random.randn(3) * [1, 0.5, 0.5] * (random.rand(3) < 0.7)
    child = parent.moved(by)
    rung = math.ceil(math.log(2 / parent.reach) / math.log(parent.beta))
    if rung < 1 or random.rand() < 0.5:
        return child
    low = parent.reach * parent.beta**rung * math.exp(by[1] / 3)
    return child._replace(beta=(low / child.reach) ** (1 / rung))


class _Result(NamedTuple):
    """A setting that finished the race, with its calls in all and on each case."""

    total: float
    setting: SearchSetting
    costs: list[float]


class _Race:
    """The settings tried so far. A case is an objective, its goal and a nudge."""

    def __init__(
        self,
        run: Runner,
        objectives: list[Objective],
        goals: list[float],
        random: np.random.RandomState,
    ) -> None:
        count = max(len(objectives), FEWEST_CASES)
        nudges = np.transpose([random.permutation(np.linspace(-by, by, count)) for by in NUDGE])
        pairs = list(zip(objectives, goals, strict=True))
        self.cases = [(*pairs[case % len(pairs)], nudges[case]) for case in range(count)]
        self.run = run
        self.spent = 0.0
        self.tried = set[SearchSetting]()
        self.best: list[_Result] = []

    def enter(self, setting: SearchSetting) -> None:
        """Race a setting, and keep it if it is among the best."""
        if setting in self.tried:
            return
        self.tried.add(setting)
        costs: list[float] = []
        for number, (objective, goal, nudge) in enumerate(self.cases, 1):
            allowed = self._allowed(number) - sum(costs)
            cap = int(allowed / 2) + 1 if allowed < math.inf else None  # an epoch takes two calls
            run = self.run(objective, setting.moved(nudge), cap)
            self.spent += run.epochs + run.backtracks / 20
            costs.append(_cost(run, objective, goal))
            if costs[-1] > allowed:
                return
        self.best = sorted([*self.best, _Result(sum(costs), setting, costs)])[:ELITE]

    def _allowed(self, cases: int) -> float:
        """Return the most calls that a setting may have spent on so many cases.

        Luck counts for less with every case, and so the margin narrows.
        """
        if not self.best:
            return math.inf
        total, _, costs = self.best[0]
        return max(sum(costs[:cases]), total * cases / len(costs)) * (1 + 0.7 / math.sqrt(cases))


def _cost(run: Run, objective: Objective, goal: float) -> float:
    """Return a run's calls. One that hit its cap costs twice what it would at the rate so far."""
    if run.status == Status.CONVERGED:
        return run.calls
    if run.status != Status.MAX_EPOCHS:
        return 1e15
    first = objective.first_grad_norm
    progress = math.log(first / run.grad_norm) / math.log(first / goal)
    return 2 * run.calls / max(progress, 1e-3)


FACTORS = (1.02, 1.05, 1.1, 1.2, 1.5, 2, 4, 10)
"""By which s, and the odds of α and of β, are moved."""

NAMES = ("alpha", "beta", "initial_step_l")
COLUMNS = [f"{name}_{end}" for name in NAMES for end in ("low", "high")]


def margins(best: SearchSetting, is_cheap: Callable[[SearchSetting], bool]) -> dict[str, float]:
    """Move one setting at a time, and give the last values at which the search is still cheap."""
    found = {}
    for place, name in enumerate(NAMES):
        for end, sign in (("low", -1), ("high", 1)):
            last = best
            for factor in FACTORS:
                moved = best.moved(np.eye(3)[place] * sign * math.log(factor))
                if not (LOWEST[place] <= moved[place] <= HIGHEST[place] and is_cheap(moved)):
                    break
                last = moved
            found[f"{name}_{end}"] = last[place]
    return found
