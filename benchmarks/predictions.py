"""RMSE on new rows beside skrub's pipeline, over random splits of the tables in ../shared."""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from skrub import tabular_pipeline

from timing import ROOT, command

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
RIDGELAB = Path(sys.executable).with_name("ridgelab")


def ours(train, new, target):
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(Path(folder, "train.csv"), index=False)
        new.to_csv(Path(folder, "new.csv"), index=False)
        command([RIDGELAB, "run", "train.csv", "--target", target, "final_model_table"], folder)
        command([RIDGELAB, "predict", "results", "new.csv", "--output", "out.csv"], folder)
        return pd.read_csv(Path(folder, "out.csv")).prediction.to_numpy()


def skrub(train, new, target):
    with warnings.catch_warnings(action="ignore"):
        model = tabular_pipeline(RidgeCV(np.logspace(-3, 4, 40)))
        return model.fit(train.drop(columns=target), train[target]).predict(new)


def compared(name, splits, target):
    errors = [
        [
            np.sqrt(np.mean((f(train, new.drop(columns=target), target) - new[target]) ** 2))
            for f in (ours, skrub)
        ]
        for train, new in splits
    ]
    mine, theirs = np.mean(errors, axis=0)
    return name, f"{mine:,.5g}", f"skrub: {theirs:,.5g}", f"{mine / theirs:.3f}× the RMSE", ""


def measure():
    if not DATA.is_dir():
        return
    yield compared(
        "Ames, its own split", [[pd.read_csv(DATA / f) for f in TABLES["Ames"][0]]], "price"
    )
    for name, (files, target, leaks) in TABLES.items():
        table = pd.concat(pd.read_csv(DATA / file, na_values="?") for file in files)
        table = table.drop(columns=leaks).dropna(subset=target)
        shuffled = (table.sample(frac=1, random_state=s) for s in range(SPLITS))
        cut = len(table) // 5
        yield compared(name, [(rows[cut:], rows[:cut]) for rows in shuffled], target)
