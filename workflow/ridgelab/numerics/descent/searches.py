"""The line searches, each written once for any objective. docs/searches.md has the sources."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ridgelab.numerics.descent.line import Line, Search

SHARPEST_CUT = 0.01
NARROWEST = 1e-10
"""Wolfe's search gives up on a bracket narrower than this share of its steps."""


@dataclass(frozen=True)
class Armijo:
    """Start from the initial step, and multiply by β until J falls by α of what was promised."""

    alpha: float
    beta: float
    initial_step: float
    memory: int = 1

    def step(self, line: Line, state: Any) -> tuple[float | None, Any]:
        """Return this epoch's step, and what the next epoch is to know."""
        t, _ = self.backtrack(line, self.initial_step)
        return t, None

    def backtrack(self, line: Line, t: float, allowance: float = 0.0) -> tuple[float, float]:
        """Return the first step from `t` that passes, and its decrease."""
        decrease = line.decrease(t)
        while not decrease + allowance >= self.alpha * t * line.rate:  # NaN fails too
            t = self.shorter(line, t, decrease)
            decrease = line.decrease(t)
        return t, decrease

    def shorter(self, line: Line, t: float, decrease: float) -> float:
        """Return the step to try after one that failed."""
        return t * self.beta


class Warm(Armijo):
    """Start one rung above the previous step. The state is the ladder down to that step."""

    def step(self, line: Line, state: list[float] | None) -> tuple[float, list[float]]:
        ladder = state or [self.initial_step]
        if len(ladder) > 1:
            ladder.pop()
        t, _ = self.backtrack(line, ladder[-1])
        ladder += line.valued[1:]
        return t, ladder


class Adaptive(Armijo):
    """Cut a failed step by more, the further it fell short."""

    def shorter(self, line: Line, t: float, decrease: float) -> float:
        delivered = decrease / (t * line.rate)
        return t * max(SHARPEST_CUT, self.beta * (1 - self.alpha) / (1 - delivered))


class Nonmonotone(Armijo):
    """Compare with the largest of the last `memory` values of J, the present one included.

    The state holds how far above the present value each earlier one is.
    """

    def step(self, line: Line, state: list[float] | None) -> tuple[float, list[float]]:
        heights = state or [0.0]
        t, decrease = self.backtrack(line, self.initial_step, max(heights))
        return t, [0.0, *(height + decrease for height in heights[: self.memory - 1])]


class Wolfe(Armijo):
    """The strong Wolfe conditions, with c₁ = α and c₂ = β: double to bracket, then bisect."""

    def step(self, line: Line, state: None) -> tuple[float | None, None]:
        # The bracket runs from the best step so far, which gained so much, to another.
        best = 0.0
        gained = 0.0
        other = math.inf
        t = self.initial_step
        while abs(other - best) > NARROWEST * best:
            decrease = line.decrease(t)
            if not (decrease >= self.alpha * t * line.rate and decrease > gained):
                other = t
            elif abs(slope := line.slope(t)) <= self.beta * line.rate:
                return t, None
            else:
                if (slope > 0) == (other > best):
                    other = best
                best = t
                gained = decrease
            t = 2 * t if other == math.inf else (best + other) / 2
        return None, None


class Interpolating(Armijo):
    """The strong Wolfe conditions again, with a guessed first step and interpolated later ones.

    The state is the last epoch's decrease.
    """

    def step(self, line: Line, state: float | None) -> tuple[float | None, float | None]:
        t = first_guess(self.initial_step, state or 0.0, line.rate, line.is_scaled)
        t = max(t, line.min_step)
        best = gained = other_gained = 0.0
        best_slope = -line.rate
        other = math.inf
        while abs(other - best) > NARROWEST * best:
            decrease = line.decrease(t)
            if not (decrease >= self.alpha * t * line.rate and decrease > gained):
                other = t
                other_gained = decrease
            elif abs(slope := line.slope(t)) <= self.beta * line.rate:
                return t, decrease
            else:
                if (slope > 0) == (other > best):
                    other = best
                    other_gained = gained
                further = beyond(best, best_slope, t, slope)
                best = t
                gained = decrease
                best_slope = slope
            t = (
                further
                if other == math.inf
                else between(best, gained, best_slope, other, other_gained)
            )
        return None, None


def first_guess(initial_step: float, last_decrease: float, rate: float, is_scaled: bool) -> float:
    """Return the step of a parabola that falls as far as J last did, or at first a unit one."""
    if not last_decrease:
        return min(initial_step, 1.01 / math.sqrt(rate))
    return initial_step if is_scaled else min(initial_step, 2.02 * last_decrease / rate)


def beyond(before: float, slope_before: float, t: float, slope: float) -> float:
    """Return where the slope would reach 0 if it went on rising, within limits."""
    if slope <= slope_before:
        return 10 * t
    return min(max(t + (t - before) * slope / (slope_before - slope), 1.1 * t), 10 * t)


def between(best: float, gained: float, slope: float, other: float, other_gained: float) -> float:
    """Return the minimum of the parabola through a bracket's ends, kept away from both."""
    promised = -slope * (other - best)
    shortfall = promised - (other_gained - gained)
    share = promised / (2 * shortfall) if 0 < shortfall < math.inf else 0.1
    return best + min(max(share, 0.1 if best else 0.02), 0.9) * (other - best)


SEARCHES: dict[str, Callable[[float, float, float, int], Search]] = {
    "armijo": Armijo,
    "warm": Warm,
    "adaptive": Adaptive,
    "nonmonotone": Nonmonotone,
    "wolfe": Wolfe,
    "interpolating": Interpolating,
}
"""Each is made from α, β, the initial step and the memory."""
