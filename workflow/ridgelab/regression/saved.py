"""A saved model: one Parquet file, whose metadata says how to prepare new rows for it."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ridgelab.design.design import INTERCEPT
from ridgelab.design.linear_terms import linear_terms
from ridgelab.design.terms.registry import from_saved
from ridgelab.design.terms.term import Term, Values, encode
from ridgelab.errors import InputError
from ridgelab.numerics.marginal import Marginal
from ridgelab.numerics.prediction_errors import LARGEST, Errors, LocalErrors, held
from ridgelab.numerics.rows import Array, block_rows
from ridgelab.numerics.serial import Likeness
from ridgelab.numerics.sparse_rows import SparseRows
from ridgelab.numerics.spread import Widths
from ridgelab.reading.column import Column
from ridgelab.reading.typed import aligned
from ridgelab.regression.families import DEFAULT
from ridgelab.regression.families.family import Family, Uncertainty
from ridgelab.regression.families.registry import family_named
from ridgelab.workflow import earlier
from ridgelab.workflow.entries import as_type
from ridgelab.workflow.tables import read_metadata, read_table


def packed(root: Array, means: Array) -> str:
    """Keep the triangular root for centred features, in which float32 loses nothing that counts."""
    size = root.shape[1]
    centred = np.pad(root, [(0, max(size - len(root), 0)), (0, 0)])
    centred[:, 0] += centred[:, 1:] @ means
    triangle = np.asarray(np.linalg.qr(centred, mode="r"))
    return base64.b64encode(triangle[np.triu_indices(size)].astype("<f4").tobytes()).decode()


def unpacked(text: str, means: Array) -> Array:
    """Return a root of the covariance of the intercept and the slopes."""
    size = len(means) + 1
    root = np.zeros((size, size))
    root[np.triu_indices(size)] = np.frombuffer(base64.b64decode(text), "<f4")
    root[:, 0] -= root[:, 1:] @ means
    return root


@dataclass(frozen=True)
class Expected:
    """One target's scores on the training rows, each predicted by a fit that had not seen it."""

    measures: dict[str, float] = field(default_factory=dict)

    relative_error: float = 0.0
    units: int = 0
    """The main measure's standard error as a share of it, and the rows or groups behind it."""

    likenesses: dict[str, Likeness] = field(default_factory=dict)
    """For the measures whose terms are alike in rows that are near in time."""

    thresholds: dict[str, list[float]] = field(default_factory=dict)
    """The columns of the table of that name."""


@dataclass(frozen=True)
class Driver:
    """An important column, with two of its values and the mean prediction at each."""

    target: str
    column: str
    part: str

    value_from: float | None = None
    value_to: float | None = None
    level_from: str | None = None
    level_to: str | None = None
    mean_from: float | None = None
    mean_to: float | None = None

    is_steady: bool = False
    """Whether those values end its usual range. If not, they give the extreme means."""


@dataclass(frozen=True)
class Training:
    """What later rows are set beside. A model from before format 4 has none of it."""

    family: str = ""
    """The one whose deviance scores it."""

    expected: list[Expected] = field(default_factory=list)

    in_known_groups: list[Expected] = field(default_factory=list)
    """The same for rows of groups that it has seen, if groups have effects."""

    group: str | None = None
    """The name of the column of groups, whose rows err together."""

    marginals: list[Marginal | None] = field(default_factory=list)
    rows: int = 0
    """The distribution of each of its columns, over so many rows."""

    likenesses: dict[str, Likeness] = field(default_factory=dict)
    """For the columns whose values are alike in rows that are near in time."""

    drivers: list[Driver] = field(default_factory=list)

    observed: dict[str, list[Column]] = field(default_factory=dict)
    """As a design has them."""

    def as_saved(self) -> dict[str, Any]:
        """Return it as values that JSON can hold. `asdict` would copy each number of a marginal."""
        marginals = [own and vars(own) for own in self.marginals]
        return asdict(replace(self, marginals=[])) | {"marginals": marginals}


@dataclass(frozen=True)
class Saved:
    """A model's table of coefficients, and its metadata. docs/tables.md describes both."""

    table: pd.DataFrame
    about: dict[str, Any]

    @classmethod
    def at(cls, path: Path) -> "Saved":
        """Open a model file, or the best model of a results folder.

        The folder `earlier` stands for the latest in it that has a model.
        """
        moved = earlier.sets(path.parent) if path.name == earlier.EARLIER else []
        folders = [path, *(each.folder for each in reversed(moved))]
        within = [folder / model for folder in folders for model in earlier.MODELS]
        file = next(filter(Path.is_file, [path, *within]), None)
        if file is None:
            raise InputError(f"There is no model at {within[1]}. Fit one with `ridgelab fit`.")
        about = read_metadata(file)
        if "columns" not in about:
            raise InputError(f"{file} is the table {about['table']}, not a model.")
        saved = cls(read_table(file), about)
        try:
            saved._require_whole()
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{file} is a damaged model. Fit it again, or restore it.") from error
        return saved

    def _require_whole(self) -> None:
        """Read every part of the model that a prediction needs."""
        if sum(term.width for term in self.terms) != len(self.means):
            raise ValueError("its terms and its means differ in number")
        if self.coefficients.shape[1] != len(self.means) + 1 or not self.outputs:
            raise ValueError("its terms and its coefficients differ in number")
        if max((max(term.columns, default=0) for term in self.terms), default=0) >= len(
            self.columns
        ):
            raise ValueError("a term has no column")
        if "dialect" not in self.about or any("smearing" not in each for each in self.targets):
            raise ValueError("it lacks a field")

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Saved":
        """Take a model that has not been written yet, whose metadata is in the frame's `attrs`."""
        about = frame.attrs
        frame.attrs = {}  # which pandas would copy whole at every step
        return cls(frame, about)

    @cached_property
    def targets(self) -> list[dict[str, Any]]:
        """Each target's name, λ, smearing factor and errors."""
        if "targets" in self.about:
            return self.about["targets"]
        of_format_1 = {
            "name": self.about["target"],
            "lambda": self.about["lambda"],
            "smearing": 1.0,
            "errors": {"quantiles": [], "count": 0},
        }
        return [of_format_1]

    @cached_property
    def family(self) -> Family:
        """The family that it was fitted with."""
        return family_named(self.about.get("family", DEFAULT), **self.about.get("parameters", {}))

    @cached_property
    def training(self) -> Training:
        """What it knows of its training rows."""
        return as_type(Training)(self.about.get("training", {}))

    @cached_property
    def columns(self) -> list[Column]:
        """How each predictor is read."""
        return [Column(**column) for column in self.about["columns"]]

    @cached_property
    def terms(self) -> list[Term]:
        """What makes features of the columns' values."""
        if "terms" in self.about:
            return [from_saved(term) for term in self.about["terms"]]
        return linear_terms(self.columns)

    @cached_property
    def means(self) -> Array:
        """Each feature's mean over the training rows, or 0 where the model does not know it."""
        if "means" in self.about:
            return np.array(self.about["means"])
        # A gap gets the mean, except in the feature that marks it.
        at_gaps = self.features(np.full((len(self.columns), 1), np.nan))[:, 0]
        is_mark = np.repeat(
            [term.kind == "gaps" for term in self.terms], [term.width for term in self.terms]
        )
        return np.where(is_mark, 0, np.nan_to_num(at_gaps))

    @cached_property
    def coefficients(self) -> Array:
        """A row for each target: the intercept, and then the slopes."""
        values = self.table["ridge"].to_numpy().reshape(len(self.targets), -1)
        if self.table["feature"].iloc[0] == INTERCEPT:
            return values
        return np.pad(values, [(0, 0), (1, 0)])

    @property
    def outputs(self) -> list[str]:
        """The columns of numbers in the predictions."""
        one_row = np.zeros((self.coefficients.shape[1] - 1, 1))
        return list(self.applied(one_row))

    @cached_property
    def is_plain(self) -> bool:
        """Whether its features are its columns as they stand, so that they need no encoding."""
        names = [column["name"] for column in self.about["columns"]]
        first = int(self.table.feature.iloc[0] == INTERCEPT)
        is_held = any(term.get("bounds") for term in self.about.get("terms", ()))
        features = self.table.feature[first : first + self.coefficients.shape[1] - 1]
        return not is_held and names == features.tolist()

    def features_of(self, matrix: SparseRows) -> Iterator[Array]:
        """Yield the features of blocks of rows, from a matrix of columns x1, x2 and so on."""
        rows = aligned(matrix, [column["name"] for column in self.about["columns"]]).matrix
        if self.is_plain:
            yield rows.T
            return
        step = block_rows(rows.shape[1])
        for start in range(0, rows.shape[0], step):
            yield self.features(rows[start : start + step].toarray().T)

    def features(self, values: Values) -> Array:
        """Return a row for each feature, from the values of each column."""
        return encode(self.terms, values)

    def linear_predictors(self, features: Array) -> Array:
        """Return a row for each target, before any link or exposure."""
        return self.coefficients[:, :1] + self.coefficients[:, 1:] @ features

    def applied(
        self,
        features: Array,
        level: float | None = None,
        exposure: Array | float = 1.0,
        values: Sequence[Array] | None = None,
    ) -> dict[str, Array]:
        """Return each target's prediction and interval.

        `features` has a row for each feature. The columns' `values` may widen a row's interval.
        """
        if level is None:
            level = self.about.get("level", 0.95)
        if not 0 < level < 1:
            raise InputError(f"level must be strictly between 0 and 1; got {level!r}.")
        if self.family.is_joint:
            return self._classified(features)
        with np.errstate(divide="ignore"):
            offsets = np.log(exposure)
        standard_error = self._standard_error(features)

        found = {}
        for target, eta in zip(self.targets, self.linear_predictors(features), strict=True):
            eta = held(eta, target.get("floor"), target.get("ceiling"))
            prediction = self.family.mean(eta + offsets)
            ends = self._interval(target, eta + offsets, standard_error, values, level)
            if target.get("known_groups") and values is not None:
                known = target | target["known_groups"]
                narrower = self._interval(known, eta + offsets, standard_error, values, level)
                group = next(at for at, column in enumerate(self.columns) if column.is_group)
                ends = np.where(values[group] >= 0, narrower, ends)
            if self.about.get("log"):
                prediction = np.exp(np.minimum(prediction, LARGEST)) * target["smearing"]
                ends = np.exp(np.minimum(ends, LARGEST))
            lower, upper = self._around(target, prediction, ends)
            suffix = f"_{target['name']}" if len(self.targets) > 1 else ""
            found[f"prediction{suffix}"] = prediction
            found[f"lower{suffix}"] = lower
            found[f"upper{suffix}"] = upper
            if self.about.get("exposure"):
                found["rate"] = self.family.mean(eta)
        return found

    def _classified(self, features: Array) -> dict[str, Array]:
        """Return the likeliest class, and the probability of each."""
        classes = self.about["classes"]
        probabilities = self.family.mean(self.linear_predictors(features))
        found = {"prediction": np.array(classes, object)[probabilities.argmax(axis=0)]}
        pairs = zip(classes, probabilities, strict=True)
        return found | {f"probability_{name}": own for name, own in pairs}

    def _interval(
        self,
        target: dict[str, Any],
        eta: Array,
        standard_error: Array,
        values: Sequence[Array] | None,
        level: float,
    ) -> Array:
        """Return the lower and the upper ends, on the scale that was fitted."""
        family = self.family
        widths = as_type(Widths)(target.get("widths", {}))
        doubt = widths.doubt(values) + np.zeros(len(eta))
        if "local_errors" not in target:
            uncertainty = Uncertainty(
                errors=Errors(**target["errors"]),
                dispersion=self.about.get("dispersion", 1.0),
                standard_error=np.hypot(standard_error, doubt),
            )
            return family.interval(eta, uncertainty, level)
        errors = as_type(LocalErrors)(target["local_errors"])
        mean = family.mean(eta)
        reach = errors.bounds(eta, level) * widths.factors(eta, values)
        reach *= np.sqrt(family.variance(eta))
        sides = np.array([[-1], [1]])
        further = family.mean(eta + sides * special.ndtri((1 + level) / 2) * doubt) - mean
        reach = np.where(doubt > 0, sides * np.hypot(reach, further), reach)
        is_whole = target.get("is_whole", family.fixes_dispersion)
        return held(np.round(mean + reach) if is_whole else mean + reach, *target["range"])

    def _around(self, target: dict[str, Any], prediction: Array, ends: Array) -> Array:
        """Stretch intervals to hold their predictions, unless a count is nearly always 0."""
        if "widths" not in target:
            return ends
        below, above = prediction, prediction
        if target.get("is_whole"):
            below = np.floor(prediction)
            is_nearly_always_0 = (ends[1] == 0) & self.family.fixes_dispersion
            above = np.where(is_nearly_always_0, 0, np.ceil(prediction))
        return np.array([np.minimum(ends[0], below), np.maximum(ends[1], above)])

    @property
    def target_columns(self) -> list[str]:
        """The names of the training table's columns that it predicts."""
        if self.family.is_joint:
            return [self.about["target"]]
        return [target["name"] for target in self.targets]

    @cached_property
    def covariance_root(self) -> Array | None:
        """R, where RᵀR is the covariance of the intercept and the slopes, if the model holds it."""
        if "packed_covariance" in self.about:
            return unpacked(self.about["packed_covariance"], self.means)
        root = self.about.get("covariance_root")
        return np.array(root) if root else None

    def _standard_error(self, features: Array) -> Array:
        """Return the standard error of each row's η, or NaN if the model holds no covariance."""
        root = self.covariance_root
        if root is None:
            return np.full(features.shape[1], np.nan)
        return np.linalg.norm(root[:, :1] + root[:, 1:] @ features, axis=0)
