"""The fits at the configured λ."""

from pathlib import Path

import numpy as np
import pandas as pd

from ridgelab.numerics.leave_one_out import loo_mse
from ridgelab.storage.cache import read_record
from ridgelab.storage.dataset import INTERCEPT, Dataset, read_design
from ridgelab.storage.records import read_spectrum
from ridgelab.tables.publish import Tables


def aggregate(fits: list[Path], data: list[Path], spectrum: Path) -> Tables:
    dataset, decomposed = Dataset(*data), read_spectrum(spectrum)[0]
    records = [read_record(path) for path in fits]
    lambdas = np.array([record["lambda"] for record in records])
    scores = pd.DataFrame([record["scores"] for record in records])
    scores.insert(0, "lambda", lambdas)
    # Leave-one-out needs the rows, so all the λ share one pass here.
    scores.insert(3, "loo_mse", loo_mse(decomposed, dataset, lambdas))
    scores["is_minimum"] = [record["is_minimum"] for record in records]

    first = 0 if decomposed.intercept else 1
    features = [INTERCEPT, *read_design(dataset.design).features][first:]
    values = [np.append(record["intercept"], record["slopes"])[first:] for record in records]
    coefficients = {
        "lambda": lambdas.repeat(len(features)),
        "feature": features * len(lambdas),
        "value": np.concatenate(values),
    }
    return {"ridge_fits": scores, "coefficients": pd.DataFrame(coefficients)}
