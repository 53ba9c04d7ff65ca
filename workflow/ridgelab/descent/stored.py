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
from ridgelab.descent.replay import Replay
from ridgelab.engine.conversion import as_type
from ridgelab.engine.entries import read_value
from ridgelab.engine.runner import read
from ridgelab.engine.tables import read_metadata
from ridgelab.errors import InputError
from ridgelab.families.registry import family_named
from ridgelab.numerics.blocks import NARROW
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.problem import Quadratic
from ridgelab.numerics.linear.spectrum import Spectrum

READ = ("rows", "parts", "design", "reduction", "pieces")
KINDS = {"cell": Cell, "problem": Quadratic, "spectrum": Spectrum}


def stored(results: Path, mode: str, alpha: float, beta: float) -> tuple[Replay, Spectrum, Dataset]:
    about = read_metadata(results / "tables" / "descent.parquet")
    files = {name: results / path for name, path in (about.get("cache") or about["inputs"]).items()}
    files["cell"] = files[mode].with_name(f"{float(alpha)!r}_{float(beta)!r}.parquet")
    if not all(path.exists() for path in files.values()):
        raise InputError(f"The cache under {results} has no {mode} cell ({alpha}, {beta}).")
    if "cache" in about:
        return _of_version_0_1(files)
    plain = {name: read_value(files[name]) for name in KINDS}
    if (curved := plain["problem"]["curved"]) and "family" in curved:  # as version 0.2 named it
        curved["loss"] = family_named(curved["family"])
    cell, problem, spectrum = (as_type(kind)(plain[name]) for name, kind in KINDS.items())
    matrices = read([files["matrices"]], Matrices | None) if "matrices" in files else None
    if is_released(files["design"]):
        data = dataset_of_version_0_2(files)
    else:
        data = read([files[name] for name in READ if name in files], Dataset)
    if data.reduction and len(data.pieces) > 1:
        raise InputError(
            f"A table of over {NARROW:,} features in several files cannot be replayed."
        )
    return Replay(cell, problem, matrices), spectrum, data


def _of_version_0_1(files: dict[str, Path]) -> tuple[Replay, Spectrum, Dataset]:
    """That version kept a value as one row with dotted column names, and no matrices."""

    def value(name: str) -> dict[str, Any]:
        table, found = pq.read_table(files[name], partitioning=None), dict[str, Any]()
        for dotted, shape in json.loads(table.schema.metadata[b"shapes"]).items():
            (*parents, leaf), branch, entry = dotted.split("."), found, table[dotted][0]
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[leaf] = entry.as_py() if shape is None else np.array(entry.values).reshape(shape)
        return found

    plain = {name: value(name) for name in (*KINDS, "design", "layout")}
    old = plain["spectrum"]["spectrum"]
    plain["spectrum"] = old | {
        "projections": old["projection"][None],
        "residuals": np.array([old["residual"]]),
        "standardize": False,
        "unpenalized": [],
        "free": np.zeros((len(old["scale"]), 0)),
        "free_projections": np.zeros((1, 0)),
    }
    plain["design"]["targets"] = [plain["design"]["target"]]
    plain["design"]["positions"] = plain["layout"].get("positions", {})
    plain["design"]["slots"] = list(range(len(plain["design"]["columns"])))
    cell, problem, spectrum = (as_type(kind)(plain[name]) for name, kind in KINDS.items())
    design = design_of_release(plain["design"])
    rows, height = pq.ParquetFile(files["rows"]), len(design.columns) + 2
    groups = (rows.read_row_group(group)[0].to_numpy() for group in range(rows.num_row_groups))
    parts = np.frombuffer(plain["layout"]["parts"], "<i2")
    data = Dataset((group.reshape(height, -1) for group in groups), parts, design)
    matrices = lay_out(data, spectrum) if cell.arithmetic == "float64" else None
    return Replay(cell, problem, matrices), spectrum, data
