"""Notes on how a file was read."""

import shlex
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from ridgelab.errors import listed, quoted
from ridgelab.wording import choice, counted, setting


def _of_some_files(wording: Callable[..., str]) -> Callable[..., str]:
    """Let a note have the field `files`, which says where in a folder it applies."""

    @wraps(wording)
    def located(files: Sequence[str] = (), **fields: Any) -> str:
        text = wording(**fields)
        if not files:
            return text
        likewise = f", and likewise in {len(files) - 1:,} more" if len(files) > 1 else ""
        return f"In {files[0]}{likewise}: {text}"

    return located


def _texts(texts: Sequence[str], most: int) -> str:
    return listed([quoted(text) for text in texts], most)


def read_in_parts(parts: int) -> str:
    """The table is several shards."""
    return f"The table was read in {parts:,} parts, with rows numbered straight through."


def skipped_empty_files(names: list[str]) -> str:
    """Some files of a folder hold no rows."""
    return f"Skipped {listed(names, 5)}, with no rows."


def skipped_documents(names: list[str]) -> str:
    """A folder also holds prose, pictures or code."""
    what = "it is no table" if len(names) == 1 else "they are no tables"
    return f"Skipped {listed(names, 20)}, as {what}."


def skipped_files(names: list[str]) -> str:
    """A folder has files that may hold rows, and that were not read."""
    return (
        f"Skipped {listed(names, 20)}: a folder's file is read only if its name ends like a "
        "table's, and does not start with _ or a dot. Rename or convert any that holds rows."
    )


@_of_some_files
def skipped_without_columns() -> str:
    """A JSON file describes the table's files, and is not one of them."""
    return "Skipped, as it is no table with the columns that are needed."


@_of_some_files
def sheet_read(sheet: str) -> str:
    """A workbook has several sheets."""
    return f"Read the sheet {sheet!r}; {setting('data.sheet')} chooses another."


@_of_some_files
def merged_cells(ranges: int) -> str:
    """A spreadsheet has cells that span several rows."""
    return f"A merged cell counts for each row that it spans ({counted(ranges, 'such cell')})."


@_of_some_files
def error_cells(cells: list[str], count: int) -> str:
    """Some cells of a spreadsheet show an error."""
    return f"Cells with an error count as missing: {_first_of(cells, count)}."


@_of_some_files
def uncalculated_cells(cells: list[str], count: int) -> str:
    """A program wrote formulas, and no spreadsheet has opened the file since."""
    return (
        "Cells with a formula that was never calculated count as missing: "
        f"{_first_of(cells, count)}. Recalculate the workbook in a spreadsheet, and save it."
    )


def _first_of(cells: list[str], count: int) -> str:
    rest = count - len(cells)
    return ", ".join(cells) + (f" and {rest:,} more" if rest else "")


@_of_some_files
def perhaps_error_cells() -> str:
    """An older kind of spreadsheet does not tell errors from empty cells."""
    return "Some numbers are absent. In this format, that includes cells with an error."


@_of_some_files
def value_labels(columns: list[str]) -> str:
    """A statistics package's file names the codes of some columns."""
    return (
        f"Read by their value labels: {_texts(columns, 4)}. A column in "
        f"{setting('data.numeric')} keeps its codes."
    )


@_of_some_files
def labelled_gaps(codes: list[tuple[str, str, str]]) -> str:
    """Some numbers are labelled as no answer, but not declared missing. Each follows its column."""
    described = [f"{code} in {name!r} means {quoted(label)}" for name, code, label in codes]
    entries = [repr(f"{name}={code}") for name, code, _ in codes]
    return (
        f"By the file's labels, {listed(described, 3)}. Such codes were read as numbers; to make "
        f"them gaps, add {listed(entries, 8)} to {setting('data.missing')}."
    )


@_of_some_files
def skipped_title(texts: list[str]) -> str:
    """The header is not the first row."""
    return f"Skipped what stands above the table: {_texts(texts, 2)}."


@_of_some_files
def skipped_second_header(texts: list[str]) -> str:
    """The header takes more than one row."""
    return f"Skipped a row of units or labels below the header: {_texts(texts, 3)}."


@_of_some_files
def skipped_repeated_headers() -> str:
    """Some files were pasted together."""
    return "Skipped rows that repeat the header."


@_of_some_files
def skipped_lines(lines: list[str], count: int, cells: int) -> str:
    """The user asked to leave out lines of the wrong length."""
    word = "Line" if count == 1 else "Lines"
    return f"{word} {_first_of(lines, count)}: skipped, for not having {cells:,} cells."


@_of_some_files
def left_out_comments(text: str) -> str:
    """Some lines are not cut into cells as the rows are."""
    return f"Left out comments or footnotes, such as {quoted(text)}."


@_of_some_files
def left_out_footnote(text: str) -> str:
    """A row at the edge of the table holds only words."""
    return f"Left out a footnote, {quoted(text)}."


@_of_some_files
def left_out_summary(label: str) -> str:
    """A row at the edge of the table is labelled as a total or an average."""
    return f"Left out the row {quoted(label)}, which sums up the others."


@_of_some_files
def left_out_totals(columns: list[str]) -> str:
    """The last row has no label, but holds sums."""
    return f"Left out the last row, which holds the sums of {_texts(columns, 3)}: a totals row."


@_of_some_files
def perhaps_totals(columns: list[str], is_last: bool) -> str:
    """One value is the sum of its column's others."""
    which = "last" if is_last else "largest"
    return (
        f"The {which} value in {_texts(columns, 3)} is the sum of the others. Remove it if it is a "
        "totals row."
    )


def labelled_totals(labels: list[tuple[str, str]]) -> str:
    """Rows within the table are labelled as subtotals. Each label comes with its column."""
    places = [f"{quoted(label)} in {column!r}" for column, label in labels]
    return (
        f"Some rows are labelled as totals: {listed(places, 3)}. They were fitted like the rest. "
        "Remove them if they sum up other rows."
    )


@_of_some_files
def left_out_weightless(rows: int) -> str:
    """Some rows have weight 0."""
    return f"Left out {counted(rows, 'row')} of weight 0."


@_of_some_files
def perhaps_missing_code(value: str, columns: list[str], is_real_elsewhere: bool) -> str:
    """A number such as −999 stands apart. Other columns may have it as an ordinary value."""
    entries = [f"{name}={value}" for name in columns] if is_real_elsewhere else [value]
    if len(entries) == 1 and shlex.quote(entries[0]) == entries[0]:
        remedy = f"use {choice('data.missing', entries[0])}"
    else:
        remedy = f"add {listed([repr(entry) for entry in entries], 8)} to {setting('data.missing')}"
    return (
        f"{value} stands far outside the other values of {_texts(columns, 4)}. It was fitted as a "
        f"number. If it means a missing value, {remedy}."
    )


@_of_some_files
def encoding_assumed(example: str) -> str:
    """An older file of Stata has letters beyond ASCII, and does not name their encoding."""
    return (
        f"The file does not name its encoding, and was read as Western European. If "
        f"{quoted(example)} is garbled, set {setting('data.encoding')}."
    )


@_of_some_files
def arff_weights() -> str:
    """Some rows of an ARFF file end in a weight."""
    return (
        f"The weights in braces are not used. Make them an attribute for {setting('data.weights')}."
    )


def first_index_assumed() -> str:
    """New rows in LIBSVM's format use neither the first index nor the last."""
    return (
        "The model was fitted to an array, and the file's indices were taken to start from 1. If "
        "they start from 0, add 0:0 after the first row's label."
    )
