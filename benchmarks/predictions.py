"""Error on new rows and CPU time, beside CatBoost, boosted trees, skrub's linear pipeline and mgcv.

The summaries are of the tables that played no part in the design.
"""

import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import catboost
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn import ensemble, linear_model, metrics
from skrub import TableVectorizer, tabular_pipeline
from threadpoolctl import threadpool_limits

import public
from ridgelab import RidgeClassifier, RidgeRegressor

WITH_INTERVALS = ("cps", "deliveries", "diamonds", "hotel", "medexp", "nmes")

MGCV_SECONDS = 20
MGCV = """suppressMessages(library(mgcv))
train <- read.csv("train.csv"); new <- read.csv("new.csv")
term <- function(name) {
  distinct <- length(unique(train[[name]]))
  if (distinct > 10) sprintf("s(%s, bs = 'cs', k = %d)", name, min(10, distinct %/% 2)) else name
}
formula <- reformulate(sapply(names(new), term), "y")
spent <- system.time(fit <- bam(formula, commandArgs(TRUE), train, discrete = TRUE))
cat(spent[["user.self"]], predict(fit, new, type = "response"))"""


@dataclass(frozen=True)
class Result:
    """An RMSE or a log loss, and the CPU seconds of the fit."""

    error: float
    seconds: float

    def __str__(self):
        return f"{self.error:,.4g} in {self.seconds:.2f} s".replace("e+0", "e")


def scored(model, table):
    """Fit an estimator, and score it on the new rows."""
    start = time.process_time()
    model.fit(table.x, table.y)
    seconds = time.process_time() - start
    if table.has_classes:
        return Result(metrics.log_loss(table.new_y, model.predict_proba(table.new_x)), seconds)
    return Result(metrics.root_mean_squared_error(table.new_y, model.predict(table.new_x)), seconds)


def linear(table):
    """Score skrub's pipeline around a ridge that chooses its penalty."""
    if table.has_classes:
        model = linear_model.LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000)
    else:
        model = linear_model.RidgeCV(np.logspace(-3, 4, 40))
    return scored(tabular_pipeline(model), table)


def boosted(table):
    """Take the better error of the defaults and of early stopping, and the time of the defaults."""
    kind = ensemble.HistGradientBoostingRegressor
    if table.has_classes:
        kind = ensemble.HistGradientBoostingClassifier
    default, stopped = (
        scored(tabular_pipeline(kind(random_state=0, **options)), table)
        for options in ({}, {"early_stopping": True, "max_iter": 500})
    )
    return Result(min(default.error, stopped.error), default.seconds)


def cat_boost(table):
    """Score CatBoost at its defaults, with each column of text as a category."""
    texts = [name for name, column in table.x.items() if column.dtype.kind not in "iuf"]
    x, new_x = (
        rows.assign(**{name: rows[name].map(str) for name in texts})
        for rows in (table.x, table.new_x)
    )
    kind = catboost.CatBoostClassifier if table.has_classes else catboost.CatBoostRegressor
    model = kind(cat_features=texts, thread_count=1, verbose=0, allow_writing_files=False)
    return scored(model, replace(table, x=x, new_x=new_x))


def mgcv(table):
    """Score `bam` with a curve for each number. Return None if it cannot fit the table in time."""
    if not shutil.which("Rscript") or table.name not in public.UNSEEN:
        return None
    vectoriser = TableVectorizer().fit(table.x)
    x, new_x = (vectoriser.transform(rows) for rows in (table.x, table.new_x))
    medians = x.median()
    kept = x.columns[x.nunique() > 1]
    names = [f"x{place}" for place in range(len(kept))]
    x, new_x = (rows.fillna(medians)[kept].set_axis(names, axis=1) for rows in (x, new_x))
    y = (table.y == table.y.max()).astype(int) if table.has_classes else table.y

    with tempfile.TemporaryDirectory() as folder:
        x.assign(y=y).to_csv(Path(folder, "train.csv"), index=False)
        new_x.to_csv(Path(folder, "new.csv"), index=False)
        words = ["Rscript", "-e", MGCV, "binomial" if table.has_classes else "gaussian"]
        try:
            output = subprocess.check_output(
                words, cwd=folder, timeout=MGCV_SECONDS, stderr=subprocess.DEVNULL
            )
        except subprocess.SubprocessError:
            return None
    seconds, *predicted = map(float, output.split())
    measure = metrics.log_loss if table.has_classes else metrics.root_mean_squared_error
    return Result(measure(table.new_y, predicted), seconds)


def intervals(model, table):
    """Return a row on how the local intervals cover, beside those of one width around a line."""
    found = []
    for each in (model, RidgeRegressor().fit(table.x, table.y)):
        rows = each.model_.predictions(table.new_x)
        covered = (rows.lower <= table.new_y) & (table.new_y <= rows.upper)
        fifths = covered.groupby(pd.qcut(rows.prediction.rank(method="first"), 5)).mean()
        words = f"{covered.mean():.1%}, and {fifths.min():.1%} of the worst fifth"
        found.append((words, (rows.upper - rows.lower).mean()))
    (ours, width), (theirs, one_width) = found
    name = f"`{table.name}`, covered by 95% intervals"
    return name, ours, f"one width: {theirs}", f"{width / one_width:.2f}× as wide"


def summary(name, pairs):
    """Return a row on all the tables that a peer has fitted."""
    ratios = [ours.error / theirs.error for ours, theirs in pairs]
    ours, theirs = (sum(each.seconds for each in side) for side in zip(*pairs, strict=True))
    errors = f"{gmean(ratios):.2f}× the error (median {np.median(ratios):.2f}×"
    ratio = f"{errors}, at most {max(ratios):.2f}×), {ours / theirs:.1f}× as long"
    return f"{len(pairs)} unseen tables", f"{ours:.3g} s", f"{name}: {theirs:.3g} s", ratio


def measure():
    """Yield this part's rows of the table."""
    if not shutil.which("Rscript"):
        print("Rscript is absent, so mgcv is left out.", file=sys.stderr)
    rivals = {
        "CatBoost": cat_boost,
        "boosted trees": boosted,
        "skrub's linear": linear,
        "mgcv": mgcv,
    }
    pairs = {name: [] for name in rivals}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for table in chain(public.unseen_tables(), public.tables()):
            regressor = RidgeRegressor(family="auto", effects="auto")
            model = RidgeClassifier(effects="auto") if table.has_classes else regressor
            ours = scored(model, table)
            peers = {name: found for name, peer in rivals.items() if (found := peer(table))}
            if table.name in public.UNSEEN:
                for name, found in peers.items():
                    pairs[name].append((ours, found))
            beside = "; ".join(f"{name}: {found}" for name, found in peers.items())
            ratio = f"{ours.error / peers['CatBoost'].error:.2f}× CatBoost's error"
            yield f"`{table.name}`", str(ours), beside, ratio
            if table.name in WITH_INTERVALS:
                yield intervals(model, table)
    for name, own in pairs.items():
        if own:
            yield summary(name, own)
