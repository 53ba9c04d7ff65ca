"""Find the rows that repeat another, and would predict it perfectly from another fold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from ridgelab.design.design import Design
from ridgelab.errors import Note, note, warning
from ridgelab.numerics.rows import TEST, UNUSED, Array

LEAST_HARM = 0.01
"""Copies are kept together if they could flatter a score by this share."""

LEAST_REACH = 0.04
"""However stiff the model, copies that are a quarter of the rows narrow its standard errors."""

CURVED_FEATURES = 2000
"""A search for terms may add about so many features, with which it can learn rows by heart."""

MOST_DISAGREEMENT = 0.2
NEARLY_NONE = 0.03
"""Rows whose predictors are equal by chance differ in their targets. Copies do so under this share
of the time that any two rows would, or under the second if they may differ in some columns."""

BEYOND_CHANCE = 10.0
"""Rows must be equal so many times as often as their columns' own frequencies would make them."""

MEASURED = 0.8
FEW_VALUES = 20
"""A column of fractions is equal in no two rows by chance, if this share of its values differ."""

MOST_COLUMNS = 200
"""Rows that agree in so many columns are taken to agree in all."""

MOST_SPARED = 60
LEAST_NEAR_COPIES = 0.1
"""Among up to so many columns, some may differ between copies, as the number of a row or the date
of an export does. Such copies must make this share of the rows."""

UNEVEN = 1.5
"""A class has been oversampled if its rows are repeated so many times as often as another's."""


@dataclass(frozen=True)
class Copies:
    """The stored rows, where enough of them repeat another to matter."""

    originals: Array
    """For each row, the place of the first that has the same predictors."""

    note: Note

    @property
    def units(self) -> Array:
        """A code for each row, which its copies share."""
        return np.unique(self.originals, return_inverse=True)[1]

    def dealt(self, parts: Array, keeps_test_rows: bool) -> Array:
        """Move each copy to the part of its original. The user may have chosen the test rows."""
        moved = parts[self.originals]
        if keeps_test_rows:
            return np.where((parts == TEST) | (moved == TEST), parts, moved)
        return moved


def stored_blocks(rows: Iterable[Array], design: Design) -> Iterator[tuple[Array, Array]]:
    """Yield the predictors and the targets of each stored matrix."""
    slots = sorted(set(design.slots)) or slice(len(design.columns))
    return ((block[slots], design.stored_targets(block)) for block in rows)


def _reach(rows: int, features: int, is_searched: bool) -> float:
    """Return by how much a score would be flattered if every row had a copy."""
    reach = 2 * (features + CURVED_FEATURES * is_searched) / rows
    return min(max(reach, LEAST_REACH), 1.0)


def find_copies(
    blocks: Iterable[tuple[Array, Array]], parts: Array, design: Design, is_searched: bool
) -> Copies | None:
    """Return a table's copies, if they matter.

    Each block has a row for each predictor, and one for each target. The first shows which
    predictors copies agree in.
    """
    blocks = ((x[:: -(-len(x) // MOST_COLUMNS)], y) for x, y in blocks)
    first = next(blocks)
    compared = _compared(*first)
    by_block = [
        (_hashes(x[compared]).sum(axis=0), _hashes(y).sum(axis=0), y[0].copy())
        for x, y in chain([first], blocks)
    ]
    used = np.flatnonzero(parts != UNUSED)
    predictors, targets, y = (np.concatenate(each)[used] for each in zip(*by_block, strict=True))
    firsts = _firsts(predictors)
    is_copy = firsts != np.arange(len(used))
    if is_copy.mean() * _reach(int((~is_copy).sum()), design.width, is_searched) < LEAST_HARM:
        return None
    sizes = np.bincount(firsts)
    chance = _chance_of_equal_rows(first[0][compared])
    is_chance = sizes @ (sizes - 1) < BEYOND_CHANCE * chance * len(used) ** 2
    if is_chance or _disagreement(firsts, targets) >= MOST_DISAGREEMENT:
        return None
    originals = np.arange(len(parts))
    originals[used] = used[firsts]
    return Copies(originals, _described(design, y, is_copy))


def _compared(x: Array, y: Array) -> Array:
    """Mark the predictors in which copies agree: all, or all but a few that keep the books."""
    everything = np.ones(len(x), bool)
    if not 2 < len(x) <= MOST_SPARED:
        return everything
    hashes = _hashes(x)
    targets = _hashes(y).sum(axis=0)
    repeats = np.array([len(pd.unique(own)) < len(own) for own in hashes])
    total = hashes[repeats].sum(axis=0)

    def share_of_copies(sums: Array) -> float:
        firsts = _firsts(sums)
        share = np.mean(firsts != np.arange(len(sums)))
        return float(share) if share and _disagreement(firsts, targets) < NEARLY_NONE else 0.0

    most = share_of_copies(hashes.sum(axis=0))
    best = everything
    for spared in [None, *np.flatnonzero(repeats)]:
        compared = repeats & (np.arange(len(x)) != spared)
        share = share_of_copies(total if spared is None else total - hashes[spared])
        if compared.sum() >= 2 and share > most + LEAST_NEAR_COPIES:
            most, best = share, compared
    return best


def _hashes(values: Array) -> Array:
    """Mix each value with its row's number into 64 bits. Equal columns then have equal sums."""
    mixed = np.nan_to_num(values + 0.0, nan=np.inf).view(np.uint64)
    mixed += np.arange(len(values), dtype=np.uint64)[:, None]
    for _ in range(2):
        mixed ^= mixed >> np.uint64(32)
        mixed *= np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ (mixed >> np.uint64(32))


def _firsts(hashes: Array) -> Array:
    """Return, for each row, the place of the first with its hash."""
    codes, _ = pd.factorize(hashes)
    return np.unique(codes, return_index=True)[1][codes]


def _disagreement(firsts: Array, targets: Array) -> float:
    """Return how often a copy's target is not its original's, as a share of any two rows' being."""
    is_copy = firsts != np.arange(len(firsts))
    shares = np.bincount(pd.factorize(targets)[0]) / len(targets)
    by_chance = 1 - shares @ shares
    return float(np.mean((targets != targets[firsts])[is_copy]) / by_chance) if by_chance else 1.0


def _chance_of_equal_rows(x: Array) -> float:
    """Return the chance that two rows are equal, if their columns were drawn independently."""
    distinct = len(pd.unique(_hashes(x).sum(axis=0)))
    chance = 1.0
    for column in x:
        values, sizes = np.unique(column, return_counts=True)
        if len(values) >= max(MEASURED * distinct, FEW_VALUES) and np.nansum(values % 1):
            return 0.0
        chance *= float(sizes @ sizes) / len(column) ** 2
    return chance


def _described(design: Design, y: Array, is_copy: Array) -> Note:
    """Count the copies, and warn if they are mostly of one class."""
    counts = {"copies": int(is_copy.sum()), "rows": len(y)}
    outcome = design.outcome
    if outcome.classes:
        marks = outcome.encoded(y[None])
        marks = marks if len(marks) > 1 else np.vstack([1 - marks, marks])
        rows = marks.sum(axis=1)
        distinct = marks @ ~is_copy
        repeats = rows / distinct.clip(1)
        most = repeats.argmax()
        if repeats[most] > UNEVEN * repeats[rows > 0].min():
            return warning(
                "oversampled",
                **counts,
                name=outcome.classes[most],
                share=float(rows[most] / len(y)),
                distinct_share=float(distinct[most] / distinct.sum()),
            )
    return note("repeated_rows", **counts)
