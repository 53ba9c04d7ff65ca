"""`snakemake ridge` on a tall Parquet file beside scikit-learn's RidgeCV. Needs 18 GB of disk."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from timing import STUDY, command, row

MILLION, COLUMNS = 1_000_000, 100
CONFIG = {
    "data": {"path": "tall.parquet", "target": "y", "test_fraction": 0, "standardize": False},
}
RIDGE_CV = """import numpy, pandas, sklearn.linear_model
table = pandas.read_parquet("tall.parquet")
target = table.pop("y")
print(sklearn.linear_model.RidgeCV(numpy.logspace(-2, 4, 100)).fit(table, target).alpha_)"""


def write_table(path, millions):
    random = np.random.default_rng(0)
    loadings, weights = random.normal(size=(COLUMNS, 10)), random.normal(size=COLUMNS)
    names = [*(f"x{k}" for k in range(COLUMNS)), "y"]
    with pq.ParquetWriter(path, pa.schema(dict.fromkeys(names, pa.float64()))) as writer:
        for _ in range(millions):
            x = loadings @ random.normal(size=(10, MILLION)) + 0.1 * random.normal(
                size=(COLUMNS, MILLION)
            )
            writer.write_table(pa.table([*x, weights @ x + 5 * random.normal(size=MILLION)], names))


def ours(folder, millions, rounds):
    """Return the median of some runs from nothing."""

    def cold():
        for made in ("results", ".snakemake"):
            shutil.rmtree(folder / made, ignore_errors=True)
        os.sync()  # or the table would still be going to disk during our run, but not the peer's
        return command([*STUDY, "--cores", 8, "ridge"], folder)

    write_table(folder / "tall.parquet", millions)
    (folder / "config.yaml").write_text(yaml.safe_dump(CONFIG))
    return sorted((cold() for _ in range(rounds)), key=lambda run: run.seconds)[rounds // 2]


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        small = ours(Path(scratch), 1, rounds=3)
        peer = command([sys.executable, "-c", RIDGE_CV], scratch)
        choices = pd.read_parquet(Path(scratch, "results/tables/lambda_choices.parquet"))
    # Ours is the continuous optimum, so the peer's is one of the two grid values around it.
    apart = np.log10(choices.query("selected")["lambda"].item() / float(peer.output))
    assert abs(apart) < 6 / 99, "RidgeCV disagrees"
    name = f"`snakemake ridge`, 1,000,000 × 100, in {small.gigabytes:.2f} GB"
    yield row(
        name,
        small.seconds,
        f"`RidgeCV`, in {peer.gigabytes:.1f} GB",
        peer.seconds,
        "≥ 10×, under 1 GB",
    )
    with tempfile.TemporaryDirectory() as scratch:
        large = ours(Path(scratch), 10, rounds=1)
    name = f"`snakemake ridge`, 10,000,000 × 100, in {large.gigabytes:.2f} GB"
    yield row(name, large.seconds, "1,000,000 rows", small.seconds, "≤ 12×", faster=False)
