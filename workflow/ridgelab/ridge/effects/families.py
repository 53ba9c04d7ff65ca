"""Trials of the family on a pool of rows: its parameters, and whether another would do better."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from ridgelab.data.dataset import Dataset
from ridgelab.data.design import Design
from ridgelab.families.registry import every_family
from ridgelab.notes import Note, note
from ridgelab.numerics.additive.learner import Learner
from ridgelab.ridge.effects.comparison import Judge
from ridgelab.ridge.effects.pool import Pool
from ridgelab.ridge.effects.search import Model, Search

WIDEST_PILOT = 3000

LEAST_GAIN = 0.02
AS_WELL = 1.01
"""A family is suggested if it saves that share of its deviance, and the RMSE is this near."""


def with_estimated_family(data: Dataset, intercept: bool, standardize: bool) -> Design:
    """Choose the family's parameters, at the means of a linear fit under its default ones."""
    design = data.design
    pool = Pool.of(data)
    family = data.family
    rate = pool.targets[0] @ pool.weights / (np.exp(pool.offsets) @ pool.weights)
    eta = family.link(rate) + pool.offsets
    if design.width <= WIDEST_PILOT and not design.is_sparse and design.penalized.any():
        search = Search(pool, Judge(pool, family, logged=False), intercept, counts=False)
        (eta,) = search.line(design, pool.values, standardize, log=False).ensemble.whole.eta

    family = family.estimated(eta, pool.targets[0], pool.weights)
    notes = [*design.notes, note("family_estimated", parameters=asdict(family))]
    return replace(design, outcome=replace(design.outcome, family=family), notes=notes)


def better_family(search: Search, model: Model, target: str) -> Iterator[Note]:
    """Fit a model's terms with each family that suits the target, and name the best if it gains."""
    pool = search.pool
    if search.judge.logged:
        return
    (y,) = pool.targets
    tested = y[pool.tested]
    weights = pool.weights[pool.tested]
    (now,) = search.judge.predictions(model.ensemble.held_out, model.log)

    gains = []
    for family in every_family():
        if family.is_quadratic or family.is_joint or not family.suits(y):
            continue
        other = replace(search, judge=replace(search.judge, family=family))
        (eta,) = other.fitted(
            model.ensemble.whole.bank, _blocks(model.ensemble.whole), log=False
        ).ensemble.held_out
        # A prediction outside the family's range counts as one near its edge.
        least, greatest = family.support
        edge = (
            max(0.02 * (y.mean() - least), np.quantile(y, 0.05) - least)
            if not family.has_classes
            else 0.02
        )
        before = weights @ family.deviance(
            family.link(now.clip(least + edge, greatest - edge)), tested
        )
        gain = 1 - weights @ family.deviance(eta, tested) / before
        errors = [
            np.sqrt(np.average((tested - each) ** 2, weights=weights))
            for each in (now, family.mean(eta))
        ]
        if family.has_classes or (gain > LEAST_GAIN and errors[1] < AS_WELL * errors[0]):
            gains.append((float(gain), family.name, errors))
    if gains:
        gain, name, errors = max(gains)
        yield note(
            "better_family", target=target, family=name, gain=gain, now=errors[0], then=errors[1]
        )


def _blocks(learner: Learner) -> list[int]:
    """Return the blocks of its bank that a fit uses."""
    starts = [places[0] for places in learner.bank.places]
    return np.flatnonzero(np.isin(starts, learner.features)).tolist()
