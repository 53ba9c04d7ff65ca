"""Bootstrap replicates of a table's rows."""

from collections.abc import Iterable

import numpy as np

from ridgelab.numerics.rows import TEST, Rows, stack


def thin(blocks: Iterable[Rows], stride: int) -> Rows:
    """Keep one row in `stride`, at that many times its weight, so that λ keeps its meaning."""
    random = np.random.RandomState(0)
    kept = [block.take(random.randint(stride, size=len(block)) == 0) for block in blocks]
    pool = stack(kept)
    return Rows(pool.values, pool.weights * stride, pool.parts)


def bootstrap(pool: Rows, seed: int) -> Rows:
    """Redraw the training rows with replacement, and keep the test rows.

    A row drawn k times appears once, at k times its weight. Leave-one-out and K-fold then leave
    out all its copies together; otherwise each copy would be predicted from its twins.
    """
    training = np.flatnonzero(pool.parts != TEST)
    drawn = np.random.RandomState(seed).choice(training, len(training))
    counts = np.bincount(drawn, minlength=len(pool)) + (pool.parts == TEST)
    return Rows(pool.values, pool.weights * counts, pool.parts).take(counts > 0)
