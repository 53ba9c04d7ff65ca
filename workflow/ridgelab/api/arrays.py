"""The arrays and data frames that the Python API is given, checked and made into a data set."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from ridgelab.design.dataset import Dataset, Units
from ridgelab.design.design import Design, Outcome
from ridgelab.design.linear_terms import linear_terms
from ridgelab.errors import InputError
from ridgelab.numerics.folds import at_random
from ridgelab.numerics.rows import (
    LARGEST,
    NARROW,
    Array,
    Rows,
    is_small,
    require_features,
    require_spectrum,
    require_values,
)
from ridgelab.numerics.sparse_rows import SparseRows
from ridgelab.reading.column import Numbers
from ridgelab.reading.typed import checked_sparse, numbered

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
        return None if is_small(*x.shape) else checked_sparse("X", SparseRows.of(x))
    if is_frame(x) or min(x.shape) <= NARROW:
        return None
    require_values(int(np.count_nonzero(x)))
    return None if np.isnan(x).any() else checked_sparse("X", SparseRows.of(x))


@dataclass(frozen=True, kw_only=True)
class Borrowed(Dataset):
    """A wide table, whose features stay in the caller's own array."""

    matrix: Array
    targets: Rows

    def features(self) -> list[Array]:
        return [self.matrix]

    def features_and_targets(self) -> tuple[list[Array], Rows]:
        return [self.matrix], replace(self.targets, parts=self.parts)


def dataset(
    x: Any,
    y: Any,
    weights: Any,
    folds: int = 1,
    seed: int = 0,
    several: bool = False,
    log: bool = False,
) -> Dataset:
    """Make a data set of plain numbers. With `several`, y may have a column for each target."""
    x = in_pandas(x)
    features = _as_matrix(x)
    count, width = features.shape
    least = features.min(axis=0)
    greatest = features.max(axis=0)
    sizes = np.maximum(-least, greatest)
    if not sizes.max() <= LARGEST:
        checked(x, "x")  # which names the cell

    targets = np.zeros((count, 1)) if y is None else beside(x, y, "y", count, several)
    sizes = np.append(sizes, np.abs(targets).max(axis=0))
    if ((sizes > 0) & (sizes < 1 / LARGEST)).any():
        raise InputError(f"A column's values are all below {1 / LARGEST:g}. Use smaller units.")
    weight = checked_weights(x, weights, count)

    means = weight @ features / weight.sum()
    names = names_of(x if isinstance(x, pd.DataFrame) else features)
    columns = Numbers(names, np.array([means, least, greatest]))
    design = Design(
        targets=numbered("y", targets.shape[1]),
        columns=columns,
        terms=linear_terms(columns),
        outcome=Outcome(log=log),
    )
    units = Units(np.flatnonzero(weight) + 1)
    if not weight.all():
        features = features[weight > 0]
        targets = targets[weight > 0]
        weight = weight[weight > 0]
    parts = at_random(len(weight), test_fraction=0, folds=folds, seed=seed)

    if width <= NARROW:
        return Dataset([np.column_stack([features, targets, weight]).T], parts, design, units)
    rows = Rows(design.outcome.encoded(targets), weight, parts, np.arange(len(weight)))
    return Borrowed([], parts, design, units, matrix=features, targets=rows)


def _as_matrix(x: Any) -> Array:
    """Return x as floats. Floats are not copied, and their sizes are left to the caller."""
    if isinstance(x, pd.DataFrame) and _is_numeric(x):
        matrix = x.to_numpy(float)
    elif type(x) is np.ndarray and x.dtype == float:
        matrix = x
    else:
        matrix = checked(x, "x")
    if matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"x must have rows and columns; its shape is {matrix.shape}.")
    require_spectrum(*matrix.shape)
    return matrix


def is_plain_and_wide(frame: pd.DataFrame) -> bool:
    """Say whether a frame has very many columns, all of them numbers with no gap."""
    if frame.shape[1] <= NARROW or not _is_numeric(frame) or not frame.columns.is_unique:
        return False
    totals = np.ones(len(frame)) @ frame.to_numpy(float)
    return bool(np.isfinite(totals).all())


def _is_numeric(frame: pd.DataFrame) -> bool:
    return all(isinstance(kind, np.dtype) and kind.kind in "fiub" for kind in set(frame.dtypes))


def checked_weights(x: Any, weights: Any, count: int) -> Array:
    """Return each row's weight, which is 1 if none are given."""
    weight = np.ones(count) if weights is None else beside(x, weights, "weights", count).ravel()
    if (weight < 0).any() or (weight > 0).sum() < 2:
        raise InputError(
            "A fit needs at least 2 rows whose weight is above zero, and no negative weight."
        )
    return weight


def require_same_order(x: Any, values: Any, name: str) -> None:
    """Refuse values that have the labels of x in another order, since rows are matched by place."""
    ours = getattr(x, "index", None)
    theirs = getattr(values, "index", None)
    if not (isinstance(ours, pd.Index) and isinstance(theirs, pd.Index)):
        return
    if not ours.equals(theirs) and set(ours) == set(theirs):
        column = f" (column {values.name!r})" if getattr(values, "name", None) else ""
        raise InputError(
            f"{name}{column} has the index of x in another order. Pass {name}.loc[x.index] to "
            f"match rows by label, or {name}.to_numpy() to match them by position."
        )


def beside(x: Any, values: Any, name: str, count: int, several: bool = False) -> Array:
    """Return values that go with the rows of x, as one column or, if allowed, `several`."""
    require_same_order(x, values, name)
    array = checked(values, name)
    columns = array.shape[-1] if several and array.shape else 1
    if array.shape not in ((count,), (count, columns)):
        raise InputError(
            f"{name} must have one value for each of the {count} rows; its shape is {array.shape}."
        )
    return array.reshape(count, -1)


def checked(values: Any, name: str) -> Array:
    """Return an argument as floats, or name the first cell that is no finite number."""
    if isinstance(values, pd.DataFrame) and not _is_numeric(values):
        return np.column_stack([checked(column, name) for _, column in values.items()])
    label = values.name if isinstance(values, pd.Series) else None
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        raise InputError(
            f"Column {label!r} of {name} is categorical. Encode it as dummies, or make it a number."
        )
    if sparse.issparse(values) and values.ndim == 2:
        require_spectrum(*values.shape)
    try:
        array, absent = _as_floats(values)
    except (TypeError, ValueError) as error:
        where = name if label is None else f"Column {label!r} of {name}"
        raise InputError(f"{where} must hold real numbers: {error}") from None

    refused = np.argwhere(absent | ~(np.abs(array) <= LARGEST))
    if len(refused):
        place = tuple(refused[0].tolist())
        if isinstance(values, pd.DataFrame):
            label = values.columns[place[1]]
        shown = "missing" if absent[place] and not np.isnan(array[place]) else array[place]
        column = "" if label is None else f", in column {label!r},"
        raise InputError(
            f"{name}{list(place)}{column} is {shown}. "
            f"Values must be present, finite, and at most {LARGEST:g} in size."
        )
    return array


def _as_floats(values: Any) -> tuple[Array, Array]:
    """Return the values, and a mask of those that are missing or masked."""
    plain = values.toarray() if sparse.issparse(values) else np.asarray(values)
    absent = pd.isna(plain) | np.ma.getmaskarray(values if np.ma.isMA(values) else plain)
    if plain.dtype.kind == "c":
        raise TypeError("they are complex")
    if plain.dtype == object:
        plain = np.where(absent, np.nan, plain)
    return plain.astype(float), absent
