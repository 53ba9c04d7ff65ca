"""How ill-conditioned the data is, and which columns make it so."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from ridgelab.design.dataset import Dataset
from ridgelab.design.design import Design
from ridgelab.errors import Note, Wording, warning
from ridgelab.numerics.collinearity import Diagnosis, diagnose_columns, diagnose_wide, exact_terms
from ridgelab.numerics.factor import factorise, merge
from ridgelab.numerics.prediction_errors import count_of
from ridgelab.numerics.rows import TEST
from ridgelab.numerics.spectrum import Spectrum, decompose
from ridgelab.regression.fit import Model
from ridgelab.regression.solvers.solver import FIXED, LIKELIHOOD, Solver
from ridgelab.workflow.tables import Tables, stacked

WEAKEST = 50
"""Variance proportions are kept for this many components; a wide table would have millions."""

WEAKEST_IF_WIDE = 8


def diagnose(data: Dataset, spectrum: Spectrum, names: list[str]) -> Diagnosis:
    """Measure the conditioning of the features, which have those names."""
    if not data.reduction:
        return diagnose_columns(spectrum.train, spectrum.intercept, names)
    spread = spectrum.to_u
    scale = data.reduction.scale
    without_intercept = np.pad(spread, [(0, 0), (1, 0)])
    variances = data.sums_of_squares(without_intercept)[1:] * scale**2
    weakest = data.expanded(spread[: spectrum.rank][-WEAKEST_IF_WIDE:]) * scale
    return diagnose_wide(spectrum, weakest, variances, names)


def tables(
    model: Model,
    line: Design,
    standardize: bool,
    split: str,
    word: Wording,
) -> Tables:
    """Diagnose the features, with each row weighted by the loss's curvature at the fit.

    A model with curves is diagnosed by its `line`, whose features are the user's own columns.
    """
    data = model.data
    design = model.design
    solver = model.solver
    fits = model.fits
    fitted = solver.spectrum_at(data, fits[0].ridge)
    plain = solver.spectrum
    spectrum = fitted
    if design.operator is not None:  # whose spectrum is not that of the features
        targets = len(design.targets)
        plain = spectrum = decompose(
            fitted.train, fitted.intercept, fitted.standardize, (), targets
        )
    dense = [] if line.is_large else [term for term in line.terms if not term.is_sparse]
    if design.has_group_effects:  # which would repeat any column that is constant within groups
        dense = [term for term in dense if not data.own_columns[term.columns[0]].is_group]
    if design.is_tuned and dense:
        line = replace(line, terms=dense, outcome=design.outcome, notes=design.notes)
        data = replace(data, design=line)
        plain = spectrum = spectrum_of_line(data, fitted.intercept, standardize)
    width = data.design.width
    is_measured = not data.design.is_sparse
    found = diagnose(data, spectrum, data.design.features) if is_measured else _unmeasured(width)
    lambdas = [fit.ridge.lam for fit in fits]
    study = {
        "n_train": spectrum.train.rows,
        "n_test": int((data.parts == TEST).sum()),
        "p": width,
        "rank": spectrum.rank + spectrum.free_rank if is_measured else np.nan,
        "cond_gram": spectrum.condition(0, width) if is_measured else np.nan,
        "cond_gram_raw": found.cond_raw,
        "cond_gram_scaled": found.cond_scaled,
        "cond_gram_ridge": [
            np.nan if design.is_sparse else fitted.condition(lam, design.width) for lam in lambdas
        ],
        "selected_lambda": lambdas,
        "summary": found.summary,
        "target": design.targets,
        "intercept": spectrum.intercept,
        "standardized": standardize,
        "transform": "log" if design.outcome.log else "none",
        "family": data.family.name,
        "effects": design.effects,
        "parameters": json.dumps(asdict(data.family)),
        "fitted_features": design.width,
        "is_sparse": design.is_sparse,
        "has_operator": design.operator is not None,
    }
    notes = list(data_notes(data, plain))
    criterion = fits[0].criterion
    if split in ("group", "time") and not criterion.startswith(
        ("kfold", "test", FIXED, LIKELIHOOD)
    ):
        notes.append(warning("criterion_ignores_split", criterion=criterion, split=split))
    return {
        "diagnosis": pd.DataFrame(study),
        "features": _features(data, solver, plain, found),
        "spectrum": _components(data, fitted),
        "variance_proportions": _proportions(data, spectrum, found),
        "data_notes": word(notes),
    }


def _unmeasured(width: int) -> Diagnosis:
    return Diagnosis(
        rank=0,
        cond_raw=np.nan,
        cond_scaled=np.nan,
        vif=np.full(width, np.nan),
        condition_indices=np.empty(0),
        proportions=np.empty((width, 0)),
        summary="",
    )


def spectrum_of_line(data: Dataset, intercept: bool, standardize: bool) -> Spectrum:
    """Decompose a linear design's training rows, for its diagnosis alone."""
    training = (replace(block, parts=np.minimum(block.parts, 0)) for block in data)
    return decompose(
        merge(factorise(training, intercept).folds),
        intercept=intercept,
        standardize=data.standardized(standardize),
        targets=len(data.design.targets),
    )


def data_notes(data: Dataset, spectrum: Spectrum) -> Iterator[Note]:
    """Yield the notes on how the table was read, and on any target that its columns give away."""
    yield from data.design.notes
    if data.reduction or data.design.is_tuned or data.design.is_sparse or data.family.is_joint:
        return
    distinct = count_of(data.units.of(np.flatnonzero(data.parts >= 0)))
    if data.units.are_copies and distinct <= 2 * data.width:
        return  # so few distinct rows are fitted exactly by chance
    for target, own in zip(data.design.targets, spectrum.each, strict=True):
        if terms := exact_terms(own, data.design.features):
            yield warning("leak", target=target, terms=terms)


def _features(data: Dataset, solver: Solver, spectrum: Spectrum, found: Diagnosis) -> pd.DataFrame:
    design = data.design
    train = spectrum.train
    scale = data.scale(spectrum)
    if design.is_sparse:
        centre, variances = solver.feature_moments()
        deviation = np.sqrt(variances)
        scale = solver.feature_scales(data)
    elif data.reduction:
        centre = data.reduction.centre
        deviation = data.reduction.deviation
    else:
        centre = train.mean[: spectrum.p]
        deviation = np.linalg.norm(train.r[:, : spectrum.p], axis=0) / np.sqrt(train.weight)
    return pd.DataFrame(
        {
            "feature": design.features,
            "centre": centre,
            "scale": scale,
            "vif": found.vif,
            "true_weight": design.truth.weights if design.truth else np.nan,
            "deviation": deviation,
            "penalized": design.penalized,
        }
    )


def _components(data: Dataset, spectrum: Spectrum) -> pd.DataFrame:
    shared = pd.DataFrame(
        {
            "component": np.arange(spectrum.rank) + 1,
            "sigma": spectrum.sigma,
            "eigenvalue": spectrum.sigma**2,
        }
    )
    by_target = (shared.assign(projection=np.abs(each)) for each in spectrum.projections)
    return stacked(data.design.targets, by_target)


def _proportions(data: Dataset, spectrum: Spectrum, found: Diagnosis) -> pd.DataFrame:
    names = data.design.features
    indices = found.condition_indices[-WEAKEST:]
    rank = spectrum.rank if data.reduction else found.rank
    numbers = np.arange(rank - min(len(indices), rank), rank) + 1
    return pd.DataFrame(
        {
            "component": numbers.repeat(len(names)),
            "condition_index": indices.repeat(len(names)),
            "feature": names * len(indices),
            "proportion": found.proportions[:, -WEAKEST:].T.ravel(),
        }
    )
