"""Deal rows into test rows and folds, resample them, and say which folds predict each other."""

from collections.abc import Iterable, Iterator

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.rows import TEST, Array, Rows, stack
from ridgelab.wording import setting

Folds = tuple[int, ...]
"""The numbers of some folds."""


def splits(folds: Iterable[int], ordered: bool) -> Iterator[tuple[int, Folds]]:
    """Yield each fold that can be predicted, with the folds that a fit may use to predict it.

    Those are all the others or, if the folds are `ordered` in time, the earlier ones alone.
    """
    folds = sorted(folds)
    for place, fold in enumerate(folds):
        later = [] if ordered else folds[place + 1 :]
        if others := (*folds[:place], *later):
            yield fold, others


def folds_in(parts: Array) -> Folds:
    """Return the folds that some rows belong to. Test rows and unused rows belong to none."""
    return tuple(np.flatnonzero(np.bincount(parts[parts >= 0])).tolist())


def merged_folds(parts: Array, most: int) -> Array:
    """Join neighbouring folds until at most so many are left, and number them from 0."""
    is_present = np.bincount(parts[parts >= 0]) > 0
    count = int(is_present.sum())
    numbers = (is_present.cumsum() - 1) * min(most, count) // count
    return np.where(parts >= 0, numbers[parts.clip(0)], parts).astype(parts.dtype)


def pooled(errors: Array, weights: Array) -> tuple[Array, Array]:
    """Return the weighted mean of the folds' errors, and its standard error.

    `errors` has a row for each fold. The standard error is NaN if there are under two.
    """
    nothing = np.full(errors.shape[1:], np.nan)
    if not len(errors):
        return nothing, nothing
    mean = np.average(errors, axis=0, weights=weights)
    if len(errors) < 2:
        return mean, nothing
    spread = np.average(np.square(errors - mean), axis=0, weights=weights)
    return mean, np.sqrt(spread / (len(errors) - 1))


def in_order(rows: int, test_fraction: float, folds: int) -> Array:
    """Return each row's part: consecutive folds of near-equal size, then the test rows."""
    train = rows - round(rows * test_fraction)
    _require_training_rows(train)
    folds = min(folds, train)
    sizes = np.full(folds, train // folds)
    sizes[: train % folds] += 1
    return np.repeat(np.array([*range(folds), TEST], np.int16), [*sizes, rows - train])


def at_random(rows: int, test_fraction: float, folds: int, seed: int) -> Array:
    """Return each row's part, in a random order."""
    parts = in_order(rows, test_fraction, folds)
    # The legacy generator's stream is frozen, so a seed means one split in every NumPy release.
    np.random.RandomState(seed).shuffle(parts)
    return parts


def alone(rows: int, test_fraction: float, folds: int, seed: int) -> Array:
    """Deal one shard of a table. However few its rows, each has the right chance of every part."""
    random = np.random.RandomState(seed)
    shares = (random.permutation(rows) + random.random()) / rows / (1 - test_fraction)
    return np.where(shares < 1, (shares.clip(max=1) * folds).astype(np.int16), TEST)


def by_flag(is_training: Array, folds: int, seed: int) -> Array:
    """Deal the flagged rows into folds at random. The others are the test rows."""
    parts = np.full(len(is_training), TEST, np.int16)
    parts[is_training] = at_random(int(is_training.sum()), 0, folds, seed)
    return parts


def by_group(groups: Array, test_fraction: float, folds: int, seed: int) -> Array:
    """Deal whole groups at random. `groups` holds a code from 0 for each row."""
    shuffled = np.random.RandomState(seed).permutation(groups.max() + 1)
    return by_time(shuffled[groups], test_fraction, folds)


def by_time(times: Array, test_fraction: float, folds: int) -> Array:
    """Hold out the latest rows. Rows that share a time are never separated."""
    _, unit, sizes = np.unique(times, return_inverse=True, return_counts=True)
    train = len(sizes)
    if test_fraction:
        nearest = np.abs(np.cumsum(sizes) - len(times) * (1 - test_fraction)).argmin() + 1
        train = int(np.clip(nearest, 2, len(sizes) - 1))
    parts = np.full(len(sizes), TEST, np.int16)
    parts[:train] = in_order(train, 0, folds)
    return parts[unit]


FEWEST_STRETCHES = 16
"""The latest third of so many stretches is just enough for the interval of a score."""


def time_blocks(times: Array) -> Array:
    """Number about √n consecutive stretches of the n distinct times, or more if those are few."""
    distinct, rank = np.unique(times, return_inverse=True)
    count = max(int(np.ceil(np.sqrt(len(distinct)))), min(len(distinct), FEWEST_STRETCHES))
    return rank * count // len(distinct)


def _require_training_rows(count: int) -> None:
    if count < 2:
        raise InputError(
            f"The split leaves {count} of the rows for training, and a fit needs at least 2. "
            f"Add rows, or lower {setting('data.test_fraction')}."
        )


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
