"""Bootstrap replicates of a table's rows."""

from collections.abc import Iterable

import numpy as np

from ridgelab.numerics.rows import TEST, Array, Rows, stack


def thin(blocks: Iterable[Rows], stride: int, seed: int = 0) -> Rows:
    """Keep one row in `stride`, at that many times its weight, so that λ keeps its meaning."""
    random = np.random.RandomState(seed)
    kept = [block.take(random.randint(stride, size=len(block)) == 0) for block in blocks]
    pool = stack(kept)
    return Rows(pool.values, pool.weights * stride, pool.parts, pool.places)


def bootstrap(pool: Rows, seed: int, units: Array | None = None) -> Rows:
    """Redraw the training rows with replacement, and keep the test rows.

    A row drawn k times appears once, at k times its weight. Leave-one-out and K-fold then leave
    out all its copies together; otherwise each copy would be predicted from its twins. Rows that
    share one of the `units` are drawn together.
    """
    units = np.arange(len(pool)) if units is None else units
    training = np.unique(units[pool.parts != TEST])
    drawn = np.random.RandomState(seed).choice(training, len(training))
    by_unit = np.bincount(drawn, minlength=units.max() + 1)
    counts = np.where(pool.parts == TEST, 1, by_unit[units])
    return Rows(pool.values, pool.weights * counts, pool.parts, pool.places).take(counts > 0)
