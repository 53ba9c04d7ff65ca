"""One target's λ and scores, in sentences."""

from collections.abc import Iterator

import pandas as pd

from ridgelab.wording import counted, digits_of, joined, label, number

SCORED_ON = {
    "loo": "leaving out each of {} rows",
    "group_folds": "leaving out whole groups of {} rows",
    "later_folds": "predicting {} rows from earlier ones",
    "folds": "leaving out each fold of {} rows",
    "test": "predicting {} test rows",
}
ENDS = ("", "_lower", "_upper")
MEASURES = {
    "log_loss": "a log loss",
    "brier": "a Brier score",
    "auc": "an AUC",
    "dispersion": "a dispersion",
    "calibration_slope": "a calibration slope",
}


def of_penalty(choices: pd.DataFrame) -> Iterator[str]:
    selected = choices[choices.selected].iloc[0]
    rough = "approximate " * ("sklearn_c" in choices and selected.criterion == "loo")
    yield (
        f"λ = {number(selected['lambda'])}, by {rough}{label(selected.criterion)}, which leaves "
        f"{number(selected.df, 3)} effective degrees of freedom."
    )
    if pd.notna(selected.lambda_low):
        yield (
            f"Any λ from {number(selected.lambda_low, 2)} to {number(selected.lambda_high, 2)} "
            f"has {'a deviance within 2%' if 'sklearn_c' in choices else 'an RMSE within 1%'} of "
            "the best by that criterion."
        )
    if "sklearn_c" in choices and pd.notna(selected.glmnet_lambda):
        name, value = (
            ("C", selected.sklearn_c)
            if pd.notna(selected.sklearn_c)
            else ("alpha", selected.sklearn_alpha)
        )
        yield (
            f"On the same scaled features, that is {name} = {number(value)} in scikit-learn and "
            f"lambda = {number(selected.glmnet_lambda)} in glmnet."
        )


def of_scores(scores: pd.DataFrame) -> Iterator[str]:
    """Speak first of the way of scoring that has the most rows behind it."""
    if scores.empty:
        return
    first = scores[scores.scored_on == scores.scored_on.iloc[0]]
    ridge, measure = first.iloc[0], _measure(scores)
    score = (
        f"{number(ridge[measure])} ({100 * ridge.level:g}% interval "
        f"{number(ridge[f'{measure}_lower'])} to {number(ridge[f'{measure}_upper'])})"
    )
    r2, low, high = (number(ridge[f"r2{end}"], digits_of(ridge.r2)) for end in ENDS)
    explained = f"{r2} ({low} to {high})"
    said = (
        f"RMSE is {score} and R² is {explained}"
        if measure == "rmse"
        else f"the mean deviance is {score}"
    )
    how = SCORED_ON[ridge.scored_on].format(f"{ridge.rows:,}")
    yield f"At the final model's λ of {number(ridge['lambda'])}, {said}, {how}."
    if known := [name for name in MEASURES if pd.notna(ridge.get(name))]:
        yield f"It has {joined([f'{MEASURES[n]} of {number(ridge[n], 3)}' for n in known])}."
    yield from compared(first)
    yield from of_test_rows(scores)


def in_brief(scores: pd.DataFrame) -> str:
    first, measure = scores[scores.scored_on == scores.scored_on.iloc[0]], _measure(scores)
    ridge, name = first.iloc[0], "RMSE" if measure == "rmse" else "Mean deviance"
    text = f"{name} {number(ridge[measure])} ({number(ridge[f'{measure}_lower'])} to "
    text += f"{number(ridge[f'{measure}_upper'])})"
    beside = {"r2": "R²"} if measure == "rmse" else {"auc": "AUC", "dispersion": "dispersion"}
    text += "".join(
        f", {n} {number(ridge[c], digits_of(ridge[c]))}" for c, n in beside.items() if c in ridge
    )
    others = (f"{rival(row)} {number(row[measure])}" for _, row in first.iloc[1:].iterrows())
    return f"{'; '.join([text + ', out of sample', *others])}."


def compared(scores: pd.DataFrame) -> Iterator[str]:
    """Put each other model beside ridge, which is in the first row."""
    for _, other in scores.iloc[1:].iterrows():
        name, measure = rival(other), _measure(scores)
        verdict = _beside(other, scores[measure].iloc[0], measure)
        yield f"{name[0].upper()}{name[1:]} scores {number(other[measure])}{verdict}."


def of_test_rows(scores: pd.DataFrame) -> Iterator[str]:
    tested, measure = scores[scores.scored_on == "test"], _measure(scores)
    if 0 < len(tested) < len(scores):
        rows, score = counted(tested.rows.iloc[0], "test row"), number(tested[measure].iloc[0])
        yield f"On the {rows}, ridge scores {score}."
        yield from (
            f"There, {text[0].lower()}{text[1:]}"
            for text in compared(tested[tested.model != "mean"])
        )


def rival(row: pd.Series) -> str:
    plain = "the fit with no penalty" if "deviance" in row else "least squares"
    return "predicting the mean" if row.model == "mean" else plain


def excess(row: pd.Series) -> tuple[float, float]:
    """Return the interval of a model's error less that of ridge."""
    name = "deviance_excess" if "deviance" in row else "excess"
    return row[f"{name}_lower"], row[f"{name}_upper"]


def _measure(scores: pd.DataFrame) -> str:
    return "deviance" if "deviance" in scores else "rmse"


def _beside(other: pd.Series, ridge: float, measure: str) -> str:
    lower, upper = excess(other)
    if lower > 0 or upper < 0:
        return f", which is {'worse' if lower > 0 else 'better'} beyond noise"
    if other[measure] > 1.5 * ridge and pd.notna(lower):
        return ", which is far worse, though the interval of the difference includes zero"
    if other[measure] < ridge and number(other[measure]) != number(ridge):
        return ", which is better" + ", but the difference is noise" * bool(pd.notna(lower))
    return ", and the difference is noise" * bool(pd.notna(lower))
