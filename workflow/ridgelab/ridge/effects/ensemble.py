"""One model, fitted to all of a pool's rows and again without each of its tested folds.

Each of those fits chooses its own terms and penalties. So their predictions of the folds are honest
about all that the choosing has taken from the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridgelab.numerics.additive.bank import Bank
from ridgelab.numerics.additive.learner import Learner, Task
from ridgelab.numerics.rows import Array

FIRST_PENALTY = 30.0
"""A new block starts as if it explained a thirtieth as much as the noise."""

MOST_NEWTON_STEPS = 12
CONVERGED = 1e-3


@dataclass(frozen=True)
class Ensemble:
    """The fit to all the rows comes first."""

    learners: list[Learner]

    @classmethod
    def of(cls, bank: Bank, task: Task, blocks: list[int], folds: Sequence[int]) -> "Ensemble":
        """Fit some blocks of a bank."""
        null = Learner.null(bank, task)
        whole = _settled(null.with_blocks(blocks, _first_penalty(null)))
        return cls([whole, *(_settled(whole.without_fold(fold)) for fold in folds)])

    @property
    def whole(self) -> Learner:
        """The fit to all the rows."""
        return self.learners[0]

    def extended(self, blocks: Sequence[list[int]]) -> "Ensemble":
        """Give each fit the further blocks that it chose."""
        penalty = _first_penalty(self.whole)
        return Ensemble(
            [
                _settled(learner.pruned().with_blocks(own, penalty)) if own else learner
                for learner, own in zip(self.learners, blocks, strict=True)
            ]
        )

    def shrunk(self, factor: float) -> "Ensemble":
        """Multiply every penalty."""
        scaled = (replace(each, penalties=factor * each.penalties) for each in self.learners)
        return Ensemble([_settled(learner, tune=False) for learner in scaled])

    def as_if_given(self) -> "Ensemble":
        """Refit the folds with the terms and penalties that all the rows chose."""
        starts = (self.whole.without_fold(each.fold or 0) for each in self.learners[1:])
        return Ensemble([self.whole, *(_settled(start, tune=False) for start in starts)])

    @cached_property
    def held_out(self) -> Array:
        """The linear predictor of the tested folds' rows, with a row for each target."""
        slices = self.whole.bank.folds.slices
        return np.hstack([each.eta[:, slices[each.fold or 0]] for each in self.learners[1:]])


def _first_penalty(learner: Learner) -> float:
    return FIRST_PENALTY * float(learner.curvatures.mean())


def _settled(learner: Learner, tune: bool = True) -> Learner:
    """Fit to convergence. The fit to all the rows keeps the bank's Hessian near its own."""
    if learner.task.loss.is_quadratic:
        return learner.stepped(most_rounds=30 if tune else 0)[0]
    for _ in range(MOST_NEWTON_STEPS):
        if learner.fold is None:
            learner.bank.reweight(learner.curvatures)
        learner, fall = learner.stepped(most_rounds=3 if tune else 0)
        if fall < CONVERGED:
            break
    return learner
