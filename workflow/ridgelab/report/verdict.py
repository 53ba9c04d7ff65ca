"""One target's λ and scores, in sentences."""

from collections.abc import Iterator

import pandas as pd

from ridgelab.families.family import OtherTools
from ridgelab.report.comparison import Comparison, comparisons, headline, measure_of
from ridgelab.ridge.path import LIKELIHOOD
from ridgelab.wording import capitalised, counted, digits_of, joined, label, number

SCORED_ON = {
    "loo": "leaving out each of {} rows",
    "group_folds": "leaving out whole groups of {} rows",
    "later_folds": "predicting {} rows from earlier ones",
    "folds": "leaving out each fold of {} rows",
    "latest": "forecasting the latest {} rows",
    "test": "predicting {} test rows",
}
ON_THE_MODEL = ["effects_chosen", "sparse_terms", "taken_as_codes", "only_the_line", "log_chosen"]
"""The codes of the notes that say which kind of model was chosen."""

MEASURES = {
    "log_loss": ("a", "log loss"),
    "accuracy": ("an", "accuracy"),
    "brier": ("a", "Brier score"),
    "auc": ("an", "AUC"),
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
        f"{article} {name} of {number(ridge[column], 3)}"
        for column, (article, name) in MEASURES.items()
        if pd.notna(ridge.get(column))
    ]
    if others:
        yield f"It has {joined(others)}."
    yield from compared(first, judged)
    yield from of_test_rows(scores)


def in_brief(scores: pd.DataFrame) -> str:
    """Give the main scores in one sentence."""
    first = headline(scores)
    ridge = first.iloc[0]
    if measure_of(scores) == "rmse":
        own = [f"RMSE {_with_interval(ridge, 'rmse')}"]
        beside = {"r2": "R²"}
    else:
        own = [f"Mean deviance {_with_interval(ridge, 'deviance')}"]
        beside = {"accuracy": "accuracy", "auc": "AUC", "dispersion": "dispersion"}
    for column, name in beside.items():
        if pd.notna(value := ridge.get(column)):
            own.append(f"{name} {number(value, digits_of(value))}")
    own.append("out of sample")
    others = [f"{each.rival} {number(each.other)}" for each in comparisons(first)]
    return "; ".join([", ".join(own), *others]) + "."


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
