"""Turn a fit of log y into a prediction of the mean of y."""

from dataclasses import dataclass

import numpy as np

from ridgelab.numerics.rows import Array

AGREEMENT = 0.04
"""Duan's factor is kept if its predictions average to the target's mean within this share."""

RUNAWAY = np.log(3)
"""A prediction that is this far above every target, in the logarithm, has run away."""

STRICT_RUNAWAY = np.log(1.4)
"""The same where the user did not ask for the logarithm, and so it must do no harm."""

LARGEST = 150
"""Least squares can be off by any amount, and the result must still bear squaring."""


@dataclass(frozen=True)
class Smearing:
    """The mean is `factor` times exp(η), where η is held below any `ceiling`."""

    factor: float = 1.0
    ceiling: float | None = None

    @classmethod
    def of(
        cls, actual: Array, predicted: Array, weights: Array, is_strict: bool = False
    ) -> "Smearing":
        """Learn from logarithms, and their predictions out of sample.

        Duan's (1983) factor is the mean of exp(error). It holds if all errors have one law, and
        one row that is predicted far too low can make it. The ratio of the target's sum to that
        of exp(η) asks less, and no such row moves it. A row that is predicted far too high would,
        so then there is a ceiling at the largest target.
        """
        if not len(actual):
            return cls()
        largest = float(actual.max())
        ceiling = (
            largest
            if predicted.max() > largest + (STRICT_RUNAWAY if is_strict else RUNAWAY)
            else None
        )
        held = cls(ceiling=ceiling).held(predicted)
        duan = np.average(np.exp(np.minimum(actual - held, LARGEST)), weights=weights)
        ratio = (weights @ np.exp(actual)) / (weights @ np.exp(held))
        return cls(float(duan if abs(duan / ratio - 1) <= AGREEMENT else ratio), ceiling)

    def held(self, eta: Array) -> Array:
        """Return η, below the ceiling."""
        return np.minimum(eta, LARGEST if self.ceiling is None else self.ceiling)

    def mean(self, eta: Array) -> Array:
        """Return the prediction in the target's own units."""
        return self.factor * np.exp(self.held(eta))
