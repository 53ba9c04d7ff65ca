"""The model page of the Ames houses, from nothing, beside a Snakefile of one rule."""

import tempfile
from pathlib import Path

import numpy as np

from timing import RIDGELAB, ROOT, SNAKEMAKE, command, row

AMES = ROOT.parent / "shared" / "data" / "real" / "ames_train.csv"


def turn():
    """Return the seconds of the model page and of the one rule, in a new folder."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Snakefile").write_text("rule one:\n    output: touch('done')\n")
        trivial = command([*SNAKEMAKE, "--cores", 8], folder)
        ours = command([RIDGELAB, "run", AMES, "--target", "price", "model"], folder)
    return ours.seconds, trivial.seconds


def measure():
    """Yield this part's rows of the table."""
    if AMES.exists():
        ours, trivial = np.median([turn() for _ in range(5)], axis=0)
        yield row(
            "Ames's model page",
            ours=ours,
            beside="a one-rule Snakefile",
            other=trivial,
            target="≤ 6×",
            faster=False,
        )
