"""Whatever table an estimator is given, as a pandas data frame."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

ARRAYS = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan", "dtype": np.float64}
"""How scikit-learn is to check an X that is no data frame."""


def is_frame(x: Any) -> bool:
    """Say whether a table's columns have names and types of their own."""
    return isinstance(x, pd.DataFrame)


def names_of(x: Any) -> list[str]:
    """Return the names of a table's columns. Those of an array are x1, x2 and so on."""
    if is_frame(x):
        return list(map(str, x.columns.tolist()))
    return [f"x{number + 1}" for number in range(x.shape[1])]


def as_frame(x: Any, names: list[str]) -> pd.DataFrame:
    """Give a table's columns those names, without copying their values."""
    if is_frame(x):
        renamed = x.copy(deep=False)
        renamed.columns = names
        return renamed
    return pd.DataFrame(x.toarray() if sparse.issparse(x) else x, columns=names, copy=False)
