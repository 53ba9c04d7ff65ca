"""A fit of some cached terms to some folds of a sample, with a penalty for each term."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from ridgelab.numerics.folds import Folds
from ridgelab.numerics.rows import Array
from ridgelab.numerics.sparse_rows import SparseRows
from ridgelab.regression.backends.dense import Dense, DenseMatrix, is_wide
from ridgelab.regression.backends.in_memory import InMemory
from ridgelab.regression.backends.iterative import Iterative
from ridgelab.regression.backends.sparse_matrix import SparseMatrix
from ridgelab.regression.families.family import Loss
from ridgelab.regression.newton import FREE, ROUGH, Blocks, PenaltyTuner, minimize
from ridgelab.regression.search.row_sample import RowSample


class FeatureCache:
    """Blocks of features over a sample of rows, with a block for each term.

    A dense block is centred and has a total variance of 1, so that penalties compare. `x` has a row
    for each dense feature, and the first is the constant if there is an intercept.
    """

    def __init__(self, sample: RowSample, intercept: bool, dtype: DTypeLike) -> None:
        self.sample = sample
        self.intercept = intercept
        self.x = np.ones((int(intercept), len(sample)), dtype)
        self.sparse: SparseRows | None = None

        self.dense_blocks = np.full(int(intercept), FREE)
        self.sparse_blocks = np.empty(0, int)
        """The block of each feature, or FREE if it has no penalty."""

        self.signs = np.zeros(int(intercept), int)
        """The sign that each dense feature's coefficient must have, or 0."""

        self.kinds: list[int] = []
        """A code for each block. Blocks of one kind inform each other's penalties."""

        self.places: list[Array] = []
        """The rows of `x` that each block has."""

        self.deviations: list[float] = []
        """What each block was divided by."""

        self._grams = [np.empty((0, 0), dtype) for _ in sample.folds]

    def add(
        self, blocks: Sequence[Any], kinds: list[int], penalized: list[bool], signs: list[Array]
    ) -> None:
        """Take in more blocks, each an array or a sparse matrix with a row for each feature."""
        self.signs = np.concatenate([self.signs, *signs])
        shares = self.sample.weights / self.sample.weights.sum()
        rows = [self.x]
        for features, kind, is_penalized in zip(blocks, kinds, penalized, strict=True):
            block = len(self.kinds) if is_penalized else FREE
            self.kinds.append(kind)
            if sparse.issparse(features):
                self._add_sparse(sparse.csr_array(features.T), block)
                continue
            if self.intercept:
                features = features - (features @ shares)[:, None]
            deviation = float(np.sqrt((np.square(features) @ shares).sum())) or 1.0
            self.places.append(len(self.dense_blocks) + np.arange(len(features)))
            self.deviations.append(deviation)
            self.dense_blocks = np.append(self.dense_blocks, np.full(len(features), block))
            rows.append((features / deviation).astype(self.x.dtype))
        self.x = np.vstack(rows)

    def copy(self) -> "FeatureCache":
        """Return a cache that can take in blocks without this one's getting them."""
        twin = copy.copy(self)
        for name in ("kinds", "places", "deviations", "_grams"):
            setattr(twin, name, list(getattr(self, name)))
        return twin

    def _add_sparse(self, matrix: sparse.csr_array, block: int) -> None:
        """Keep the columns that the sample has. Their rows have a length of about 1 as they are."""
        matrix = matrix[:, np.unique(matrix.indices)]
        self.places.append(np.empty(0, int))
        self.deviations.append(1.0)
        self.sparse_blocks = np.append(self.sparse_blocks, np.full(matrix.shape[1], block))
        if self.sparse is not None:
            matrix = sparse.hstack([self.sparse.matrix, matrix], format="csr")
        self.sparse = SparseRows.of(matrix)

    def backend(self, loss: Loss, y: Array, features: Array, folds: Folds) -> InMemory:
        """Return the rows of some folds, with some dense features and then all the sparse ones."""
        sample = self.sample
        is_by_rows = self.sparse is None and is_wide(
            np.isin(sample.parts, folds).sum(), len(features)
        )
        needs_gram = loss.is_quadratic and not is_by_rows
        rows: dict[str, Any] = {
            "loss": loss,
            "folds": folds,
            "intercept": 0 if self.intercept else None,
            "y": y,
            "row_weights": sample.weights,
            "offsets": sample.offsets,
            "parts": sample.parts,
            "gram": self._gram(features, folds) if needs_gram else None,
        }
        x = self.x[features].T
        if not len(self.sparse_blocks):
            return Dense(x=DenseMatrix(x), shares_curvature=True, **rows)
        assert self.sparse is not None
        return Iterative(x=SparseMatrix(x, self.sparse), **rows)

    def _gram(self, features: Array, folds: Folds) -> Array:
        """Return XᵀWX of some dense features, from the sums that are kept for each fold."""
        total = np.zeros((len(self.x), len(self.x)), self.x.dtype)
        for fold in folds:
            total += self._gram_of_fold(fold)
        return total.take(features, axis=0).take(features, axis=1)

    def _gram_of_fold(self, fold: int) -> Array:
        known = len(self._grams[fold])
        if known < len(self.x):
            rows = self.sample.slices[fold]
            weighted = self.x[:, rows] * np.sqrt(self.sample.weights[rows]).astype(self.x.dtype)
            gram = np.empty((len(self.x), len(self.x)), self.x.dtype)
            gram[:known, :known] = self._grams[fold]
            gram[known:, :known] = weighted[known:] @ weighted[:known].T
            gram[:known, known:] = gram[known:, :known].T
            gram[known:, known:] = weighted[known:] @ weighted[known:].T
            self._grams[fold] = gram
        return self._grams[fold]


FIRST_PENALTY = 30.0
"""A new block starts as if it explained a thirtieth as much as the noise."""

LEAST_SPARSE_PENALTY = 1e-4
"""As a share of one row's curvature. Below it, conjugate gradients would hardly converge."""

NEGLIGIBLE_DF = 0.004
"""A feature with fewer degrees of freedom is not worth its place in the Hessian."""

MOST_STEPS = 12
LEAST_GAIN = 1e-3
"""Newton's method ends after so many steps, or one that saves less of the deviance."""

MOST_ROUNDS = 30
ROUNDS_PER_STEP = 3
"""The most updates of the penalties: for squared error, and before each step of any other loss."""

MOST_PIVOTS = 4

FAR_LEVEL = 15.0
"""The size of the first intercept where some folds hold one class alone, or only zeros."""


@dataclass(frozen=True)
class Task:
    """What is to be predicted. `y` has a row for each target."""

    loss: Loss
    y: Array

    copies: float = 1.0
    """How many independent rows each row stands for, on average."""


@dataclass(frozen=True)
class TermFit:
    """The coefficients and the penalties of some cached terms, fitted to some folds.

    Its methods return a new fit, so that a search can keep that of every stage.

    `theta`, `penalty` and `df` have a value for each of its dense features, and then for each of
    the cache's sparse ones.
    """

    cache: FeatureCache
    task: Task

    folds: Folds
    """Those that it sees. It takes nothing from the others, not even a start."""

    features: Array
    """The places of its dense features in the cache."""

    theta: Array
    penalty: Array
    df: Array

    eta: Array
    """The linear predictors of every row, seen or not."""

    taken: tuple[int, ...] = ()
    """The blocks that it was given, of which it may since have dropped features."""

    @classmethod
    def null(cls, cache: FeatureCache, task: Task, folds: Folds) -> "TermFit":
        """Start with the intercept alone, and coefficients of 0 for any sparse features."""
        features = np.arange(int(cache.intercept))
        backend = cache.backend(task.loss, task.y, features, folds)
        theta = np.nan_to_num(backend.start(), posinf=FAR_LEVEL, neginf=-FAR_LEVEL)
        zeros = np.zeros(backend.width)
        fit = cls(cache, task, folds, features, theta, zeros, zeros + 1, backend.at(theta).state)
        is_penalized = fit.blocks.of_features != FREE
        return replace(fit, penalty=FIRST_PENALTY * fit._row_curvature * is_penalized)

    @cached_property
    def weights(self) -> Array:
        """Each row's weight, which is 0 for those that it does not see."""
        sample = self.cache.sample
        return sample.weights * np.isin(sample.parts, self.folds)

    @cached_property
    def gradients(self) -> Array:
        """Each row's weighted gradient, with a row for each target."""
        return self.weights * self.task.loss.gradient(self.eta, self.task.y)

    @property
    def blocks(self) -> Blocks:
        """The block of each of its features."""
        cache = self.cache
        of_features = np.append(cache.dense_blocks[self.features], cache.sparse_blocks)
        return Blocks(of_features, np.array(cache.kinds, int))

    @property
    def block_penalties(self) -> Array:
        """Each block's penalty. One whose features were all dropped gets what would drop them."""
        blocks = self.blocks
        widths = blocks.sums(np.ones(len(self.penalty)))
        prohibitive = self._row_curvature * np.count_nonzero(self.weights) / NEGLIGIBLE_DF
        return np.where(widths, blocks.sums(self.penalty) / widths.clip(1), prohibitive)

    @property
    def _row_curvature(self) -> float:
        """The mean over its rows of their weights times the curvature of their loss."""
        curvatures = self.weights * self.task.loss.curvature(self.eta, self.task.y).mean(axis=0)
        return float(curvatures[self.weights > 0].mean())

    def with_blocks(self, blocks: list[int]) -> "TermFit":
        """Add some dense blocks, with coefficients of 0 and a first penalty."""
        added = self._places_of(blocks)
        penalty = FIRST_PENALTY * self._row_curvature * (self.cache.dense_blocks[added] != FREE)
        return replace(self._with_features(added, penalty), taken=(*self.taken, *blocks))

    def with_own_block(self, features: Array, penalty: float | None) -> "TermFit":
        """Add a block that no other fit has, and of a kind of its own. It is not `taken`."""
        fit = self.pruned()
        cache = self.cache.copy()
        cache.add([features], [max(cache.kinds) + 1], [True], [np.zeros(len(features), int)])
        penalties = np.full(len(features), penalty or FIRST_PENALTY * self._row_curvature)
        return replace(fit, cache=cache)._with_features(cache.places[-1], penalties)

    def _places_of(self, blocks: Sequence[int]) -> Array:
        return np.concatenate([np.empty(0, int), *(self.cache.places[each] for each in blocks)])

    def _with_features(self, added: Array, penalty: Array) -> "TermFit":
        places = np.full(len(added), len(self.features))
        return replace(
            self,
            features=np.append(self.features, added),
            theta=np.insert(self.theta, places, 0, axis=1),
            penalty=np.insert(self.penalty, places, penalty),
            df=np.insert(self.df, places, 0),
        )

    def pruned(self) -> "TermFit":
        """Drop the dense features that their penalties have shrunk to nothing."""
        is_used = (self.df > NEGLIGIBLE_DF) | (self.blocks.of_features == FREE)
        return self._only(is_used[: len(self.features)])

    def _only(self, is_kept: Array) -> "TermFit":
        """Keep the dense features that a mask marks, and all the sparse ones."""
        kept = np.append(is_kept, np.ones(len(self.cache.sparse_blocks), bool))
        return replace(
            self,
            features=self.features[is_kept],
            theta=self.theta[:, kept],
            penalty=self.penalty[kept],
            df=self.df[kept],
        )

    def rescaled(self, factors: Array) -> "TermFit":
        """Multiply each block's penalty by its factor, and fit again."""
        return replace(self, penalty=self.penalty * self.blocks.spread(factors)).solved(tunes=False)

    def solved(self, tunes: bool = True) -> "TermFit":
        """Fit the coefficients and, if it `tunes`, the penalties."""
        fit = self._solved_freely(tunes)
        if not self.cache.signs.any():
            return fit
        fit = fit._with_right_signs()
        return fit._solved_freely(tunes)._with_right_signs() if tunes else fit

    def _with_right_signs(self) -> "TermFit":
        """Find the features whose signs hold them at 0, by block pivoting, and leave them out.

        A feature leaves if its coefficient has the wrong sign, and comes back if its gradient would
        give it the right one. That may cycle, so after some rounds none comes back.
        """
        cache = self.cache
        offered = self._places_of(self.taken)
        offered = offered[cache.signs[offered] != 0]
        is_present = self.blocks.sums(np.ones(len(self.penalty))) > 0
        by_block = np.where(is_present, self.block_penalties, FIRST_PENALTY * self._row_curvature)
        penalties = np.append(by_block, 0)[cache.dense_blocks]
        fit = self
        for pivots in count():
            slopes = fit.theta[:, : len(fit.features)]
            is_right = (cache.signs[fit.features] * slopes).min(axis=0) >= 0
            waiting = np.setdiff1d(offered if pivots < MOST_PIVOTS else offered[:0], fit.features)
            gradients = fit.gradients @ cache.x[waiting].T
            back = waiting[(cache.signs[waiting] * gradients < 0).all(axis=0)]
            if is_right.all() and not len(back):
                break
            fit = fit._only(is_right)._with_features(back, penalties[back])._solved_freely(False)
        return fit

    def _solved_freely(self, tunes: bool) -> "TermFit":
        backend = self.cache.backend(self.task.loss, self.task.y, self.features, self.folds)
        found = minimize(
            backend,
            self.penalty,
            start=self.theta,
            tolerance=ROUGH,
            least_gain=LEAST_GAIN,
            tuner=self._tuner(backend) if tunes else None,
            max_steps=MOST_STEPS,
        )
        inverse = found.inverse
        return replace(
            self,
            theta=found.theta,
            penalty=inverse.penalty,
            df=1 - inverse.lost_df,
            eta=found.point.state,
        )

    def _tuner(self, backend: InMemory) -> PenaltyTuner:
        """Return the update of the penalties, with their bounds.

        A dense penalty stays above the rounding of the Hessian, in the cache's precision.
        """
        curvature = self._row_curvature
        size = curvature * np.count_nonzero(self.weights)
        least = np.full(backend.width, LEAST_SPARSE_PENALTY * curvature)
        least[: len(self.features)] = 30 * float(np.finfo(self.cache.x.dtype).eps) ** 0.85 * size
        rounds = MOST_ROUNDS if self.task.loss.is_quadratic else ROUNDS_PER_STEP
        return PenaltyTuner(backend, self.blocks, (least, 1e8 * size), rounds, self.task.copies)
