"""Fit the line, curves and pairs to a pool of rows, and score each on its tested folds."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from ridgelab.data.design import Design
from ridgelab.data.terms.pair import Pair
from ridgelab.data.terms.term import Term, encode
from ridgelab.numerics.additive.bank import Bank
from ridgelab.numerics.additive.learner import NEGLIGIBLE_DF, Learner, Task
from ridgelab.numerics.rows import Array
from ridgelab.ridge.effects.comparison import Judge
from ridgelab.ridge.effects.ensemble import Ensemble
from ridgelab.ridge.effects.growth import Addition, Growth
from ridgelab.ridge.effects.pool import Pool

MOST_ROUNDS = 5

LEAST_PROGRESS = 0.003
"""Growth stops at a round that saves less than this share of the deviance out of sample."""

COSTLY = 500
"""At so many features, a round must save twice as much. Its time grows with their cube."""

CAUTIONS = (4, 16, 64, 256)
"""Rows that belong together say less than their number, so larger penalties are tried on them."""

DOUBLE_PRECISION_LINE = 300


@dataclass(frozen=True)
class Model:
    """A model that was tried, with its losses on the tested folds."""

    ensemble: Ensemble
    losses: Array
    log: bool

    taken: list[set[Addition]] = field(default_factory=list)
    """What each of the ensemble's fits has added to the main terms."""

    @property
    def has_pairs(self) -> bool:
        """Whether the fit to all the rows has any."""
        return any(len(each.columns) == 2 for own in self.taken[:1] for each in own)


@dataclass(frozen=True)
class Search:
    """Fits models to one pool."""

    pool: Pool
    judge: Judge
    intercept: bool

    counts: bool
    """Whether a weight counts identical rows."""

    def line(self, design: Design, values: list[Array], standardize: bool, log: bool) -> Model:
        """Fit a linear design, with one penalty for all its features."""
        features = encode(design.terms, values)
        shares = self.pool.weights / self.pool.weights.sum()
        centred = features - self.intercept * (features @ shares)[:, None]
        deviations = np.sqrt(np.square(centred) @ shares)
        is_scaled = design.standardized & standardize & (deviations > 0)
        features /= np.where(is_scaled, deviations, 1)[:, None]

        dtype = np.float64 if len(features) <= DOUBLE_PRECISION_LINE else np.float32
        bank = Bank(self.pool.folds, self.pool.weights, self.intercept, dtype)
        free = list(features[~design.penalized, None])
        bank.add(
            [features[design.penalized], *free], [0] * (len(free) + 1), [True] + [False] * len(free)
        )
        return self.fitted(bank, list(range(len(free) + 1)), log)

    def curves(self, growth: Growth, named_pairs: list[Addition], log: bool) -> Model:
        """Fit every column's main terms, and any pairs that the user named."""
        (named,) = growth.blocks_of([named_pairs])
        model = self.fitted(growth.bank, growth.main + named, log)
        return replace(model, taken=[set(named_pairs) for _ in model.ensemble.learners])

    def grown(self, growth: Growth, model: Model, new_pairs: bool) -> Model:
        """Add what the residuals call for, for as long as the tested folds bear it out."""
        for _ in range(MOST_ROUNDS):
            learners = model.ensemble.learners
            if not growth.proposals(learners[0], model.taken[0], new_pairs):
                break
            additions = [
                growth.proposals(learner, taken, new_pairs)
                for learner, taken in zip(learners, model.taken, strict=True)
            ]
            ensemble = model.ensemble.extended(growth.blocks_of(additions))
            taken = [
                before | set(more) for before, more in zip(model.taken, additions, strict=True)
            ]
            richer = replace(self._judged(ensemble, model.log), taken=taken)
            gain, _ = self.judge.gain(model.losses, richer.losses)
            if gain > 0:
                model = richer
            whole = ensemble.whole
            cost = (len(whole.features) / COSTLY) ** 3 * len(whole.eta)
            if gain < LEAST_PROGRESS * (1 + cost):
                break
        return model

    def cautious(self, model: Model) -> Model:
        """Raise all the penalties for as long as that predicts the tested folds better."""
        best = model
        for factor in CAUTIONS:
            tried = replace(
                self._judged(model.ensemble.shrunk(factor), model.log), taken=model.taken
            )
            if self.judge.gain(best.losses, tried.losses)[0] < LEAST_PROGRESS:
                break
            best = tried
        return best

    def optimism(self, model: Model) -> float:
        """Return the factor on a fold's deviance when terms and penalties are chosen without it."""
        task = model.ensemble.whole.task
        rows = self.pool.tested

        def deviances(ensemble: Ensemble) -> Array:
            each = task.loss.deviance(ensemble.held_out, task.y[:, rows]) @ task.weights[rows]
            return each.sum(keepdims=True) if task.loss.is_joint else each

        given = deviances(model.ensemble.as_if_given()).clip(1e-300)
        return max(float(np.mean(deviances(model.ensemble) / given)), 1.0)

    def fitted(self, bank: Bank, blocks: list[int], log: bool) -> Model:
        """Fit some blocks of a bank."""
        pool = self.pool
        family = self.judge.family
        task = Task(
            loss=family,
            y=np.log(pool.targets) if log and not self.judge.logged else pool.targets,
            weights=pool.weights,
            offsets=pool.offsets,
            least_dispersion=float(family.fixes_dispersion),
            copies=float(pool.weights.mean()) if self.counts else 1.0,
            known=0.0 if pool.known is None else pool.known,
        )
        return self._judged(Ensemble.of(bank, task, blocks, pool.tested_folds), log)

    def _judged(self, ensemble: Ensemble, log: bool) -> Model:
        return Model(ensemble, self.judge.losses(ensemble.held_out, log), log)


def terms_of(growth: Growth, learner: Learner, additions: Collection[Addition]) -> list[Term]:
    """Return a fit's terms with their penalties, and without the waves that they leave unused."""
    df = np.zeros(len(growth.bank.x))
    df[learner.features] = learner.df
    terms = []
    for block in [*growth.main, *sorted(growth.blocks[each] for each in additions)]:
        term = growth.terms[block]
        kept = df[growth.bank.places[block]] > NEGLIGIBLE_DF
        if block not in growth.main and not kept.any():
            continue
        kept[0] |= not kept.any()
        scale = growth.bank.deviations[block]
        if term.penalized:
            scale *= np.sqrt(learner.penalties[block])
        terms.append(replace(term.only(kept), scale=float(scale)))
    # A column's terms stand together, and the pairs follow.
    return sorted(terms, key=lambda term: (isinstance(term, Pair), term.columns))
