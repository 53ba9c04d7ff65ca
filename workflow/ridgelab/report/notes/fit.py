"""Notes on the split, the fit and its scores."""

import shlex
from typing import Any

from ridgelab.errors import listed, quoted
from ridgelab.regression.families.registry import family_named
from ridgelab.wording import (
    capitalised,
    choice,
    grouped_by,
    joined,
    label,
    number,
    result_table,
    setting,
)


def random_split() -> str:
    """The rows were dealt one by one."""
    return "Rows were split at random."


def time_split(column: str) -> str:
    """The latest rows are the test rows."""
    return f"Rows were split in the order of {column!r}, with the latest for testing."


def group_split(column: str) -> str:
    """Whole groups were dealt."""
    return f"Rows were split at random, keeping each group of {column!r} together."


def flag_split(column: str, flag: str) -> str:
    """A column marks the training rows."""
    return f"The training rows are those with {flag!r} in {column!r}."


def family(name: str, target: str, classes: list[str], exposure: str | None) -> str:
    """What a family's model predicts."""
    no, yes, *_ = map(quoted, classes or ["", ""])
    return family_named(name).words.introduction.format(
        target=repr(target),
        count=len(classes),
        yes=yes,
        no=no,
        per_exposure=f", per unit of {exposure!r}" if exposure else "",
    )


def proportions(target: str) -> str:
    """What a logistic model of proportions predicts."""
    return f"The model is logistic, for the proportion {target!r} of each row's trials."


def family_estimated(parameters: dict[str, float]) -> str:
    """The family's parameters were chosen from the data."""
    values = joined([f"{name} is {number(value)}" for name, value in parameters.items()])
    return f"As estimated from the rows, its {values}."


def rare_classes(classes: list[str], fewer_than: int) -> str:
    """Some classes have too few rows to learn."""
    names = listed([quoted(name) for name in classes], 4)
    return f"Little can be learnt of {names}, with fewer than {fewer_than} rows each."


def time_left_out(column: str) -> str:
    """The column of a split by time is no feature."""
    return (
        f"{column!r} splits the rows and is left out of the model, so a forecast has no trend or "
        f"season. Set {setting('data.keep_time')} to true to keep it."
    )


def series_split_at_random(column: str, measure: str, first: float, other: float, rows: int) -> str:
    """The headline score is for filling in, and not for forecasting."""
    return (
        f"Rows that are near in {column!r} are alike, and were split at random. So the {measure} "
        f"of {number(first)} is for filling in, and not for forecasting: fitted to the earlier "
        f"rows, the same kind of model scores {number(other)} on the latest {rows:,}. For later "
        f"rows and their intervals, use `ridgelab fit` with --time {shlex.quote(column)}."
    )


def groups_split_at_random(column: str, measure: str, first: float, other: float, rows: int) -> str:
    """The headline score is for units that the model has seen."""
    return (
        f"Rows with the same {column!r} are alike, and were split at random. So the {measure} of "
        f"{number(first)} is for one that the model has seen. For a new {column!r} it is "
        f"{number(other)}, over {rows:,} rows. If new rows bring new ones, fit with "
        f"{grouped_by(column)}."
    )


def test_rows_disagree(
    target: str | None, measure: str, first: float, other: float, rows: int
) -> str:
    """The test rows are predicted clearly worse than the headline says."""
    of = f" of {target!r}" if target else ""
    return (
        f"The test rows contradict the score{of}. Its {measure} is {number(first)}, but a model of "
        f"the other rows scores {number(other)} on the {rows:,} test rows. If new rows are "
        "like those, expect the latter."
    )


def repeated_rows(copies: int, rows: int) -> str:
    """Some rows are copies, and stay with their originals."""
    return (
        f"{copies:,} of the {rows:,} rows repeat another. Copies of a row share a fold, so the "
        "scores are for rows that are really new."
    )


def copies_divided(copies: int, rows: int) -> str:
    """A user's own folds part some rows from their copies."""
    return (
        f"{copies:,} of the {rows:,} rows repeat another, and cv may put them in different folds, "
        "which flatters the scores. Give a number of folds to keep them together."
    )


def oversampled(copies: int, rows: int, name: str, share: float, distinct_share: float) -> str:
    """The rows of one class are repeated more than the others."""
    return (
        f"Rows of the class {quoted(name)} are repeated more than others, as if oversampled: it "
        f"has {share:.0%} of the rows, and {distinct_share:.0%} of the distinct ones. Its "
        f"probabilities are for the former. {repeated_rows(copies, rows)}"
    )


def group_effects(column: str) -> str:
    """The groups are a predictor too."""
    return (
        f"Each group of {column!r} has an effect of its own, so other effects are measured within "
        "groups. The scores are for new groups."
    )


def differs_within_groups(target: str, slopes: list[tuple[str, float, float]]) -> str:
    """Some slopes come from how the groups differ. Each has its value, and that within groups."""
    described = [
        f"{quoted(name)} has {number(overall, 3)}, but {number(within, 3)} within groups"
        for name, overall, within in slopes
    ]
    return (
        f"Some coefficients of {target!r} mostly compare one group with another, and do not say "
        f"what a change within a group does: {'; '.join(described)}."
    )


def season_or_trend(column: str, days: int) -> str:
    """The rows span too little time for a season."""
    return (
        f"The rows span {days:,} days of {column!r}, too few to tell a yearly season from a "
        "trend. A forecast may take one for the other, and its interval is widened for that."
    )


def given_away(target: str, columns: list[str]) -> str:
    """Some columns are each nearly the target in another form."""
    names = listed([quoted(column) for column in columns], 4)
    verb, subject, them = ("each give", "they", "them") if columns[1:] else ("gives", "it", "it")
    return (
        f"{names} {verb} {target!r} away, which may be a leak: one is nearly a function of the "
        f"other. If {subject} will not be known when you predict, list {them} in "
        f"{setting('data.drop')}."
    )


def product_leak(target: str, columns: list[str]) -> str:
    """Some columns multiply to the target."""
    names = listed([quoted(column) for column in columns], 4)
    return (
        f"{target!r} is a product or a ratio of {names}, which may be a leak. If one will not be "
        f"known when you predict, list it in {setting('data.drop')}."
    )


def classes_as_numbers(target: str, classes: list[str]) -> str:
    """Two classes were fitted as a plain number."""
    no, yes = map(quoted, classes)
    return f"In {target!r}, {yes} is 1 and {no} is 0."


def copied_files(copies: list[str]) -> str:
    """Some files of a folder have the same content."""
    return f"{listed(copies, 3)}. Any rows there count twice, which flatters the scores."


def leak(target: str, terms: str) -> str:
    """Some columns give the target away."""
    return (
        f"{target} is an exact combination of {terms}. If those will not be known when you "
        f"predict, list them in {setting('data.drop')}."
    )


def criterion_ignores_split(criterion: str, split: str) -> str:
    """λ was chosen as if the rows were independent."""
    name = label(criterion)
    return (
        f"{capitalised(name)} chose λ without regard to the split by {split}, which the "
        f"scores and intervals respect. Set {setting('ridge.select')} to kfold for a λ that does "
        "too."
    )


def log_target(smearing: list[float]) -> str:
    """How a logarithm becomes a prediction."""
    factors = listed([number(factor) for factor in smearing], 3)
    return (
        "The logarithm was fitted. Scores and predictions are in the original units, and a "
        f"prediction is the mean, not the median: exp(fit) times the smearing factor, {factors}."
    )


def unpenalised(features: list[str]) -> str:
    """Some features are not shrunk."""
    return f"Not penalised: {listed(features, 6)}."


def sampled(rows: int) -> str:
    """Not every row was scored."""
    return f"Scores and residuals rest on a random sample of {rows:,} rows."


def ridge_is_biased() -> str:
    """Why an estimate need not lie in the middle of its interval."""
    return (
        "Ridge shrinks each estimate towards zero. Its interval allows for that, and so need not "
        "be centred on it."
    )


def constant_target(targets: list[str]) -> str:
    """A target never varies."""
    names = listed([repr(target) for target in targets], 3)
    return f"Every row has the same {names}: there is nothing to predict."


def few_rows(rows: int) -> str:
    """The table is tiny."""
    return f"With only {rows} rows, λ and the scores are little more than guesses."


def dominant_row(
    target: str,
    row: int,
    id: str | None,
    share: float,
    loss: str,
    actual: float,
    predicted: float,
    without: dict[str, float],
) -> str:
    """One row makes much of the error. `without` has the scores of the other rows."""
    scores = joined([f"{name} is {number(value, 3)}" for name, value in without.items()])
    return (
        f"{_row(row, id)} makes {share:.0%} of the out-of-sample {loss} in {target!r}: it is "
        f"{number(actual)}, and is predicted as {number(predicted)}. Without it, {scores}. Check "
        f"it; {result_table('residuals')} has the others."
    )


def one_row_makes_the_score(**fields: Any) -> str:
    """One row makes most of the error."""
    return f"The score says little about most rows. {dominant_row(**fields)}"


def dominant_row_in_the_log(
    target: str, row: int, id: str | None, actual: float, predicted: float
) -> str:
    """One row is off by a large factor, though not by a large amount."""
    return (
        f"{_row(row, id)} is off by a far larger factor than the others, and so pulls on the fit "
        f"of the logarithm: {target!r} is {number(actual)}, and is predicted as "
        f"{number(predicted)}. Check it."
    )


def far_row(target: str, row: int, id: str | None, actual: float, predicted: float) -> str:
    """One row lies far from the others, and does not follow their pattern."""
    return (
        f"{_row(row, id)} lies far from the other rows, and bends the fit: {target!r} is "
        f"{number(actual)}, where they would predict {number(predicted)} with no penalty. Check "
        "its values."
    )


def _row(row: int, id: str | None) -> str:
    return f"Row {row:,} ({quoted(id)})" if id else f"Row {row:,}"


def log_ceiling(target: str, ceiling: float) -> str:
    """A fit of the logarithm runs away on some rows."""
    return (
        f"On rows with far-out values, exp(fit) would be far above the largest {target!r}. So "
        f"it is held at that, {number(ceiling)}."
    )


def few_groups(groups: int) -> str:
    """There are too few groups to tell how much they differ."""
    return (
        f"There are only {groups} groups, too few to tell how much a new one may differ. The "
        "scores are rough, and so is any interval that is given."
    )


def kfold_stands_in(because: str, share: float = 0) -> str:
    """Leave-one-out could not be trusted."""
    reasons = {
        "time": "the rows are in time order",
        "groups": "the rows are in groups",
        "copies": "some rows repeat others",
        "leverage": f"{share:.0%} of the rows have a leverage over 0.5",
    }
    return f"K-fold stands in for leave-one-out, because {reasons[because]}."


def separation(target: str, what: str, features: list[str], alone: bool) -> str:
    """There is no fit without a penalty."""
    names = listed([quoted(feature) for feature in features], 5)
    cause = names if alone else f"a combination, mostly of {names}"
    return (
        f"In {target!r}, {what} are separated, wholly or in part, by {cause}. So without a penalty "
        "some coefficients would be infinite. The ridge fit is finite, and no fit at λ = 0 is "
        "given."
    )


def folds_lack_kind(kind: str | None, folds: int, holding: int, rows: int) -> str:
    """A class, or a count above 0, is too rare for K-fold."""
    name = "a count above 0" if kind is None else quoted(kind)
    cost = "skips the one that has" if holding == 1 else "is noisy"
    return (
        f"{folds - holding} of the {folds} folds have no row with {name}, of which there are "
        f"{rows:,} in all, so K-fold {cost}. Lower {setting('data.folds')}, or add such rows."
    )


def try_family(target: str, family: str) -> str:
    """A target that was fitted as a plain number suits another family."""
    return f"{target!r} {family_named(family).words.suggestion} {choice('data.family', family)}."


def try_log(target: str, rows: int, now: float, then: float) -> str:
    """A target's logarithm was easier to predict."""
    return (
        f"{target!r} is positive and skewed, and its logarithm is easier to predict: in a trial on "
        f"{rows:,} rows, RMSE in the original units fell from {number(now)} to {number(then)}. "
        f"Try {choice('data.transform', 'log')}."
    )


def iterative(features: int, values: int, draws: int) -> str:
    """Which solver was taken, and what it can only estimate."""
    return (
        f"The {features:,} features are held sparse, as {values:,} values, and were fitted by "
        "conjugate gradients. Exact leave-one-out is not cheap there, so the scores come from "
        "refitting without each fold. Degrees of freedom are estimated from random probes, and "
        f"standard errors from {draws} simulated fits. There are no leverages."
    )


def rows_taken_as_independent() -> str:
    """Robust errors are not given for sparse features."""
    return (
        "The intervals of a sparse fit's coefficients and effects take the rows as independent and "
        "alike in spread, and may be too narrow here. Scores and prediction intervals do not."
    )


def operator(rows: int) -> str:
    """The penalty is not the plain one."""
    return f"The penalty is λ‖Lw‖², where the operator L has {rows:,} rows."
