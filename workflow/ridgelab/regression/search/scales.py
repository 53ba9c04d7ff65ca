"""Choose the scale on which a plain number is fitted: its own, its logarithm, or a log link."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from ridgelab.design.dataset import Dataset
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spread import differs_somewhere
from ridgelab.regression.families import AMOUNTS
from ridgelab.regression.families.family import Family
from ridgelab.regression.families.registry import every_family, family_named
from ridgelab.regression.search.trials import SURE, ModelTrials, TriedModel

Links = Literal["none", "for_the_log", "any"]
"""Which families with a log link may be taken: none, one where the logarithm fails, or any."""

LEAST_RANGE = 2.0
"""A logarithm hardly bends a target whose largest value is under so many times its least."""

MOST_BIAS = 0.04
STANDARD_ERRORS = 3.5
"""The logarithm fails if the mean of some rows is off by this share, and this clearly."""

MORE_EFFICIENT = 0.85
"""The family of amounts replaces the logarithm if its estimates have this share of the variance."""

TOLERATED_LOSS = 0.02
"""A scale that suits the errors better may lose this share of the squared error, which is noisy."""

NOISE = 1.5
"""A loss of so many standard errors may be chance."""

LOWEST_RANK = 1e-9
"""The rank of a scale that beats the plain one, though squared error does not show it."""

EDGE = 0.02
"""A prediction outside a family's range counts as this share of the mean."""


def on_the_best_scale(
    data: Dataset,
    trials: ModelTrials,
    plain: TriedModel,
    links: Links,
    richest: Callable[[], TriedModel],
) -> TriedModel:
    """Fit a model's terms on other scales, and take the one that is clearly the best.

    A link may only mimic what pairs would do better. So unless its squared error is surely lower,
    it must also beat the `richest` model of the target as it is.
    """
    if not data.design.outcome.is_as_stored or plain.comparison.sample.targets.min() < 0:
        return plain
    squared = plain.comparison
    gains = [(0.0, plain)]
    for family, model in _others(data, trials, plain, links):
        gain = _gain(plain, model, family)
        saved, error = squared.gain(plain.losses, squared.losses(model.means, log=False))
        if gain and not model.log and saved < SURE * error:
            gain = _gain(richest(), model, family)
        gains.append((gain, model))
    return max(gains, key=lambda each: each[0])[1]


def _others(
    data: Dataset, trials: ModelTrials, plain: TriedModel, links: Links
) -> Iterator[tuple[Family, TriedModel]]:
    """Yield the model on each scale that suits the target, with the family that judges it."""
    y = plain.comparison.sample.targets
    cache = plain.whole.cache
    blocks = list(plain.whole.taken)
    stored = data.stored(data.design.stored_width)
    least = np.array([min(data.design.stored_targets(block).min() for block, _, _ in stored)])
    links = links if len(y) == 1 else "none"
    amounts = family_named(AMOUNTS)
    linked = [each for each in every_family() if each.words.factor and not each.has_classes]
    linked = [each for each in linked if links == "any" and each != amounts and each.suits(y[0])]

    if least > 0 and (y.max(axis=1) >= LEAST_RANGE * y.min(axis=1)).all():
        logged = trials.of_blocks(cache, blocks, log=True)
        if _misses_means(logged) or (links == "any" and _wastes_rows(logged)):
            linked.append(amounts)
        else:
            yield amounts, logged
    for family in linked:
        if links != "none" and not family.refuses(least).any():
            other = replace(trials, comparison=replace(trials.comparison, family=family))
            yield family, other.of_blocks(cache, blocks, log=False)


def _misses_means(logged: TriedModel) -> bool:
    """Say whether one smearing factor is clearly wrong for some level, or some range of a column.

    A mean is exp(η) times the mean of exp(e). The fit has made the mean of e itself 0 throughout,
    so the rest, exp(e) − e, shows the same differences with less noise.
    """
    sample = logged.comparison.sample
    for y, eta in zip(np.log(sample.targets), logged.whole.eta, strict=True):
        errors = np.minimum(y - eta, 10)
        factors = np.exp(errors) - errors
        bar = MOST_BIAS * factors.mean()
        if differs_somewhere([eta, *sample.values], factors, bar, STANDARD_ERRORS):
            return True
    return False


def _wastes_rows(logged: TriedModel) -> bool:
    """Say whether the errors are as those of gamma, whose logarithms have a long lower tail."""
    (errors,) = np.log(logged.comparison.sample.targets) - logged.whole.eta
    ratios = np.exp(np.minimum(errors, 10))
    return bool(np.var(ratios / ratios.mean()) < MORE_EFFICIENT * np.var(errors))


def _gain(plain: TriedModel, other: TriedModel, family: Family) -> float:
    """Return 0, unless another scale is clearly better. Then rank it by its squared error.

    Where errors grow with the mean, squared error rests on a few large rows, and can hardly tell
    two models apart. The family's deviance can, so it decides unless squared error objects.
    """
    squared = plain.comparison
    means: list[Array] = [plain.means, other.means]
    before, after = (squared.losses(own, log=False) for own in means)
    gain, error = squared.gain(before, after)
    if squared.is_clearly_better(before, after, has_many_features=False):
        return gain + TOLERATED_LOSS
    own = replace(squared, family=family)
    y = squared.sample.targets
    least = np.maximum(EDGE * y.mean(axis=1), np.quantile(y, 0.01, axis=1))[:, None]
    before, after = (own.losses(family.link(each.clip(least)), log=False) for each in means)
    is_better = own.is_clearly_better(before, after, has_many_features=False)
    # A link fits the mean itself, so a loss within its own noise is no objection to one.
    tolerated = TOLERATED_LOSS if other.log else max(TOLERATED_LOSS, NOISE * error)
    if not is_better or gain < -tolerated:
        return 0.0
    return max(gain + TOLERATED_LOSS, LOWEST_RANK)
