"""Tables that join batches of runs: the atlas, the resonance test, replicates and baselines."""

from pathlib import Path

import pandas as pd

from ridgelab.storage.cache import read_record
from ridgelab.tables.publish import Tables

COUNTS = {"status": "str", "epochs": "int64", "backtracks": "int64"}
PAIR = {"alpha": "float64", "beta": "float64"}


def atlas(tiles: list[Path]) -> Tables:
    return {"atlas": _joined(tiles, PAIR)}


def resonance(sweeps: list[Path]) -> Tables:
    return {"resonance": _joined(sweeps, PAIR | {"detuning": "float64", "initial_step": "float64"})}


def replicates(cells: list[Path]) -> Tables:
    return {"replicates": _joined(cells, {"seed": "int64"} | PAIR)}


def solvers(outcomes: Path) -> Tables:
    rows = [{"method": method, **outcome} for method, outcome in read_record(outcomes).items()]
    return {"solvers": pd.DataFrame(rows)}


def _joined(paths: list[Path], settings: dict[str, str]) -> pd.DataFrame:
    records, kinds = [read_record(path) for path in paths], settings | COUNTS
    columns = {name: [value for record in records for value in record[name]] for name in kinds}
    return pd.DataFrame(columns).astype(kinds).sort_values(list(settings), ignore_index=True)
