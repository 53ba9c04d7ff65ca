"""Write a table for a user, without replacing anything that cannot be made again."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

import pandas as pd

from ridgelab.errors import InputError
from ridgelab.reading.source import SourceFile, identify
from ridgelab.regression.predict import holds_inputs
from ridgelab.regression.saved import Saved
from ridgelab.workflow.atomic import is_signed, replacing

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
SHEET_ROWS = 1_048_575

FORMULA = re.compile(r"(?![-+]\d+\.?\d*$)[-=+@\t\r]")
"""How a cell starts that a spreadsheet would calculate. A plain number is safe."""

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def write(frame: pd.DataFrame, path: Path) -> None:
    """Write a table in the format that its name ends in, completely or not at all."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and len(frame) > SHEET_ROWS:
        raise InputError(f"A worksheet holds {SHEET_ROWS:,} rows. Write CSV or Parquet instead.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch, scratch.open("wb") as file:
        if suffix == ".parquet":
            frame.to_parquet(file, index=False)
        elif suffix == ".xlsx":
            _write_workbook(frame, file)
        else:
            guarded = _with_texts(frame, lambda text: f"'{text}" if FORMULA.match(text) else text)
            guarded.to_csv(file, index=False, sep="," if suffix == ".csv" else "\t")


def _write_workbook(frame: pd.DataFrame, file: IO[bytes]) -> None:
    legal = _with_texts(frame, lambda text: CONTROL_CHARACTER.sub(" ", text))
    zoned = [name for name in legal if _has_time_zone(legal[name])]
    with pd.ExcelWriter(file, engine="openpyxl") as book:
        legal.astype(dict.fromkeys(zoned, str)).to_excel(book, index=False)
        for row in book.sheets["Sheet1"].iter_rows():
            for cell in row:
                if cell.data_type in ("f", "e"):  # a formula or an error
                    cell.data_type = "s"


def _has_time_zone(column: pd.Series) -> bool:
    arrow_type = getattr(column.dtype, "pyarrow_dtype", None)
    return bool(getattr(arrow_type, "tz", None))


def _with_texts(frame: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    """Change every text in a table, its header too."""
    texts = [name for name in frame if pd.api.types.is_string_dtype(frame[name].dtype)]
    changed = {name: frame[name].map(change, na_action="ignore") for name in texts}
    return frame.assign(**changed).rename(columns=change)


def check_output(output: Path, sources: Sequence[SourceFile], saved: Saved) -> None:
    """Refuse a name that is no table's, or whose file must not be replaced."""
    if output.suffix.lower() not in SUFFIXES:
        raise InputError(f"--output must end in one of {', '.join(SUFFIXES)}.")
    if output.is_file() and (what := _why_precious(output, sources, saved)):
        raise InputError(f"--output would overwrite {output}, which {what}. Give another name.")


def _why_precious(file: Path, sources: Sequence[SourceFile], saved: Saved) -> str:
    """Say what a file is, if an output must not replace it."""
    if any(file.samefile(source.path) for source in sources):
        return "is an input"
    if is_signed(file):
        return "is a model, or one of a study's results"
    source = identify(file)
    if file.name == saved.about.get("file") or source.sha256 == saved.about.get("data_hash"):
        return "is the table that the model was fitted on"
    if holds_inputs(saved, source):
        return "has columns of the table that the model was fitted on"
    return ""
