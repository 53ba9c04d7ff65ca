"""How ill-conditioned the data is, and which columns make it so."""

from pathlib import Path

import numpy as np
import pandas as pd

from ridgelab.numerics.collinearity import diagnose_columns
from ridgelab.storage.dataset import read_design
from ridgelab.storage.records import read_spectrum, selected_lambda
from ridgelab.tables.publish import Tables

WEAKEST = 50
"""Variance proportions are kept for this many components; a wide table would have millions."""


def aggregate(
    spectrum: Path, design: Path, path: Path, criterion: str, standardize: bool, split: str
) -> Tables:
    (decomposed, test), described = read_spectrum(spectrum), read_design(design)
    names, lam = described.features, selected_lambda(path, criterion)
    found = diagnose_columns(decomposed.train, decomposed.intercept, names)
    study = {
        "n_train": decomposed.train.rows,
        "n_test": test.rows if test else 0,
        "p": decomposed.p,
        "rank": decomposed.rank,
        "cond_gram": decomposed.condition(),
        "cond_gram_raw": found.cond_raw,
        "cond_gram_scaled": found.cond_scaled,
        "cond_gram_ridge": decomposed.condition(lam),
        "selected_lambda": lam,
        "summary": found.summary,
        "target": described.target,
        "intercept": decomposed.intercept,
        "standardized": standardize,
    }
    features = {
        "feature": names,
        "centre": decomposed.train.mean[:-1],
        "scale": decomposed.scale,
        "vif": found.vif,
        "true_weight": described.truth.weights if described.truth else np.nan,
    }
    components = {
        "component": np.arange(1, decomposed.rank + 1),
        "sigma": decomposed.sigma,
        "eigenvalue": decomposed.sigma**2,
        "projection": np.abs(decomposed.projection),
    }
    weakest = np.arange(found.rank)[-WEAKEST:]
    proportions = {
        "component": (weakest + 1).repeat(len(names)),
        "condition_index": found.condition_indices[weakest].repeat(len(names)),
        "feature": names * len(weakest),
        "proportion": found.proportions[:, weakest].T.ravel(),
    }
    remarks = [("note", text) for text in described.notes]
    remarks += [("warning", text) for text in described.warnings]
    if split in ("group", "time") and not criterion.startswith(("kfold", "test")):
        advice = (
            f"Only K-fold respects the split by {split}. Consider setting ridge.select to kfold."
        )
        remarks.append(("warning", advice))
    return {
        "diagnosis": pd.DataFrame([study]),
        "features": pd.DataFrame(features),
        "spectrum": pd.DataFrame(components),
        "variance_proportions": pd.DataFrame(proportions),
        "data_notes": pd.DataFrame(remarks, columns=["level", "text"], dtype=str),
    }
