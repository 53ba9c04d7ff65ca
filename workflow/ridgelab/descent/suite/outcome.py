"""What a run of the suite is held to, and what is kept of it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ridgelab.numerics.rows import Array

FAILED = "failed"
NOT_APPLICABLE = "not_applicable"
"""The statuses that only the suite has."""

TUNING = "tuning"
HELD_OUT = "held out"
"""The halves of the problems, which go to them in turn."""

GROWTH = 1.03
"""A trace has every early improvement, and later ones about this factor of calls apart."""


@dataclass(frozen=True)
class Levels:
    """What is known of a problem before any method runs: J₀, J* and the number of variables."""

    first: float
    best: float
    size: int

    def goal(self, tolerance: float) -> float:
        """Return the J that solves it by Moré and Wild's test, J − J* ≤ τ(J₀ − J*)."""
        return self.best + tolerance * (self.first - self.best)


@dataclass(frozen=True)
class Rules:
    """What holds for every run."""

    tolerance: float
    max_calls: int
    max_seconds: float

    @property
    def tolerances(self) -> list[float]:
        """The τ that are reported: each power of ten on the way to the tolerance, and then that."""
        powers = (float(f"1e-{power}") for power in range(1, 17))
        return [*(each for each in powers if each > self.tolerance), self.tolerance]


@dataclass(frozen=True)
class Outcome:
    """How one run ended. `trace` has rows of calls, the lowest J so far, and ‖∇J‖ there."""

    setting: dict[str, Any]
    status: str
    reason: str
    calls: int
    values: int
    replaced: int
    trace: Array

    def calls_to(self, goal: float) -> float:
        """Return the calls that first brought J down to a goal: infinite if none did, or NaN."""
        if self.status == NOT_APPLICABLE:
            return math.nan
        reached = self.trace[self.trace[:, 1] <= goal, 0]
        return max(float(reached[0]), 1.0) if len(reached) and self.calls else math.inf


def thinned(trace: Array, calls: int, levels: Levels, rules: Rules) -> Array:
    """Keep enough of a trace to draw, with each row that first meets a τ. It ends at `calls`."""
    spent, values, _ = trace.T
    stretch = np.floor(np.log1p(spent) / math.log(GROWTH))
    met = sum(values <= levels.goal(tolerance) for tolerance in rules.tolerances)
    is_last_of_stretch = np.diff(stretch, append=math.inf) > 0
    kept = trace[is_last_of_stretch | (np.diff(met, prepend=-1) > 0)]
    return np.vstack([kept, [calls, *kept[-1, 1:]]]) if calls > kept[-1, 0] else kept
