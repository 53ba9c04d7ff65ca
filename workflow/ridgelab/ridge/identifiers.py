"""The IDs of the rows that were assessed, by which a user can find them."""

import re
from collections.abc import Iterator

import numpy as np

from ridgelab.config.schema import Dialect
from ridgelab.data.parsing.column_types import Reason
from ridgelab.data.parsing.new_rows import as_written
from ridgelab.data.parsing.survey import Field, Survey
from ridgelab.data.pieces import Piece
from ridgelab.files.ambiguities import Problems
from ridgelab.files.formats import open_source
from ridgelab.files.source import SourceFile
from ridgelab.files.table import Request
from ridgelab.numerics.rows import Array
from ridgelab.ridge.assessment import Assessments

LIKE_AN_ID = re.compile(r"(?i:(^|[^a-z])(id|name|key|code)s?$)|[a-z](Id|ID|Name)$|^column 1$")


def read(
    sources: list[SourceFile],
    dialect: Dialect,
    surveys: list[Survey | None],
    pieces: tuple[Piece, ...],
    assessments: Assessments,
) -> dict[int, str]:
    """Take the column in data.id, or one that was left out for holding names, or else the place
    in one of several files."""
    found, rows = dict[int, str](), assessments[0].rows.astype(np.int64)
    for source, survey, piece in zip(sources, surveys, pieces, strict=True):
        if survey is None or not piece.count:
            continue
        places = [at for at, each in enumerate(survey.fields) if each.role == "ID"]
        places = places or [at for at, each in enumerate(survey.fields) if _names(each)]
        first = piece.offset - survey.pieces[0].offset
        own = rows[(first < rows) & (rows <= first + survey.total)] - piece.offset
        if places:
            request = Request(survey.targets, Problems(source.path.name))
            ids = _cells(source, dialect, request, places[0], own)
        else:
            several = len({each.path for each in sources}) > 1
            ids = ((row, f"row {row} of {source.label}") for row in own.tolist() * several)
        found |= {row + piece.offset: text for row, text in ids}
    return found


def _cells(
    source: SourceFile, dialect: Dialect, request: Request, place: int, rows: Array
) -> Iterator[tuple[int, str]]:
    with open_source(source, dialect, request) as table:
        for block in table.blocks([place]):
            some = block.rows[wanted := np.isin(block.rows, rows)]
            cells = as_written(block.cells[place].filter(wanted), some, bool(table.types))
            pairs = zip(some.tolist(), cells.to_pylist(), strict=True)
            yield from ((row, str(cell)) for row, cell in pairs if cell is not None)


def _names(each: Field) -> bool:
    """Free text is no name, and should not travel with a page."""
    reason = each.reading.reason
    return reason == Reason.ROW_NAMES or (
        reason == Reason.IDS and bool(LIKE_AN_ID.search(each.name))
    )
