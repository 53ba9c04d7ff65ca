"""Apply a saved model to a table, read as its training table was."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.config.schema import Dialect
from ridgelab.config.validate import dialect_conflicts, parse
from ridgelab.data.column import Column
from ridgelab.data.parsing.new_rows import Prepared, prepared
from ridgelab.errors import InputError
from ridgelab.files import folders
from ridgelab.files.ambiguities import Problems
from ridgelab.files.delimited import SEPARATORS
from ridgelab.files.formats import open_source
from ridgelab.files.headers import Header
from ridgelab.files.source import SourceFile
from ridgelab.files.table import Opened, Request
from ridgelab.notes import Note
from ridgelab.numerics.rows import Array
from ridgelab.ridge.saved import Saved

MOST_SOUGHT = 1000
"""So many of a model's columns help to find the table in a file."""


def dialect_for(saved: Saved, given: Mapping[str, Any]) -> Dialect:
    """Start from the training file's dialect, except for what the model's column names can find."""
    keys = dict(saved.about["dialect"])
    if isinstance(keys["header_row"], int):
        keys["header_row"] = "auto"
    if keys["separator"] in SEPARATORS[:4]:
        keys["separator"] = "auto"
    missing = [*keys["missing"], *given.get("missing", ())]
    dialect = parse(Dialect, keys | {"skip_bad_lines": False} | dict(given) | {"missing": missing})
    if problem := next(dialect_conflicts(dialect), None):
        raise InputError(problem)
    return dialect


def predict_files(
    saved: Saved, sources: list[SourceFile], given: Mapping[str, Any], id_column: str | None
) -> tuple[pd.DataFrame, list[Note]]:
    """Return the predictions, with their files if there are several, and what the reader said."""
    dialect = dialect_for(saved, given)
    names = [column.name for column in saved.columns[:MOST_SOUGHT]]
    frames: list[pd.DataFrame] = []
    said: list[Note] = []
    for source in sources:
        problems = Problems(source.path.name)
        by_folder = folders.partition(source.path.absolute())
        source = replace(source, partition=tuple(pair for pair in by_folder if pair[0] in names))
        try:
            with open_source(source, dialect, Request(names, problems, lenient=True)) as table:
                if dialect.header_row == "none" and not table.types:
                    table = _named_by_place(saved, table)
                blocks = list(predictions(saved, table, dialect, problems, id_column=id_column))
        except InputError as error:
            if source.label:
                raise InputError(f"In {source.label}: {error}") from None
            raise
        if source.label:
            blocks = [block.assign(**{"(file)": source.label}) for block in blocks]
        frames += blocks
        said += [each for each in table.notes if each not in said]
    if not frames:
        name = sources[0].path.name if sources else "It"
        raise InputError(f"{name} has a header but no rows.")
    return pd.concat(frames, ignore_index=True), said


def predictions(
    saved: Saved,
    table: Opened,
    dialect: Dialect,
    problems: Problems,
    id_column: str | None = None,
    level: float | None = None,
) -> Iterator[pd.DataFrame]:
    """Yield the predictions of each block of a table, with their intervals and notes."""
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
                note = f"per unit of {exposure_name}, which is absent"
                block.notes.setdefault(place, []).append(note)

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


def _named_by_place(saved: Saved, table: Opened) -> Opened:
    """With no header, columns are known by their places, which must be the training file's."""
    names = saved.about.get("header", [])
    targets = {target["name"] for target in saved.targets}
    for header in (names, [name for name in names if name not in targets]):
        if len(header) == len(table.header):
            return replace(table, header=header)
    raise InputError(
        f"With no header, the table must have the training table's {len(names):,} columns, "
        f"or those without the target. It has {len(table.header):,}."
    )
