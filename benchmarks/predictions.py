"""RMSE on new rows beside skrub's pipeline, over random splits of the tables in ../shared."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from skrub import tabular_pipeline

from timing import RIDGELAB, ROOT, command

DATA = ROOT.parent / "shared" / "data"
SPLITS = 5
TABLES = {
    "Ames": (["real/ames_train.csv", "real/ames_new.csv"], "price", []),
    "Auto": (["real/Auto.csv"], "mpg", []),
    "Bike days": (["real/day.csv"], "cnt", ["casual", "registered"]),
    "California": (["real/housing.csv.gz"], "median_house_value", []),
    "Hitters": (["hitters.csv"], "Salary", []),
    "Produc": (["real/produc.csv"], "gsp", []),
}
"""Each table's files, its target, and the columns that give the target away."""


def ours(train, new, target):
    """Fit and predict with the command, at its defaults."""
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(Path(folder, "train.csv"), index=False)
        new.to_csv(Path(folder, "new.csv"), index=False)
        command([RIDGELAB, "run", "train.csv", "--target", target, "final_model_table"], folder)
        command([RIDGELAB, "predict", "results", "new.csv", "--output", "out.csv"], folder)
        return pd.read_csv(Path(folder, "out.csv")).prediction.to_numpy()


def skrub(train, new, target):
    """Fit and predict with skrub's pipeline around `RidgeCV`."""
    with warnings.catch_warnings(action="ignore"):
        model = tabular_pipeline(RidgeCV(np.logspace(-3, 4, 40)))
        return model.fit(train.drop(columns=target), train[target]).predict(new)


def rmse(predict, train, new, target):
    """Return the error on the new rows of one of the two ways to predict."""
    predictions = predict(train, new.drop(columns=target), target)
    return np.sqrt(np.mean((predictions - new[target]) ** 2))


def compared(name, splits, target):
    """Return a row of the table, with both errors averaged over some splits."""
    mine = np.mean([rmse(ours, train, new, target) for train, new in splits])
    theirs = np.mean([rmse(skrub, train, new, target) for train, new in splits])
    return name, f"{mine:,.5g}", f"skrub: {theirs:,.5g}", f"{mine / theirs:.3f}× the RMSE", ""


def measure():
    """Yield this part's rows of the table."""
    if not DATA.is_dir():
        return
    files, target, _ = TABLES["Ames"]
    own_split = [pd.read_csv(DATA / file) for file in files]
    yield compared("Ames, its own split", [own_split], target)
    for name, (files, target, leaks) in TABLES.items():
        table = pd.concat(pd.read_csv(DATA / file, na_values="?") for file in files)
        table = table.drop(columns=leaks).dropna(subset=target)
        cut = len(table) // 5
        shuffled = (table.sample(frac=1, random_state=seed) for seed in range(SPLITS))
        yield compared(name, [(rows[cut:], rows[:cut]) for rows in shuffled], target)
