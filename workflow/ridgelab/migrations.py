"""Open the cache of a results folder, whichever release wrote it, as far as a replay needs it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ridgelab.descent.cell import Cell, lay_out
from ridgelab.descent.glm import GlmObjective
from ridgelab.descent.kernels.float64 import Matrices
from ridgelab.descent.objective import Minimiser, Objective
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.replay import Replay
from ridgelab.design.dataset import Dataset
from ridgelab.design.design import Design
from ridgelab.design.linear_terms import linear_terms
from ridgelab.errors import InputError
from ridgelab.numerics.reduction import Reduction
from ridgelab.numerics.rows import NARROW, Array
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.reading.column import Column, Numbers, Piece
from ridgelab.regression.families.registry import family_named
from ridgelab.workflow.entries import as_type, restored
from ridgelab.workflow.runner import read
from ridgelab.workflow.tables import read_metadata


def _packed(path: Path) -> Iterator[pa.ChunkedArray]:
    """Yield the row groups of the one column in which releases up to format 3 kept any value."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as parquet:
            for group in range(parquet.num_row_groups):
                yield parquet.read_row_group(group).column(0)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"The cache file {path} is damaged. Run the study again.") from error


def _packed_value(path: Path) -> Any:
    """Read a value that was packed as JSON, followed by the bytes of each of its arrays."""

    def array(place: int, dtype: str, shape: list[int]) -> Array:
        return np.frombuffer(arrays[place].as_buffer(), dtype).reshape(shape).copy()

    ((text, *arrays),) = _packed(path)
    return restored(text.as_py(), array, module_now)


@dataclass(frozen=True)
class _PackedRows:
    """Matrices that were each packed as their height, followed by their values."""

    path: Path

    def __iter__(self) -> Iterator[Array]:
        for group in _packed(self.path):
            values = group.to_numpy()
            yield values[1:].reshape(int(values[0]), -1)


def design_before_terms(plain: dict[str, Any]) -> Design:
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
    reduction = _packed_value(files["reduction"]) if "reduction" in files else None
    return Dataset(
        rows=_PackedRows(files["rows"]),
        parts=_packed_value(files["parts"]),
        design=design_before_terms(_packed_value(files["design"])),
        reduction=as_type(Reduction | None)(reduction),
        pieces=tuple(Piece(piece["count"]) for piece in _packed_value(files["pieces"])),
    )


def objective_of_version_0_2(plain: dict[str, Any]) -> Objective:
    """Rebuild the problem of version 0.1 or 0.2, which kept any other loss inside a quadratic."""
    rows = plain.get("curved")
    if rows is None:
        return Quadratic.of(
            plain["curvature"],
            plain["solution"],
            minimum=plain["minimum"],
            lam=plain["lam"],
            start=plain.get("start"),
            outside=plain.get("outside"),
        )
    objective = GlmObjective(
        start=rows["start"],
        minimiser=Minimiser(plain["solution"], plain["minimum"]),
        lam=plain["lam"],
        loss=family_named(rows["family"]),
        x=rows["x"],
        y=rows["y"],
        weights=rows["weights"],
        eta=rows["eta"],
        penalty=rows["penalty"],
        axes=rows["axes"],
    )
    return objective.with_spectrum(plain["curvature"])


READ = ("parts", "design", "reduction", "pieces")
"""The entries that make up a data set, beside its rows."""

MOVED_SINCE_FORMAT_3 = {
    "ridgelab.data.parsing.in_place": "ridgelab.reading.columns.scan",
    "ridgelab.data.terms.": "ridgelab.design.terms.",
    "ridgelab.descent.own_objective": "ridgelab.descent.problem",
    "ridgelab.families.": "ridgelab.regression.families.",
    "ridgelab.numerics.descent.": "ridgelab.descent.",
}
"""The cache names the modules of some classes. These are the old starts of those, and the new."""


def module_now(module: str) -> str:
    """Return where the classes of a module that a cache file names are today."""
    for old, new in MOVED_SINCE_FORMAT_3.items():
        module = module.replace(old, new)
    return module


def stored(results: Path, mode: str, alpha: float, beta: float) -> tuple[Replay, Spectrum, Dataset]:
    """Open one cell of a results folder, which this version or an earlier one wrote."""
    about = read_metadata(results / "tables" / "descent.parquet")
    is_version_0_1 = "cache" in about
    places = about["cache"] if is_version_0_1 else about["inputs"]
    files = {name: results / place for name, place in places.items()}
    files["cell"] = files[mode].with_name(f"{float(alpha)!r}_{float(beta)!r}.parquet")
    if not all(path.exists() for path in files.values()):
        raise InputError(f"The cache under {results} has no {mode} cell ({alpha}, {beta}).")
    if is_version_0_1:
        return _of_version_0_1(files)
    is_packed = files["spectrum"].suffix == ".parquet"
    replay, spectrum, data = _of_packed(files) if is_packed else _of_this_version(files)
    if data.reduction and len(data.pieces) > 1:
        raise InputError(
            f"A table of over {NARROW:,} features in several files cannot be replayed."
        )
    return replay, spectrum, data


def _of_this_version(files: dict[str, Path]) -> tuple[Replay, Spectrum, Dataset]:
    def opened(kind: Any, *names: str) -> Any:
        return read([files[name] for name in names if name in files], kind)

    replay = Replay(
        opened(Cell, "cell"), opened(Objective, "problem"), opened(Matrices | None, "matrices")
    )
    return replay, opened(Spectrum, "spectrum"), opened(Dataset, "rows", *READ)


def _of_packed(files: dict[str, Path]) -> tuple[Replay, Spectrum, Dataset]:
    """Open a cell of a release of format 2 or 3."""

    def opened(kind: Any, name: str) -> Any:
        return as_type(kind)(_packed_value(files[name]) if name in files else None)

    if "terms" in _packed_value(files["design"]):
        objective = _packed_value(files["objective"])
        entries = {name: _packed_value(files[name]) for name in READ if name in files}
        data = as_type(Dataset)(entries | {"rows": ()})
        data = replace(data, rows=_PackedRows(files["rows"]))
    else:
        objective = objective_of_version_0_2(_packed_value(files["problem"]))
        data = dataset_of_version_0_2(files)
    replay = Replay(opened(Cell, "cell"), objective, opened(Matrices | None, "matrices"))
    return replay, opened(Spectrum, "spectrum"), data


def _of_version_0_1(files: dict[str, Path]) -> tuple[Replay, Spectrum, Dataset]:
    """Open a cell of version 0.1, which had one target and no unpenalised columns or matrices."""
    cell = as_type(Cell)(_dotted_value(files["cell"]))
    objective = objective_of_version_0_2(_dotted_value(files["problem"]))

    old = _dotted_value(files["spectrum"])["spectrum"]
    added = {
        "projections": old["projection"][None],
        "residuals": np.array([old["residual"]]),
        "standardize": False,
        "unpenalized": [],
        "free": np.zeros((len(old["scale"]), 0)),
        "free_projections": np.zeros((1, 0)),
    }
    spectrum = as_type(Spectrum)(old | added)

    data = _dataset_of_version_0_1(files)
    matrices = lay_out(data, spectrum) if cell.arithmetic == "float64" else None
    return Replay(cell, objective, matrices), spectrum, data


def _dataset_of_version_0_1(files: dict[str, Path]) -> Dataset:
    old = _dotted_value(files["design"])
    layout = _dotted_value(files["layout"])
    added = {
        "targets": [old["target"]],
        "positions": layout.get("positions", {}),
        "slots": list(range(len(old["columns"]))),
    }
    design = design_before_terms(old | added)
    rows = pq.ParquetFile(files["rows"])
    height = len(design.columns) + 2
    groups = (rows.read_row_group(group)[0].to_numpy() for group in range(rows.num_row_groups))
    parts = np.frombuffer(layout["parts"], "<i2")
    return Dataset((group.reshape(height, -1) for group in groups), parts, design)


def _dotted_value(path: Path) -> dict[str, Any]:
    """Read a value as version 0.1 kept it: one row, with dotted column names."""
    table = pq.read_table(path, partitioning=None)
    value: dict[str, Any] = {}
    for dotted, shape in json.loads(table.schema.metadata[b"shapes"]).items():
        *parents, leaf = dotted.split(".")
        branch = value
        for parent in parents:
            branch = branch.setdefault(parent, {})
        entry = table[dotted][0]
        branch[leaf] = entry.as_py() if shape is None else np.array(entry.values).reshape(shape)
    return value
