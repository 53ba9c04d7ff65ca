"""The files of Stata, SPSS and SAS, read by ReadStat."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import pandas as pd
import pyreadstat

from ridgelab.errors import Note, note, warning
from ridgelab.reading import stored_dates
from ridgelab.reading.numbers import missing_in
from ridgelab.reading.source import SourceFile
from ridgelab.reading.table import Request, Table, as_format, loosely
from ridgelab.reading.typed import from_frame

SUFFIXES = (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt")


class Reader(NamedTuple):
    """A program's name, what reads its file, and what gives a column the type of its format."""

    program: str
    read: Callable[..., Any]
    typed: Callable[[pd.Series, str], pd.Series]


READERS = {
    ".dta": Reader("Stata", pyreadstat.read_dta, stored_dates.of_stata),
    ".sav": Reader("SPSS", pyreadstat.read_sav, stored_dates.of_spss),
    ".zsav": Reader("SPSS", pyreadstat.read_sav, stored_dates.of_spss),
    ".por": Reader("SPSS", pyreadstat.read_por, stored_dates.of_spss),
    ".sas7bdat": Reader("SAS", pyreadstat.read_sas7bdat, stored_dates.of_sas),
    ".xpt": Reader("SAS", pyreadstat.read_xport, stored_dates.of_sas),
}
STATA_IN_UTF_8 = re.compile(rb"<stata_dta><header><release>(?!117)")

NO_ANSWER = re.compile(
    r"(?i)(do ?n.t know|refus(ed|al)|no answer|not (applicable|asked|stated)|missing|dk|n/?a)\b.*"
)


@contextmanager
def open_table(source: SourceFile, request: Request) -> Iterator[Table]:
    """Read the whole file. The codes that it declares as missing become gaps."""
    reader = READERS[source.suffix]
    encoding = codecs.lookup(request.dialect.encoding).name.replace("_", "-")
    with as_format(source.path.name, f"a file of {reader.program}"):
        is_given = not encoding.startswith("utf") and not _is_in_utf_8(source, reader)
        options = {"encoding": encoding} if is_given else {}
        # The library knows only some formats, and wraps a duration round at 24 hours.
        frame, about = reader.read(str(source.path), disable_datetime_conversion=True, **options)
        for name, shown_as in about.original_variable_types.items():
            if shown_as and about.readstat_variable_types[name] != "string":
                frame[name] = reader.typed(pd.to_numeric(frame[name]), shown_as)

    labelled = []
    unanswered: list[list[str]] = []
    for name, labels in about.variable_value_labels.items():
        if name not in frame:
            continue
        if _is_category(name, frame[name], labels, request):
            frame[name] = _labelled(frame[name], labels)
            labelled.append(name)
        else:
            unanswered += _non_answers(name, frame[name], labels, request)
    notes: list[Note] = []
    if source.suffix == ".dta" and not (is_given or _is_in_utf_8(source, reader)):
        notes += _on_foreign_letters(frame)
    if labelled and not request.has_model:
        notes.append(note("value_labels", columns=labelled))
    if unanswered:
        notes.append(warning("labelled_gaps", codes=unanswered))
    yield replace(from_frame(frame), notes=notes)


def _is_in_utf_8(source: SourceFile, reader: Reader) -> bool:
    """Say whether a file settles its own encoding, which a flag for other files must not undo."""
    if source.suffix == ".dta":
        with source.path.open("rb") as file:
            return bool(STATA_IN_UTF_8.match(file.read(40)))
    if source.suffix in (".xpt", ".por"):
        return source.suffix == ".por"
    return reader.read(str(source.path), metadataonly=True)[1].file_encoding == "UTF-8"


def _on_foreign_letters(frame: pd.DataFrame) -> Iterator[Note]:
    """Show a text of an older file of Stata, which does not say what its letters are."""
    texts = frame.select_dtypes(["str", "object", "category"])
    values = (str(value) for name in texts for value in texts[name].unique())
    if example := next((text for text in chain(frame, values) if not text.isascii()), None):
        yield note("encoding_assumed", example=example)


def _is_category(name: str, codes: pd.Series, labels: dict[Any, str], request: Request) -> bool:
    """Say whether a column is read by its labels. A scale often has them only at its ends."""
    if loosely(name) in map(loosely, request.numbers):
        return False
    if request.has_model:
        return True
    used = set(codes.dropna())
    is_target = loosely(name) in map(loosely, request.names)
    if is_target and len(used) > 2:
        return False  # a rating, whose codes are in order
    return bool(used) and used <= labels.keys()


def _non_answers(
    name: str, codes: pd.Series, labels: dict[Any, str], request: Request
) -> Iterator[list[str]]:
    """Yield each code among a column's numbers that is labelled like "Refused", with its label."""
    declared = missing_in(name, request.dialect.missing).codes
    for code, label in labels.items():
        is_fitted = not isinstance(code, str) and code not in declared and (codes == code).any()
        if is_fitted and NO_ANSWER.fullmatch(label.strip()):
            yield [name, f"{code:.10g}", label]


def _labelled(codes: pd.Series, labels: dict[Any, str]) -> pd.Series:
    texts = codes.map(lambda code: labels.get(code, str(code)), na_action="ignore")
    return texts.astype("category")
