"""The features that a search has tried, with XᵀVX over each fold of the rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from ridgelab.numerics.additive.penalties import FREE, Blocks
from ridgelab.numerics.rows import Array


@dataclass(frozen=True)
class Folds:
    """The rows are sorted by fold, and each fold starts at one of the `edges`."""

    edges: Array

    ordered: bool
    """Whether a fold is predicted from the earlier ones alone."""

    @property
    def slices(self) -> list[slice]:
        """Each fold's rows."""
        return [slice(start, stop) for start, stop in pairwise(self.edges)]

    def others(self, fold: int | None) -> list[int]:
        """Return the folds that predict one. None stands for a fit to all of them."""
        every = range(len(self.edges) - 1)
        if fold is None:
            return list(every)
        return [other for other in every if other < fold or (other > fold and not self.ordered)]

    def training(self, fold: int | None) -> Array:
        """Mark the rows that predict a fold."""
        marks = np.zeros(self.edges[-1], bool)
        for other in self.others(fold):
            marks[self.slices[other]] = True
        return marks


class Bank:
    """Blocks of features. Each is centred and has a total variance of 1, so penalties compare.

    `x` has a row for each feature, and the first is the constant if there is an intercept.
    """

    def __init__(self, folds: Folds, weights: Array, intercept: bool, dtype: DTypeLike) -> None:
        self.folds = folds
        self.intercept = intercept
        self.shares = weights / weights.sum()
        self.x = np.ones((int(intercept), len(weights)), dtype)
        self.blocks = Blocks(np.full(int(intercept), FREE), np.empty(0, int))
        self.places: list[Array] = []
        """The rows of `x` that each block has."""
        self.deviations: list[float] = []
        """What each block was divided by."""
        self.reweight(weights)

    def add(self, blocks: list[Array], kinds: list[int], penalized: list[bool]) -> None:
        """Take in more blocks, each with a row for each of its features."""
        if not blocks:
            return
        old = len(self.x)
        rows = [self.x]
        owners = [self.blocks.of_features]
        for features, is_penalized in zip(blocks, penalized, strict=True):
            if self.intercept:
                features = features - (features @ self.shares)[:, None]
            deviation = float(np.sqrt((np.square(features) @ self.shares).sum())) or 1.0
            self.places.append(sum(map(len, rows)) + np.arange(len(features)))
            owners.append(np.full(len(features), len(self.deviations) if is_penalized else FREE))
            self.deviations.append(deviation)
            rows.append((features / deviation).astype(self.x.dtype))
        self.x = np.vstack(rows)
        self.blocks = Blocks(np.concatenate(owners), np.append(self.blocks.kinds, kinds))

        for fold, rows_of_fold in enumerate(self.folds.slices):
            weighted = self.x[:, rows_of_fold] * self.roots[rows_of_fold]
            scatter = np.empty((len(self.x), len(self.x)), self.x.dtype)
            scatter[:old, :old] = self.scatters[fold]
            scatter[old:, :old] = weighted[old:] @ weighted[:old].T
            scatter[:old, old:] = scatter[old:, :old].T
            scatter[old:, old:] = weighted[old:] @ weighted[old:].T
            self.scatters[fold] = scatter

    def reweight(self, curvatures: Array) -> None:
        """Compute XᵀVX anew, with each row's weight times its loss's curvature in V."""
        self.roots = np.sqrt(curvatures).astype(self.x.dtype)
        self.scatters = []
        for rows in self.folds.slices:
            weighted = self.x[:, rows] * self.roots[rows]
            self.scatters.append(weighted @ weighted.T)

    def information(self, fold: int | None, features: Array) -> Array:
        """Return XᵀVX of some features, over the rows that predict a fold."""
        total = np.zeros_like(self.scatters[0])
        for other in self.folds.others(fold):
            total += self.scatters[other]
        return total.take(features, axis=0).take(features, axis=1)
