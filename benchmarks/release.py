"""Whole commands beside those of the latest release, which is taken from git. They run in turns."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

import tall
from timing import ROOT, SNAKEMAKE, command, row

RELEASE = "32ff3d4"


def in_turns(words, rounds, idle=3):
    """Return our median times and the release's, from nothing and with nothing to do."""

    def timed(checkout):
        with tempfile.TemporaryDirectory() as folder:
            line = [*SNAKEMAKE, "--snakefile", Path(checkout, "Snakefile"), "--cores", 8, *words]
            cold, *again = (command(line, folder).seconds for _ in range(1 + idle))
        return cold, np.median(again or [0])

    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", released], input=archive, check=True)
        turns = [[timed(checkout) for checkout in (ROOT, released)] for _ in range(rounds + 1)]
    return np.median(turns[1:], axis=0).T  # the first turn compiles


def measure():
    """Yield this part's rows of the table."""
    cold, idle = in_turns([], rounds=3)
    yield row(
        "The whole study",
        ours=cold[0],
        beside="the release",
        other=cold[1],
        target="≤ 1×",
        faster=False,
    )
    yield row(
        "Nothing to do",
        ours=idle[0],
        beside="the release",
        other=idle[1],
        target="≤ 1×",
        faster=False,
    )
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "tall.parquet")
        tall.write_table(table, millions=1)
        words = ["data", "--config", f"data={{path: {table}, target: y}}"]
        cold, _ = in_turns(words, rounds=5, idle=0)
    yield row(
        "Reading 1,000,000 × 100 from Parquet",
        ours=cold[0],
        beside="the release",
        other=cold[1],
        target="≤ 1×",
        faster=False,
    )
