"""Every score along a dense range of λ."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics import ridge
from ridgelab.numerics.factor import Factors
from ridgelab.numerics.kfold import kfold_mse
from ridgelab.numerics.leave_one_out import loo_mse
from ridgelab.numerics.rows import Array, Rows, Truth
from ridgelab.numerics.spectrum import Spectrum

POINTS_PER_DECADE = 10
MARGIN = 1e4


@dataclass(frozen=True)
class Path:
    """Named curves over `lambdas`, which rise."""

    lambdas: Array
    curves: dict[str, Array]

    def at(self, lambdas: Array) -> "Path":
        """Return the part of the path at some of its own λ."""
        rows = np.searchsorted(self.lambdas, lambdas)
        return Path(lambdas, {name: curve[rows] for name, curve in self.curves.items()})


def search_grid(spectrum: Spectrum) -> Array:
    """Return log-spaced λ from "least squares" to "all zeros", whatever the data's units.

    The best λ is near the noise variance over a squared weight. It stays put as rows are added,
    while σ² grows with them, so the lower end is divided by their number.
    """
    if spectrum.rank == 0:
        raise InputError("Every feature is constant on the training rows: there is nothing to fit.")
    low = np.floor(np.log10(spectrum.sigma[-1] ** 2 / MARGIN / spectrum.train.rows))
    high = np.ceil(np.log10(spectrum.sigma[0] ** 2 * MARGIN))
    return np.logspace(low, high, int(high - low) * POINTS_PER_DECADE + 1)


def trace(
    spectrum: Spectrum,
    factors: Factors,
    blocks: Iterable[Rows],
    lambdas: Array,
    *,
    truth: Truth | None,
    standardize: bool,
    ordered: bool,
) -> Path:
    """Score each λ. Only leave-one-out reads the rows."""
    mean, error = kfold_mse(
        factors.folds,
        lambdas,
        intercept=spectrum.intercept,
        standardize=standardize,
        ordered=ordered,
    )
    curves = ridge.scores(spectrum, factors.test, truth, lambdas) | {
        "loo_mse": loo_mse(spectrum, blocks, lambdas),
        "kfold_mse": mean,
        "kfold_se": error,
        "curvature": l_curve_curvature(spectrum, lambdas),
    }
    return Path(lambdas, curves)


def l_curve_curvature(spectrum: Spectrum, lambdas: Array) -> Array:
    """Return the signed curvature of (log ‖r‖, log ‖w‖), which is positive at a corner.

    With ρ = ‖r‖² and η = ‖w‖², ρ′ = −λη′. Writing q = λη/ρ for the slope and e = −λη′/η, the
    second derivatives cancel and the curvature is 2q(1/e − 1 − q) / (1 + q²)^(3/2).
    """
    squares = np.square(ridge.components(spectrum, lambdas))
    eta = squares.sum(axis=1)
    with np.errstate(invalid="ignore"):  # a target with no signal has no L-curve
        q = lambdas * eta / (ridge.train_mse(spectrum, lambdas) * spectrum.train.weight)
        e = 2 * lambdas * (squares * ridge.resolvent(spectrum, lambdas)).sum(axis=1) / eta
    return 2 * q * (1 / e - 1 - q) / np.hypot(1, q) ** 3
