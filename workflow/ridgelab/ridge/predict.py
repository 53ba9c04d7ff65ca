"""Apply a saved model to a table, read as its training table was."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.config.schema import Dialect
from ridgelab.config.validate import dialect_conflicts, parse
from ridgelab.data.column import Column
from ridgelab.data.parsing.new_rows import Prepared, prepared
from ridgelab.errors import InputError
from ridgelab.files import folders, separators
from ridgelab.files.ambiguities import Problems
from ridgelab.files.formats.registry import open_source
from ridgelab.files.headers import Header
from ridgelab.files.source import SourceFile
from ridgelab.files.table import NoTableError, Request, Table
from ridgelab.notes import Note, note
from ridgelab.numerics.rows import Array
from ridgelab.ridge.saved import Saved

FILE = "(file)"
"""The column of the predictions that names one of several files."""

MOST_SOUGHT = 1000
"""So many of a model's columns help to find the table in a file."""


def dialect_for(saved: Saved, given: Mapping[str, Any]) -> Dialect:
    """Start from the training file's dialect, except for what the model's column names can find."""
    keys = dict(saved.about["dialect"])
    if isinstance(keys["header_row"], int):
        keys["header_row"] = "auto"
    if keys["separator"] in separators.CHARACTERS:
        keys["separator"] = "auto"
    missing = [*keys["missing"], *given.get("missing", ())]
    dialect = parse(Dialect, keys | {"skip_bad_lines": False} | dict(given) | {"missing": missing})
    if problem := next(dialect_conflicts(dialect), None):
        raise InputError(problem)
    return dialect


def predict_files(
    saved: Saved, sources: list[SourceFile], given: Mapping[str, Any], id_column: str | None
) -> tuple[pd.DataFrame, list[Note]]:
    """Return the predictions, with their files if there are several, and the reader's notes."""
    dialect = dialect_for(saved, given)
    frames: list[pd.DataFrame] = []
    notes: list[Note] = []
    for source in sources:
        if source.label and source.is_blank():
            continue
        try:
            blocks, said = _predict_file(saved, source, dialect, id_column)
        except InputError as error:
            if not source.label:
                raise
            if not isinstance(error, NoTableError):
                raise InputError(f"In {source.label}: {error}") from None
            notes.append(note("skipped_without_columns", files=[source.label]))
            continue
        frames += [
            block.assign(**{FILE: source.label}) if source.label else block for block in blocks
        ]
        notes += [each for each in said if each not in notes]
    if not frames:
        raise InputError(f"{sources[0].path.name} has no rows to predict.")
    return pd.concat(frames, ignore_index=True), notes


def holds_inputs(saved: Saved, source: SourceFile) -> bool:
    """Say whether a file is like the training table, or a part of it, and holds no predictions.

    It is known by its columns, since it may have been moved or edited since.
    """
    dialect = dialect_for(saved, {})
    targets = saved.target_columns
    predictors = _sought(saved)
    names = [*targets, *predictors, "row", "note"]
    by_names = dialect.model_copy(update={"header_row": "auto"})
    for each in (by_names, dialect):
        request = Request(each, names, Problems(source.path.name), has_model=True)
        with suppress(InputError), open_source(source, request) as table:
            header = Header(table.header)
            if {"row", "note"} <= set(header.names) and saved.outputs[0] in header.names:
                return False
            shared = sum(bool(header.matches(name)) for name in predictors)
            if any(map(header.matches, targets)) or 2 * shared >= len(predictors):
                return True
    return False


def _sought(saved: Saved) -> list[str]:
    return list(dict.fromkeys(column.name for column in saved.columns[:MOST_SOUGHT]))


def _predict_file(
    saved: Saved, source: SourceFile, dialect: Dialect, id_column: str | None
) -> tuple[list[pd.DataFrame], list[Note]]:
    names = _sought(saved)
    by_folders = folders.partition(source.path.absolute())
    source = replace(source, partition=tuple(pair for pair in by_folders if pair[0] in names))
    problems = Problems(source.path.name)
    numbers = [
        column.name for column in saved.columns if not (column.is_category or column.is_text)
    ]
    request = Request(dialect, names, problems, has_model=True, numbers=numbers)
    with open_source(source, request) as table:
        if dialect.header_row == "none" and not table.types:
            table = _named_by_place(saved, table)
        blocks = list(predictions(saved, table, dialect, problems, id_column=id_column))
    return blocks, table.notes


def predictions(
    saved: Saved,
    table: Table,
    dialect: Dialect,
    problems: Problems,
    id_column: str | None = None,
    level: float | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield the predictions of each block of a table, with their intervals and notes."""
    if table.matrix:
        blocks = (saved.applied(features, level) for features in saved.features_of(table.matrix))
        frame = pd.concat(map(pd.DataFrame, blocks), ignore_index=True)
        frame.insert(0, "row", frame.index + 1)
        yield frame.assign(note="")
        return
    id_column = id_column or saved.about.get("id")
    exposure_name = saved.about.get("exposure")
    columns = list(saved.columns)
    has_exposure = bool(exposure_name and Header(table.header).matches(exposure_name))
    if has_exposure:
        columns.append(Column(str(exposure_name), mean=1.0))

    for block in prepared(table, columns, id_column, dialect, problems):
        exposure = np.ones(1)
        if has_exposure:
            exposure = _exposure(block, str(exposure_name), problems)
        elif exposure_name:
            for place in range(len(block.rows)):
                remark = f"per unit of {exposure_name}, which is absent"
                block.notes.setdefault(place, []).append(remark)

        found = saved.applied(saved.features(block.values), level, exposure)
        labels: dict[str, Any] = {"row": block.rows}
        if block.ids is not None:
            is_taken = id_column in ("row", "note", *found)
            name = f"{id_column}_id" if is_taken else str(id_column)
            labels[name] = pd.array(block.ids, pd.ArrowDtype(block.ids.type))
        yield pd.DataFrame(labels | found | {"note": block.note_column()})


def _exposure(block: Prepared, name: str, problems: Problems) -> Array:
    """Return the last of a block's columns. A gap stands for one unit."""
    exposure = np.nan_to_num(block.values[-1], nan=1.0)
    if (exposure < 0).any():
        row = block.rows[(exposure < 0).argmax()]
        problems.stop(f"Column {name!r} has a negative exposure in data row {row:,}.")
    return exposure


def _named_by_place(saved: Saved, table: Table) -> Table:
    """With no header, columns are known by their places, which must be the training file's."""
    names = saved.about.get("header", [])
    targets = set(saved.target_columns)
    for header in (names, [name for name in names if name not in targets]):
        if len(header) == len(table.header):
            return replace(table, header=header)
    raise InputError(
        f"With no header, the table must have the training table's {len(names):,} columns, "
        f"or those without the target. It has {len(table.header):,}."
    )
