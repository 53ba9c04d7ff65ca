"""The model at the selected λ, beside least squares."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.numerics import ridge
from ridgelab.storage.dataset import INTERCEPT, read_design
from ridgelab.storage.records import read_spectrum, selected_lambda
from ridgelab.tables.publish import Tables


def aggregate(
    spectrum: Path, design: Path, path: Path, criterion: str, dialect: dict[str, Any]
) -> Tables:
    (decomposed, test), described = read_spectrum(spectrum), read_design(design)
    lambdas = np.array([selected_lambda(path, criterion), 0.0])
    slopes = ridge.coefficients(decomposed, lambdas)
    model = pd.DataFrame(
        {"feature": described.features, "ridge": slopes[0], "least_squares": slopes[1]}
    )
    if decomposed.intercept:
        first = pd.DataFrame(
            [[INTERCEPT, *ridge.intercepts(decomposed, slopes)]], columns=model.columns
        )
        model = pd.concat([first, model], ignore_index=True)
    model.attrs = {
        "target": described.target,
        "lambda": lambdas[0],
        "criterion": criterion,
        "columns": [vars(column) for column in described.columns],
        "dialect": dialect,
    }
    scores = ridge.scores(decomposed, test, None, lambdas)
    compared = {"model": ["ridge", "least_squares"], "lambda": lambdas}
    compared |= {name: scores[name] for name in ("df", "train_mse", "test_mse")}
    return {"model": model, "model_scores": pd.DataFrame(compared)}
