"""Gather a run's warnings: those that its steps gave, and those that its tables show."""

import pandas as pd

from ridgelab.engine.tables import Tables
from ridgelab.notes import WARNING
from ridgelab.report import descent_checks, fit_checks
from ridgelab.report.notes import sentences

ONLY_IN_THE_REPORT = ["other_criteria_at_edge"]
"""The codes of warnings that say nothing of the model that was chosen."""


def warnings_of(tables: Tables) -> pd.DataFrame:
    """Return every warning that the tables allow, as a table of notes."""
    given = [tables[name] for name in ("data_notes", "model_notes") if name in tables]
    found = sentences.table([*fit_checks.check(tables), *descent_checks.check(tables)])
    notes = pd.concat([*given, found], ignore_index=True)
    return notes[notes.level == WARNING]


def main_warnings(tables: Tables) -> pd.DataFrame:
    """Return the warnings for the model's page and the terminal."""
    notes = warnings_of(tables)
    return notes[~notes.code.isin(ONLY_IN_THE_REPORT)]


def cautions(tables: Tables) -> list[str]:
    """Return every warning as a sentence."""
    return warnings_of(tables).text.tolist()
