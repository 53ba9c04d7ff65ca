"""Run an aggregation and write its tables."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ridgelab.storage.published import read_table, write_table

Tables = dict[str, pd.DataFrame]


def publish(
    aggregate: Callable[..., Tables],
    arguments: dict[str, Any],
    tables: Mapping[str, Path],
    outputs: Mapping[str, Path],
    provenance: Mapping[str, Any],
) -> None:
    made = aggregate(**arguments, **{name: read_table(path) for name, path in tables.items()})
    for name, path in outputs.items():
        write_table(path, made[name], provenance)
