"""A fitted model, for Python programs. It needs no scikit-learn."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ridgelab import __version__
from ridgelab.api.arrays import as_frame, in_pandas, is_frame, is_plain_and_wide, names_of
from ridgelab.design.design import INTERCEPT
from ridgelab.design.terms.remainder import Remainder
from ridgelab.design.terms.term import slices_of
from ridgelab.errors import InputError, listed
from ridgelab.numerics.rows import Array, block_rows
from ridgelab.reading.table import Ambiguities
from ridgelab.reading.typed import open_frame
from ridgelab.regression import predict
from ridgelab.regression.saved import Saved
from ridgelab.workflow.tables import write_table

MOST_NOTES = 5

LINKED = ("family", "exposure", "log")
"""What a model's metadata says of the way from η to a prediction."""


def load_model(path: str | Path) -> "Predictor":
    """Open the best model of a results folder, or a model's own file."""
    return Predictor(Saved.at(Path(path).expanduser()))


@dataclass(frozen=True, repr=False)
class Predictor:
    """Predicts new rows. With several targets, each figure has a row for each."""

    saved: Saved

    def __repr__(self) -> str:
        names = self.saved.target_columns
        which = repr(names[0]) if len(names) == 1 else f"{len(names):,} targets"
        return f"<ridge model of {which}, on {len(self.features_):,} features>"

    @property
    def lambda_(self) -> Any:
        """The penalty."""
        lambdas = np.array([target["lambda"] for target in self.saved.targets])
        return lambdas[0] if self.saved.family.is_joint else _alone(lambdas)

    @property
    def coef_(self) -> Array:
        """The coefficient of each of `features_`, in original units."""
        return _alone(self.saved.coefficients[:, 1:])

    @property
    def intercept_(self) -> Any:
        """The intercept, which is 0 if none was fitted."""
        return _alone(self.saved.coefficients[:, 0])

    @property
    def features_(self) -> list[str]:
        """The names of the features."""
        names = self.saved.table.feature
        of_one_target = names[: len(names) // len(self.saved.targets)]
        return of_one_target[of_one_target != INTERCEPT].tolist()

    def predict(self, X: Any) -> Array:
        """Return each row's prediction, with a column for each of several targets."""
        predictions = self._with_warning(X).filter(regex="^prediction")
        if self.saved.family.is_joint:
            return predictions.prediction.to_numpy(object)
        return _alone(predictions.to_numpy(float, copy=True).T).T

    def linear_predictor(self, X: Any) -> Array:
        """Return the intercept plus the weighted features, before any link or exposure."""
        plain = {key: value for key, value in self.saved.about.items() if key not in LINKED}
        plain["parameters"] = {}
        return Predictor(Saved(self.saved.table, plain)).predict(X)

    def predict_interval(self, X: Any, level: float | None = None) -> pd.DataFrame:
        """Return `lower` and `upper`, between which a new row's target falls at that level."""
        if "level" not in self.saved.about:
            raise InputError("This older model has no intervals. Fit it again for them.")
        if self.saved.family.is_joint:
            raise InputError("A model of several classes gives probabilities, and no intervals.")
        table = self._with_warning(X, level)
        return table[[name for name in table if name.startswith(("lower", "upper"))]]

    def predictions(self, X: Any, level: float | None = None) -> pd.DataFrame:
        """Return the predictions, their intervals and notes, as `ridgelab predict` writes them.

        A frame's columns are matched by name, and an array's are taken in the model's order.
        """
        if sparse.issparse(X):
            return self._of_sparse(X, level)
        frame = self._named(X)
        if self._holds_the_features(frame):
            outputs = self.saved.applied(frame.to_numpy(float).T, level)
            found = pd.DataFrame(outputs | {"note": ""})
        else:
            blocks = predict.predictions(
                self.saved,
                table=open_frame(frame),
                dialect=predict.dialect_for(self.saved, {}),
                problems=Ambiguities("X"),
                level=level,
            )
            found = pd.concat(blocks)[[*self.saved.outputs, "note"]]
        return found.set_axis(frame.index)

    def explain(self, X: Any) -> pd.DataFrame:
        """Split each row's linear predictor into the parts of its columns, which add up to it.

        With several targets, the columns have two levels, of which the first names the target.
        """
        frame = self._named(X)
        blocks = predict.parts(self.saved, open_frame(frame), predict.dialect_for(self.saved, {}))
        parts = pd.concat(blocks).set_axis(frame.index)
        is_limit = parts.columns.get_level_values(-1).isin([f"({name})" for name in predict.LIMITS])
        parts = parts.loc[:, ~is_limit | parts.any()]
        for term in self.saved.terms:
            if isinstance(term, Remainder):
                parts.attrs[term.name] = {"share": term.share, "columns": term.drivers}
        return parts

    def save(self, path: str | Path) -> None:
        """Write one Parquet file, for `load_model` and `ridgelab predict`."""
        path = Path(path).expanduser()
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give a file's name, such as model.parquet.")
        path.parent.mkdir(parents=True, exist_ok=True)
        table = self.saved.table.copy(deep=False)
        table.attrs = self.saved.about
        write_table(path, table, {"table": "final_model", "ridgelab": __version__})

    def export(self, path: str | Path, to: str, dialect: str = "duckdb") -> str:
        """Write a query (to="sql") or a rating table ("table"), and return a word on it."""
        from ridgelab.use.export import export

        return export(self.saved, Path(path).expanduser(), to, dialect)

    def plot(self, column: str | None = None) -> Any:
        """Return a Matplotlib figure of one column's effect, or of the most important ones."""
        from ridgelab.api.notebook import plot

        return plot(self.saved, column)

    def _repr_html_(self) -> str:
        from ridgelab.api.notebook import as_html

        return as_html(self.saved)

    def by_column(self, names: list[str]) -> Array:
        """Return one coefficient for each of some columns: the size of all its features'."""
        saved = self.saved
        slopes = saved.coefficients[:, 1:]
        if names == self.features_:
            return _alone(slopes)
        found = pd.DataFrame(0.0, range(len(slopes)), names)
        for term, features in zip(saved.terms, slices_of(saved.terms), strict=True):
            size = np.linalg.norm(slopes[:, features], axis=1)
            for name in {saved.columns[place].name for place in term.columns} & set(names):
                found[name] = np.hypot(found[name], size)
        return _alone(found.to_numpy())

    def _of_sparse(self, X: Any, level: float | None) -> pd.DataFrame:
        """Predict a sparse matrix. Unless it holds the features, blocks of it are made dense."""
        rows = sparse.csr_array(X)
        if (
            self.saved.is_plain
            and rows.shape[1] == len(self._sources)
            and np.isfinite(rows.data).all()
        ):
            return pd.DataFrame(self.saved.applied(rows.T, level) | {"note": ""})
        step = block_rows(rows.shape[1])
        starts = range(0, max(rows.shape[0], 1), step)
        blocks = (self.predictions(rows[start : start + step].toarray(), level) for start in starts)
        return pd.concat(blocks, ignore_index=True)

    def _with_warning(self, X: Any, level: float | None = None) -> pd.DataFrame:
        """Return the predictions, and warn of the notes that the caller is about to drop."""
        table = self.predictions(X, level)
        notes = table.note[table.note != ""]
        if len(notes):
            commonest = [f"({text})" for text in notes.value_counts().index]
            warnings.warn(
                f"{len(notes):,} of {len(table):,} predictions have a note: "
                f"{listed(commonest, MOST_NOTES)}. A model's `predictions` has each row's.",
                stacklevel=3,
            )
        return table

    @cached_property
    def _sources(self) -> list[str]:
        """The names of the predictors, in order."""
        return list(dict.fromkeys(column["name"] for column in self.saved.about["columns"]))

    def _named(self, X: Any) -> pd.DataFrame:
        X = in_pandas(X)
        inputs = self.saved.about.get("inputs", self._sources)
        if is_frame(X):
            frame = as_frame(X, names_of(X))
        elif np.shape(X)[1:] == (len(inputs),):
            frame = as_frame(X, inputs)
        elif np.shape(X)[1:] == (len(self._sources),):
            frame = as_frame(X, self._sources)
        else:
            raise InputError(
                f"X must be a data frame, or have the model's {len(inputs):,} columns "
                f"in order. Its shape is {np.shape(X)}."
            )
        if not len(frame):
            raise InputError("X has no rows.")
        return frame

    def _holds_the_features(self, frame: pd.DataFrame) -> bool:
        """Say whether very many columns are the features as they stand, and need no reading."""
        return is_plain_and_wide(frame) and self._sources == self.features_ == names_of(frame)


def _alone(values: Array) -> Any:
    """Drop the axis of targets if there is one target."""
    return values[0] if len(values) == 1 else values
