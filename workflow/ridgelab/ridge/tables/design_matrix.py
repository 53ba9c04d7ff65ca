"""The rows as the final model was fitted to them, for use in other tools."""

import numpy as np
import pandas as pd

from ridgelab.data.dataset import Dataset
from ridgelab.errors import InputError
from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.rows import stack

MOST_VALUES = 100_000_000


def table(data: Dataset, spectrum: Spectrum) -> pd.DataFrame:
    """Return the scaled features, then the targets, the weight and any exposure."""
    design = data.design
    if design.is_sparse:
        raise InputError("design_matrix is dense, and is not written for a model of sparse terms.")
    size = len(data.parts) * len(design.features)
    if size > MOST_VALUES:
        raise InputError(f"design_matrix would have {size:,} values; the limit is {MOST_VALUES:,}.")

    rows = stack([block.training() for block in data.encoded()])
    values = rows.values / np.append(data.scale(spectrum), np.ones(len(design.targets)))
    beside = {"(weight)": rows.weights}
    if data.family.takes_exposure:
        exposure = data.units.exposure
        beside["(exposure)"] = np.ones(len(rows)) if exposure is None else exposure[rows.places]
    names = [*design.features, *(f"(target) {name}" for name in design.targets), *beside]
    return pd.DataFrame(np.column_stack([values, *beside.values()]), columns=names)
