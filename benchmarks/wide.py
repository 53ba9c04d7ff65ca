"""Many features and many targets, beside scikit-learn's RidgeCV. Each run is its own process."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from timing import RIDGELAB, command, row

ROWS = 500
FEATURES = 100_000
LAMBDAS = "numpy.logspace(2, 7, 100)"
FITS = {
    "RidgeRegressor": (
        "from ridgelab import RidgeRegressor as R",
        "R(standardize=False).fit(x, y).lambda_",
    ),
    "choose_lambda": ("from ridgelab import choose_lambda as f", "f(x, y, standardize=False).lam"),
    "RidgeCV": ("from sklearn.linear_model import RidgeCV as R", f"R({LAMBDAS}).fit(x, y).alpha_"),
}
TIMED = """import json, numpy, time
{}
x = numpy.load("x.npy")
y = numpy.load("y.npy")
start = time.perf_counter()
print(json.dumps([{}, time.perf_counter() - start]))"""
MANY = """import numpy, pandas, sklearn.linear_model
table = pandas.read_parquet("many.parquet")
model = sklearn.linear_model.RidgeCV(numpy.logspace(-2, 4, 100), alpha_per_target=True)
print(model.fit(table.filter(like="x"), table.filter(like="y")).alpha_.tolist())"""


def drawn(rows, features, targets):
    """Draw features with ten common factors, and some targets."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 10)) @ random.normal(size=(10, features))
    x += random.normal(size=x.shape)
    signal = x @ random.normal(size=(features, targets)) / np.sqrt(features)
    return x, signal + 2 * random.normal(size=(rows, targets))


def median(runs):
    """Return the middle one of some runs, each of which starts with its seconds."""
    return sorted(runs)[len(runs) // 2]


def in_python(folder, features):
    """Return each fit's seconds, gigabytes and λ."""
    x, y = drawn(ROWS, features, 1)
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y[:, 0])

    def once(fit):
        used = command([sys.executable, "-c", TIMED.format(*fit)], folder)
        lam, seconds = json.loads(used.output)
        return seconds, used.gigabytes, lam

    turns = [[once(fit) for fit in FITS.values()] for _ in range(3)]
    return dict(zip(FITS, map(median, zip(*turns, strict=True)), strict=True))


def whole(folder, file, targets, *words):
    """Return the seconds and gigabytes of `ridgelab run … ridge`, from nothing."""
    shutil.rmtree(folder / "results", ignore_errors=True)
    flags = [word for name in targets for word in ("--target", name)]
    used = command([RIDGELAB, "run", file, *flags, "ridge", *words], folder)
    return used.seconds, used.gigabytes


def wide(folder):
    """Time 100,000 features beside 10,000, and beside `RidgeCV`."""
    size = 8e-9 * ROWS * FEATURES
    narrow = in_python(folder, FEATURES // 10)
    full = in_python(folder, FEATURES)
    theirs, memory, alpha = full.pop("RidgeCV")
    for name, (seconds, gigabytes, lam) in full.items():
        assert abs(np.log10(lam / alpha)) < 5 / 99, "RidgeCV disagrees"
        measure = f"`{name}`, 500 × 100,000, in {gigabytes / size:.1f}× the matrix"
        yield row(
            measure,
            ours=seconds,
            beside=f"`RidgeCV`, in {memory / size:.1f}×",
            other=theirs,
        )
        yield row(
            "The same",
            ours=seconds,
            beside="10,000 features",
            other=narrow[name][0],
            faster=False,
        )
    x, y = drawn(ROWS, FEATURES, 1)
    np.savez(folder / "wide.npz", X=x, y=y)
    pd.DataFrame(x).add_prefix("x").assign(y=y).to_parquet(folder / "wide.parquet")
    for kind in ("npz", "parquet"):
        seconds, gigabytes = whole(folder, f"wide.{kind}", ["y"])
        yield row(
            f"The target `ridge` on `wide.{kind}`, in {gigabytes / size:.1f}× the matrix",
            ours=seconds,
            beside="our estimator",
            other=full["RidgeRegressor"][0],
            faster=False,
        )


def many_targets(folder):
    """Time 100 targets beside one, and beside `RidgeCV`."""
    x, y = drawn(5000, 200, 100)
    table = pd.DataFrame(x).add_prefix("x")
    targets = pd.DataFrame(y).add_prefix("y")
    table.join(targets).to_parquet(folder / "many.parquet")
    table.join(targets.y0).to_parquet(folder / "one.parquet")
    as_theirs = ["--config", "data.standardize=false", "data.test_fraction=0"]
    whole(folder, "many.parquet", targets, *as_theirs)
    chosen = pd.read_parquet(folder / "results/tables/diagnosis.parquet").selected_lambda
    peers = [command([sys.executable, "-c", MANY], folder) for _ in range(3)]
    peer = sorted(peers, key=lambda used: used.seconds)[1]
    assert np.abs(np.log10(chosen / json.loads(peer.output))).max() < 6 / 99, "RidgeCV disagrees"
    one, _ = whole(folder, "one.parquet", ["y0"])
    many, gigabytes = whole(folder, "many.parquet", targets)
    measure = f"The target `ridge`, 100 targets on 5,000 × 200, in {gigabytes:.2f} GB"
    yield row(measure, ours=many, beside="one target", other=one, faster=False)
    alone = f"`RidgeCV`'s λ alone, in {peer.gigabytes:.2f} GB"
    yield row("The same", ours=many, beside=alone, other=peer.seconds, faster=False)


def measure():
    """Yield this part's rows of the table."""
    for part in (wide, many_targets):
        with tempfile.TemporaryDirectory() as scratch:
            yield from part(Path(scratch))
