"""How much the choice of λ and the coefficients move from one replicate to the next."""

from pathlib import Path

import pandas as pd

from ridgelab.storage.cache import read_record
from ridgelab.storage.dataset import read_design
from ridgelab.tables.publish import Tables

CHOICES = {"seed": "int64", "criterion": "str", "lambda": "float64", "at_edge": "bool"}
WEIGHTS = ("ridge", "least_squares", "true_weight")


def aggregate(batches: list[Path], design: Path) -> Tables:
    fits = [fit for path in batches for fit in read_record(path)["fits"]]
    features = read_design(design).features
    choices = [{"seed": fit["seed"], **choice} for fit in fits for choice in fit["choices"]]
    coefficients = {
        "seed": pd.Series([fit["seed"] for fit in fits for _ in features], dtype="int64"),
        "feature": pd.Series(features * len(fits), dtype="str"),
    }
    for name in WEIGHTS:
        values = [value for fit in fits for value in fit[name] or [None] * len(features)]
        coefficients[name] = pd.Series(values, dtype="float64")
    return {
        "replicate_lambdas": pd.DataFrame(choices, columns=list(CHOICES)).astype(CHOICES),
        "replicate_coefficients": pd.DataFrame(coefficients),
    }
