"""Name the columns that give the target away, whatever the shape of the relation."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ridgelab.errors import Note, warning
from ridgelab.numerics.rows import Array, Rows
from ridgelab.numerics.spread import share_within
from ridgelab.reading.column import Column
from ridgelab.regression.fit import Model

MOST_ROWS = 2000
MOST_VALUES = 500_000
FEWEST_ROWS = 40
MOST_TARGETS = 10
MOST_FACTORS = 100

UNEXPLAINED = 0.003
"""A column gives the target away if it leaves under this share of its variance."""

UNEXPLAINED_IF_ALONE = 0.02
NEGLIGIBLE = 0.04
RELATED = 0.95
"""It may leave the first share if every other column's effect is under the second share of its own,
although one of them alone leaves less than the third. A true cause would not silence the others."""

UNEXPLAINED_OF_CLASSES = 0.02
"""The same for classes. Of two even ones, that is one row in 200."""

FEWEST_PER_LEVEL = 3
"""With fewer rows for each level on average, levels tell the rows apart, and say nothing more."""

ABUTTING = 10.0
"""Bands that were cut from the target lie at most so many times as far apart as its values do."""


def leaks(model: Model, pool: Rows | None) -> Iterator[Note]:
    """Warn of each target that is nearly a function of one column, or of which one column is.

    If every column is, the table is that of a formula, and nothing has slipped into it.
    """
    design = model.design
    columns = model.data.own_columns
    if len(columns) < 2:
        return
    values, targets = _some_rows(model, pool)
    if targets.shape[1] < FEWEST_ROWS:
        return
    has_classes = bool(design.outcome.classes)
    named = [(design.outcome.column, targets)]
    if not model.data.family.is_joint:
        named = list(zip(design.targets, targets[:, None], strict=True))
    for place, (target, y) in enumerate(named[:MOST_TARGETS]):
        pairs = zip(columns, values, strict=True)
        left = np.array([_left_by(column, own, y, has_classes) for column, own in pairs])
        is_leak = left < (UNEXPLAINED_OF_CLASSES if has_classes else UNEXPLAINED)
        if not is_leak.any() and left.min() < UNEXPLAINED_IF_ALONE:
            is_leak[left.argmin()] = _silences_the_others(model, place, left)
        found = list(dict.fromkeys(columns[at].name for at in np.flatnonzero(is_leak)))
        if 0 < len(found) < len({column.name for column in columns}):
            yield warning("given_away", target=target, columns=found)
        elif not (found or has_classes):
            amounts = np.exp(y[0]) if design.outcome.log else y[0]
            if factors := _factors(columns, values, amounts):
                yield warning("product_leak", target=target, columns=factors)


def _silences_the_others(model: Model, target: int, left: Array) -> bool:
    """Say whether the best column leaves nothing to others which say much by themselves."""
    is_other = np.arange(len(left)) != left.argmin()
    deviations = model.column_deviations()[target]
    is_alone = deviations[is_other].max() < NEGLIGIBLE * deviations[~is_other].item()
    return bool(is_alone and left[is_other].min() < RELATED)


def _factors(columns: list[Column], values: list[Array], y: Array) -> list[str]:
    """Name the columns whose product or ratio is the target, as area and price per area are."""
    places = [
        place
        for place, column in enumerate(columns)
        if column.is_plain and not column.is_time and values[place].min() > 0
    ]
    if not 2 <= len(places) <= min(len(y) / 3, MOST_FACTORS) or y.min() <= 0 or not np.ptp(y):
        return []
    logs = np.log([y, *(values[place] for place in places)])
    logs -= logs.mean(axis=1, keepdims=True)
    powers = np.linalg.lstsq(logs[1:].T, logs[0])[0].round()
    is_exact = np.var(logs[0] - powers @ logs[1:]) < UNEXPLAINED / 3 * logs[0].var()
    names = [columns[places[at]].name for at in np.flatnonzero(powers)]
    return names if is_exact and 2 <= len(names) <= 4 else []


def _some_rows(model: Model, pool: Rows | None) -> tuple[list[Array], Array]:
    """Return some rows' values and targets. Plain numbers are in the pool, which spares a pass."""
    data = model.data
    design = model.design
    most = min(MOST_ROWS, MOST_VALUES // len(design.columns))
    if pool is not None and not design.slots:
        rows = pool.training()
        matrix = rows.values[:: -(-len(rows) // most) or 1].T
        return list(matrix[: data.width]), matrix[data.width :]
    stored, values = data.values_where(data.drawn(most))
    return values, design.outcome.encoded(design.stored_targets(stored))


def _left_by(column: Column, values: Array, y: Array, has_classes: bool) -> float:
    """Return the least share of the variance that one column leaves, or that is left of it.

    `y` has a row for each class, or else one.
    """
    if column.is_text:
        return 1.0
    is_gap = np.isnan(values)
    left = [_left_by_levels(is_gap, y) if is_gap.any() else 1.0]
    if column.part or column.is_time or column.is_group:  # which are known beforehand
        return left[0]
    x, present = values[~is_gap], y[:, ~is_gap]
    if len(x) < max(FEWEST_ROWS, is_gap.sum()):
        return left[0]
    if column.levels is not None:
        left.append(_left_by_levels(np.nan_to_num(values, nan=-2), y))
    else:
        left.append(_left_by_order(x, present, has_classes))
    if not has_classes and _are_bands(x, present[0]):
        return 0.0
    if not has_classes and column.levels is None:
        left.append(_left_by_order(present[0], x[None], has_classes=False))
    return min(left)


def _left_by_levels(levels: Array, y: Array) -> float:
    """Return the share of the variance that lies within some levels."""
    distinct, codes = np.unique(levels, return_inverse=True)
    return share_within(codes, y) if len(codes) >= FEWEST_PER_LEVEL * len(distinct) else 1.0


def _left_by_order(x: Array, y: Array, has_classes: bool) -> float:
    """Return the share of the variance that is left between rows which are neighbours in x.

    Numbers are compared by their ranks, so that a long tail does not settle it. Each class may
    begin at one step without that counting.
    """
    if not has_classes:
        _, codes, sizes = np.unique(y[0], return_inverse=True, return_counts=True)
        y = (sizes.cumsum() - sizes / 2)[codes][None]
    total = y.var(axis=1).sum()
    shuffled = _shuffled(len(x))  # the file may be sorted by the target
    order = shuffled[np.argsort(x[shuffled], kind="stable")]
    steps = np.sort(np.square(np.diff(y[:, order])).sum(axis=0))
    free = max(len(y) - 1, 1) if has_classes else 0
    if not total or (has_classes and y.sum(axis=1).min() < FEWEST_PER_LEVEL * 3):
        return 1.0
    return float(steps[: len(steps) - free].mean() / 2 / total)


@lru_cache(maxsize=2)
def _shuffled(count: int) -> Array:
    return np.random.RandomState(0).permutation(count)


def _are_bands(x: Array, y: Array) -> bool:
    """Say whether a few values each hold one range of the target, with no room between them."""
    distinct = len(np.unique(x))
    if not 2 <= distinct <= len(x) / 10 or len(np.unique(y)) < 3 * distinct + FEWEST_ROWS / 2:
        return False
    order = np.argsort(y, kind="stable")
    edges = np.flatnonzero(np.diff(x[order]))
    if len(edges) >= distinct or min(edges[0], len(x) - edges[-1]) < FEWEST_PER_LEVEL * 3:
        return False
    steps = np.diff(y[order])
    return bool(np.median(steps[edges]) < ABUTTING * np.median(steps[steps > 0]))
