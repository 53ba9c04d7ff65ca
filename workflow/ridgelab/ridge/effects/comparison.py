"""Compare models by their predictions of a pool's tested folds."""

from dataclasses import dataclass

import numpy as np

from ridgelab.families.family import Family
from ridgelab.numerics.rows import Array
from ridgelab.numerics.smearing import Smearing
from ridgelab.ridge.effects.pool import Pool

LEAST_GAIN = 0.01
"""A gain is clear if it is at least this share of the deviance, and STANDARD_ERRORS of its own."""

STANDARD_ERRORS = 1.5

STANDARD_ERRORS_IF_WIDE = 2.5
"""A model with more features than rows is the less likely to be better, and needs more proof."""

WILD_ROWS = 5
ROWS_PER_WILD_ROW = 400


@dataclass(frozen=True)
class Judge:
    """Scores linear predictors in the targets' own units, whether or not a logarithm was fitted."""

    pool: Pool
    family: Family

    logged: bool
    """Whether the pool's targets are logarithms already."""

    def losses(self, eta: Array, log: bool) -> Array:
        """Return each tested row's share of the deviance, with a row for each target."""
        rows = self.pool.tested
        y = self.pool.targets[:, rows]
        weights = self.pool.weights[rows]
        if self.family.is_quadratic:
            eta = self.predictions(eta, log)
        losses = self.family.deviance(eta, y) * weights / weights.sum()
        return losses.sum(axis=0, keepdims=True) if self.family.is_joint else losses

    def predictions(self, eta: Array, log: bool) -> Array:
        """Turn the linear predictors of squared error into predictions of the pool's targets."""
        if self.logged or not log:
            return eta
        rows = self.pool.tested
        weights = self.pool.weights[rows]
        pairs = zip(np.log(self.pool.targets[:, rows]), eta, strict=True)
        return np.array(
            [Smearing.of(actual, own, weights, is_strict=True).mean(own) for actual, own in pairs]
        )

    def gain(self, simpler: Array, richer: Array) -> tuple[float, float]:
        """Return the share of one model's losses that another saves, and its standard error."""
        # A few wild rows would decide by luck, so no row counts for more than the next worst.
        wild = min(WILD_ROWS, simpler.shape[1] // ROWS_PER_WILD_ROW)
        cap = np.sort(np.maximum(simpler, richer), axis=1)[:, [-1 - wild]]
        simpler = np.minimum(simpler, cap)
        richer = np.minimum(richer, cap)
        shares = ((simpler - richer) / simpler.sum(axis=1, keepdims=True).clip(1e-300)).mean(axis=0)
        _, units = np.unique(self.pool.units[self.pool.tested], return_inverse=True)
        by_unit = np.bincount(units, shares)
        return float(by_unit.sum()), float(by_unit.std() * np.sqrt(len(by_unit)))

    def is_clearly_better(self, simpler: Array, richer: Array, has_many_features: bool) -> bool:
        """Say whether a richer model's gain is worth having, and more than noise."""
        gain, error = self.gain(simpler, richer)
        needed = STANDARD_ERRORS_IF_WIDE if has_many_features else STANDARD_ERRORS
        return gain > max(LEAST_GAIN, needed * error)
