"""Ridge regression, for numbers and for classes, as scikit-learn's estimators."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from ridgelab.api.arrays import ARRAYS, in_pandas, is_frame, require_same_order
from ridgelab.api.estimator import RidgeEstimator
from ridgelab.errors import InputError, quoted
from ridgelab.numerics.rows import Array
from ridgelab.regression import families
from ridgelab.regression.families.family import Family
from ridgelab.regression.families.registry import every_family


class RidgeRegressor(MultiOutputMixin, RegressorMixin, RidgeEstimator):
    """Ridge regression that chooses its own penalty, and prepares a raw data frame by itself.

    Parameters
    ----------
    lam : a penalty, or the criterion that chooses one for each target, such as "loo" or "kfold".
        With `groups` or `cv`, "loo" leaves out each fold.
    family : any of docs/families.md but those of classes. Name an exposure column in `data`.
        With effects="auto", "auto" chooses one as `ridgelab fit` does.
    intercept, standardize : whether to fit an intercept, and to scale the features.
    unpenalized : the names or positions of columns that are not shrunk.
    log_target : fit log(y). Predictions are means, in the units of y.
    errors : standard errors are "classical", "robust" or "cluster". "auto" goes by the rows.
    level : of every interval.
    cv : a number of folds, one of scikit-learn's splitters, or a list of splits.
    data : keys of the config's section `data` on how to read X, such as {"missing": ["-200"]}.
    effects : "linear", "curves", "pairs", or "auto" for the simplest that is not clearly beaten.
    linear : with curves, the names or positions of columns that keep one slope.
    pairs : "auto", or the pairs of columns to fit.
    intervals : "constant" or "local" widths. "auto" is local.
    power : of the family tweedie, between 1 and 2. "auto" estimates it, as `power_`.
    increasing, decreasing : the names or positions of columns of numbers with which the prediction
        never falls, or never rises.
    """

    def __init__(
        self,
        lam: float | str = "loo",
        family: str = families.DEFAULT,
        *,
        intercept: bool = True,
        standardize: bool = True,
        unpenalized: Sequence[str | int] = (),
        log_target: bool = False,
        errors: str = "auto",
        level: float = 0.95,
        cv: Any = None,
        data: Mapping[str, Any] | None = None,
        effects: str = "linear",
        linear: Sequence[str | int] = (),
        pairs: str | Sequence[Sequence[str | int]] = "auto",
        intervals: str = "auto",
        power: float | str = "auto",
        increasing: Sequence[str | int] = (),
        decreasing: Sequence[str | int] = (),
    ) -> None:
        self.lam = lam
        self.family = family
        self.intercept = intercept
        self.standardize = standardize
        self.unpenalized = unpenalized
        self.log_target = log_target
        self.errors = errors
        self.level = level
        self.cv = cv
        self.data = data
        self.effects = effects
        self.linear = linear
        self.pairs = pairs
        self.increasing = increasing
        self.decreasing = decreasing
        self.intervals = intervals
        self.power = power

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if family := _families().get(str(self.family)):
            tags.target_tags.positive_only = family.support[0] >= 0
            tags.target_tags.multi_output = family.is_quadratic
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose the penalty and fit. Rows of one of the `groups` stay together throughout."""
        family = _families().get(str(self.family))
        if family is None:
            names = " or ".join(map(repr, _families()))
            raise InputError(
                f"family must be {names}; got {self.family!r}. For classes, use RidgeClassifier."
            )
        X = in_pandas(X)
        y = in_pandas(y)
        if is_frame(X):
            validate_data(self, X, y, skip_check_array=True)
        else:
            X, y = validate_data(
                self,
                X,
                y,
                multi_output=family.is_quadratic,
                y_numeric=True,
                ensure_min_samples=2,
                **ARRAYS,
            )
        keys: dict[str, Any] = {"transform": "log"} if self.log_target else {}
        if self.power != "auto":
            keys["power"] = self.power
        self._learn(X, y, sample_weight, groups, classes=(), family=self._asked_family(y), **keys)
        self.power_ = getattr(self.model_.saved.family, "power", None)
        self._as_column = np.ndim(y) == 2
        return self

    def _asked_family(self, y: Any) -> str:
        """Leave the family to a trial only for numbers, whose effects are left to one too."""
        is_open = self.effects == "auto" and np.asarray(y).dtype.kind in "iuf"
        return families.DEFAULT if self.family == "auto" and not is_open else self.family

    def predict(self, X: Any) -> Array:
        """Return each row's expected target."""
        frame = self._new_rows(X)
        predicted = self.model_.predict(frame)
        return predicted.reshape(len(predicted), -1) if self._as_column else predicted


def _families() -> dict[str, Family]:
    """Return the families that a regressor can fit. Two classes may be proportions of trials."""
    found = {family.name: family for family in every_family() if not family.is_joint}
    return {"auto": found[families.DEFAULT], **found}


class RidgeClassifier(ClassifierMixin, RidgeEstimator):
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
        increasing: Sequence[str | int] = (),
        decreasing: Sequence[str | int] = (),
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
        self.increasing = increasing
        self.decreasing = decreasing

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
