"""Each criterion's λ, and the coefficients, on a batch of replicates."""

from pathlib import Path
from typing import Any

import numpy as np

from ridgelab.jobs.replicate_data import replicates
from ridgelab.numerics import criteria, ridge
from ridgelab.numerics.path import search_grid, trace
from ridgelab.storage.cache import write_record


def run(
    data: list[Path],
    spectrum: Path,
    drawing: dict[str, Any],
    ordered: bool,
    criterion: str,
    seeds: list[int],
    output: Path,
) -> None:
    fits = []
    for replicate in replicates(data, spectrum, drawing, seeds):
        decomposed, truth = replicate.spectrum, replicate.truth
        if decomposed.rank == 0:
            continue
        path = trace(
            decomposed,
            replicate.factors,
            [replicate.rows],
            search_grid(decomposed),
            truth=truth,
            standardize=drawing["standardize"],
            ordered=ordered,
        )
        choices = criteria.choose(decomposed, path)
        selected = choices[criterion]
        lambdas = np.array([selected.lam if selected else np.nan, 0.0])
        shrunk, least_squares = ridge.coefficients(decomposed, lambdas).tolist()
        fits.append(
            {
                "seed": replicate.seed,
                "choices": [
                    {"criterion": name, "lambda": c and c.lam, "at_edge": bool(c and c.at_edge)}
                    for name, c in choices.items()
                ],
                "ridge": shrunk,
                "least_squares": least_squares,
                "true_weight": truth and truth.weights.tolist(),
            }
        )
    write_record(output, {"fits": fits})
