"""The public tables of ../shared, each split into training rows and new rows."""

from dataclasses import dataclass

import pandas as pd

from timing import ROOT

DATA = ROOT.parent / "shared" / "data"

SPLIT = {
    "ames": ("price", []),
    "cancer": ("benign", []),
    "meats": ("fat", ["water", "protein"]),
    "routes": ("fare", []),
    "texas": ("sales", []),
}
WHOLE = {
    "real/adult.csv.gz": ("target", []),
    "real/Auto.csv": ("mpg", ["name"]),
    "real/day.csv": ("cnt", ["casual", "registered"]),
    "real/housing.csv.gz": ("median_house_value", []),
    "real/produc.csv": ("gsp", []),
    "real/titanic.csv": ("Survived", ["Name", "Ticket", "Cabin"]),
    "hitters.csv": ("Salary", []),
}
"""Each table's target, and the columns that name a row or give the target away."""

OF_CLASSES = ("cancer", "adult", "titanic")


@dataclass(frozen=True)
class Table:
    """Predictors and target of the training rows and of the new ones."""

    name: str
    has_classes: bool
    x: pd.DataFrame
    y: pd.Series
    new_x: pd.DataFrame
    new_y: pd.Series


def _table(name, train, new, target, has_classes):
    x, new_x = (rows.drop(columns=target) for rows in (train, new))
    return Table(name, has_classes, x, train[target], new_x, new[target])


def tables():
    """Yield every one. A table that does not come split gives a random quarter as its new rows."""
    if not DATA.is_dir():
        return
    for each in pd.read_csv(DATA / "bench/peers.csv").itertuples():
        parts = (pd.read_csv(DATA / f"bench/{each.table}_{p}.csv.gz") for p in ("train", "new"))
        yield _table(each.table, *parts, each.target, each.metric == "log_loss")
    for name, (target, left_out) in SPLIT.items():
        files = (DATA / f"real/{name}_{part}.csv" for part in ("train", "new"))
        parts = (pd.read_csv(file).drop(columns=left_out) for file in files)
        yield _table(name, *parts, target, name in OF_CLASSES)
    for file, (target, left_out) in WHOLE.items():
        rows = pd.read_csv(DATA / file, na_values="?").drop(columns=left_out)
        rows = rows.dropna(subset=target).sample(frac=1, random_state=0)
        name = (DATA / file).name.split(".")[0]
        cut = len(rows) // 4
        yield _table(name, rows[cut:], rows[:cut], target, name in OF_CLASSES)
