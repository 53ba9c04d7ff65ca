"""Logistic ridge beside scikit-learn and glmnet, and its Armijo grid beside a NumPy loop."""

import shutil
import sys
import tempfile
import tracemalloc
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

import peers
from ridgelab import RidgeClassifier
from ridgelab.api.arrays import dataset
from ridgelab.config.schema import TENTHS
from ridgelab.data.design import Outcome
from ridgelab.descent.problem import at
from ridgelab.descent.kernels import Kernel, kernel_for
from ridgelab.descent.method import ARMIJO, Method, NamedSearch
from ridgelab.families.registry import family_named
from ridgelab.numerics.descent.problem import Limits, RunSettings
from ridgelab.numerics.descent.quadratic import Quadratic, quadratic
from ridgelab.numerics.descent.run import Run, Status, joined
from ridgelab.ridge.in_memory import Regression
from timing import command, in_turn, row

HELD_OUT = 20_000
AGREED = 12
SAMPLED = 40
GLMNET = """suppressMessages(library(glmnet))
all <- matrix(readBin("rows", "double", 40000 * 101), ncol = 101, byrow = TRUE)
x <- all[, 1:100]; y <- all[, 101]; rows <- 1:20000
path <- 10^seq(4, -4, length.out = 25) / 20000
spent <- system.time(
  fit <- cv.glmnet(x[rows, ], y[rows], family = "binomial", alpha = 0, lambda = path))
p <- predict(fit, x[-rows, ], s = "lambda.min", type = "response")
cat(spent[["elapsed"]], -mean(log(ifelse(y[-rows] == 1, p, 1 - p))))"""


def problem(rows):
    random = np.random.default_rng(0)
    loadings = random.normal(size=(10, 100))
    weights = random.normal(size=100) / 4
    x = random.normal(size=(rows + HELD_OUT, 10)) @ loadings
    x += 0.5 * random.normal(size=x.shape)
    x /= x.std(axis=0)
    return x, (random.random(len(x)) < expit(x @ weights)).astype(float)


def measure():
    with threadpool_limits(1):
        yield from choosing()
        yield from growth()
        yield from grid()


def choosing():
    x, y = problem(20_000)
    peer = LogisticRegressionCV(Cs=25, cv=10, scoring="neg_log_loss", max_iter=1000)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        times, models = in_turn(
            *(lambda m=m: m.fit(x[:-HELD_OUT], y[:-HELD_OUT]) for m in (RidgeClassifier(), peer))
        )
    ours, theirs = (log_loss(y[-HELD_OUT:], m.predict_proba(x[-HELD_OUT:])) for m in models)
    assert abs(ours / theirs - 1) < 1e-3, "LogisticRegressionCV disagrees"
    name = f"`RidgeClassifier`, 20,000 × 100, held-out log loss {ours:.5f}"
    yield row(name, times[0], f"`LogisticRegressionCV`, {theirs:.5f}", times[1], "≥ 5×")
    if shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as scratch:
            np.column_stack([x, y]).tofile(Path(scratch, "rows"))
            runs = [command(["Rscript", "-e", GLMNET], scratch).output.split() for _ in range(3)]
        seconds, theirs = np.median(np.array(runs, float), axis=0)
        assert abs(ours / theirs - 1) < 1e-2, "cv.glmnet disagrees"
        yield row(name, times[0], f"`cv.glmnet`, {theirs:.5f}", seconds, "")
    else:
        print("Rscript is absent, so cv.glmnet is left out.", file=sys.stderr)


def growth():
    def fit(rows):
        x, y = problem(rows)
        tracemalloc.start()
        (seconds,), _ = in_turn(lambda: RidgeClassifier().fit(x[:rows], y[:rows]), rounds=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return seconds, peak

    (small, little) = fit(20_000)
    (large, much) = fit(200_000)
    name = f"The same on 200,000 rows, in {much / little:.1f}× the memory"
    yield row(name, large, "20,000 rows", small, "about 10×", faster=False)


def grid():
    x, y = load_breast_cancer(return_X_y=True)
    data = dataset(x, y, None)
    data = replace(data, design=replace(data.design, outcome=Outcome(family_named("binomial"))))
    posed = at(data, Regression(data, intercept=True, standardize=True).spectrum, 1.0, 0)
    z = np.column_stack([(x - x.mean(axis=0)) / x.std(axis=0), np.ones(len(y))])

    def ours(limits):
        return [run for b in TENTHS for run in kernel_for(ARMIJO, posed, limits).descend(TENTHS, b)]

    def theirs(epochs):
        return [peers.logistic_loop(z, y, 1.0, a, b, epochs) for b, a in product(TENTHS, TENTHS)]

    agreed = [run.backtracks for run in ours(Limits(1.0, 1e-16, AGREED, 0.0))]
    assert agreed == theirs(AGREED), "the NumPy loop disagrees"
    # In float64 the peer stalls before the study's tolerance, so its first epochs are scaled up.
    modes = [Limits(1.0, 1e-16, 10_000, 0.0), Limits(1.0, 1e-16, 100_000, 1e-8, relative=True)]
    (fixed, reaching, peer), (*runs, backtracks) = in_turn(
        *(lambda limits=limits: ours(limits) for limits in modes), lambda: theirs(SAMPLED)
    )
    each = peer / (sum(backtracks) + SAMPLED * len(backtracks))
    long, short = (each * sum(run.epochs + run.backtracks for run in some) for some in runs)
    name = "Armijo's grid on the breast-cancer table"
    yield row(f"{name}, both modes", fixed + reaching, "NumPy loop*", long + short, "≥ 50×")
    yield row(f"{name}, to the tolerance", reaching, "NumPy loop*", short, "")
