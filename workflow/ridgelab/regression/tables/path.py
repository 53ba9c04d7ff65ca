"""The λ path, and the criteria side by side."""

import numpy as np
import pandas as pd

from ridgelab.design.dataset import Dataset
from ridgelab.numerics import ridge
from ridgelab.numerics.criteria import about_as_good
from ridgelab.numerics.path import POINTS_PER_DECADE, Choice, search_grid
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.regression.families.family import Totals
from ridgelab.regression.fit import Model
from ridgelab.regression.solvers.solver import Criterion, Path, Paths
from ridgelab.workflow.tables import Tables, stacked

MOST_TRACED = 5000
"""Of more features, times targets, `ridge_trace` keeps the largest at the selected λ."""

CURVES = [
    "train_mse",
    "test_mse",
    "loo_mse",
    "gcv",
    "kfold_mse",
    "curvature",
    "error_norm",
    "signal_error_norm",
    "null_error_norm",
    "squared_bias",
    "variance",
]
"""Those that `lambda_path` always has. A solver leaves null what it cannot give."""


def tables(model: Model, paths: Paths, criterion: Criterion, standardize: bool) -> Tables:
    """Put the criteria side by side, with the path that they chose on."""
    targets = model.design.targets
    traces = (_trace(model, target, path) for target, path in enumerate(paths))
    return {
        "lambda_choices": choices(model, paths, criterion, standardize),
        "lambda_path": stacked(targets, map(_curves, paths)),
        "ridge_trace": stacked(targets, traces),
        "filter_factors": _filter_factors(
            model.solver.spectrum_at(model.data, model.fits[0].ridge)
        ),
    }


def choices(model: Model, paths: Paths, criterion: Criterion, standardize: bool) -> pd.DataFrame:
    """Return a row for each criterion's λ."""
    by_target = []
    for target, path in enumerate(paths):
        optima = path.beside(criterion)
        found = [choice or Choice(np.nan, np.nan) for choice in optima.values()]
        lambdas = np.array([choice.lam for choice in found])
        ranges = [about_as_good(path.curves, name, choice) for name, choice in optima.items()]
        columns = {
            "criterion": list(optima),
            "lambda": lambdas,
            "value": [choice.value for choice in found],
            "at_edge": [choice.at_edge for choice in found],
            "selected": [name == path.name(criterion) for name in optima],
            "grid_lambda": np.array([path.on_grid.get(name) for name in optima], float),
            "df": np.nan,
            "test_mse": np.nan,
            "sklearn_alpha": np.nan,
            "glmnet_lambda": np.nan,
            "mass_lambda": np.nan,
            "lambda_low": [low for low, _ in ranges],
            "lambda_high": [high for _, high in ranges],
        }
        columns |= model.solver.scores_along(target, path, lambdas)
        columns |= _in_other_tools(model.data, model.spectrum.each[target], lambdas, standardize)
        frame = pd.DataFrame(columns)
        frame.loc[frame.selected & frame.df.isna(), "df"] = model.fits[target].ridge.scores["df"]
        by_target.append(frame)
    return stacked(model.design.targets, by_target)


def _in_other_tools(
    data: Dataset, spectrum: Spectrum, lambdas: Array, standardize: bool
) -> dict[str, Array]:
    """Return the same penalties as other tools count them, where they can fit the same model."""
    train = spectrum.train
    length = np.linalg.norm(train.r[:, spectrum.p + spectrum.target])
    totals = Totals(
        weight=train.weight,
        exposure=_weighted_exposure(data) or train.weight,
        target_deviation=float(length / np.sqrt(train.weight)),
    )
    is_plain = data.design.penalized.all() and data.design.operator is None
    # They scale by the centred deviation, which we do only with an intercept.
    is_alike = (spectrum.intercept or not standardize) and is_plain
    nothing = np.full(len(lambdas), np.nan)
    found = data.family.penalties_elsewhere(lambdas if is_alike else nothing, totals)

    is_all_scaled = standardize and data.design.standardized.all() and not data.design.is_tuned
    is_unweighted = train.weight == train.rows
    if data.family.is_quadratic and is_all_scaled and is_unweighted and is_plain:
        found["mass_lambda"] = lambdas
    return found


def _weighted_exposure(data: Dataset) -> float | None:
    exposure = data.units.exposure
    if exposure is None:
        return None
    blocks = (block.training() for block in data)
    return float(
        sum(
            block.weights @ data.family.worth_of_exposure(exposure[block.places])
            for block in blocks
        )
    )


def _curves(path: Path) -> pd.DataFrame:
    scores = path.curves.scores
    absent = {name: np.nan for name in CURVES if name not in scores}
    return pd.DataFrame({"lambda": path.curves.lambdas, **absent, **scores})


def _trace(model: Model, target: int, path: Path) -> pd.DataFrame:
    """Return the standardised coefficients along λ."""
    data = model.data
    lambdas, slopes = model.solver.trace(target, path)
    weights = data.expanded(np.vstack([slopes, model.fits[target].ridge.coefficients[1:]]))
    weights *= model.solver.feature_scales(data)
    most = max(MOST_TRACED // len(data.design.targets), 20)
    kept = np.sort(np.argsort(-np.abs(weights[-1]), kind="stable")[:most])
    names = [data.design.features[place] for place in kept]
    return pd.DataFrame(
        {
            "lambda": lambdas.repeat(len(kept)),
            "feature": names * len(lambdas),
            "weight": weights[:-1, kept].ravel(),
        }
    )


def _filter_factors(spectrum: Spectrum) -> pd.DataFrame:
    decades = search_grid(spectrum)[::POINTS_PER_DECADE] if spectrum.p else np.empty(0)
    return pd.DataFrame(
        {
            "lambda": decades.repeat(spectrum.rank),
            "component": np.tile(np.arange(1, spectrum.rank + 1), len(decades)),
            "sigma": np.tile(spectrum.sigma, len(decades)),
            "filter_factor": ridge.filter_factors(spectrum, decades).ravel(),
        }
    )
