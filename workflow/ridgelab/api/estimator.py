"""What the scikit-learn estimators share: a fit by the workflow's own steps."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from ridgelab.api import inputs, notebook
from ridgelab.api.arrays import ARRAYS, as_frame, as_matrix, in_pandas, is_frame, names_of
from ridgelab.api.model import Predictor
from ridgelab.api.summary import Summary
from ridgelab.api.tables import DATA_KEYS, ESTIMATOR, FitTables, FittedTable
from ridgelab.config.schema import MISSING, Resolved
from ridgelab.config.validate import resolve
from ridgelab.design.dataset import Dataset
from ridgelab.errors import InputError, suggest
from ridgelab.numerics.rows import Array, with_threads
from ridgelab.reading.typed import ROW
from ridgelab.regression.assessment import assess
from ridgelab.regression.fit import Fitting, Recipe
from ridgelab.regression.kept_rows import keep_rows
from ridgelab.regression.remarks import Scoring
from ridgelab.regression.saved import Saved
from ridgelab.regression.search.choice import MOST_COLUMNS
from ridgelab.regression.tables import model
from ridgelab.regression.validation import validate
from ridgelab.wording import speaking
from ridgelab.workflow.entries import as_type
from ridgelab.workflow.planning import derived

NARROW_BLOCK = 500
"""With more features, the threads of BLAS have enough to share within one product."""


@contextmanager
def threads_for(features: int) -> Iterator[None]:
    """Give the threads of BLAS to whole blocks of rows. On narrow ones, its own would only wait."""
    most = max((library["num_threads"] for library in _blas().info()), default=1)
    if features > NARROW_BLOCK or most == 1:
        yield
        return
    with _blas().limit(limits=1), with_threads(most):
        yield


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


class RidgeEstimator(BaseEstimator):
    """The base of `RidgeRegressor` and `RidgeClassifier`, which document the parameters."""

    lam: float | str
    intercept: bool
    standardize: bool
    unpenalized: Sequence[str | int]
    errors: str
    level: float
    cv: Any
    data: Mapping[str, Any] | None
    effects: str
    linear: Sequence[str | int]
    pairs: str | Sequence[Sequence[str | int]]
    increasing: Sequence[str | int]
    decreasing: Sequence[str | int]

    scores_ = FittedTable()
    residuals_ = FittedTable()
    confusion_ = FittedTable()
    intervals_ = FittedTable()
    terms_ = FittedTable()
    importance_ = FittedTable()
    effects_ = FittedTable()
    notes_ = FittedTable()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    @property
    def coef_(self) -> Array:
        """The coefficient of each of `features_`, in original units.

        scikit-learn's feature selectors take this for one value for each column of X, and there is
        no other way to tell them that a column became several features, or none. So they get that.
        """
        if "_coefficients" not in vars(self):
            raise AttributeError("coef_ is set by fit.")
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if caller.startswith("sklearn.feature_selection"):
            return self.model_.by_column(self._columns)
        return self._coefficients

    @coef_.setter
    def coef_(self, values: Array) -> None:
        self._coefficients = values

    def predict_interval(self, X: Any, level: float | None = None) -> pd.DataFrame:
        """Return `lower` and `upper`, between which a new row's target falls at that level."""
        frame = self._new_rows(X)
        return self.model_.predict_interval(frame, level)

    def explain(self, X: Any) -> pd.DataFrame:
        """Split each row's linear predictor into the parts of its columns, which add up to it."""
        frame = self._new_rows(X)
        return self.model_.explain(frame)

    def summary(self) -> Summary:
        """Return λ, the scores, the coefficients and every warning, to print or to display."""
        check_is_fitted(self)
        return Summary.of(
            self.model_,
            choices=self._tables.choices,
            scores=self.scores_,
            intervals=self.intervals_,
            importance=self.importance_,
            notes=self.notes_,
        )

    def save(self, path: str | Path) -> None:
        """Write one Parquet file, for `load_model` and `ridgelab predict`."""
        check_is_fitted(self)
        self.model_.save(path)

    def export(self, path: str | Path, to: str, dialect: str = "duckdb") -> str:
        """Write a query (to="sql") or a rating table ("table"), and return a word on it."""
        check_is_fitted(self)
        return self.model_.export(path, to, dialect)

    def plot(self, column: str | None = None) -> Any:
        """Return a Matplotlib figure of one column's effect, or of the most important ones."""
        check_is_fitted(self)
        has_intervals = self.effects_ is not None and len(self.effects_)
        return notebook.plot(self.model_.saved, column, self.effects_ if has_intervals else None)

    def _html_repr(self) -> str:
        """Show a fitted model's score and main effects, where scikit-learn shows its parameters."""
        if "model_" not in vars(self):
            return str(super()._html_repr())
        with speaking(ESTIMATOR):
            return notebook.as_html(self.model_.saved)

    def _learn(
        self, X: Any, y: Any, weights: Any, groups: Any, classes: Sequence[str] = (), **keys: Any
    ) -> None:
        """Fit some rows. `keys` are those of the config's section `data` that say what y is.

        A y of 0 and 1 may stand for two `classes`.
        """
        with speaking(ESTIMATOR):
            matrix = as_matrix(X)
            self._columns = names_of(X)
            if matrix:
                frame = pd.DataFrame({ROW: np.arange(X.shape[0], dtype=float)})
            else:
                frame = as_frame(X, self._columns)
            targets = inputs.targets_of(frame, y)
            if groups is not None:
                inputs.require_groups(frame, groups)
                if self.effects != "linear" and not matrix and frame.shape[1] < MOST_COLUMNS:
                    frame, column = inputs.with_groups(frame, groups)
                    keys |= {"split": "group", "split_column": column}
            config = self._config(keys, grouped=groups is not None)
            data = inputs.dataset(frame, targets, weights, config, matrix)
            if classes:
                data = inputs.with_classes(data, classes)
            if groups is not None:
                data = inputs.grouped(data, groups, config)
            if self.cv is not None and not _is_whole(self.cv):
                data = inputs.folded(data, frame, targets, groups, self.cv)
            with threads_for(data.design.width):
                self._fit(data, config)

        self.lambda_ = self.model_.lambda_
        self._coefficients = self.model_.coef_
        self.intercept_ = self.model_.intercept_

    def _config(self, keys: dict[str, Any], grouped: bool) -> Resolved:
        """Write the parameters as the config that the workflow would get."""
        data = dict(self.data or {})
        for key in data.keys() - DATA_KEYS:
            raise InputError(
                f"data cannot have {key!r}.{suggest(str(key), DATA_KEYS)} Its keys are "
                f"{', '.join(DATA_KEYS)}."
            )
        if self.errors == "cluster" and not grouped:
            raise InputError("errors can be 'cluster' only if fit is given groups.")
        if self.lam == "test_mse":
            raise InputError("lam cannot be 'test_mse', since fit keeps no rows for testing.")

        if "missing" in data:
            data["missing"] = [*MISSING, *map(str, _as_list(data["missing"]))]
        if _is_whole(self.cv):
            data["folds"] = int(self.cv)
        data |= {
            "path": "X",
            "target": "y",
            "test_fraction": 0,
            "intercept": self.intercept,
            "standardize": self.standardize,
        }
        by_folds = self.lam == "loo" and (grouped or self.cv is not None)
        ridge = {
            "select": "kfold" if by_folds else np.asarray(self.lam).tolist(),
            "errors": "auto" if self.errors == "cluster" else self.errors,
            "level": self.level,
            "effects": self.effects,
            "intervals": getattr(self, "intervals", "auto"),
            "pairs": self._pairs(),
        }
        for name in ("unpenalized", "linear", "increasing", "decreasing"):
            ridge[name] = [self._column(name, each) for each in _as_list(getattr(self, name))]
        return resolve({"data": data | keys, "ridge": ridge})

    def _pairs(self) -> Any:
        """Name the columns of each pair. Anything else is left for the config to refuse."""
        if isinstance(self.pairs, str):
            return self.pairs
        return [[self._column("pairs", each) for each in _as_list(pair)] for pair in self.pairs]

    def _column(self, parameter: str, which: str | int) -> str:
        """Name a column that a parameter gives by its name or its position."""
        if isinstance(which, str):
            return which
        if not _is_whole(which) or not 0 <= which < len(self._columns):
            raise InputError(
                f"{parameter} must hold names, or positions from 0 to {len(self._columns) - 1:,}; "
                f"got {which!r}."
            )
        return self._columns[which]

    def _fit(self, given: Dataset, config: Resolved) -> None:
        """Run the steps, and keep the tables that the workflow would publish."""
        scoring = as_type(Scoring)(derived.scoring(config))
        recipe = as_type(Recipe)(derived.recipe_of_fit(config))
        fitting = Fitting(given, recipe)
        fitted = fitting.model
        data = fitted.data
        held_out = validate(given, data.design, recipe)
        kept = keep_rows(fitted, fitting.decomposition.folds, held_out, data)
        assessments = assess(fitted, kept, held_out)
        saving = replace(model.Saving(**derived.saving(config)), file=None)
        table = model.final(fitted, assessments, saving)
        if self._columns != data.design.features:
            table.attrs["inputs"] = self._columns
        self.model_ = Predictor(Saved.of(table))
        self.features_ = list(data.design.features)
        self._tables = FitTables(fitting, assessments, kept.pool, config, scoring)

    def _new_rows(self, X: Any) -> Any:
        """Return rows to predict, under the names that the model knows."""
        check_is_fitted(self)
        X = in_pandas(X)
        if not is_frame(X):
            X = validate_data(self, X, reset=False, **ARRAYS)
            return X if sparse.issparse(X) else as_frame(X, self._columns)
        if hasattr(self, "feature_names_in_"):
            return as_frame(X, names_of(X))
        validate_data(self, X, reset=False, skip_check_array=True)
        return as_frame(X, self._columns)


def _is_whole(value: Any) -> bool:
    return isinstance(value, int | np.integer)


def _as_list(values: Any) -> list[Any]:
    """Take one value for a list of it."""
    return np.ravel(np.array(values, object)).tolist()
