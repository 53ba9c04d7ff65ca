"""The model at the selected λ, as a table that also holds all that predictions need."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.design.dataset import Dataset
from ridgelab.design.design import INTERCEPT, Design
from ridgelab.design.terms.registry import as_saved
from ridgelab.design.terms.remainder import Remainder
from ridgelab.numerics.prediction_errors import Errors
from ridgelab.numerics.rows import TEST, Array
from ridgelab.regression.assessment import Assessment, Assessments
from ridgelab.regression.families import DEFAULT
from ridgelab.regression.fit import Model
from ridgelab.regression.promise import training
from ridgelab.regression.saved import packed
from ridgelab.regression.solvers.solver import Fit, Fits
from ridgelab.regression.standard_errors import covariance, method_for
from ridgelab.regression.widths import calibrations
from ridgelab.workflow.tables import Tables, stacked

MOST_COVARIED = 300
"""A model of more features does not store their covariance."""

MOST_PACKED = 1500
"""The same for a model of curves, which stores it more tightly."""

MODEL_FORMAT = 4
"""A reader of an earlier format would miss its trends, its limits and the widths of its rows."""

FEW_VALUES = 50
"""If a target has no more different values, all of them whole, so are the ends of its intervals."""

SCORES = ["df", "train_mse", "test_mse", "deviance", "train_deviance", "test_deviance"]


@dataclass(frozen=True)
class Saving:
    """The settings that a model keeps."""

    level: float
    dialect: dict[str, Any]

    weighting: str
    intervals: str

    file: str | None
    """The name of the table that it was fitted on."""


def tables(model: Model, assessments: Assessments, saving: Saving) -> Tables:
    """Save the model of the training rows, and score it, beside the fit with no penalty."""
    return {
        "model": _saved(model, assessments, saving, ["ridge", "least_squares"]),
        "model_scores": stacked(model.design.targets, map(_scores, model.fits, assessments)),
    }


def final(model: Model, assessments: Assessments, saving: Saving) -> pd.DataFrame:
    """Save the model that predicts."""
    return _saved(model, assessments, saving, models=["ridge"])


def _saved(
    model: Model,
    assessments: Assessments,
    saving: Saving,
    models: list[str],
) -> pd.DataFrame:
    """Return the coefficients, with all else that predictions need in the frame's `attrs`."""
    data = model.data
    design = model.design
    fits = model.fits
    frame = _coefficients(data, fits, model.spectrum.intercept, models)
    frame.attrs = {
        "format_version": MODEL_FORMAT,
        "target": design.outcome.column or design.targets[0],
        "lambda": fits[0].ridge.lam,
        "criterion": fits[0].criterion,
        "rows": model.spectrum.train.rows,
        "targets": list(_targets(model, assessments, saving)),
        "log": design.outcome.log,
        "level": saving.level,
        "columns": design.saved_columns(),
        "id": design.id,
        "header": design.sources if saving.dialect["header_row"] == "none" else [],
        "dialect": saving.dialect,
        "file": saving.file,
        "training": training(model, assessments).as_saved(),
    }
    if (design.is_chosen or design.is_sparse or design.orders) and not data.reduction:
        frame.attrs |= {
            "terms": [as_saved(term) for term in design.terms],
            "means": model.solver.feature_moments()[0].tolist(),
        }
    if data.family.name != DEFAULT:
        frame.attrs |= {
            "family": data.family.name,
            "classes": list(design.outcome.classes),
            "exposure": design.outcome.exposure,
            **_covariance(model, assessments, saving),
            "dispersion": 1.0 if data.family.is_joint else assessments[0].dispersion(),
            "parameters": asdict(data.family),
        }
    return frame


def _coefficients(data: Dataset, fits: Fits, intercept: bool, models: list[str]) -> pd.DataFrame:
    nothing = np.full_like(fits[0].ridge.coefficients, np.nan)
    fitted = [
        fit.estimates[model].coefficients if model in fit.estimates else nothing
        for fit in fits
        for model in models
    ]
    first = 0 if intercept else 1
    values = data.with_intercepts(np.array(fitted))[:, first:]
    features = [INTERCEPT, *data.design.features][first:]
    by_target = (
        pd.DataFrame({"feature": features, **dict(zip(models, own, strict=True))})
        for own in np.split(values, len(fits))
    )
    return stacked(data.design.targets, by_target)


def _targets(model: Model, assessments: Assessments, saving: Saving) -> Iterator[dict[str, Any]]:
    """Yield what turns each target's linear predictor into a prediction and its interval."""
    is_joint = model.data.family.is_joint
    learnt = calibrations(model, assessments)
    for name, found in zip(model.design.targets, assessments, strict=True):
        floor, ceiling = found.limits
        saved = {
            "name": name,
            "lambda": found.lam,
            "smearing": found.smearings[0].factor,
            "floor": floor,
            "ceiling": ceiling,
            "errors": vars(Errors([], 0) if is_joint else found.errors()),
        }
        if saving.intervals == "local" and not is_joint:
            for_new_rows, *for_known_groups = map(asdict, next(learnt))
            saved["widths"] = for_new_rows["widths"]
            if not found.family.has_classes:
                saved["local_errors"] = for_new_rows["local_errors"]
                saved["known_groups"] = next(iter(for_known_groups), None)
                saved["range"] = found.possible_range()
                saved["is_whole"] = _is_whole(found)
        yield saved


def _is_whole(found: Assessment) -> bool:
    """Say whether a target is a count, or one of a few whole numbers such as a rating."""
    if (found.actual % 1).any():
        return False
    distinct = len(np.unique(found.actual))
    return found.family.fixes_dispersion or distinct <= min(FEW_VALUES, len(found.actual) / 5)


def _covariance(model: Model, assessments: Assessments, saving: Saving) -> dict[str, Any]:
    """Return the coefficients' covariance as it is saved, for the interval of a probability."""
    data = model.data
    design = model.design
    fit = model.fits[0]
    most = MOST_PACKED if design.is_tuned else MOST_COVARIED
    is_too_large = design.is_sparse or design.width > most
    if not data.family.has_classes or data.family.is_joint or is_too_large:
        return {"covariance_root": None}
    method = method_for(data, fit, assessments[0], errors="auto", weighting=saving.weighting)
    root = covariance(data, model.solver, 0, fit.ridge, method).root
    if not design.is_tuned:
        return {"covariance_root": root.tolist()}
    means = model.spectrum.train.mean[: model.spectrum.p]
    return {"packed_covariance": packed(_with_bumps(root, means, design), means)}


def _with_bumps(root: Array, means: Array, design: Design) -> Array:
    """Add the error of a remainder's bumps, whose sum is all that the coefficients know of.

    On average over the rows, each degree of freedom adds as much variance to η as its mean has.
    """
    df = sum(term.df for term in design.terms if isinstance(term, Remainder))
    of_bumps = np.zeros(root.shape[1])
    of_bumps[0] = np.sqrt(df) * np.linalg.norm(root @ np.append(1, means))
    return np.vstack([root, of_bumps])


def _scores(fit: Fit, found: Assessment) -> pd.DataFrame:
    """Score both fits in sample, in the target's own units."""
    frame = pd.DataFrame(
        {"model": model, "lambda": estimate.lam}
        | {name: estimate.scores[name] for name in SCORES if name in estimate.scores}
        for model, estimate in fit.estimates.items()
    )
    if found.log:
        squares = np.square(found.observed - found.in_own_units(found.fitted))
        for name, rows in (("train_mse", found.parts != TEST), ("test_mse", found.parts == TEST)):
            weights = found.weights * (rows & found.sampled)
            frame[name] = squares[: len(frame)] @ weights / (weights.sum() or np.nan)
    return frame
