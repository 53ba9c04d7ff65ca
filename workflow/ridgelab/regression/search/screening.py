"""Test terms against a fit's residuals without fitting them: curves, pairs, and codes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ridgelab.design.dataset import Dataset
from ridgelab.design.design import Design
from ridgelab.design.terms.many_levels import ManyLevels
from ridgelab.numerics.rows import TEST, Array
from ridgelab.regression.search.row_sample import RowSample

MOST_BINS = 4096
"""The finest curve has 144 half waves, so each has about thirty bins."""


@dataclass(frozen=True)
class Bins:
    """A column's rows, binned by their values, so that a function is needed at one row of each."""

    codes: Array
    sizes: Array

    middles: Array
    """The median row of each bin."""

    @classmethod
    def of(cls, values: Array) -> "Bins":
        """Give each value a bin of its own, unless there are too many."""
        order = np.argsort(values)
        ordered = np.nan_to_num(values[order], nan=np.inf)
        ranks = np.append(0, (ordered[1:] != ordered[:-1]).cumsum())
        distinct = ranks[-1] + 1
        codes = np.empty(len(values), int)
        codes[order] = ranks * min(distinct, MOST_BINS) // distinct
        sizes = np.bincount(codes)
        return cls(codes, sizes, order[sizes.cumsum() - (sizes + 1) // 2])

    def evidence(self, functions: Array, gradients: Array) -> float:
        """Return the evidence for some functions, which have a column for each bin."""
        gradients = gradients / (np.abs(gradients).max() or 1)
        sums = functions @ np.bincount(self.codes, gradients)
        return evidence(sums, np.square(functions) @ np.bincount(self.codes, np.square(gradients)))


def evidence(sums: Array, variances: Array) -> float:
    """Return a block's score statistic, which is about standard normal if the block is useless.

    `sums` has each feature's product with the rows' gradients, and `variances` the sum of the
    squares of that product's terms, so that one wild row counts for little.
    """
    excess = (np.square(sums) - variances).sum()
    return float(excess / np.sqrt(2 * np.square(variances).sum() + 1e-300))


def products(first: Array, second: Array, gradients: Array) -> tuple[Array, Array]:
    """Return the sums and the variances of each product of a row of one matrix and of another."""
    gradients = (gradients / (np.abs(gradients).max() or 1)).astype(first.dtype)
    weighted = first * gradients
    sums = weighted @ second.T
    variances = np.square(weighted, out=weighted) @ np.square(second).T
    return sums.astype(float), variances.astype(float)


def evidence_of_pairs(functions: Array, starts: Array, gradients: Array) -> Array:
    """Return the evidence for the products of every two margins, which begin at `starts`."""
    # Products of a matrix with itself take half the time, so the gradients are parted by sign.
    roots = np.sqrt(np.abs(gradients) / (np.abs(gradients).max() or 1)).astype(functions.dtype)
    sums = np.zeros((len(functions), len(functions)))
    variances = np.zeros_like(sums)
    for sign in (1, -1):
        rows = sign * gradients > 0
        weighted = functions.compress(rows, axis=1) * roots[rows]
        sums += sign * (weighted @ weighted.T)
        np.square(weighted, out=weighted)
        variances += weighted @ weighted.T

    def by_pair(values: Array) -> Array:
        return np.add.reduceat(np.add.reduceat(values, starts, axis=0), starts, axis=1)

    return by_pair(np.square(sums) - variances) / np.sqrt(2 * by_pair(variances**2) + 1e-300)


FEWEST_CODES = 30
FEWEST_REPEATS = 2.5
"""A column is tried as levels if it has so many whole numbers, with so many rows each."""

LEAST_EVIDENCE = 5.0
LEAST_SHARE = 0.02
"""Its codes must explain this share of what is left, by so many standard errors."""

SMOOTH = 0.3
"""If neighbouring numbers' effects are correlated by this, a finer curve suits them better."""


def coded(
    data: Dataset, design: Design, sample: RowSample, gradients: Array, spared: Collection[str]
) -> Iterator[ManyLevels]:
    """Yield the levels of each column of whole numbers whose rows share errors by their number."""
    taken = {term.columns[0] for term in design.terms if term.is_sparse}
    for place, column in enumerate(design.columns):
        is_number = not (column.is_text or column.levels or column.part)
        if place in taken or column.name in spared or not is_number:
            continue
        values = sample.values[place]
        present = ~np.isnan(values)
        if (values[present] % 1).any():
            continue
        if not _share_errors(
            *_by_unit(values[present], sample.units[present], gradients[:, present])
        ):
            continue
        every = _training_values(data, design, place)
        codes = np.unique(every)
        if len(every) >= FEWEST_REPEATS * len(codes):
            spelling = "#{:012x}" if column.is_digested else "{}"
            levels = [spelling.format(int(code)) for code in codes]
            yield ManyLevels(
                name=column.name, columns=(place,), levels=levels, codes=codes.tolist()
            )


def _by_unit(values: Array, units: Array, gradients: Array) -> tuple[Array, Array]:
    """Join the rows that have one value in one group, which share errors whatever the value."""
    _, codes = np.unique(values, return_inverse=True)
    _, first, cells = np.unique(codes * (units.max(initial=0) + 1) + units, True, True)
    sums = np.array([np.bincount(cells, own) for own in gradients])
    return values[first], sums / np.sqrt(np.bincount(cells))


def _share_errors(values: Array, gradients: Sequence[Array] | Array) -> bool:
    """Test the products of the errors of every two rows with one number, which should cancel."""
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if len(sizes) < FEWEST_CODES or len(sizes) == len(values):
        return False
    for own in gradients:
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
    stored = np.concatenate([block[slot, parts != TEST] for block, parts, _ in blocks])
    values = list(design.columns)[place].values(stored, None)
    return values[~np.isnan(values)]
