"""Backtracking, decided by the exact bound and charged one objective call for each trial."""

from bisect import bisect_left

from ridgelab.numerics.rows import Array
from ridgelab.numerics.solvers.loop import Oracle, StepRule


class Armijo(StepRule):
    """Start every search from the initial step."""

    def __init__(self, oracle: Oracle) -> None:
        super().__init__(oracle)
        self.negated_ladder = (-oracle.limits.ladder(oracle.beta)).tolist()
        self.rung = 0
        oracle.objective_calls += 1  # J at the start; later epochs reuse the accepted trial's

    def first_trial(self) -> int:
        return 0

    def choose(self, gradient: Array, direction: Array) -> float | None:
        best = float(gradient @ direction / (direction @ (self.curvature * direction)))
        first, count = self.first_trial(), len(self.negated_ladder)
        self.rung = bisect_left(self.negated_ladder, -2 * (1 - self.oracle.alpha) * best, first)
        self.oracle.objective_calls += min(self.rung + 1, count) - first
        return -self.negated_ladder[self.rung] if self.rung < count else None


class WarmArmijo(Armijo):
    """Start one rung above the previous step, so that steps can grow again."""

    def first_trial(self) -> int:
        return max(self.rung - 1, 0)
