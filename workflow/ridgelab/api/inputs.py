"""What `fit` is given, made into the data set that the workflow would make of the same table."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from ridgelab.api import arrays
from ridgelab.config.schema import Resolved
from ridgelab.design.candidates import predictors_named
from ridgelab.design.copies import find_copies
from ridgelab.design.dataset import Dataset
from ridgelab.design.linear_terms import linear_terms
from ridgelab.design.preparation import prepare
from ridgelab.design.splits import Partition
from ridgelab.design.target import described, require_positive, target_names
from ridgelab.errors import InputError, warning
from ridgelab.numerics.folds import time_blocks
from ridgelab.numerics.rows import MAX_TARGETS, NARROW, UNUSED, Array
from ridgelab.numerics.sparse_rows import SparseRows
from ridgelab.reading.column import Key
from ridgelab.reading.columns.scan import scan
from ridgelab.reading.columns.survey import Survey
from ridgelab.reading.table import Ambiguities, loosely
from ridgelab.reading.typed import numbered, open_frame
from ridgelab.regression import families
from ridgelab.workflow.planning import derived
from ridgelab.workflow.streams import NamedBlock

WEIGHTS = "(sample_weight)"
GROUPS = "(groups)"
OF_THE_SPLIT = ("group_split", "repeated_rows")

ABOUT_COLUMNS = {"drop", "id", "categorical", "dates", "text", "missing"}
"""With any of these keys, even plain numbers must be read column by column."""


def targets_of(x: pd.DataFrame, y: Any) -> pd.DataFrame:
    """Return y by position, under its own names if it has any."""
    arrays.require_same_order(x, y, "y")
    if np.ndim(y) not in (1, 2) or len(y) != len(x) or not np.size(y):
        raise InputError(
            f"y must have a value for each of the {len(x):,} rows; its shape is {np.shape(y)}."
        )
    frame = pd.DataFrame(y)
    if frame.shape[1] > MAX_TARGETS:
        raise InputError(f"y has {frame.shape[1]:,} columns; the limit is {MAX_TARGETS:,} targets.")
    frame.index = x.index
    if not all(name and isinstance(name, str) for name in frame) or not frame.columns.is_unique:
        frame.columns = numbered("y", frame.shape[1])

    taken = {loosely(name): name for name in x.columns.tolist()}
    for name in frame:
        twin = taken.get(loosely(name))
        if twin and x[twin].equals(frame[name]):
            raise InputError(f"Column {twin!r} of X is the target itself. Drop it from X.")
    renamed = {name: f"{name} (target)" for name in frame if loosely(name) in taken}
    return frame.rename(columns=renamed) if renamed else frame


def dataset(
    x: pd.DataFrame, y: pd.DataFrame, weights: Any, config: Resolved, matrix: SparseRows | None
) -> Dataset:
    """Read a frame by the steps `data` and `design`. It may only number the rows of a `matrix`."""
    keys = config.data
    weight = arrays.checked_weights(x, weights, len(x))
    is_plain = (
        keys.family in ("auto", families.DEFAULT) and not keys.model_fields_set & ABOUT_COLUMNS
    )
    if is_plain and len(x) <= NARROW and arrays.is_plain_and_wide(x):
        return _as_it_stands(x, y, weight, config)

    roles = keys.model_copy(update={"target": list(y), "weights": WEIGHTS})
    table = replace(open_frame(x, y, pd.DataFrame({WEIGHTS: weight})), matrix=matrix)
    rows, survey = _drained(scan(table, keys, roles, Ambiguities("X")))
    prepared = prepare(
        rows,
        surveys=[survey],
        partition=Partition(**derived.partition(config)),
        preparation=keys,
        missing=keys.missing,
        unpenalized=config.ridge.unpenalized,
        every_level=derived.chooses_effects(config),
    )
    return Dataset(rows, prepared.parts, prepared.design, prepared.units)


def _drained(
    scanning: Generator[NamedBlock, None, Survey | None],
) -> tuple[list[Array], Survey | None]:
    """Return the matrices that a scan yields, and what it returns."""
    rows: list[Array] = []
    while True:
        try:
            _, matrix = next(scanning)
        except StopIteration as end:
            return rows, end.value
        if matrix.size:
            rows.append(matrix)


def _as_it_stands(x: pd.DataFrame, y: pd.DataFrame, weight: Array, config: Resolved) -> Dataset:
    """Very many columns of numbers with no gap need no preparation, which goes one by one."""
    log = config.data.transform == "log"
    if log:
        stored = np.vstack([arrays.checked(y, "y").T, weight])
        require_positive([stored], weight > 0, targets=list(y), numbers=np.arange(len(y)) + 1)
    data = arrays.dataset(
        x, y, weight, folds=config.data.folds, seed=config.data.split_seed, several=True, log=log
    )
    columns = data.design.columns
    names = data.design.features
    free = predictors_named("ridge.unpenalized", config.ridge.unpenalized, columns, names)
    design = replace(data.design, targets=list(y), terms=linear_terms(columns, free))
    assert isinstance(data, arrays.Borrowed)
    blocks = [(data.matrix.T, data.targets.values.T)]
    if found := find_copies(blocks, data.parts, design, is_searched=False):
        units = replace(data.units, codes=found.units, are_copies=True)
        data = replace(data, parts=found.dealt(data.parts, keeps_test_rows=False), units=units)
        design = replace(design, notes=[found.note])
    return replace(data, design=design)


def with_classes(data: Dataset, classes: Sequence[str]) -> Dataset:
    """Name the classes of a target that was given as their codes. Some may have no used row."""
    design = data.design
    if design.outcome.members:
        members = [[float(code)] for code in range(len(classes))]
        design = replace(design, outcome=replace(design.outcome, members=members))
    outcome = replace(design.outcome, classes=classes)
    (introduction,) = described(outcome, outcome.column or design.targets[0])
    notes = [introduction if note.code == introduction.code else note for note in design.notes]
    for place, each in enumerate(notes):
        if each.code == "oversampled":
            named = {"name": classes[int(each.fields["name"])]}
            notes[place] = replace(each, fields=each.fields | named)
    return replace(
        data,
        design=replace(
            design, targets=target_names(outcome, design.targets), outcome=outcome, notes=notes
        ),
    )


def require_groups(x: pd.DataFrame, groups: Any) -> None:
    """Refuse groups that do not match the rows."""
    arrays.require_same_order(x, groups, "groups")
    if np.shape(groups) != (len(x),) or pd.isna(np.asarray(groups, object)).any():
        raise InputError(f"groups must have a value, not missing, for each of the {len(x):,} rows.")


def with_groups(x: pd.DataFrame, groups: Any) -> tuple[pd.DataFrame, str]:
    """Return a frame that has the groups among its columns, and that column's name."""
    values = np.asarray(groups)
    codes = pd.factorize(values)[0]
    for name in x.columns[~x.columns.duplicated(keep=False)]:
        with suppress(TypeError):  # a column of lists has no codes
            is_alike = np.array_equal(pd.factorize(x[name])[0], codes)
            if is_alike and _may_name_groups(x[name], groups):
                return x, name
    name = getattr(groups, "name", None)
    name = name if isinstance(name, str) and name not in x else GROUPS
    return x.assign(**{name: values}), name


def _may_name_groups(column: pd.Series, groups: Any) -> bool:
    """Tell a column that names the groups from a number that is measured once in each."""
    return column.dtype.kind not in "fiu" or np.array_equal(column, np.asarray(groups))


def grouped(data: Dataset, groups: Any, config: Resolved) -> Dataset:
    """Deal whole groups into the folds."""
    codes, labels = pd.factorize(np.asarray(groups, object)[data.units.rows - 1])
    name = str(getattr(groups, "name", None) or "groups")
    key = Key(name, list(map(str, labels)), codes)

    partition = replace(Partition(**derived.partition(config)), split="group")
    used = data.parts != UNUSED
    parts = data.parts.copy()
    parts[used], split_note = partition.deal(int(used.sum()), replace(key, values=codes[used]))
    notes = [note for note in data.design.notes if note.code not in OF_THE_SPLIT]
    design = replace(data.design, notes=[*notes, split_note])
    units = replace(partition.units(data.units.rows, key), exposure=data.units.exposure)
    return replace(data, parts=parts, design=design, units=units)


def folded(data: Dataset, x: pd.DataFrame, y: pd.DataFrame, groups: Any, cv: Any) -> Dataset:
    """Take the folds from one of scikit-learn's splitters."""
    splits = [tuple(map(np.asarray, pair)) for pair in check_cv(cv).split(x, y, groups)]
    folds, ordered = _folds(splits, len(x))
    places = data.units.rows - 1
    used = data.parts != UNUSED
    parts = data.parts.copy()
    _, parts[used] = np.unique(folds[places][used], return_inverse=True)
    units = data.units
    if units.are_copies:  # the splitter has the last word
        units = replace(units, codes=None, are_copies=False)
    if units.codes is not None and not ordered:
        _require_whole_groups(units.codes[used], parts[used])
    if ordered:
        units = replace(units, codes=time_blocks(places), ordered=True)
    notes = [
        warning("copies_divided", copies=note.fields["copies"], rows=note.fields["rows"])
        if note.code in ("repeated_rows", "oversampled")
        else note
        for note in data.design.notes
    ]
    return replace(data, parts=parts, units=units, design=replace(data.design, notes=notes))


def _require_whole_groups(groups: Array, folds: Array) -> None:
    pairs = np.unique(np.column_stack([groups, folds]), axis=0)
    if len(pairs) > len(np.unique(groups)):
        raise InputError(
            "cv puts rows of one of the groups in different folds, where they would predict each "
            "other. Use GroupKFold or a number of folds, or give no groups."
        )


def _folds(splits: Sequence[tuple[Array, ...]], rows: int) -> tuple[Array, bool]:
    """Return each row's fold, and whether a fold is predicted from the earlier ones alone."""
    folds = np.zeros(rows, int)
    for fold, (_, test) in enumerate(splits, 1):
        folds[test] = fold

    def trains_on(relation: Any) -> bool:
        return all(
            np.array_equal(np.sort(train), np.flatnonzero(relation(folds, fold)))
            and (folds[test] == fold).all()
            for fold, (train, test) in enumerate(splits, 1)
        )

    if folds.all() and trains_on(np.not_equal):
        return folds, False
    if trains_on(np.less):
        return folds, True
    raise InputError(
        "cv must test each row once, against all the others or all the earlier ones, as KFold, "
        "GroupKFold and TimeSeriesSplit do. It must set no gap and no max_train_size."
    )
