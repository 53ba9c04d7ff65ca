"""Turn notes into sentences, and into the tables that hold both."""

import json
from collections.abc import Callable, Iterable
from inspect import getmembers, isfunction

import pandas as pd

from ridgelab.errors import Note
from ridgelab.report.notes import columns, files, fit, model, study

WORDINGS: dict[str, Callable[..., str]] = {
    code: function
    for module in (files, columns, fit, model, study)
    for code, function in getmembers(module, isfunction)
    if function.__module__ == module.__name__ and not code.startswith("_")
}


def sentence(note: Note) -> str:
    """Word a note for the present reader."""
    return WORDINGS[note.code](**note.fields)


def table(notes: Iterable[Note]) -> pd.DataFrame:
    """Return a row for each note, with its fields as JSON."""
    rows = [
        (note.level, sentence(note), note.code, json.dumps(note.fields, ensure_ascii=False))
        for note in notes
    ]
    return pd.DataFrame(rows, columns=["level", "text", "code", "fields"], dtype=str)
