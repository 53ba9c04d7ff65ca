"""From a public table to its model page, beside a Snakefile whose one rule calls our estimator."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from ridgelab import load_model
from timing import RIDGELAB, ROOT, SNAKEMAKE, command, row

AMES = ROOT.parent / "shared" / "data" / "real" / "ames_train.csv"
ONE_RULE = f"""rule fit:
    output: "model.parquet"
    run:
        import pandas, ridgelab
        table = pandas.read_csv({str(AMES)!r}, keep_default_na=False, na_values=[""])
        model = ridgelab.RidgeRegressor(effects="auto", family="auto")
        model.fit(table.drop(columns="price"), table.price).save(output[0])
"""


def turn():
    """Time both from nothing, and check that their models agree."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Snakefile").write_text(ONE_RULE)
        theirs = command([*SNAKEMAKE, "--cores", 8], folder)
        ours = command([RIDGELAB, "fit", AMES, "--target", "price"], folder)
        rows = pd.read_csv(AMES, keep_default_na=False, na_values=[""])
        one, other = (
            load_model(Path(folder, name)).predictions(rows).prediction
            for name in ("results", "model.parquet")
        )
    assert np.std(one - other) < 0.05 * np.std(one), "the estimator disagrees with the command"
    return ours.seconds, theirs.seconds


def measure():
    """Yield this part's rows of the table."""
    if AMES.exists():
        ours, theirs = np.median([turn() for _ in range(3)], axis=0)
        beside = "one rule that calls our estimator"
        yield row("`ridgelab fit` on Ames", ours=ours, beside=beside, other=theirs, faster=False)
