"""Read a user's table into the cache, and split it."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ridgelab.config.schema import Dialect
from ridgelab.errors import InputError
from ridgelab.numerics.overlap import overlapped
from ridgelab.numerics.rows import TEST, Array
from ridgelab.reading import remarks
from ridgelab.reading.columns import Labels
from ridgelab.reading.formats import open_table
from ridgelab.reading.partition import Partition
from ridgelab.reading.scan import MAX_FEATURES, Roles, Scan, too_many_features
from ridgelab.storage import dataset
from ridgelab.storage.dataset import INTERCEPT, Column, Design
from ridgelab.storage.source import SourceFile

Codes = set[int]


def run(
    source: SourceFile,
    dialect: dict[str, Any],
    roles: dict[str, Any],
    partition: dict[str, Any],
    rows: Path,
    layout: Path,
    design: Path,
) -> None:
    def store(block: dict[int, Array]) -> Array:
        """Append a block's rows, and return the values that they are to be split by."""
        target = block[scan.target]
        weights = np.ones(len(target)) if scan.weight is None else block[scan.weight]
        append([*(block[place] for place in scan.predictors), target, weights])
        return np.empty(0) if scan.key is None else block[scan.key].copy()

    spelling = Dialect(**dialect)
    with dataset.rows_writer(rows) as append, open_table(source.path, spelling) as table:
        scan = Scan(table, spelling, Roles(**roles))
        keys = np.concatenate(list(overlapped(store, scan.blocks(), threads=1)))
        source.require_unchanged()
    remarks.refuse_totals_row(scan)
    parts, how = Partition(**partition).deal(scan, keys)

    columns, positions = [], {}
    notes, warnings = [*remarks.notes(scan), how], list(remarks.warnings(scan))
    readers = [scan.readers[place] for place in scan.predictors]
    codes = _codes(rows, [i for i, r in enumerate(readers) if isinstance(r, Labels)], parts)
    for index, reader in enumerate(readers):
        if not isinstance(reader, Labels):
            columns.append(Column(reader.name))
            continue
        labels, (trained, tested) = list(reader.codes), codes[index]
        levels, unseen = (sorted(labels[c] for c in some) for some in (trained, tested - trained))
        columns.append(Column(reader.name, levels))
        position = {level: place for place, level in enumerate(levels)}
        positions[index] = np.array([position.get(label, 0) for label in reader.codes])
        if len(levels) == 1:
            warnings.append(
                f"Column {reader.name!r} has one category, and adds nothing to the fit."
            )
        if unseen:
            warnings.append(
                f"Only test rows have {unseen[0]!r} in column {reader.name!r}. Categories that "
                f"training never saw are scored as its baseline, {levels[0]!r}."
            )
    notes += remarks.categories(columns)
    described = Design(scan.header.names[scan.target], columns, None, notes, warnings)
    _check_features(described.features)
    dataset.write_layout(layout, parts, positions)
    dataset.write_design(design, described)


def _codes(rows: Path, places: list[int], parts: Array) -> dict[int, tuple[Codes, Codes]]:
    """Return the codes that each of some columns has in the training rows, and in the test rows."""
    found: dict[int, tuple[Codes, Codes]] = {place: (set(), set()) for place in places}
    start = 0
    for stored in dataset.read_columns(rows, 1 << 20) if places else ():
        tested = parts[start : start + stored.shape[1]] == TEST
        for place, (in_training, in_test) in found.items():
            in_training.update(np.unique(stored[place, ~tested]).astype(int).tolist())
            in_test.update(np.unique(stored[place, tested]).astype(int).tolist())
        start += len(tested)
    return found


def _check_features(features: list[str]) -> None:
    if not features:
        raise InputError("No column of the table varies, so there is nothing to fit.")
    if len(features) > MAX_FEATURES:
        raise too_many_features(len(features))
    name, count = Counter([INTERCEPT, *features]).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two coefficients would be named {name!r}. Rename that column.")
