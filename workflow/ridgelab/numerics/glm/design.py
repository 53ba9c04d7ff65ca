"""The rows of a regression as Newton's method wants them.

They are written in a basis that is orthonormal before the loss weighs them. So however
ill-conditioned the features are, only the loss's own curvature is left for Cholesky to meet.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.loss import Loss
from ridgelab.numerics.rows import TEST, Array, Rows

BLOCK = 250_000
"""Values that are weighted at once, so that they stay in the processor's cache."""

BY_ROW = ("x", "y", "weights", "offsets", "parts", "places")


@dataclass(frozen=True)
class GlmDesign:
    """Rows in that basis, in which the coefficients are called θ. Any intercept comes last."""

    loss: Loss
    x: Array
    y: Array
    weights: Array
    offsets: Array
    parts: Array
    places: Array

    penalty: Array
    """‖w‖² is the sum of this times θ²."""

    to_coefficients: Array
    """Turns θ into the intercept and the slopes."""

    @classmethod
    def of(
        cls,
        loss: Loss,
        spectrum: Spectrum,
        blocks: Iterable[Rows],
        offsets_at: Callable[[Array], Array],
    ) -> "GlmDesign":
        """Write some rows in the basis of their spectrum. Offsets are found by the rows' places."""
        to_basis = spectrum.to_u
        rank = len(to_basis)
        width = rank + spectrum.intercept
        constant = spectrum.train.weight**-0.5

        def in_basis(block: Rows) -> tuple[Array, ...]:
            x = np.empty((len(block), width))
            x[:, :rank] = spectrum.centred(block.values)[:, :-1] @ to_basis.T
            x[:, rank:] = constant
            return x, block.values[:, -1], block.weights, block.parts, np.asarray(block.places)

        by_field = zip(*map(in_basis, blocks), strict=True)
        x, y, weights, parts, places = map(np.concatenate, by_field)

        to_coefficients = np.zeros((width, spectrum.p + 1))
        to_coefficients[:rank, 0] = -to_basis @ spectrum.train.mean[:-1]
        to_coefficients[:rank, 1:] = to_basis
        to_coefficients[rank:, 0] = constant
        return cls(
            loss=loss,
            x=x,
            y=y,
            weights=weights,
            offsets=offsets_at(places),
            parts=parts,
            places=places,
            penalty=np.pad(spectrum.sigma**-2.0, (0, width - spectrum.rank)),
            to_coefficients=to_coefficients,
        )

    @property
    def has_intercept(self) -> bool:
        """Whether the last column is the constant."""
        return not self.to_coefficients[-1, 1:].any()

    @cached_property
    def training(self) -> "GlmDesign":
        """The training rows alone."""
        return self.take(self.parts != TEST)

    @cached_property
    def test(self) -> "GlmDesign":
        """The test rows alone."""
        return self.take(self.parts == TEST)

    def take(self, chosen: Array) -> "GlmDesign":
        """Keep the rows where a mask is true."""
        if chosen.all():
            return self
        return replace(self, **{name: getattr(self, name)[chosen] for name in BY_ROW})

    def eta(self, theta: Array) -> Array:
        """Return each row's linear predictor."""
        return self.x @ theta + self.offsets

    def deviance(self, eta: Array) -> float:
        """Return the mean deviance, which is NaN over no rows."""
        if not len(eta):
            return np.nan
        return float(self.weights @ self.loss.deviance(eta, self.y) / self.weights.sum())

    def null(self) -> Array:
        """Return the θ that predicts the mean. It is infinite if y never leaves a bound."""
        theta = np.zeros(len(self.penalty))
        if self.has_intercept:
            rate = self.weights @ self.y / (self.weights @ np.exp(self.offsets))
            with np.errstate(divide="ignore"):
                theta[-1] = self.loss.link(rate) / self.to_coefficients[-1, 0]
        return theta

    def blocks(self) -> list[slice]:
        """Cut the rows into stretches that fit the processor's cache."""
        step = max(BLOCK // self.x.shape[1], 500)
        return [slice(start, start + step) for start in range(0, len(self.y), step)]

    def information(self, eta: Array) -> Array:
        """Return XᵀVX, which is half the Hessian of the deviance."""
        roots = np.sqrt(self.weights * self.loss.curvature(eta, self.y))
        total = np.zeros((len(self.penalty), len(self.penalty)))
        for rows in self.blocks():
            weighted = self.x[rows] * roots[rows, None]
            total += weighted.T @ weighted
        return total
