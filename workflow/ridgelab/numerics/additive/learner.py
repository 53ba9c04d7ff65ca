"""A fit of some of a bank's blocks, to all the rows or to those that predict one fold."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridgelab.numerics.additive.bank import Bank
from ridgelab.numerics.additive.penalties import FREE, Blocks, Solved, settle, solve
from ridgelab.numerics.loss import Loss
from ridgelab.numerics.rows import Array

NEGLIGIBLE_DF = 0.004
"""A feature with fewer degrees of freedom is not worth its place in the Hessian."""

MOST_HALVINGS = 12


@dataclass(frozen=True)
class Task:
    """What is to be predicted. `y` has a row for each target."""

    loss: Loss
    y: Array
    weights: Array
    offsets: Array

    least_dispersion: float = 0.0
    """It is 1 where the family's mean settles its variance."""

    copies: float = 1.0
    """How many independent rows each stands for, on average."""

    known: Array | float = 0.0
    """A part of each target's η that is given, and whose mean is about 0."""


@dataclass(frozen=True)
class Learner:
    """Its methods return a new one, so a search can keep the fit of every stage."""

    bank: Bank
    task: Task

    fold: int | None
    """The one that it does not see."""

    features: Array
    """The places in the bank of those that it uses."""

    coefficients: Array
    """A row for each of them, and a column for each target."""

    penalties: Array
    """One for each of the bank's blocks, as far as it has met them."""

    df: Array

    eta: Array
    """The linear predictor of every row, seen or not, with a row for each target."""

    @classmethod
    def null(cls, bank: Bank, task: Task) -> "Learner":
        """Start with the intercept alone, on all the rows."""
        levels = np.zeros(len(task.y))
        if bank.intercept:
            levels = task.loss.link(task.y @ task.weights / (np.exp(task.offsets) @ task.weights))
        count = int(bank.intercept)
        return cls(
            bank=bank,
            task=task,
            fold=None,
            features=np.arange(count),
            coefficients=levels[None][:count],
            penalties=np.empty(0),
            df=np.ones(count),
            eta=levels[:, None] + task.offsets + task.known,
        )

    @cached_property
    def weights(self) -> Array:
        """Each row's, which is 0 for those that it does not see."""
        return self.task.weights * self.bank.folds.training(self.fold)

    @cached_property
    def pulls(self) -> Array:
        """Each row's weighted gradient, with a row for each target."""
        return self.weights * self.task.loss.gradient(self.eta, self.task.y)

    @property
    def curvatures(self) -> Array:
        """Each row's weight times its loss's curvature."""
        return self.task.weights * self.task.loss.curvature(self.eta, self.task.y).mean(axis=0)

    @property
    def blocks(self) -> Blocks:
        """The bank's blocks, over the features that it uses."""
        return replace(self.bank.blocks, of_features=self.bank.blocks.of_features[self.features])

    def without_fold(self, fold: int) -> "Learner":
        """Return the same fit, as the start of one that does not see a fold."""
        return replace(self, fold=fold)

    def with_blocks(self, blocks: list[int], penalty: float) -> "Learner":
        """Add some blocks, with weights of 0 and a first penalty."""
        added = np.concatenate([np.empty(0, int), *(self.bank.places[block] for block in blocks)])
        penalties = np.full(len(self.bank.places), penalty)
        penalties[: len(self.penalties)] = self.penalties
        penalties[blocks] = penalty
        return replace(
            self,
            features=np.append(self.features, added),
            coefficients=np.pad(self.coefficients, [(0, len(added)), (0, 0)]),
            penalties=penalties,
            df=np.pad(self.df, (0, len(added))),
        )

    def pruned(self) -> "Learner":
        """Drop the features that their penalties have shrunk to nothing."""
        kept = (self.df > NEGLIGIBLE_DF) | (self.blocks.of_features == FREE)
        coefficients = self.coefficients[kept]
        return replace(
            self,
            features=self.features[kept],
            coefficients=coefficients,
            df=self.df[kept],
            eta=self._linear(self.features[kept], coefficients)
            + self.task.offsets
            + self.task.known,
        )

    def stepped(self, most_rounds: int) -> tuple["Learner", float]:
        """Update the penalties so many times at most, and take one step of Newton's method.

        Return too by what share J fell. The Hessian is the bank's, which may be of another fit.
        """
        bank = self.bank
        blocks = self.blocks
        information = bank.information(self.fold, self.features)
        gradient = (bank.x @ self.pulls.T.astype(bank.x.dtype))[self.features].astype(float)
        scores = information @ self.coefficients.astype(information.dtype) - gradient
        deviances = self._deviances(self.eta)
        penalties = np.pad(
            self.penalties, (0, len(blocks.kinds) - len(self.penalties)), constant_values=1
        )

        def dispersion_at(solved: Solved) -> Array:
            rows = np.count_nonzero(self.weights) * self.task.copies
            spare = max(rows - solved.df.sum(), 1.0)
            if not self.task.loss.is_quadratic:
                return self._dispersion_of_pulls(rows / spare)
            move = solved.weights - self.coefficients
            squares = deviances + (
                (2 * gradient + information @ move.astype(information.dtype)) * move
            ).sum(axis=0)
            return np.maximum(squares, 1e-7 * deviances + 1e-300) / spare

        if most_rounds:
            size = float(np.square(bank.roots, dtype=float).sum())
            bounds = 30 * float(np.finfo(bank.x.dtype).eps) ** 0.85 * size, 1e8 * size
            solved = settle(
                information,
                scores,
                blocks,
                penalties,
                dispersion_at,
                bounds,
                most_rounds=most_rounds,
            )
        else:
            solved = solve(information, scores, blocks, penalties)
        return self._towards(solved, deviances.sum())

    def _towards(self, solved: Solved, deviance: float) -> tuple["Learner", float]:
        """Move to a solution of the quadratic model, or as far towards it as lowers J."""
        diagonal = self.blocks.spread(solved.penalties)
        move = solved.weights - self.coefficients
        change = self._linear(self.features, move)
        before = deviance + diagonal @ np.square(self.coefficients).sum(axis=1)
        for step in 0.5 ** np.arange(MOST_HALVINGS):
            eta = self.eta + step * change
            coefficients = self.coefficients + step * move
            after = self._deviances(eta).sum() + diagonal @ np.square(coefficients).sum(axis=1)
            if after <= before:
                break
        moved = replace(
            self, coefficients=coefficients, penalties=solved.penalties, df=solved.df, eta=eta
        )
        return moved, float((before - after) / (before or 1))

    def _linear(self, features: Array, coefficients: Array) -> Array:
        x = self.bank.x
        every = np.zeros((coefficients.shape[1], len(x)), x.dtype)
        every[:, features] = coefficients.T
        return (every @ x).astype(float)

    def _deviances(self, eta: Array) -> Array:
        seen = self.weights > 0
        return self.task.loss.deviance(eta[:, seen], self.task.y[:, seen]) @ self.weights[seen]

    def _dispersion_of_pulls(self, correction: float) -> Array:
        """Return the gradient's variance over the information, which allows for survey weights."""
        task = self.task
        curvatures = self.weights * task.loss.curvature(self.eta, task.y)
        if task.loss.is_joint:  # the classes share the Hessian, and so the dispersion too
            curvatures = np.broadcast_to(curvatures.mean(axis=0), curvatures.shape)
            correction = 0
        information = curvatures.sum(axis=1)
        # The errors of k independent copies add up to √k of one.
        weights = self.weights if task.copies == 1 else (self.weights > 0).astype(float)
        per_weight = weights / np.where(self.weights > 0, self.weights, 1)
        observed = correction * np.square(self.pulls) @ per_weight / information
        expected = curvatures @ weights / information
        return np.maximum(observed, task.least_dispersion * expected)
