"""Score a saved model on later rows that have the target, beside what its training promised."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.errors import InputError, listed, quoted
from ridgelab.numerics.marginal import design_effect_of
from ridgelab.numerics.prediction_errors import resampled_means, with_interval
from ridgelab.numerics.rows import Array
from ridgelab.numerics.serial import Likeness
from ridgelab.reading.cells import folded
from ridgelab.reading.column import AVERAGE, Column
from ridgelab.regression.families import DEFAULT
from ridgelab.regression.families.registry import family_named
from ridgelab.regression.measures import AT_THRESHOLDS, Predicted
from ridgelab.regression.predict import GROUP, READ
from ridgelab.regression.saved import Expected, Saved

LEVEL = 0.95

COLUMNS = ["measure", "value", "expected", "lower", "upper", "rows"]
LABELS = ["target", "group", "threshold", "column", "p_value"]
"""The table has those of these that any of its rows needs."""

SHARES = ("coverage", "accuracy")

ENOUGH_TIMES = 16
"""Rows at so many times count as at least so many, so that a column with a trend can drift."""

MOST_GROUPS = 50
RANGES = 5
"""Of more groups, numbers are cut into so many ranges, dates go by month, and rare labels merge."""

ISO_DATE = r"\d{4}-\d\d-\d\d"

GAP = "(missing)"
OTHERS = "(others)"


def observed_columns(saved: Saved) -> list[Column]:
    """Return how the targets are read, and then any weights."""
    observed = saved.training.observed
    targets = observed.get("target") or [Column(name) for name in saved.target_columns]
    if classes := saved.about.get("classes"):
        targets = [Column(targets[0].name, levels=classes)]
    return [*targets, *observed.get("weights", [])]


@dataclass(frozen=True)
class Later:
    """One target's later rows, with their predictions and the values of the model's columns."""

    saved: Saved
    target: int
    frame: pd.DataFrame

    @classmethod
    def of(cls, saved: Saved, target: int, frame: pd.DataFrame) -> "Later":
        """Keep the rows of `predict_files` that can be scored."""
        name = observed_columns(saved)[target].name
        if READ + name not in frame:
            raise InputError(f"To be scored, the table needs the column {name!r}, and lacks it.")
        later = cls(saved, target, frame)
        values = frame[READ + name]
        if (classes := saved.about.get("classes")) and (values == AVERAGE).any():
            raise InputError(
                f"In row {frame.row[values == AVERAGE].iloc[0]:,}, {name!r} is none of the "
                f"model's classes, which are {listed(list(map(quoted, classes)), 6)}."
            )
        if not classes and (is_refused := later._family.refuses(values.to_numpy())).any():
            raise InputError(
                f"{name!r} is {values[is_refused].iloc[0]:g} in row "
                f"{frame.row[is_refused].iloc[0]:,}, and {later._family.words.requirement}."
            )
        is_known = values.notna() & later._output("prediction").notna() & (later._weights > 0)
        if not is_known.any():
            raise InputError(f"No row has a value of {name!r} to score the model by.")
        return replace(later, frame=frame[is_known])

    @property
    def name(self) -> str:
        """The name of the target's column."""
        return observed_columns(self.saved)[self.target].name

    @property
    def expected(self) -> Expected:
        """What training promised, if the model holds that, for as many rows of known groups."""
        training = self.saved.training
        if self.target >= len(training.expected):
            return Expected()
        if not training.in_known_groups:
            return training.expected[self.target]
        share = np.average(self._is_of_known_group, weights=self._weights)
        new, known = training.expected[self.target], training.in_known_groups[self.target]
        mixed = {}
        for name in new.measures.keys() & known.measures.keys() & self.predicted.terms().keys():
            power = 2 if name == "rmse" else 1
            mean = share * known.measures[name] ** power + (1 - share) * new.measures[name] ** power
            mixed[name] = mean ** (1 / power)
        most = known if share > 0.5 else new
        return replace(most, measures=most.measures | mixed)

    @property
    def _is_of_known_group(self) -> Array:
        """Marks the rows whose group has an effect of its own."""
        names = [READ + column.label for column in self.saved.columns if column.is_group]
        return (self.frame[names] >= 0).any(axis=1).to_numpy()

    @property
    def _units(self) -> Array:
        """A code for each row. Those of a group with no effect err together, and share one."""
        rows = np.arange(len(self.frame))
        if GROUP not in self.frame:
            return rows
        groups, names = pd.factorize(_texts(self.frame[GROUP]))
        is_alone = self._is_of_known_group | (groups < 0)
        return pd.factorize(np.where(is_alone, len(names) + rows, groups))[0]

    @property
    def _family(self) -> Any:
        return family_named(DEFAULT) if self.saved.training.family == DEFAULT else self.saved.family

    def _output(self, name: str) -> pd.Series:
        is_one = len(self.saved.target_columns) == 1
        return self.frame[name if is_one else f"{name}_{self.name}"]

    @property
    def _weights(self) -> Array:
        names = [READ + each.name for each in self.saved.training.observed.get("weights", [])]
        is_given = names and names[0] in self.frame
        return self.frame[names[0]].to_numpy() if is_given else np.ones(len(self.frame))

    @cached_property
    def predicted(self) -> Predicted:
        """The targets and their predictions."""
        actual = self.frame[READ + self.name].to_numpy()[None]
        if self.saved.family.is_joint:
            classes = self.saved.about["classes"]
            actual = 1.0 * (actual == np.arange(len(classes))[:, None])
            means = self.frame[[f"probability_{name}" for name in classes]].to_numpy().T
        else:
            means = self._output("prediction").to_numpy()[None]
        return Predicted(self._family, actual, means, self._weights, self._units)

    def inflation(self, measure: str) -> float:
        """Return how much a measure's variance grows if rows are as alike in time as in training.

        These rows cannot tell that themselves, since a change within them would pass for noise.
        The main measure stands for all that go by the errors' size.
        """
        own = "bias" if measure == "bias" else self.predicted.main
        likeness = self.expected.likenesses.get(own)
        return likeness.inflation(self._times(likeness)) if likeness else 1.0

    def shared_deviation(self, measure: str) -> float:
        """Return how far a mean of the terms of the bias or main measure moves with the times."""
        likeness = self.expected.likenesses.get(measure)
        if likeness is None:
            return 0.0
        return float(np.sqrt(likeness.variance * likeness.among(self._times(likeness))))

    def _times(self, likeness: Likeness) -> Array:
        columns = self.saved.columns
        clock = next(own for own in columns if own.is_time and own.name == likeness.column)
        return self.frame[READ + clock.label].to_numpy()

    def _widened(self, measure: str, draws: Array) -> Array:
        """Spread a measure's bootstrap draws by its inflation, within the values it can have."""
        stretch = self.inflation(measure) ** 0.5
        value = draws[0]
        if measure in SHARES:
            return (value + stretch * (draws - value)).clip(0, 1)
        if measure == "bias" or value <= 0:
            return value + stretch * (draws - value)
        return value * (draws / value) ** stretch

    def measures(self) -> Iterator[dict[str, Any]]:
        """Yield a row of the table for each measure."""
        predicted = self.predicted
        draws = predicted.resampled()
        promised = dict(self.expected.measures)
        if not predicted.family.has_classes and "level" in self.saved.about:
            (actual,) = predicted.actual
            is_covered = (self._output("lower") <= actual) & (actual <= self._output("upper"))
            (draws["coverage"],) = resampled_means(
                [is_covered.to_numpy()], predicted.weights, predicted.units
            )
            promised["coverage"] = self.saved.about["level"]
        for name, values in draws.items():
            widened = self._widened(name, values)
            value, lower, upper = with_interval(name, widened, predicted.unit_count, LEVEL).values()
            yield self._row(name, value, promised.get(name), lower=lower, upper=upper)
        for name, value in predicted.others().items():
            yield self._row(name, value, promised.get(name))

    def at_thresholds(self) -> Iterator[dict[str, Any]]:
        """Yield a row for each measure at each threshold on a probability."""
        promised = pd.DataFrame(self.expected.thresholds, columns=["threshold", *AT_THRESHOLDS])
        promised = promised.set_index("threshold")
        for threshold, own in self.predicted.at_thresholds().set_index("threshold").iterrows():
            for name, value in own.items():
                yield self._row(name, value, promised[name].get(threshold), threshold=threshold)

    def drifts(self) -> Iterator[dict[str, Any]]:
        """Yield a row for each column but times and groups, which are new in any later rows."""
        training = self.saved.training
        for column, marginal in zip(self.saved.columns, training.marginals, strict=False):
            if (
                marginal
                and column.is_used
                and not (column.part or column.is_time or column.is_group)
            ):
                values = self.frame[READ + column.label].to_numpy()
                effect = max(design_effect_of(values, self.predicted.units), self._in_time(column))
                moved, chance = marginal.drift(values, effect, training.rows, bool(column.levels))
                yield self._row("drift", moved, None, column=column.name, p_value=chance)

    def _in_time(self, column: Column) -> float:
        """Return how many of a column's rows are worth one, if they are alike as in training."""
        likeness = self.saved.training.likenesses.get(column.name)
        if likeness is None:
            return 1.0
        times = self._times(likeness)
        return min(likeness.inflation(times), len(times) / min(len(np.unique(times)), ENOUGH_TIMES))

    def _row(self, measure: str, value: float, expected: Any, **more: Any) -> dict[str, Any]:
        row = {"measure": measure, "value": value, "expected": expected, "rows": len(self.frame)}
        is_one = len(self.saved.target_columns) == 1
        return row | more | ({} if is_one else {"target": self.name})


def scores(every: list[Later], groups: pd.Series | None) -> pd.DataFrame:
    """Return the table: the measures of all the rows, and then those of each of some groups."""
    rows = [row for later in every for row in later.measures()]
    rows += [*every[0].at_thresholds(), *every[0].drifts()]
    for later in every if groups is not None else []:
        for label, frame in later.frame.groupby(_labels(groups), observed=True):
            if GROUP in frame and frame[GROUP].nunique(dropna=False) == 1:
                frame = frame.drop(columns=GROUP)  # since these scores are about that group alone
            rows += [row | {"group": label} for row in replace(later, frame=frame).measures()]
    table = pd.DataFrame(rows)
    table = table.reindex(columns=[*COLUMNS, *(name for name in LABELS if name in table)])
    return table.astype({"expected": float})


def _texts(cells: Any) -> pd.Series:
    """Turn a column's cells into texts, of which an empty one is missing."""
    return cells.astype("str").replace("", None)


def _in_one_spelling(texts: pd.Series) -> pd.Series:
    """Give the texts that a fit would take for one level their commonest spelling."""
    by_count = texts.value_counts().index
    commonest = {folded(text): text for text in by_count[::-1]}
    return texts.map({text: commonest[folded(text)] for text in by_count}).astype("str")


def _labels(cells: Any) -> pd.Series:
    """Turn a column's cells into at most MOST_GROUPS labels, in their natural order."""
    texts = _in_one_spelling(_texts(cells))
    numbers = pd.to_numeric(texts, errors="coerce")
    are_numbers = numbers.count() == texts.count()
    if are_numbers and numbers.nunique() > MOST_GROUPS:
        ranges = numbers.groupby(pd.qcut(numbers, RANGES, duplicates="drop"))
        texts = ranges.transform(lambda own: f"{own.min():.10g} to {own.max():.10g}")
    elif texts.nunique() > MOST_GROUPS and texts.dropna().str.match(ISO_DATE).all():
        months = texts.str[:7]
        texts = months if months.nunique() <= MOST_GROUPS else texts.str[:4]
    elif texts.nunique() > MOST_GROUPS:
        common = texts.value_counts().index[: MOST_GROUPS - 1]
        texts = texts.where(texts.isin(common) | texts.isna(), OTHERS)
    in_order = texts[numbers.sort_values().index] if are_numbers else texts.sort_values()
    return texts.fillna(GAP).astype(pd.CategoricalDtype(in_order.fillna(GAP).unique()))
