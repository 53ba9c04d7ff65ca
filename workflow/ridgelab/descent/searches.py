"""The line searches. docs/searches.md has the sources.

Each is written once. Python runs it on any objective, and Numba compiles the same methods for a
quadratic. So a search is a named tuple, and keeps what changes in its arrays.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from ridgelab.descent.objective import Line
from ridgelab.descent.run import Limits
from ridgelab.numerics.rows import Array

SHARPEST_CUT = 0.01
"""The adaptive search shortens a step to no less than this share of it."""

NARROWEST = 1e-10
"""Wolfe's search gives up on a bracket narrower than this share of its steps."""


class SearchState(NamedTuple):
    """What a search knows and remembers in one run."""

    alpha: float
    beta: float
    initial_step: float

    ladder: Array
    """The steps s, sβ, sβ², … to just below the floor, for a search that looks them up."""

    rung: Array
    """One integer: the place on the ladder of the last step."""

    decreases: Array
    """How far J has fallen since each of some earlier epochs, the latest first."""


class Armijo(SearchState):
    """Start from the initial step, and multiply by β until J falls by α of what was promised."""

    uses_ladder = False

    @classmethod
    def of(cls, alpha: float, beta: float, limits: Limits, memory: int = 1) -> Self:
        """Make the search for one run. It may remember J in the last `memory` epochs."""
        ladder = limits.ladder(beta) if cls.uses_ladder else np.array([limits.initial_step])
        return cls(
            alpha=float(alpha),
            beta=float(beta),
            initial_step=float(limits.initial_step),
            ladder=np.append(ladder, ladder[-1] * beta),
            rung=np.zeros(1, np.int64),
            decreases=np.zeros(memory),
        )

    def step(self, line: Line, state: Any) -> tuple[float, Any]:
        """Return this epoch's step, or 0 to give up. The `state` is for plug-ins alone."""
        t = self.initial_step
        decrease = line.decrease(t)
        while not decrease >= self.alpha * t * line.rate:  # NaN fails too
            t = self.shorter(line, t, decrease)
            decrease = line.decrease(t)
        return t, None

    def shorter(self, line: Line, t: float, decrease: float) -> float:
        """Return the step to try after one that failed."""
        return t * self.beta


class Warm(Armijo):
    """Start one rung above the previous step."""

    uses_ladder = True

    def step(self, line: Line, state: Any) -> tuple[float, Any]:
        first = max(self.rung[0] - 1, 0)
        self.rung[0], _ = line.first_passing(self.ladder, first, self.alpha, 0.0, first)
        return self.ladder[self.rung[0]], None


class Adaptive(Armijo):
    """Cut a failed step by more, the further it fell short."""

    def shorter(self, line: Line, t: float, decrease: float) -> float:
        return max(SHARPEST_CUT * t, line.share_of_bound(self.beta, self.alpha, t, decrease))


class Nonmonotone(Armijo):
    """Compare with the largest of the last `memory` values of J, the present one included."""

    uses_ladder = True

    def step(self, line: Line, state: Any) -> tuple[float, Any]:
        decreases = self.decreases
        allowance = 0.0
        for each in decreases:
            allowance = max(allowance, each)
        rung, decrease = line.first_passing(self.ladder, 0, self.alpha, allowance, self.rung[0])
        self.rung[0] = rung
        for age in range(len(decreases) - 1, 0, -1):
            decreases[age] = decreases[age - 1] + decrease
        return self.ladder[rung], None


class Wolfe(Armijo):
    """The strong Wolfe conditions, with c₁ = α and c₂ = β: double to bracket, then bisect."""

    def step(self, line: Line, state: Any) -> tuple[float, Any]:
        # The bracket runs from the best step so far, which gained so much, to another.
        best = gained = other_gained = further = 0.0
        best_slope = -line.rate
        other = math.inf
        t = self.first(line)
        while abs(other - best) > NARROWEST * best:
            decrease = line.decrease(t)
            if not (decrease >= self.alpha * t * line.rate and decrease > gained):
                other = t
                other_gained = decrease
            else:
                slope = line.slope(t)
                if abs(slope) <= self.beta * line.rate:
                    self.decreases[0] = decrease
                    return t, None
                if (slope > 0) == (other > best):
                    other = best
                    other_gained = gained
                further = self.beyond(best, best_slope, t, slope)
                best = t
                gained = decrease
                best_slope = slope
            if other == math.inf:
                t = further
            else:
                t = self.between(best, gained, best_slope, other, other_gained)
        return line.min_step / 2, None  # which is too short, and ends the run

    def first(self, line: Line) -> float:
        """Return the first step to try."""
        return self.initial_step

    def beyond(self, before: float, slope_before: float, t: float, slope: float) -> float:
        """Return the step to try after one at which J still falls steeply."""
        return 2 * t

    def between(
        self, best: float, gained: float, slope: float, other: float, other_gained: float
    ) -> float:
        """Return the step to try inside a bracket."""
        return (best + other) / 2


class Interpolating(Wolfe):
    """The strong Wolfe conditions again, with a guessed first step and interpolated later ones."""

    def first(self, line: Line) -> float:
        """Return the step of a parabola that falls as far as J last did, or at first a unit one."""
        guess = 2.02 * self.decreases[0] / line.rate
        if not self.decreases[0]:
            guess = 1.01 / math.sqrt(line.rate)
        elif line.is_scaled:
            guess = self.initial_step
        return max(min(self.initial_step, guess), line.min_step)

    def beyond(self, before: float, slope_before: float, t: float, slope: float) -> float:
        """Return where the slope would reach 0 if it went on rising, within limits."""
        if slope <= slope_before:
            return 10 * t
        return min(max(t + (t - before) * slope / (slope_before - slope), 1.1 * t), 10 * t)

    def between(
        self, best: float, gained: float, slope: float, other: float, other_gained: float
    ) -> float:
        """Return the minimum of the parabola through a bracket's ends, kept away from both."""
        promised = -slope * (other - best)
        shortfall = promised - (other_gained - gained)
        share = promised / (2 * shortfall) if 0 < shortfall < math.inf else 0.1
        return best + min(max(share, 0.1 if best else 0.02), 0.9) * (other - best)


SEARCHES: dict[str, type[Armijo]] = {
    "armijo": Armijo,
    "warm": Warm,
    "adaptive": Adaptive,
    "nonmonotone": Nonmonotone,
    "wolfe": Wolfe,
    "interpolating": Interpolating,
}
"""The searches that a config can name."""
