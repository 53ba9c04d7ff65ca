"""Deal rows into a test set and cross-validation folds."""

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.rows import TEST, Array
from ridgelab.vocabulary import setting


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


def time_blocks(times: Array) -> Array:
    """Number about √n consecutive stretches of the n distinct times."""
    distinct, rank = np.unique(times, return_inverse=True)
    return rank * int(np.ceil(np.sqrt(len(distinct)))) // len(distinct)


def _require_training_rows(count: int) -> None:
    if count < 2:
        raise InputError(
            f"The split leaves {count} of the rows for training, and a fit needs at least 2. "
            f"Add rows, or lower {setting('data.test_fraction')}."
        )
