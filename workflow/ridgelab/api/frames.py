"""Whatever table the Python API is given, as a pandas data frame."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from ridgelab.files.matrices import checked
from ridgelab.numerics.blocks import NARROW, is_small, require_features, require_values
from ridgelab.numerics.sparse.rows import SparseRows

ARRAYS = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan", "dtype": np.float64}
"""How scikit-learn is to check an X that is no data frame."""


def in_pandas(x: Any) -> Any:
    """Turn another library's data frame, such as one of polars, into one of pandas."""
    if is_frame(x) or not hasattr(x, "columns"):
        return x
    if hasattr(x, "__arrow_c_stream__"):
        return pa.table(x).to_pandas(date_as_object=False)
    return pd.api.interchange.from_dataframe(x) if hasattr(x, "__dataframe__") else x


def is_frame(x: Any) -> bool:
    """Say whether a table is a pandas data frame."""
    return isinstance(x, pd.DataFrame)


def names_of(x: Any) -> list[str]:
    """Return the names of a table's columns. Those of an array are x1, x2 and so on."""
    if is_frame(x):
        return list(map(str, x.columns.tolist()))
    return [f"x{number + 1}" for number in range(x.shape[1])]


def as_frame(x: Any, names: list[str]) -> pd.DataFrame:
    """Give a table's columns those names. Only a sparse matrix is copied."""
    if is_frame(x):
        renamed = x.copy(deep=False)
        renamed.columns = names
        return renamed
    if sparse.issparse(x):
        x = x.toarray()
    return pd.DataFrame(x, columns=names, copy=False)


def as_matrix(x: Any) -> SparseRows | None:
    """Return a matrix of numbers that is too large to be read as columns, and else None."""
    if sparse.issparse(x):
        require_features(x.shape[1])
        require_values(x.nnz)
        return None if is_small(*x.shape) else checked("X", SparseRows.of(x))
    if is_frame(x) or min(x.shape) <= NARROW:
        return None
    require_values(int(np.count_nonzero(x)))
    return None if np.isnan(x).any() else checked("X", SparseRows.of(x))
