"""Notes on the choice of terms, and on the coefficients' standard errors."""

from ridgelab.errors import listed, quoted
from ridgelab.regression.families import ROBUST
from ridgelab.wording import choice, joined, number, setting, with_curves

MODELS = {"line": "a straight line", "curves": "curves", "pairs": "curves and pairs"}
MODELS["curves_remainder"] = "curves and a remainder"
MODELS["pairs_remainder"] = "curves, pairs and a remainder"


def effects_chosen(chosen: str, errors: dict[str, float], measure: str, rows: int) -> str:
    """Which kind of model was taken, and how the others did beside it."""
    opening = f"The model is {'made of ' if chosen != 'line' else ''}{MODELS[chosen]}."
    others = {name: error for name, error in errors.items() if name != chosen}
    if not others or not errors[chosen]:
        return opening
    scores = joined([_beside(error / errors[chosen], name) for name, error in others.items()])
    text = f"{opening} In a trial on {rows:,} rows, the {measure} was {scores}."
    if min(others.values()) < 0.995 * errors[chosen]:
        text += " No gain over it was clear."
    return text


def _beside(ratio: float, name: str) -> str:
    size = f"{abs(ratio - 1):.0%} {'higher' if ratio > 1 else 'lower'}"
    if ratio >= 2:
        size = f"{number(ratio, 2)} times as high"
    model = "curves alone" if name == "curves" else MODELS[name]
    return f"{'the same' if size.startswith('0%') else size} with {model}"


def sparse_terms(levels: bool, words: bool, others: str | None) -> str:
    """Which kind of model was taken, where it has sparse terms."""
    kinds = [kind for kind, has in (("levels", levels), ("words", words)) if has]
    return f"The model is made of {joined(kinds + (others or '').split())}."


def remainder(share: float, drivers: list[str], df: float) -> str:
    """What the one term that cannot be drawn stands for."""
    return (
        f"The remainder is what several columns do together, mostly "
        f"{joined(list(map(quoted, drivers)))}. It has {number(100 * share, 2)}% of the variance "
        f"of the model's effects, and {number(df, 2)} degrees of freedom of its own. "
        f"{choice('ridge.effects', 'pairs')} fits a model without it."
    )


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


def family_chosen(target: str, family: str) -> str:
    """A family with a log link predicted better."""
    return (
        f"{target!r} was fitted with the family {family}, since that predicts better. Effects "
        f"multiply its mean; {choice('data.transform', 'none')} turns this off."
    )


def chosen_again(folds: int) -> str:
    """How the scores allow for the choice of terms."""
    return (
        f"To score the model, the whole fit was made again without each of {folds} folds, the "
        "choice of terms and penalties included. Those fits had fewer rows than the model, so it "
        "may predict a little better than its scores say."
    )


def scored_by_the_mean(rows: int) -> str:
    """Some folds could not be left out."""
    return (
        f"No model could be fitted without the folds of {rows:,} rows, as happens when a class "
        "or a count above 0 is very rare. The scores count those rows as predicted by the mean."
    )


def try_curves(target: str, columns: list[str], gain: float, measure: str, log: bool) -> str:
    """A quick trial found that the line misses something."""
    names = listed([quoted(column) for column in columns], 3)
    scale = f"the log of {target!r}" if log else repr(target)
    return (
        f"A straight line misses some of {scale}: in a quick trial, curves in {names} cut the "
        f"{measure} by {gain:.0%}. Try {with_curves()}."
    )


def held_in_order(rising: list[str], falling: list[str]) -> str:
    """The user has said which way some effects go."""
    ways = (("falls", rising), ("rises", falling))
    clauses = [
        f"never {way} with {' or '.join(map(quoted, names))}" for way, names in ways if names
    ]
    return f"With the other columns held fixed, the prediction {joined(clauses)}."


def held_level(columns: list[str]) -> str:
    """An order has left some columns with no effect."""
    return (
        f"The rows show no effect in the order that was asked for in "
        f"{listed(list(map(quoted, columns)), 4)}, so the model has none."
    )


def wild_rows(target: str, worst: list[int], now: float, then: float, is_alone: bool) -> str:
    """A robust fit predicts the ordinary rows much better."""
    rows = f"{'row' if len(worst) == 1 else 'rows'} {joined([f'{row:,}' for row in worst])}"
    return (
        f"A few wild values of {target!r}, as in {rows}, have spoilt the fit. On the ordinary "
        f"rows, RMSE is {number(now, 3)}, and was {number(then, 3)} in a trial with Huber's loss. "
        f"If they are errors, correct them, or fit {'again' if is_alone else 'that target alone'} "
        f"with {choice('data.family', ROBUST)}."
    )


def taken_as_codes(columns: dict[str, int]) -> str:
    """Some whole numbers became levels."""
    described = listed([f"{name!r} ({count:,})" for name, count in columns.items()], 4)
    return (
        f"Rows with the same number are alike beyond any curve, so each number has an effect of "
        f"its own in {described}."
    )


def sampling_weights() -> str:
    """The weights were taken for a survey's."""
    return (
        "Standard errors are robust, as for a survey's weights, so their scale does not matter. "
        f"If each weight counts identical rows, set {setting('data.weighting')} to counts."
    )


def weights_are_no_precisions() -> str:
    """Classical errors would rest on a false assumption."""
    return (
        "Rows of larger weight are no more precise than the others, so standard errors are robust, "
        f"as for a survey. If each weight counts identical rows, set {setting('data.weighting')} "
        "to counts."
    )


def dispersion_allowed_for(dispersion: float) -> str:
    """The target varies more than its family says, and the errors allow for it."""
    return (
        f"The target varies {number(dispersion, 2)} times as much as its family expects, so "
        "standard errors are robust, and allow for that."
    )


def wild_rows_allowed_for() -> str:
    """The family makes no claim on the law of the errors."""
    return "Standard errors are robust, since the errors may have long tails."


def remainder_allowed_for() -> str:
    """The columns' own effects are as uncertain as they would be without the remainder."""
    return (
        "Standard errors are robust, and count the remainder as noise, since the columns' own "
        "effects take up a part of it by chance."
    )


def time_allowed_for(column: str) -> str:
    """The errors are alike in time, and the standard errors allow for it."""
    return (
        f"Rows that are near in {column!r} err together, so standard errors are clustered by "
        "stretches of time wherever that makes them larger."
    )


def overdispersed(dispersion: float) -> str:
    """The target varies more than its family says, and the errors do not allow for it."""
    return (
        f"The target varies {number(dispersion, 2)} times as much as its family expects. Classical "
        f"standard errors are then too small; set {setting('ridge.errors')} to auto or robust."
    )


def spread_allowed_for() -> str:
    """The errors' spread varies, and the standard errors allow for it."""
    return "The errors' spread varies with the prediction, so standard errors are robust."


def uneven_spread(target: str, covered: float | None, classical: bool) -> str:
    """The errors' spread varies, and the intervals do not allow for it."""
    sentences = [f"The spread of the errors in {target!r} varies with the prediction."]
    if covered is not None:
        sentences.append(
            f"A 95% interval of one width covers only {covered:.0%} of one fifth of the rows; set "
            f"{setting('ridge.intervals')} to local."
        )
    if classical:
        sentences.append(
            f"Classical standard errors take it for even; set {setting('ridge.errors')} to robust."
        )
    return " ".join(sentences)


def no_standard_error(features: list[str], count: int, unit: str) -> str:
    """A sandwich has nothing to go by."""
    return (
        f"No interval is given for {_names(features, count)}. Each rests on one or two {unit}s, "
        "too few to tell how much it would vary."
    )


def narrow_intervals(features: list[str], count: int, unit: str, fewest: float) -> str:
    """A sandwich has little to go by."""
    return (
        f"The intervals of {_names(features, count)} are likely to be too narrow, since a few "
        f"{unit}s carry most of the information on each: as few as about {fewest:.0f}."
    )


def _names(features: list[str], count: int) -> str:
    names = listed([quoted(feature) for feature in features], len(features))
    rest = count - len(features)
    return f"{names} and {rest:,} more" if rest else names
