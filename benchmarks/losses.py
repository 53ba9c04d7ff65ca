"""Logistic ridge beside scikit-learn, glum and glmnet, and its Armijo grid beside a NumPy loop."""

import shutil
import sys
import tempfile
import tracemalloc
import warnings
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from glum import GeneralizedLinearRegressorCV
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

import peers
from ridgelab import RidgeClassifier
from ridgelab.api.arrays import dataset
from ridgelab.config.schema import TENTHS
from ridgelab.descent.kernels.choice import kernel_for
from ridgelab.descent.plugins import ARMIJO
from ridgelab.descent.problem import at
from ridgelab.descent.run import Limits
from ridgelab.design.design import Outcome
from ridgelab.regression.families.registry import family_named
from ridgelab.regression.fit import Fitting, Recipe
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
    """Draw so many rows to fit, and then `HELD_OUT` more."""
    random = np.random.default_rng(0)
    loadings = random.normal(size=(10, 100))
    weights = random.normal(size=100) / 4
    x = random.normal(size=(rows + HELD_OUT, 10)) @ loadings
    x += 0.5 * random.normal(size=x.shape)
    x /= x.std(axis=0)
    return x, (random.random(len(x)) < expit(x @ weights)).astype(float)


def measure():
    """Yield this part's rows of the table."""
    with threadpool_limits(1):
        yield from choosing()
        yield several_classes()
        yield from growth()
        yield from grid()


def choosing():
    """Time the choice of λ beside scikit-learn, glum and glmnet."""
    x, y = problem(20_000)
    peer = LogisticRegressionCV(Cs=25, cv=10, scoring="neg_log_loss", max_iter=1000)
    fits = [partial(model.fit, x[:-HELD_OUT], y[:-HELD_OUT]) for model in (RidgeClassifier(), peer)]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        times, models = in_turn(*fits)
    ours, theirs = (log_loss(y[-HELD_OUT:], m.predict_proba(x[-HELD_OUT:])) for m in models)
    assert abs(ours / theirs - 1) < 1e-3, "LogisticRegressionCV disagrees"
    name = f"`RidgeClassifier`, 20,000 × 100, held-out log loss {ours:.5f}"
    yield row(
        name,
        ours=times[0],
        beside=f"`LogisticRegressionCV`, {theirs:.5f}",
        other=times[1],
    )
    alphas = np.logspace(4, -4, 25) / 20_000
    glum = GeneralizedLinearRegressorCV(family="binomial", l1_ratio=0, alphas=alphas, cv=10)
    (seconds,), _ = in_turn(partial(glum.fit, x[:-HELD_OUT], y[:-HELD_OUT]), rounds=1)
    theirs = log_loss(y[-HELD_OUT:], glum.predict(x[-HELD_OUT:]))
    assert abs(ours / theirs - 1) < 1e-3, "glum disagrees"
    yield row(name, ours=times[0], beside=f"glum's cross-validation, {theirs:.5f}", other=seconds)
    if shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as scratch:
            np.column_stack([x, y]).tofile(Path(scratch, "rows"))
            run = command(["Rscript", "-e", GLMNET], scratch)
        seconds, theirs = map(float, run.output.split())
        assert abs(ours / theirs - 1) < 1e-2, "cv.glmnet disagrees"
        yield row(name, ours=times[0], beside=f"`cv.glmnet`, {theirs:.5f}", other=seconds)
    else:
        print("Rscript is absent, so cv.glmnet is left out.", file=sys.stderr)


def several_classes():
    """Time the choice of λ for five classes."""
    x, _ = problem(10_000)
    random = np.random.default_rng(1)
    y = (x @ random.normal(size=(100, 5)) / 8 + random.gumbel(size=(len(x), 5))).argmax(axis=1)
    peer = LogisticRegressionCV(Cs=25, cv=10, scoring="neg_log_loss", max_iter=1000)
    fits = [partial(model.fit, x[:-HELD_OUT], y[:-HELD_OUT]) for model in (RidgeClassifier(), peer)]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        times, models = in_turn(*fits, rounds=1)
    ours, theirs = (log_loss(y[-HELD_OUT:], m.predict_proba(x[-HELD_OUT:])) for m in models)
    assert abs(ours / theirs - 1) < 1e-3, "LogisticRegressionCV disagrees"
    return row(
        f"`RidgeClassifier`, five classes on 10,000 × 100, held-out log loss {ours:.5f}",
        ours=times[0],
        beside=f"`LogisticRegressionCV`, {theirs:.5f}",
        other=times[1],
    )


def growth():
    """Time a fit on ten times the rows."""

    def fit(rows):
        x, y = problem(rows)
        tracemalloc.start()
        (seconds,), _ = in_turn(lambda: RidgeClassifier().fit(x[:rows], y[:rows]), rounds=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return seconds, peak

    small, little = fit(20_000)
    large, much = fit(200_000)
    name = f"The same on 200,000 rows, in {much / little:.1f}× the memory"
    yield row(name, ours=large, beside="20,000 rows", other=small, faster=False)


def grid():
    """Time Armijo's grid on the breast-cancer table beside a NumPy loop."""
    x, y = load_breast_cancer(return_X_y=True)
    data = dataset(x, y, None)
    data = replace(data, design=replace(data.design, outcome=Outcome(family_named("binomial"))))
    posed = at(data, Fitting(data, Recipe(intercept=True, standardize=True)).spectrum, 1.0, 0)
    z = np.column_stack([(x - x.mean(axis=0)) / x.std(axis=0), np.ones(len(y))])

    def ours(limits):
        kernel = kernel_for(ARMIJO, posed, limits)
        return [run for beta in TENTHS for run in kernel.descend(TENTHS, beta)]

    def theirs(epochs):
        pairs = product(TENTHS, TENTHS)
        return [peers.logistic_loop(z, y, 1.0, alpha, beta, epochs) for beta, alpha in pairs]

    fixed_epochs = Limits(initial_step=1.0, min_step=1e-16, max_epochs=10_000, tolerance=0.0)
    to_tolerance = replace(fixed_epochs, max_epochs=100_000, tolerance=1e-8, relative=True)
    agreed = [run.backtracks for run in ours(fixed_epochs.within(AGREED))]
    assert agreed == theirs(AGREED), "the NumPy loop disagrees"

    # In float64 the peer stalls before the study's tolerance, so its first epochs are scaled up.
    times, results = in_turn(
        partial(ours, fixed_epochs), partial(ours, to_tolerance), partial(theirs, SAMPLED)
    )
    fixed, reaching, peer = times
    *grids, backtracks = results
    per_trial = peer / (sum(backtracks) + SAMPLED * len(backtracks))
    long, short = (per_trial * sum(run.epochs + run.backtracks for run in runs) for runs in grids)
    name = "Armijo's grid on the breast-cancer table"
    yield row(
        f"{name}, both modes",
        ours=fixed + reaching,
        beside="NumPy loop*",
        other=long + short,
    )
    yield row(f"{name}, to the tolerance", ours=reaching, beside="NumPy loop*", other=short)
