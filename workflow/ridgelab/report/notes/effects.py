"""Notes on the choice between the line, curves and pairs."""

from ridgelab.errors import listed, quoted
from ridgelab.vocabulary import choice, with_curves
from ridgelab.wording import joined, number

MODELS = {"line": "a straight line", "curves": "curves", "pairs": "curves and pairs"}


def effects_chosen(
    chosen: str, errors: dict[str, float], measure: str, log: bool, rows: int
) -> str:
    """Which kind of model was taken, and how the others did."""
    opening = f"The model is {'made of ' if chosen != 'line' else ''}{MODELS[chosen]}."
    if len(errors) == 1:
        return opening
    scores = joined([f"{number(error)} with {MODELS[name]}" for name, error in errors.items()])
    scale = " of the logarithm" if log else ""
    text = f"{opening} In a trial on {rows:,} rows, the {measure}{scale} was {scores}."
    if min(errors.values()) < errors[chosen]:
        text += " No gain over it was clear."
    return text


def sparse_terms(levels: bool, words: bool, others: str | None) -> str:
    """Which kind of model was taken, where it has sparse terms."""
    kinds = [kind for kind, has in (("levels", levels), ("words", words)) if has]
    text = f"The model is made of {joined(kinds + (others or '').split())}."
    return f"{text} The folds settled the penalty on words." if words else text


def only_the_line(obstacle: str) -> str:
    """Curves were not tried."""
    return f"The model is a straight line, since curves need {obstacle}."


def log_chosen(targets: list[str]) -> str:
    """The logarithm predicted better."""
    names = listed([quoted(target) for target in targets], 3)
    return (
        f"The logarithm of {names} was fitted, since that predicts better in the original units; "
        f"{choice('data.transform', 'none')} turns this off."
    )


def optimism_counted(factor: float) -> str:
    """How the scores allow for the choice of terms."""
    return (
        "The same rows chose the terms and their penalties. Choosing them again without each fold "
        f"raised the deviance by {factor - 1:.1%}, which the scores and residuals include."
    )


def try_curves(target: str, columns: list[str], gain: float, measure: str, log: bool) -> str:
    """A quick trial found that the line misses something."""
    names = listed([quoted(column) for column in columns], 3)
    scale = f"the log of {target!r}" if log else repr(target)
    return (
        f"A straight line misses some of {scale}: in a quick trial, curves in {names} cut the "
        f"{measure} by {gain:.0%}. Try {with_curves()}."
    )


def taken_as_codes(columns: dict[str, int]) -> str:
    """Some whole numbers became levels."""
    described = listed([f"{name!r} ({count:,})" for name, count in columns.items()], 4)
    return (
        f"Rows with the same number are alike beyond any curve, so each number has an effect of "
        f"its own in {described}."
    )
