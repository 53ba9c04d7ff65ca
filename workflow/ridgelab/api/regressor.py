"""Ridge regression as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import validate_data

from ridgelab import families
from ridgelab.api.estimator import Ridge
from ridgelab.api.frames import ARRAYS, in_pandas, is_frame
from ridgelab.errors import InputError
from ridgelab.families.family import Family
from ridgelab.families.registry import every_family
from ridgelab.numerics.rows import Array


class RidgeRegressor(MultiOutputMixin, RegressorMixin, Ridge):
    """Ridge regression that chooses its own penalty, and prepares a raw data frame by itself.

    Parameters
    ----------
    lam : a penalty, or the criterion that chooses one for each target, such as "loo" or "kfold".
        With `groups` or `cv`, "loo" leaves out each fold.
    family : any of docs/families.md but those of classes. Name an exposure column in `data`.
    intercept, standardize : whether to fit an intercept, and to scale the features.
    unpenalized : the names or positions of columns that are not shrunk.
    log_target : fit log(y). Predictions are means, in the units of y.
    errors : standard errors are "classical", "robust" or "cluster". "auto" goes by `groups`.
    level : of every interval.
    cv : a number of folds, one of scikit-learn's splitters, or a list of splits.
    data : keys of the config's section `data` on how to read X, such as {"missing": ["-200"]}.
    effects : "linear", "curves", "pairs", or "auto" for the simplest that is not clearly beaten.
    linear : with curves, the names or positions of columns that keep one slope.
    pairs : "auto", or the pairs of columns to fit.
    intervals : "constant" or "local" widths. "auto" is local unless effects are linear.
    power : of the family tweedie, between 1 and 2. "auto" estimates it, as `power_`.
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
        self._learn(X, y, sample_weight, groups, classes=(), family=self.family, **keys)
        self.power_ = getattr(self.model_.saved.family, "power", None)
        self._as_column = np.ndim(y) == 2
        return self

    def predict(self, X: Any) -> Array:
        """Return each row's expected target."""
        frame = self._new_rows(X)
        predicted = self.model_.predict(frame)
        return predicted.reshape(len(predicted), -1) if self._as_column else predicted


def _families() -> dict[str, Family]:
    """Return those that a regressor can fit. Two classes may come as proportions of trials."""
    return {family.name: family for family in every_family() if not family.is_joint}
