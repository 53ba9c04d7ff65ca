"""The data again, from other seeds: drawn anew from the recipe, or resampled from the rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ridgelab.numerics import resample, synthetic
from ridgelab.numerics.factor import Factors, factorise, merge
from ridgelab.numerics.refinement import refined
from ridgelab.numerics.rows import Rows, Truth
from ridgelab.numerics.spectrum import Spectrum, decompose
from ridgelab.storage.dataset import Dataset
from ridgelab.storage.records import read_spectrum


@dataclass(frozen=True)
class Replicate:
    seed: int
    rows: Rows
    truth: Truth | None
    factors: Factors
    spectrum: Spectrum


def replicates(
    data: list[Path], spectrum: Path, drawing: dict[str, Any], seeds: list[int]
) -> Iterator[Replicate]:
    original = read_spectrum(spectrum)[0]
    draws: Iterator[tuple[Rows, Truth | None]]
    if recipe := drawing.get("recipe"):
        split = drawing["test_fraction"], drawing["folds"]
        draws = (
            synthetic.generate(synthetic.Recipe(**recipe | {"seed": s}), *split) for s in seeds
        )
    else:
        stride = -(-original.train.rows // drawing["max_rows"])
        pool = resample.thin(Dataset(*data), stride)
        draws = ((resample.bootstrap(pool, seed), None) for seed in seeds)
    for seed, (rows, truth) in zip(seeds, draws, strict=True):
        factors = factorise([rows], original.intercept)
        decomposed = decompose(merge(factors.folds), original.intercept, drawing["standardize"])
        yield Replicate(seed, rows, truth, factors, refined(decomposed, [rows]))
