"""`ridgelab predict`: apply a saved model to a file, and write the predictions to another."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ridgelab.config.schema import Dialect
from ridgelab.errors import InputError, listed, quoted
from ridgelab.reading import folders
from ridgelab.regression.predict import FILE, predict_files
from ridgelab.regression.saved import Saved
from ridgelab.report.notes.sentences import sentence
from ridgelab.use.files import check_output, write
from ridgelab.wording import Vocabulary, speaking


class Flags(Vocabulary):
    """The flags that say how a file is spelt, which this command cannot read from a config."""

    def setting(self, key: str) -> str:
        name = key.removeprefix("data.")
        if name == "path":
            return "TABLE"
        if name == "id" or name in Dialect.model_fields:
            return f"--{name.replace('_', '-')}"
        return key

    def choice(self, key: str, value: str) -> str:
        return f"{self.setting(key)} {shlex.quote(value)}"


def find_table(table: Path, results: Path) -> folders.Found:
    """Find the files of the table that a model is to be applied to."""
    if not (table.is_file() or folders.is_several(str(table))):
        raise InputError(f"There is no file {str(table)!r}.")
    return folders.find(str(table), output=results)


def predict(
    results: Path, table: Path, output: Path, spelling: Mapping[str, Any], id_: str | None = None
) -> str:
    """Write one prediction for each row, and return some sentences about them.

    The table is read as the training table was, except for what `spelling` sets.
    """
    with speaking(Flags()):
        saved = Saved.at(results)
        found = find_table(table, results)
        check_output(output, found.shards, saved)
        frame, notes = predict_files(saved, found.shards, spelling, id_)

        said = [sentence(note) for note in [*found.notes, *notes]]
        id_column = id_ or saved.about.get("id")
        has_ids = bool(set(frame) - {"row", "note", FILE, *saved.outputs})
        if id_ and not has_ids:
            raise InputError(f"--id: {table.name} has no column {id_!r}.")
        if id_column and not has_ids:
            said.append(f"The table has no column {id_column!r} to copy.")

    write(frame, output)
    headline = _headline(saved, len(frame), output)
    return " ".join([headline, *said, *_on_the_rows(frame), *_on_the_model(saved)])


def _headline(saved: Saved, rows: int, output: Path) -> str:
    targets = listed([repr(name) for name in saved.target_columns], 4)
    level = saved.about.get("level")
    lacks_covariance = saved.about.get("classes") and saved.covariance_root is None
    intervals = f", with {100 * level:g}% intervals," if level and not lacks_covariance else ""
    return f"Wrote {rows:,} predictions of {targets}{intervals} to {output}."


def _on_the_rows(frame: pd.DataFrame) -> Iterator[str]:
    empty = int(frame.filter(regex="^prediction").isna().any(axis=1).sum())
    noted = int((frame.note != "").sum())
    if empty:
        yield f"{empty:,} of them are empty; the column `note` says why."
    elif noted:
        yield f"{noted:,} have a note on a gap, an unknown level, a far-off value or a forecast."
    if frame.row.max() > len(frame):
        yield "Some rows were skipped; the column `row` has each prediction's place."


def _on_the_model(saved: Saved) -> Iterator[str]:
    if saved.family.is_joint:
        yield "Each is the likeliest class, beside the probability of every class."
    elif classes := saved.about.get("classes"):
        yield f"Each is the probability of {quoted(classes[1])}, and so is its interval."
    if exposure := saved.about.get("exposure"):
        yield f"Each is a total, and `rate` is that per unit of {exposure!r}."
    if saved.targets[0]["smearing"] > 1:
        yield "Each is a mean; the median is lower."
    if not saved.about.get("level"):
        yield "This older model has no intervals; fit it again for them."
