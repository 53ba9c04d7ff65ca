"""`ridgelab predict`: apply a saved model to a file, and write the predictions to another."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ridgelab.engine.atomic import is_signed, replacing
from ridgelab.errors import InputError, listed, quoted
from ridgelab.files import folders
from ridgelab.files.source import identify
from ridgelab.report.notes.sentences import sentence
from ridgelab.ridge.predict import predict_files
from ridgelab.ridge.saved import Saved

SHEET_ROWS = 1_048_575
FORMULA = re.compile(r"(?![-+]\d+\.?\d*$)[-=+@\t\r]")
"""How a cell starts that a spreadsheet would calculate. A plain number is safe."""


def predict(
    results: Path, table: Path, output: Path, spelling: Mapping[str, Any], id_: str | None = None
) -> str:
    """Write one prediction for each row, and return some sentences about them.

    The table is read as the training table was, except for what `spelling` sets.
    """
    saved, suffix = Saved.at(results), output.suffix.lower()
    if not (table.is_file() or folders.is_several(str(table))):
        raise InputError(f"There is no file {str(table)!r}.")
    sources = [each for each in folders.found(str(table)) if each.size or not each.label]
    if suffix not in (".csv", ".tsv", ".parquet", ".xlsx"):
        raise InputError("--output must end in one of .csv, .tsv, .parquet, .xlsx.")
    if output.is_file() and (
        any(output.samefile(each.path) for each in sources) or _is_precious(output, saved.about)
    ):
        raise InputError(
            f"--output would overwrite {output}, which is an input, the table that the model was "
            "fitted on, or one of a study's results."
        )
    frame, notes = predict_files(saved, sources, spelling, id_)
    said = list(map(sentence, notes))
    wanted = id_ or saved.about.get("id")
    if wanted and len(frame.columns) == 2 + len(saved.outputs) + bool(sources[0].label):
        if id_:
            raise InputError(f"--id: {table.name} has no column {id_!r}.")
        said.append(f"The table has no column {wanted!r} to copy.")
    if suffix == ".xlsx" and len(frame) > SHEET_ROWS:
        raise InputError(f"A worksheet holds {SHEET_ROWS:,} rows. Write CSV or Parquet instead.")
    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(output) as scratch, scratch.open("wb") as file:
        _write(frame, file, suffix)
    if gaps := int(frame.filter(regex="^prediction").isna().any(axis=1).sum()):
        said.append(f"{gaps:,} of them are empty; the column `note` says why.")
    elif noted := int((frame.note != "").sum()):
        said.append(f"{noted:,} have a note on a filled gap, an unknown level or a far-off value.")
    if frame.row.max() > len(frame):
        said.append("Some rows were skipped; the column `row` has each prediction's place.")
    names = listed([repr(target["name"]) for target in saved.targets], 4)
    level = saved.about.get("level")
    kind = f", with {100 * level:g}% intervals," if level else ""
    if classes := saved.about.get("classes"):
        said.append(f"Each is the probability of {quoted(classes[1])}, and so is its interval.")
        kind = kind * bool(saved.about["covariance_root"])
    if exposure := saved.about.get("exposure"):
        said.append(f"Each is a count, and `rate` is that per unit of {exposure!r}.")
    said += ["Each is a mean; the median is lower."] * (saved.targets[0]["smearing"] > 1)
    said += ["This older model has no intervals; fit it again for them."] * (not level)
    return " ".join([f"Wrote {len(frame):,} predictions of {names}{kind} to {output}.", *said])


def _is_precious(path: Path, about: Mapping[str, Any]) -> bool:
    """Know the training table by its content wherever it is, and by its name after an edit."""
    trained_on = path.name == about.get("file") or identify(path).sha256 == about.get("data_hash")
    return trained_on or is_signed(path)


def _write(frame: pd.DataFrame, file: IO[bytes], suffix: str) -> None:
    def mapped(change: Any) -> pd.DataFrame:
        texts = [name for name in frame if pd.api.types.is_string_dtype(frame[name].dtype)]
        changed = {name: frame[name].map(change, na_action="ignore") for name in texts}
        return frame.assign(**changed).rename(columns=change)

    if suffix == ".parquet":
        frame.to_parquet(file, index=False)
    elif suffix == ".xlsx":
        legal = mapped(lambda text: re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", text))
        zoned = [
            name
            for name in legal
            if getattr(getattr(legal[name].dtype, "pyarrow_dtype", None), "tz", None)
        ]
        with pd.ExcelWriter(file, engine="openpyxl") as book:
            legal.astype(dict.fromkeys(zoned, str)).to_excel(book, index=False)
            for cell in (cell for row in book.sheets["Sheet1"].iter_rows() for cell in row):
                cell.data_type = "s" if cell.data_type in "fe" else cell.data_type
    else:
        guarded = mapped(lambda text: f"'{text}" if FORMULA.match(text) else text)
        guarded.to_csv(file, index=False, sep="," if suffix == ".csv" else "\t")
