"""A loss along λ: each fit starts from the last, and none is repeated to leave a row out."""

from collections.abc import Iterator

import numpy as np

from ridgelab.numerics.glm.design import GlmDesign
from ridgelab.numerics.glm.newton import LOOSE, Solution, solve
from ridgelab.numerics.rows import TEST, Array

MARGIN = 1e3
"""How far the path reaches beyond the curvatures of the loss."""

SMALL = 2e6
"""Rows times squared columns, up to which the path is the denser."""


def descending(rows: GlmDesign, dense: bool = True) -> Iterator[Solution]:
    """Yield fits from "only the intercept" to "no penalty", or until the rows are fitted exactly.

    The range follows the spectrum of the loss's curvature. Where rows are separated that keeps
    falling, and so may the error, so the path ends at a thousandth of one row's share of it.
    """
    thetas = [rows.null()]
    null_eta = rows.eta(thetas[0])
    null_deviance = rows.deviance(null_eta)
    information = rows.information(null_eta)

    penalised = rows.penalty > 0
    curvatures = information.diagonal()[penalised] / rows.penalty[penalised]
    top = np.ceil(np.log10(curvatures.max() * MARGIN))
    bottom = np.log10(curvatures.min() / (MARGIN * len(null_eta)))
    per_decade = 8 if dense and rows.x.size * len(rows.penalty) <= SMALL else 3

    for lam in 10 ** np.arange(top, bottom, -1 / per_decade):
        guess = 2 * thetas[-1] - thetas[-2] if len(thetas) > 2 else thetas[-1]
        fit = solve(rows, float(lam), start=guess, information=information, tolerance=LOOSE)
        yield fit
        thetas = [*thetas[-2:], fit.theta]
        information = fit.information
        is_exact = rows.deviance(fit.eta) < 1e-4 * null_deviance
        if fit.diverged or fit.lost_df < 1 / MARGIN or is_exact:
            return


def scores_in_sample(fit: Solution, test: GlmDesign) -> dict[str, float]:
    """Score a fit. Deviances are means, except `deviance`, which is the training rows' sum."""
    rows = fit.rows
    mean_deviance = rows.deviance(fit.eta)
    return {
        "df": fit.df,
        "weight_norm": float(np.sqrt(rows.penalty @ fit.theta**2)),
        "deviance": mean_deviance * rows.weights.sum(),
        "train_deviance": mean_deviance,
        "test_deviance": test.deviance(test.eta(fit.theta)),
    }


def scores(fit: Solution, test: GlmDesign) -> dict[str, float]:
    """Score a fit in sample, and by approximate leave-one-out."""
    left_out, leverage = fit.left_out()
    return scores_in_sample(fit, test) | {
        "loo_deviance": fit.rows.deviance(left_out),
        "high_leverage": float(np.mean(leverage > 0.5)),
    }


def folds(rows: GlmDesign, ordered: bool) -> Iterator[tuple[Array, GlmDesign]]:
    """Yield a mask of each fold with the rows that predict it, unless y never varies in those."""
    for fold in np.unique(rows.parts[rows.parts != TEST]):
        others = rows.parts < fold if ordered else rows.parts != fold
        if not others.any():
            continue
        rest = rows.take(others)
        if np.isfinite(rest.null()).all():
            yield rows.parts == fold, rest


def kfold(rows: GlmDesign, lambdas: Array, thetas: Array, ordered: bool) -> tuple[Array, Array]:
    """Return the pooled deviance and its standard error. `thetas` are the fits to all the rows."""
    has_free_columns = (rows.penalty == 0).sum() > rows.has_intercept
    errors = []
    weights = []
    for in_fold, rest in folds(rows, ordered):
        held_out = rows.take(in_fold)
        shift = np.zeros_like(thetas[0])
        information = None
        deviances = []
        for lam, theta in zip(lambdas, thetas, strict=True):
            fit = solve(rest, lam, start=theta + shift, information=information, tolerance=LOOSE)
            shift = fit.theta - theta
            information = fit.information
            settled = _least_norm(fit) if has_free_columns else fit.theta
            deviances.append(held_out.deviance(held_out.eta(settled)))
        errors.append(deviances)
        weights.append(held_out.weights.sum())
    return pooled(errors, weights, len(lambdas))


def pooled(errors: list[list[float]], weights: list[float], count: int) -> tuple[Array, Array]:
    """Return the mean over the folds of each of `count` errors, and its standard error."""
    nothing = np.full(count, np.nan)
    mean = np.average(errors, axis=0, weights=weights) if errors else nothing
    if len(errors) < 2:
        return mean, nothing
    spread = np.average(np.square(errors - mean), axis=0, weights=weights)
    return mean, np.sqrt(spread / (len(errors) - 1))


def by_fold(fit: Solution, ordered: bool) -> tuple[Array, Array]:
    """Return each row's η from a fit without its fold, and the drift of that fit's intercept."""
    rows = fit.rows
    eta = np.full(len(fit.eta), np.nan)
    drift = np.zeros(len(fit.eta))
    for in_fold, rest in folds(rows, ordered):
        refit = solve(rest, fit.lam, start=fit.theta, tolerance=LOOSE)
        everywhere = rows.eta(_least_norm(refit))
        eta[in_fold] = everywhere[in_fold]
        if rows.has_intercept:
            drift[in_fold] = np.average(everywhere - fit.eta, weights=fit.curvatures)
    return eta, drift


def _least_norm(fit: Solution) -> Array:
    """Return the θ of least norm among those that fit a fold's rows alike.

    Those rows may lack a column. With no penalty on it, Newton's method would leave its coefficient
    wherever the start and the rounding put it.
    """
    rows = fit.rows
    weighted = rows.x * np.sqrt(rows.weights)[:, None]
    is_shrunk = fit.lam * rows.penalty > 0
    squares, directions = np.linalg.eigh(weighted.T @ weighted + np.diag(is_shrunk))
    undetermined = directions[:, squares < 1e-10]
    if not undetermined.size:
        return fit.theta
    lengths = rows.penalty.copy()
    lengths[rows.penalty == 0] = 1 / rows.weights.sum()  # as for a standardised column
    if rows.has_intercept:
        lengths[-1] = 0
    roots = np.sqrt(lengths)
    excess, *_ = np.linalg.lstsq(undetermined * roots[:, None], fit.theta * roots)
    return fit.theta - undetermined @ excess
