"""The closed-form fit at one λ."""

from pathlib import Path

import numpy as np

from ridgelab.numerics import ridge
from ridgelab.storage.cache import write_record
from ridgelab.storage.dataset import read_design
from ridgelab.storage.records import read_spectrum


def run(spectrum: Path, design: Path, lam: float, output: Path) -> None:
    decomposed, test = read_spectrum(spectrum)
    lambdas = np.array([lam])
    scores = ridge.scores(decomposed, test, read_design(design).truth, lambdas)
    slopes = ridge.coefficients(decomposed, lambdas)
    record = {
        "lambda": lam,
        "scores": {name: float(values[0]) for name, values in scores.items()},
        "is_minimum": ridge.has_minimum(decomposed, lam),
        "intercept": float(ridge.intercepts(decomposed, slopes)[0]),
        "slopes": slopes[0],
    }
    write_record(output, record)
