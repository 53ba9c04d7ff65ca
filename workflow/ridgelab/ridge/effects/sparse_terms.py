"""The penalties of sparse terms, and the numbers that turn out to be codes of levels."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.data.dataset import Dataset
from ridgelab.data.design import Design
from ridgelab.data.sparse_problem import SparseProblem
from ridgelab.data.terms.many_levels import ManyLevels
from ridgelab.data.terms.term import Term, slices_of
from ridgelab.data.terms.words import Words
from ridgelab.numerics.rows import TEST, Array
from ridgelab.numerics.sparse.probes import Tuned, tuned
from ridgelab.ridge.effects.pool import Pool
from ridgelab.ridge.solvers.iterative import by_fold

FIRST_PENALTY = 3.0

WORD_STEP = 2.5
MOST_WORD_STEPS = 4
LEAST_PROGRESS = 0.002

FEWEST_CODES = 30
FEWEST_REPEATS = 2.5
"""A column is tried as levels if it has so many whole numbers, with so many rows each."""

LEAST_EVIDENCE = 5.0
LEAST_SHARE = 0.02
"""Its codes must explain this share of what is left, by so many standard errors."""

SMOOTH = 0.3
"""If neighbouring numbers' effects are correlated by this, a finer curve suits them better."""


@dataclass(frozen=True)
class SparseFit:
    """A fit to all the training rows, in which each sparse term has found its own penalty."""

    design: Design
    rows: SparseProblem
    found: Tuned

    @classmethod
    def of(cls, data: Dataset, design: Design, intercept: bool, counts: bool) -> "SparseFit":
        """Dense terms keep any penalties of their own. Without those, they share one."""
        rows = SparseProblem.of(replace(data, design=design), intercept)
        problem = rows.problem
        curvatures = problem.curvatures(problem.eta(problem.null()))
        first = FIRST_PENALTY * float(curvatures[problem.weights > 0].mean())

        penalty = np.where(rows.variances > 0, rows.variances, 1) * first
        blocks = []
        shared = 0
        for term, own in zip(design.terms, slices_of(design.terms), strict=True):
            if term.scale:
                penalty[own] = term.scale**2
            elif term.is_sparse:
                penalty[own] = first
            else:
                shared = own.stop
            if term.is_sparse and term.penalized:
                blocks.append(slice(own.start + intercept, own.stop + intercept))
        if design.penalized[:shared].any():
            blocks.append(slice(int(intercept), shared + intercept))
        penalty = rows.padded(penalty * design.penalized)
        return cls(design, rows, tuned(problem, penalty, blocks, counts))

    def with_words_by_folds(self, ordered: bool) -> "SparseFit":
        """Lower the penalty on words for as long as that predicts the folds better.

        The likelihood takes all their weights to be normal, and so shrinks the few large ones.
        """
        terms = self.design.terms
        is_word = np.repeat([isinstance(term, Words) for term in terms], [t.width for t in terms])
        if not is_word.any():
            return self
        problem = self.rows.problem

        def deviance(found: Tuned) -> float:
            eta = by_fold(self.rows, found.penalty, found.theta, ordered)
            return float(problem.only(~np.isnan(eta[0])).deviances(np.nan_to_num(eta)).sum())

        best = self.found
        least = deviance(best)
        factors = np.where(self.rows.padded(is_word), 1 / WORD_STEP, 1)
        for _ in range(MOST_WORD_STEPS):
            tried = replace(best, penalty=best.penalty * factors)
            error = deviance(tried)
            if error > (1 - LEAST_PROGRESS) * least:
                break
            best = tried
            least = error
        return replace(self, found=best)

    @property
    def terms(self) -> list[Term]:
        """The design's terms, the sparse ones with their penalties."""
        penalty = self.found.penalty[int(self.rows.problem.intercept) :]
        return [
            replace(term, scale=float(np.sqrt(penalty[own.start])))
            if term.is_sparse and term.penalized
            else term
            for term, own in zip(self.design.terms, slices_of(self.design.terms), strict=True)
        ]

    def held_out(self, pool: Pool, sparse_alone: bool) -> Array:
        """Return η, or the sparse terms' part of it, for a pool's rows from fits without them."""
        found = self.found
        eta = by_fold(self.rows, found.penalty, found.theta, pool.folds.ordered, sparse_alone)
        eta = eta[:, self.rows.rows_at(pool.places)]
        if not sparse_alone:
            return eta
        return np.nan_to_num(eta - np.nanmean(eta, axis=1, keepdims=True))


def coded(
    data: Dataset, design: Design, pool: Pool, pulls: Array, spared: Collection[str]
) -> Iterator[ManyLevels]:
    """Yield the levels of each column of whole numbers whose rows share errors by their number."""
    taken = {term.columns[0] for term in design.terms if term.is_sparse}
    for place, column in enumerate(design.columns):
        if place in taken or column.name in spared or column.levels or column.part:
            continue
        values = pool.values[place]
        present = ~np.isnan(values)
        if (values[present] % 1).any() or not _share_errors(values[present], pulls[:, present]):
            continue
        every = _training_values(data, design, place)
        codes = np.unique(every)
        if len(every) >= FEWEST_REPEATS * len(codes):
            levels = [f"{code:.0f}" for code in codes]
            yield ManyLevels(
                name=column.name, columns=(place,), levels=levels, codes=codes.tolist()
            )


def _share_errors(values: Array, pulls: Sequence[Array] | Array) -> bool:
    """Test the products of the errors of every two rows with one number, which should cancel."""
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(sizes) < FEWEST_CODES or len(sizes) == len(values):
        return False
    for own in pulls:
        sums, squares, fourths = (np.bincount(codes, own**power) for power in (1, 2, 4))
        shared = ((sums**2 - squares) / sizes).sum()
        noise = np.sqrt(2 * ((squares**2 - fourths) / sizes**2).sum())
        share = shared / ((sizes - 1).sum() * np.mean(own**2) or np.inf)
        scores = sums / np.sqrt(sizes)
        is_smooth = scores[1:] @ scores[:-1] > SMOOTH * shared
        if shared > LEAST_EVIDENCE * noise and share > LEAST_SHARE and not is_smooth:
            return True
    return False


def _training_values(data: Dataset, design: Design, place: int) -> Array:
    slot = design.slots[place] if design.slots else place
    blocks = data.stored(len(design.columns))
    values = np.concatenate([block[slot, parts != TEST] for block, parts, _ in blocks])
    return values[~np.isnan(values)]
