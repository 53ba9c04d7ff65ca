"""Why a fit has no minimum: some columns set rows apart, and their coefficients run away."""

import numpy as np

from ridgelab.data.dataset import Dataset
from ridgelab.errors import InputError, listed, quoted
from ridgelab.notes import Note, warning
from ridgelab.numerics.glm.design import GlmDesign
from ridgelab.numerics.glm.newton import Solution
from ridgelab.numerics.rows import TEST, Array
from ridgelab.vocabulary import setting

MOST_NAMED = 50


def require_minimum(data: Dataset, solution: Solution) -> None:
    """Refuse a fit that a user asked for, if its coefficients would be infinite."""
    if not solution.diverged:
        return
    fields = separation(data, solution).fields
    names = listed([quoted(name) for name in fields["features"]], 5)
    cause = names if fields["alone"] else f"a combination, mostly of {names}"
    if solution.lam and data.unpenalized:
        remedy = f"List fewer in {setting('ridge.unpenalized')}"
    else:
        remedy = f"Set {setting('ridge.select')} above {solution.lam:g}"
    raise InputError(
        f"In {fields['target']!r}, {fields['what']} are separated, wholly or in part, by {cause}. "
        f"So without a penalty some coefficients would be infinite. {remedy}, or leave those "
        "columns out."
    )


def separation(data: Dataset, solution: Solution) -> Note:
    """Name the features that separate the rows alone, or else those that run away the fastest."""
    alone, ranges = _separating_alone(data, solution.rows)
    if solution.lam and data.unpenalized:
        alone &= ~data.design.penalized

    if alone.any():
        culprits = np.flatnonzero(alone)
    else:
        drift = solution.divergence @ solution.rows.to_coefficients
        speeds = np.abs(data.expanded(drift[None, 1:])[0]) * ranges
        count = int((speeds > speeds.max() / 10).sum())
        culprits = np.argsort(-speeds, kind="stable")[: min(count, MOST_NAMED)]
    return warning(
        "separation",
        target=data.design.targets[0],
        what=data.family.words.separated,
        features=[data.design.features[place] for place in culprits],
        alone=bool(alone.any()),
    )


def _separating_alone(data: Dataset, training: GlmDesign) -> tuple[Array, Array]:
    """Mark the features at one of whose values the rows with y = 0 part from the others.

    Return each feature's range too.
    """
    side = np.full(len(data.parts), -1)
    side[training.places] = training.y > 0
    side = side[data.parts >= TEST]

    lows = np.full((2, len(data.design.features)), np.inf)
    highs = -lows
    start = 0
    for block in data.features():
        sides = side[start : start + len(block)]
        start += len(block)
        for each in np.intersect1d(sides, [0, 1]):
            lows[each] = np.minimum(lows[each], block[sides == each].min(axis=0))
            highs[each] = np.maximum(highs[each], block[sides == each].max(axis=0))

    ranges = highs.max(axis=0) - lows.min(axis=0)
    apart = (highs[0] <= lows[1]) | (highs[1] <= lows[0])
    apart &= (ranges > 0) & np.isfinite(lows[0])
    if not data.family.has_classes:  # only rows of 0 gain from an infinite η, so the rest must stay
        apart &= lows[1] == highs[1]
    return apart, ranges
