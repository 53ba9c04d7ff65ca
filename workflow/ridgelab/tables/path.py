"""The λ path, and the criteria side by side."""

from pathlib import Path

import numpy as np
import pandas as pd

from ridgelab.numerics import ridge
from ridgelab.numerics.path import POINTS_PER_DECADE, search_grid
from ridgelab.storage.cache import read_record
from ridgelab.storage.dataset import read_design
from ridgelab.storage.records import read_spectrum
from ridgelab.tables.publish import Tables


def aggregate(
    spectrum: Path, design: Path, path: Path, criterion: str, standardize: bool
) -> Tables:
    (decomposed, test), record = read_spectrum(spectrum), read_record(path)
    features, train = read_design(design).features, decomposed.train

    undefined = {"lam": np.nan, "value": np.nan, "at_edge": False}
    rows = [{"criterion": name, **(c or undefined)} for name, c in record["choices"].items()]
    choices = pd.DataFrame(rows).rename(columns={"lam": "lambda"})
    chosen = choices["lambda"].to_numpy()
    scores = ridge.scores(decomposed, test, None, chosen)
    target_sd = np.linalg.norm(train.r[:, -1]) / np.sqrt(train.weight)
    choices = choices.assign(
        selected=choices.criterion == criterion,
        grid_lambda=choices.criterion.map(record["on_grid"]).astype(float),
        df=scores["df"],
        test_mse=scores["test_mse"],
        sklearn_alpha=chosen,
        glmnet_lambda=chosen * target_sd / train.weight,
        mass_lambda=chosen if standardize and train.weight == train.rows else np.nan,
    )

    search = search_grid(decomposed)
    trace = {
        "lambda": search.repeat(len(features)),
        "feature": features * len(search),
        "weight": (ridge.coefficients(decomposed, search) * decomposed.scale).ravel(),
    }
    decades = search[::POINTS_PER_DECADE]
    filters = {
        "lambda": decades.repeat(decomposed.rank),
        "component": np.tile(np.arange(1, decomposed.rank + 1), len(decades)),
        "sigma": np.tile(decomposed.sigma, len(decades)),
        "filter_factor": ridge.filter_factors(decomposed, decades).ravel(),
    }
    return {
        "lambda_choices": choices,
        "lambda_path": pd.DataFrame(
            {"lambda": record["path"]["lambdas"], **record["path"]["curves"]}
        ),
        "ridge_trace": pd.DataFrame(trace),
        "filter_factors": pd.DataFrame(filters),
    }
