"""Notes on the coefficients' standard errors."""

from ridgelab.errors import listed, quoted
from ridgelab.vocabulary import setting
from ridgelab.wording import number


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
