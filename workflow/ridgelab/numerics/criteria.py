"""The ways to choose λ. Each returns None where the data leave it undefined."""

from collections.abc import Callable

import numpy as np

from ridgelab.numerics.path import (
    Choice,
    Curves,
    interior_minimum,
    l_curve_curvature,
    minimum,
    root_after,
    value_at,
)
from ridgelab.numerics.spectrum import Spectrum

Criterion = Callable[[Spectrum, Curves], Choice | None]

AS_GOOD = 1.01
"""An RMSE up to this many times the least is about as good."""

MINIMISES = {
    "error_norm": "error_norm",
    "signal_error_norm": "signal_error_norm",
    "null_error_norm": "null_error_norm",
    "test_mse": "test_mse",
    "loo": "loo_mse",
    "gcv": "gcv",
    "kfold": "kfold_mse",
}
"""The criteria that minimise a curve of the path, and that curve."""


def _minimiser(name: str) -> Criterion:
    return lambda _, path: minimum(path.lambdas, path.scores[MINIMISES[name]])


def null_error(_: Spectrum, path: Curves) -> Choice | None:
    """The interior minimum of the null weights' error, which tends to 0 as λ → ∞."""
    return interior_minimum(path.lambdas, path.scores["null_error_norm"])


def crossing(_: Spectrum, path: Curves) -> Choice | None:
    """The λ beyond which the signal weights carry more error than the null weights."""
    signal = path.scores["signal_error_norm"]
    gap = signal**2 - path.scores["null_error_norm"] ** 2
    rises = np.flatnonzero((gap[:-1] < 0) & (gap[1:] >= 0))
    if len(rises) == 0:
        return None
    lam = root_after(path.lambdas, gap, rises[-1])
    return Choice(lam, value_at(path.lambdas, signal**2, lam) ** 0.5)


def one_standard_error(path: Curves, curve: str = "kfold_mse") -> Choice | None:
    """The largest λ whose K-fold error is within one standard error of the best."""
    mean = path.scores[curve]
    error = path.scores["kfold_se"]
    best = minimum(path.lambdas, mean)
    if best is None or np.isnan(error).all():
        return None
    limit = best.value + value_at(path.lambdas, error, best.lam)
    if mean[-1] <= limit:
        return Choice(float(path.lambdas[-1]), float(mean[-1]), at_edge=True)
    within = np.flatnonzero(mean <= limit)
    if len(within) == 0:
        return best
    return Choice(root_after(path.lambdas, mean - limit, within[-1]), limit)


def l_curve(spectrum: Spectrum, path: Curves) -> Choice | None:
    """The corner of the L-curve: its point of greatest curvature."""
    corner = interior_minimum(path.lambdas, -path.scores["curvature"])
    if corner is None or corner.value >= 0:
        return None
    if corner.at_edge:
        return Choice(corner.lam, -corner.value, at_edge=True)
    # A corner can be sharper than the path's spacing, and looking closer needs no rows.
    closer = corner.lam * np.geomspace(0.75, 1 / 0.75, 2001)
    near = 40 * l_curve_curvature(spectrum, closer[::40]).argmax()
    closest = closer[max(near - 40, 0) : near + 41]
    curvature = l_curve_curvature(spectrum, closest)
    return Choice(float(closest[curvature.argmax()]), float(curvature.max()))


def discrepancy(spectrum: Spectrum, path: Curves, noise: float | None) -> Choice | None:
    """The λ at which the training rows' RMSE equals the noise, or else its estimate s."""
    if noise is None and spectrum.spare_rows <= 0:
        return None
    train = spectrum.train
    errors = path.scores["train_mse"]
    if noise is None:
        noise = np.sqrt(spectrum.residual / spectrum.spare_rows * train.rows / train.weight)
    within = int((errors <= noise**2).sum())
    if within in (0, len(errors)):
        edge = -1 if within else 0
        return Choice(float(path.lambdas[edge]), float(errors[edge]), at_edge=True)
    return Choice(root_after(path.lambdas, errors - noise**2, within - 1), noise**2)


def hoerl_kennard_baldwin(spectrum: Spectrum, _: Curves) -> Choice | None:
    """(p − 2)s² / ‖b‖², with b the least-squares weights."""
    return _plug_in(spectrum, float(np.square(spectrum.projection / spectrum.sigma).sum()))


def lawless_wang(spectrum: Spectrum, _: Curves) -> Choice | None:
    """(p − 2)s²m / ‖Zb‖². The mean squared column length m is n on standardised columns."""
    varying = np.flatnonzero(spectrum.v.any(axis=1))
    penalised = np.setdiff1d(varying, spectrum.unpenalized)
    mean_length = np.square(spectrum.sigma).sum() / len(penalised)
    return _plug_in(spectrum, float(np.square(spectrum.projection).sum() / mean_length))


def _plug_in(spectrum: Spectrum, signal: float) -> Choice | None:
    if spectrum.rank <= 2 or spectrum.train.rows <= spectrum.p + spectrum.intercept or not signal:
        return None
    noise_variance = spectrum.residual / spectrum.spare_rows
    return Choice((spectrum.rank - 2) * noise_variance / signal, noise_variance)


CRITERIA: dict[str, Criterion] = {
    "error_norm": _minimiser("error_norm"),
    "signal_error_norm": _minimiser("signal_error_norm"),
    "null_error_norm": null_error,
    "crossing": crossing,
    "test_mse": _minimiser("test_mse"),
    "loo": _minimiser("loo"),
    "gcv": _minimiser("gcv"),
    "kfold": _minimiser("kfold"),
    "kfold_1se": lambda _, path: one_standard_error(path),
    "l_curve": l_curve,
    "hkb": hoerl_kennard_baldwin,
    "lawless_wang": lawless_wang,
}
NEEDS_TRUTH = ("error_norm", "signal_error_norm", "null_error_norm", "crossing")


def choose(spectrum: Spectrum, path: Curves) -> dict[str, Choice | None]:
    """Apply every criterion, leaving out those that need true weights if there are none."""
    has_truth = not np.isnan(path.scores["error_norm"]).all()
    return {
        name: criterion(spectrum, path)
        for name, criterion in CRITERIA.items()
        if has_truth or name not in NEEDS_TRUTH
    }


def about_as_good(path: Curves, name: str, best: Choice | None) -> tuple[float, float]:
    """Return the range of λ, around a criterion's choice, whose RMSE is within 1% of the least.

    For a deviance, that is 2%.
    """
    if best is None or name not in ("loo", "gcv", "kfold", "test_mse", "test_deviance"):
        return np.nan, np.nan
    if "deviance" in path.scores:
        curve = f"{name.removesuffix('_deviance')}_deviance"
    else:
        curve = MINIMISES[name]
    lambdas = path.lambdas
    excess = path.scores[curve] - best.value * AS_GOOD**2
    below = np.flatnonzero((excess > 0) & (lambdas < best.lam))
    above = np.flatnonzero((excess > 0) & (lambdas > best.lam))
    low = root_after(lambdas, excess, below[-1]) if len(below) else 0.0
    high = root_after(lambdas, excess, above[0] - 1) if len(above) else np.inf
    return min(low, best.lam), max(high, best.lam)


def choose_among(path: Curves) -> dict[str, float | None]:
    """Return the best of a path's own λ, as a study with a fixed grid would report it."""
    best: dict[str, float | None] = {}
    for name, curve in MINIMISES.items():
        values = path.scores[curve]
        best[name] = None if np.isnan(values).all() else float(path.lambdas[np.nanargmin(values)])
    return best
