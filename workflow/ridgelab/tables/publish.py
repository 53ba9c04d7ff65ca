"""Run an aggregation and write its tables."""

from collections.abc import Callable

import pandas as pd

from ridgelab.storage.publication import Publication
from ridgelab.storage.published import read_table, write_table

Tables = dict[str, pd.DataFrame]


def publish(aggregate: Callable[..., Tables], job: Publication) -> None:
    made = aggregate(
        **job.arguments, **{name: read_table(path) for name, path in job.reads.items()}
    )
    for name, path in job.outputs.items():
        write_table(path, made[name], job.provenance)
