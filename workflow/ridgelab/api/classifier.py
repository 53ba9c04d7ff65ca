"""Logistic ridge regression as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from ridgelab import families
from ridgelab.api.arrays import require_same_order
from ridgelab.api.estimator import Ridge
from ridgelab.api.frames import ARRAYS, in_pandas, is_frame
from ridgelab.errors import InputError, quoted
from ridgelab.numerics.rows import Array


class RidgeClassifier(ClassifierMixin, Ridge):
    """Logistic or multinomial regression, with a ridge penalty that it chooses itself.

    Its parameters are those of `RidgeRegressor`. `lam` is 1/C, and "loo" is approximate.
    """

    def __init__(
        self,
        lam: float | str = "loo",
        *,
        intercept: bool = True,
        standardize: bool = True,
        unpenalized: Sequence[str | int] = (),
        errors: str = "auto",
        level: float = 0.95,
        cv: Any = None,
        data: Mapping[str, Any] | None = None,
        effects: str = "linear",
        linear: Sequence[str | int] = (),
        pairs: str | Sequence[Sequence[str | int]] = "auto",
    ) -> None:
        self.lam = lam
        self.intercept = intercept
        self.standardize = standardize
        self.unpenalized = unpenalized
        self.errors = errors
        self.level = level
        self.cv = cv
        self.data = data
        self.effects = effects
        self.linear = linear
        self.pairs = pairs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose the penalty and fit. Rows of one of the `groups` stay together throughout."""
        name = getattr(y, "name", None)
        X = in_pandas(X)
        if is_frame(X):
            validate_data(self, X, y, skip_check_array=True)
            require_same_order(X, y, "y")
            y = column_or_1d(np.asarray(y), warn=True)
        else:
            X, y = validate_data(self, X, y, ensure_min_samples=2, **ARRAYS)
        if pd.isna(y).any():
            raise InputError(f"y is missing in row {pd.isna(y).argmax() + 1:,}. Drop such rows.")
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        labels = list(map(str, classes))
        if len(labels) < 2:
            raise InputError(f"y has only 1 class, {quoted(labels[0])}. A fit needs at least two.")

        coded = pd.Series(codes, name=name)
        if isinstance(X, pd.DataFrame):
            coded.index = X.index
        family = families.TWO_CLASSES if len(labels) == 2 else families.SEVERAL_CLASSES
        self._learn(X, coded, sample_weight, groups, classes=labels, family=family)
        self.classes_ = classes
        self.coef_ = np.atleast_2d(self.model_.coef_)
        self.intercept_ = np.atleast_1d(self.model_.intercept_)
        return self

    def decision_function(self, X: Any) -> Array:
        """Return the log odds of the second of two `classes_`, or a score for each of more."""
        frame = self._new_rows(X)
        return self.model_.linear_predictor(frame)

    def predict_proba(self, X: Any) -> Array:
        """Return a column for the probability of each of `classes_`."""
        scores = self.decision_function(X)
        return expit(np.outer(scores, [-1, 1])) if scores.ndim == 1 else softmax(scores, axis=1)

    def predict(self, X: Any) -> Array:
        """Return each row's likeliest class."""
        scores = self.decision_function(X)
        places = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return self.classes_[places]
