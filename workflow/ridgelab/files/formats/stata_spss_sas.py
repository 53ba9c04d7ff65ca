"""The files of Stata, SPSS and SAS, read by ReadStat."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd
import pyreadstat

from ridgelab.files.headers import loosely
from ridgelab.files.missing import missing_in
from ridgelab.files.source import SourceFile
from ridgelab.files.table import Request, Table, as_format
from ridgelab.files.typed import from_frame
from ridgelab.notes import note, warning

SUFFIXES = (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt")

READERS: dict[str, tuple[str, Callable[..., Any]]] = {
    ".dta": ("Stata", pyreadstat.read_dta),
    ".sav": ("SPSS", pyreadstat.read_sav),
    ".zsav": ("SPSS", pyreadstat.read_sav),
    ".por": ("SPSS", pyreadstat.read_por),
    ".sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS", pyreadstat.read_xport),
}

NO_ANSWER = re.compile(
    r"(?i)(do ?n.t know|refus(ed|al)|no answer|not (applicable|asked|stated)|missing|dk|n/?a)\b.*"
)


@contextmanager
def open_table(source: SourceFile, request: Request) -> Iterator[Table]:
    """Read the whole file. The codes that it declares as missing become gaps."""
    program, read = READERS[source.suffix]
    with as_format(source.path.name, f"a file of {program}"):
        frame, about = read(str(source.path))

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
    notes = []
    if labelled and not request.has_model:
        notes.append(note("value_labels", columns=labelled))
    if unanswered:
        notes.append(warning("labelled_gaps", codes=unanswered))
    yield replace(from_frame(frame), notes=notes)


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
