"""The data set of a results folder that an earlier version left, as far as a replay needs it."""

from pathlib import Path
from typing import Any

from ridgelab.data.column import Column, Numbers
from ridgelab.data.dataset import Dataset
from ridgelab.data.design import Design
from ridgelab.data.linear_terms import linear_terms
from ridgelab.data.pieces import Piece
from ridgelab.engine.conversion import as_type
from ridgelab.engine.entries import Stream, read_value
from ridgelab.engine.runner import read
from ridgelab.numerics.linear.reduction import Reduction


def is_released(design: Path) -> bool:
    """Say whether a cached design is from before designs had terms."""
    return "terms" not in read_value(design)


def design_of_release(plain: dict[str, Any]) -> Design:
    """Give a design of version 0.1 or 0.2 the terms that its columns stood for."""
    columns = as_type(Numbers | list[Column])(plain["columns"])
    return Design(
        targets=plain["targets"],
        columns=columns,
        terms=linear_terms(columns),
        slots=plain["slots"],
        positions={int(place): codes for place, codes in plain["positions"].items()},
    )


def dataset_of_version_0_2(files: dict[str, Path]) -> Dataset:
    """Open its entries. Only a wide table's rows are read again, and those were always copied."""
    return Dataset(
        rows=Stream([files["rows"]]),
        parts=read_value(files["parts"]),
        design=design_of_release(read_value(files["design"])),
        reduction=read([files["reduction"]], Reduction | None) if "reduction" in files else None,
        pieces=tuple(Piece(piece["count"]) for piece in read_value(files["pieces"])),
    )
