"""A logistic fit of five million rows in ten files, beside one file, and through SLURM."""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import expit

from timing import RIDGELAB, ROOT, command, row

FILES = 10
ROWS = 500_000
COLUMNS = 50
OF_A_SHARD = ["data", "sketch", "newton_pass", "leave_out", "assess_shard"]


def write_tables(folder):
    """Write the rows twice: in a folder of files, and in one file."""
    random = np.random.default_rng(0)
    weights = random.normal(size=COLUMNS) / 5
    names = [*(f"x{k}" for k in range(COLUMNS)), "y"]
    (folder / "parts").mkdir()
    schema = pa.schema(dict.fromkeys(names, pa.float64()))
    with pq.ParquetWriter(folder / "whole.parquet", schema) as whole:
        for place in range(FILES):
            x = random.normal(size=(COLUMNS, ROWS)) + random.normal(size=ROWS)
            y = random.random(ROWS) < expit(weights @ x)
            table = pa.table([*x, y.astype(float)], names)
            pq.write_table(table, folder / f"parts/{place}.parquet")
            whole.write_table(table)


def fitted(folder, table, results, *words, prefix=()):
    """Fit a table from nothing. Return the cost and the coefficients."""
    keys = ["data.test_fraction=0", "data.shard_mb=100000"]
    run = [RIDGELAB, "run", table, "--target", "y", "--family", "binomial", "--results", results]
    usage = command([*prefix, *run, "final_model_table", *words, "--config", *keys], folder)
    return usage, pd.read_parquet(folder / results / "tables/final_model.parquet").ridge


def on_slurm(folder):
    """Time three of the files through SLURM, and say how much of the work a cluster shares out."""
    files = "parts/[012].parquet"
    local, expected = fitted(folder, files, "local")
    profile = "--profile", ROOT / "profiles/slurm"
    slurm = ["bash", ROOT / "tests/slurm.sh"]
    queued, found = fitted(folder, files, "queued", *profile, prefix=slurm)
    assert np.allclose(found, expected, rtol=0, atol=1e-8), "the cluster disagrees"
    jobs = pd.read_parquet(folder / "queued/cache/jobs.parquet")
    shared = jobs.seconds[jobs.rule.isin(OF_A_SHARD)]
    share = shared.sum() / jobs.seconds.sum()
    name = (
        f"Three of them through SLURM, with {share:.0%} of the work in {len(shared)} shards' jobs"
    )
    return row(name, ours=queued.seconds, beside="locally", other=local.seconds, faster=False)


def measure():
    """Yield this part's rows of the table."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_tables(folder)
        # With one job at a time, the peak memory is a job's.
        sharded, ours = fitted(folder, "parts", "sharded", "--cores", 1)
        single, theirs = fitted(folder, "whole.parquet", "single", "--cores", 1)
        has_slurm = shutil.which("slurmctld") and os.geteuid() == 0
        on_a_cluster = [on_slurm(folder)] if has_slurm else []
    gap = float((ours - theirs).abs().max())
    assert gap < 1e-8, "the single table disagrees"
    yield row(
        f"Logistic, 5,000,000 × 50 in {FILES} files, in {sharded.gigabytes:.2f} GB",
        ours=sharded.seconds,
        beside=f"one file, within {gap:.0e}, in {single.gigabytes:.2f} GB",
        other=single.seconds,
        faster=False,
    )
    yield from on_a_cluster
