"""The IDs of the rows that were assessed, by which a user can find them."""

import re
from collections.abc import Iterator

import numpy as np

from ridgelab.config.schema import Dialect
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import Piece
from ridgelab.reading.columns.column_types import Reason
from ridgelab.reading.columns.new_rows import as_written
from ridgelab.reading.columns.survey import Field, Survey
from ridgelab.reading.formats.registry import open_source
from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import Ambiguities, Request
from ridgelab.regression.assessment import Assessments

LIKE_AN_ID = re.compile(r"(?i:(^|[^a-z])(id|name|key|code)s?$)|[a-z](Id|ID|Name)$|^column 1$")


def read(
    sources: list[SourceFile],
    dialect: Dialect,
    surveys: list[Survey | None],
    pieces: tuple[Piece, ...],
    assessments: Assessments,
) -> dict[int, str]:
    """Return an ID for each assessed row, by its number.

    It is taken from the column in data.id, or from one that was left out for holding names, or
    else from the row's place in one of several files.
    """
    rows = assessments[0].rows.astype(np.int64)
    are_several = len({source.path for source in sources}) > 1
    found = {}
    for source, survey, piece in zip(sources, surveys, pieces, strict=True):
        if survey is None or not piece.count:
            continue
        before = piece.offset - survey.pieces[0].offset
        in_file = rows[(before < rows) & (rows <= before + survey.total)] - piece.offset
        place = _place_of_ids(survey.fields)
        if place is not None:
            request = Request(dialect, survey.targets, Ambiguities(source.path.name))
            for row, text in _cells(source, request, place, in_file):
                found[row + piece.offset] = text
        elif are_several:
            for row in in_file.tolist():
                found[row + piece.offset] = f"row {row} of {source.label}"
    return found


def _place_of_ids(fields: list[Field]) -> int | None:
    named = [place for place, field in enumerate(fields) if field.role == "ID"]
    guessed = [place for place, field in enumerate(fields) if _holds_names(field)]
    return next(iter(named + guessed), None)


def _holds_names(field: Field) -> bool:
    """Free text is no name, and should not travel with a page."""
    if field.reading.reason == Reason.IDS:
        return bool(LIKE_AN_ID.search(field.name))
    return field.reading.reason == Reason.ROW_NAMES


def _cells(
    source: SourceFile, request: Request, place: int, rows: Array
) -> Iterator[tuple[int, str]]:
    with open_source(source, request) as table:
        for block in table.blocks([place]):
            wanted = np.isin(block.rows, rows)
            cells = as_written(block.cells[place].filter(wanted), typed=bool(table.types))
            for row, cell in zip(block.rows[wanted].tolist(), cells.to_pylist(), strict=True):
                if cell is not None:
                    yield row, str(cell)
