"""Find a cell in a finished study's cache, with what is needed to replay it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from ridgelab.data.dataset import Dataset
from ridgelab.descent.cell import Cell
from ridgelab.descent.float64 import lay_out
from ridgelab.descent.released_data import dataset_of_version_0_2, design_of_release, is_released
from ridgelab.descent.released_objective import objective_of_release
from ridgelab.descent.replay import Replay
from ridgelab.engine.conversion import as_type
from ridgelab.engine.entries import read_value
from ridgelab.engine.runner import read
from ridgelab.engine.tables import read_metadata
from ridgelab.errors import InputError
from ridgelab.numerics.blocks import NARROW
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.linear.spectrum import Spectrum

READ = ("rows", "parts", "design", "reduction", "pieces")
"""The entries that make up a data set."""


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

    if is_released(files["design"]):
        objective = objective_of_release(read_value(files["problem"]))
        data = dataset_of_version_0_2(files)
    else:
        objective = read_value(files["objective"])
        data = read([files[name] for name in READ if name in files], Dataset)
    if data.reduction and len(data.pieces) > 1:
        raise InputError(
            f"A table of over {NARROW:,} features in several files cannot be replayed."
        )
    cell = read([files["cell"]], Cell)
    spectrum = read([files["spectrum"]], Spectrum)
    matrices = read([files["matrices"]], Matrices | None) if "matrices" in files else None
    return Replay(cell, objective, matrices), spectrum, data


def _of_version_0_1(files: dict[str, Path]) -> tuple[Replay, Spectrum, Dataset]:
    """That version had one target and no unpenalised columns, and kept no matrices."""
    cell = as_type(Cell)(_dotted_value(files["cell"]))
    objective = objective_of_release(_dotted_value(files["problem"]))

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
    design = design_of_release(old | added)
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
