"""One target's λ and scores, in sentences."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ridgelab.regression.families.family import OtherTools
from ridgelab.regression.solvers.solver import LIKELIHOOD
from ridgelab.wording import capitalised, counted, digits_of, joined, label, number

MATTERS = {"rmse": 0.01, "deviance": 0.02}
"""The least share of a score that is worth a word. A deviance is a square, so it needs twice."""

SAME = 1e-4
"""Scores that differ by less than this share agree to four digits."""

EXACT = {"rmse": 1e-6, "deviance": 1e-12}
"""A model whose error is below this share of the mean's fits exactly, but for rounding."""

FAR = 1.5
"""A score this many times ridge's is far worse, whatever its interval."""


@dataclass(frozen=True)
class Comparison:
    """The errors of ridge and of another model on the same rows.

    `lower` and `upper` bound the other's error less ridge's. They are NaN if the rows are in too
    few groups to show their noise. `baseline` is the error of predicting the mean.
    """

    model: str
    measure: str
    ridge: float
    other: float
    lower: float
    upper: float
    baseline: float

    @property
    def rival(self) -> str:
        """The other model's name in a sentence."""
        if self.model == "mean":
            return "predicting the mean"
        return "least squares" if self.measure == "rmse" else "the fit with no penalty"

    @property
    def gain(self) -> float:
        """The share of the other's error that ridge saves."""
        return 1 - self.ridge / self.other

    @property
    def both_are_exact(self) -> bool:
        """Whether both errors are mere rounding."""
        return max(self.ridge, self.other) < EXACT[self.measure] * self.baseline

    @property
    def is_same(self) -> bool:
        """Whether the scores agree to four digits."""
        return number(self.other) == number(self.ridge) or not self._differs_by(SAME)

    @property
    def matters(self) -> bool:
        """Whether the difference is large enough to act on, if it is real."""
        return self._differs_by(MATTERS[self.measure]) and not self.both_are_exact

    @property
    def has_interval(self) -> bool:
        """Whether anything is known of the noise."""
        return bool(pd.notna(self.lower) and pd.notna(self.upper))

    @property
    def is_beyond_noise(self) -> bool:
        """Whether the whole interval lies on the side of zero that the difference does."""
        return self.lower > 0 if self.ridge_wins else self.upper < 0

    @property
    def ridge_wins(self) -> bool:
        """Whether ridge has the smaller error, by however little."""
        return self.ridge < self.other

    @property
    def ridge_wins_by_far(self) -> bool:
        """Whether the other's error is half as large again."""
        return self.other > FAR * self.ridge

    def _differs_by(self, share: float) -> bool:
        return abs(self.other - self.ridge) > share * min(self.other, self.ridge)


def measure_of(scores: pd.DataFrame) -> str:
    """Name the column by which models are compared."""
    return str(scores.measure.iloc[0])


def headline(scores: pd.DataFrame) -> pd.DataFrame:
    """Keep one target's first way of scoring, which has the most rows behind it."""
    return scores[scores.scored_on.isin(scores.scored_on[:1])]


def each_target(scores: pd.DataFrame) -> list[tuple[str | None, pd.DataFrame]]:
    """Split the scores by target. The table does not name a lone target."""
    if scores.empty:
        return []
    if "target" not in scores:
        return [(None, scores)]
    return [(str(name), rows) for name, rows in scores.groupby("target", sort=False)]


def comparisons(scores: pd.DataFrame) -> list[Comparison]:
    """Compare ridge with each other model, in one way of scoring one target."""
    measure = measure_of(scores)
    excess = "excess" if measure == "rmse" else "deviance_excess"
    by_model = scores.set_index("model")
    errors = by_model[measure].dropna()
    if "ridge" not in errors:
        return []
    return [
        Comparison(
            model=model,
            measure=measure,
            ridge=float(errors["ridge"]),
            other=float(errors[model]),
            lower=float(by_model[f"{excess}_lower"][model]),
            upper=float(by_model[f"{excess}_upper"][model]),
            baseline=float(errors.get("mean", 0.0)),
        )
        for model in errors.index.drop("ridge")
    ]


SCORED_ON = {
    "loo": "leaving out each of {} rows",
    "group_folds": "leaving out whole groups of {} rows",
    "later_folds": "predicting {} rows from earlier ones",
    "folds": "predicting each of {} rows from the other folds",
    "latest": "forecasting the latest {} rows",
    "new_groups": "leaving out whole groups of {} rows",
    "test": "predicting {} test rows",
}
ON_THE_MODEL = ["effects_chosen", "sparse_terms", "taken_as_codes", "only_the_line", "log_chosen"]
ON_THE_MODEL += ["family_chosen", "remainder"]
"""The codes of the notes that say which kind of model was chosen."""

MEASURES = {
    "log_loss": ("a", "log loss"),
    "accuracy": ("an", "accuracy"),
    "brier": ("a", "Brier score"),
    "auc": ("an", "AUC"),
    "median_error": ("a", "median error"),
    "dispersion": ("a", "dispersion"),
    "calibration_slope": ("a", "calibration slope"),
}
"""The article and the name of each score that some family has beside its deviance."""


def of_penalty(choices: pd.DataFrame, tools: OtherTools | None = None) -> Iterator[str]:
    """Say which λ was chosen, how much that matters, and what it is elsewhere."""
    yield chosen_penalty(choices)
    yield from good_penalties(choices)
    yield from penalty_elsewhere(choices, tools)


def chosen_penalty(choices: pd.DataFrame) -> str:
    """Say which λ was chosen, and by what."""
    selected = selected_of(choices)
    criterion = label(selected.criterion)
    if selected.criterion == LIKELIHOOD:
        return own_penalties(selected.df)
    if selected.criterion == "loo" and _is_by_deviance(choices):
        criterion = f"approximate {criterion}"
    return (
        f"λ = {number(selected['lambda'])}, by {criterion}, which leaves "
        f"{number(selected.df, 3)} effective degrees of freedom."
    )


def own_penalties(df: float) -> str:
    """Say how the penalties were chosen, where each term has one."""
    return (
        f"Each term has its own penalty, by {label(LIKELIHOOD)}. Together they leave "
        f"{number(df, 3)} effective degrees of freedom."
    )


def has_own_penalties(notes: pd.DataFrame) -> bool:
    """Say whether the notes on a model show that each of its terms has a penalty."""
    chosen = [json.loads(own)["chosen"] for own in notes.fields[notes.code == "effects_chosen"]]
    return "sparse_terms" in set(notes.code) or chosen not in ([], ["line"])


def good_penalties(choices: pd.DataFrame) -> Iterator[str]:
    """Give the range of λ that does about as well, if the criterion has one."""
    selected = selected_of(choices)
    if pd.isna(selected.lambda_low):
        return
    near = "a deviance within 2%" if _is_by_deviance(choices) else "an RMSE within 1%"
    yield (
        f"Any λ from {number(selected.lambda_low, 2)} to {number(selected.lambda_high, 2)} "
        f"has {near} of the best by that criterion."
    )


def penalty_elsewhere(choices: pd.DataFrame, tools: OtherTools | None = None) -> Iterator[str]:
    """Give λ as other tools count it. For squared error, scikit-learn's is λ itself.

    With the family's `tools`, one that cannot fit the model is left out.
    """
    selected = selected_of(choices)
    if not _is_by_deviance(choices) or selected.criterion == LIKELIHOOD:
        return
    known = selected.dropna()
    values = []
    if tools is None or tools.sklearn:
        if "sklearn_c" in known:
            values.append(f"C = {number(selected.sklearn_c)} in scikit-learn")
        elif "sklearn_alpha" in known:
            values.append(f"alpha = {number(selected.sklearn_alpha)} in scikit-learn")
    if (tools is None or tools.glmnet) and "glmnet_lambda" in known:
        values.append(f"lambda = {number(selected.glmnet_lambda)} in glmnet")
    if values:
        yield f"On the same scaled features, that is {joined(values)}."


def selected_of(choices: pd.DataFrame) -> pd.Series:
    """Return the row of the criterion that chose λ."""
    return choices[choices.selected].iloc[0]


def _is_by_deviance(choices: pd.DataFrame) -> bool:
    return "test_deviance" in choices


def of_scores(scores: pd.DataFrame, judged: bool = True) -> Iterator[str]:
    """Give every score, starting with the way of scoring that has the most rows behind it.

    Unless `judged`, the other models' scores are given with no word on which is better.
    """
    if scores.empty:
        return
    first = headline(scores)
    ridge = first.iloc[0]
    measure = measure_of(scores)
    score = _with_interval(ridge, measure, prefix=f"{100 * ridge.level:g}% interval ")
    if measure == "rmse":
        explained = _with_interval(ridge, "r2", digits=digits_of(ridge.r2))
        said = f"RMSE is {score} and R² is {explained}"
    else:
        said = f"the mean deviance is {score}"
    yield f"At the final model's λ of {number(ridge['lambda'])}, {said}, {scored_by(ridge)}."

    others = [
        f"{article} {name} of {number(ridge[column], 3)}{_by_guessing(first, column)}"
        for column, (article, name) in MEASURES.items()
        if pd.notna(ridge.get(column))
    ]
    if others:
        yield f"It has {joined(others)}."
    yield from compared(first, judged)
    yield from of_test_rows(scores)


def in_brief(scores: pd.DataFrame) -> str:
    """Give the main scores in one sentence, beside what they would be with no predictor."""
    first = headline(scores)
    ridge = first.iloc[0]
    if measure_of(scores) == "rmse":
        own = [f"RMSE {_with_interval(ridge, 'rmse')}"]
        beside = {"r2": "R²"}
    else:
        own = [f"Mean deviance {_with_interval(ridge, 'deviance')}"]
        names = ("accuracy", "auc", "median_error", "dispersion")
        beside = {name: MEASURES[name][1] for name in names}
    for column, name in beside.items():
        if pd.notna(value := ridge.get(column)):
            own.append(f"{name} {number(value, digits_of(value))}{_by_guessing(first, column)}")
    own.append("out of sample")
    others = [
        f"{each.rival} {number(each.other)}" for each in comparisons(first) if each.model == "mean"
    ]
    return "; ".join([", ".join(own), *others]) + "."


def guessed_accuracy(scores: pd.DataFrame) -> float:
    """Return the accuracy of always naming the commonest class, in one way of scoring."""
    return float(scores.accuracy[scores.model == "mean"].iloc[0])


def _by_guessing(scores: pd.DataFrame, column: str) -> str:
    if column != "accuracy":
        return ""
    return f" (against {number(guessed_accuracy(scores), 3)} for the commonest class)"


def scored_by(row: pd.Series) -> str:
    """Say how the rows behind a score were predicted."""
    return SCORED_ON[row.scored_on].format(f"{row.rows:,}")


def interval_of(row: pd.Series, column: str, digits: int = 4, factor: float = 1) -> str:
    """Write a score's interval, which is empty if it has none."""
    lower, upper = row[f"{column}_lower"], row[f"{column}_upper"]
    if pd.isna(lower) or pd.isna(upper):
        return ""
    return f"{number(factor * lower, digits)} to {number(factor * upper, digits)}"


def _with_interval(row: pd.Series, column: str, digits: int = 4, prefix: str = "") -> str:
    value = number(row[column], digits)
    interval = interval_of(row, column, digits)
    return f"{value} ({prefix}{interval})" if interval else value


def compared(scores: pd.DataFrame, judged: bool = True) -> Iterator[str]:
    """Put each other model beside ridge, in one way of scoring."""
    for comparison in comparisons(scores):
        yield capitalised(_beside_ridge(comparison, judged))


def beside_the_baseline(scores: pd.DataFrame, judged: bool) -> Iterator[str]:
    """Give the main score of a model with no predictor, in one way of scoring."""
    name = "an RMSE" if measure_of(scores) == "rmse" else "a mean deviance"
    for each in comparisons(scores):
        if each.model == "mean":
            said = f"Guessing with no predictor gives {name} of {number(each.other)}"
            yield f"{said}, {_judgement(each)}." if judged else f"{said}."


def of_test_rows(scores: pd.DataFrame) -> Iterator[str]:
    """Give the scores on the test rows, unless they are the only ones."""
    tested = scores[scores.scored_on == "test"]
    if not 0 < len(tested) < len(scores):
        return
    ridge = tested.iloc[0]
    score = number(ridge[measure_of(scores)])
    yield f"On the {counted(ridge.rows, 'test row')}, ridge scores {score}."
    for comparison in comparisons(tested):
        if comparison.model != "mean":
            yield f"There, {_beside_ridge(comparison, judged=True)}"


def _beside_ridge(comparison: Comparison, judged: bool) -> str:
    score = f"{comparison.rival} scores {number(comparison.other)}"
    return f"{score}, {_judgement(comparison)}." if judged else f"{score}."


def _judgement(comparison: Comparison) -> str:
    """Say how the other model's score stands to ridge's."""
    if comparison.both_are_exact:
        return "and both fit exactly"
    if comparison.is_same:
        return "which is the same"

    is_noise = comparison.has_interval and not comparison.is_beyond_noise
    if not comparison.matters:
        return "and the difference is noise" if is_noise else "which is too close to matter"
    side = "worse" if comparison.ridge_wins else "better"
    if not comparison.has_interval:
        return f"which is {side}"
    if not is_noise:
        return f"which is {side} beyond noise"
    if comparison.ridge_wins_by_far:
        return "which is far worse, though the interval of the difference includes zero"
    if comparison.ridge_wins:
        return "and the difference is noise"
    return "which is better, but the difference is noise"
