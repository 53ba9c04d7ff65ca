"""The reference problem, and a slow peer's time for it, scaled from a sample."""

from itertools import product

from threadpoolctl import threadpool_limits

from ridgelab.config.schema import TENTHS, Synthetic
from ridgelab.descent.kernels import exact
from ridgelab.descent.quadratic import quadratic
from ridgelab.descent.run import Limits
from ridgelab.design.synthetic import SyntheticData, generate
from ridgelab.numerics.factor import factorise, merge
from ridgelab.numerics.spectrum import decompose
from timing import in_turn


def spectrum_of(rows):
    """Decompose some rows as the study does, with no intercept and no scaling."""
    factor = merge(factorise([rows], False).folds)
    return decompose(factor, intercept=False, standardize=False)


LAM = 1.2
ROWS = generate(SyntheticData(**Synthetic().model_dump()), 0.3, 10)[0].training()
X = ROWS.values[:, :-1].copy()
Y = ROWS.values[:, -1].copy()
SPECTRUM = spectrum_of(ROWS)
PROBLEM = quadratic(SPECTRUM, LAM)
PAIRS = list(product(TENTHS, TENTHS))
FIXED_EPOCHS = Limits(initial_step=1.0, min_step=1e-16, max_epochs=10_000, tolerance=0.0)
TO_TOLERANCE = Limits(initial_step=1.0, min_step=1e-16, max_epochs=1_000_000, tolerance=1e-3)
MODES = [FIXED_EPOCHS, TO_TOLERANCE]
AGREED = 30
"""Epochs over which every count must agree. From about 50, a peer's rounding decides some tests."""


def both_grids():
    """Run the default grid in both stopping modes."""
    return [
        run
        for limits in MODES
        for beta in TENTHS
        for run in exact.descend(PROBLEM, TENTHS, beta, limits)
    ]


def trials(runs):
    """Count the steps that some runs tried."""
    return sum(run.epochs + run.backtracks for run in runs)


def sample(peer, epochs):
    """Return a function that runs a peer on the first epochs of every pair, and its trials."""

    def backtracks(epochs=epochs):
        with threadpool_limits(1):
            return [peer(X, Y, LAM, alpha, beta, epochs) for alpha, beta in PAIRS]

    limits = FIXED_EPOCHS.within(AGREED)
    ours = [exact.descend(PROBLEM, [alpha], beta, limits)[0].backtracks for alpha, beta in PAIRS]
    assert backtracks(AGREED) == ours, f"{peer.__name__} disagrees"
    return backtracks, sum(backtracks()) + epochs * len(PAIRS)


def scaled_seconds(peer, epochs):
    """Estimate a peer's time for both grids from so many epochs of each cell."""
    run, sampled = sample(peer, epochs)
    (seconds,), _ = in_turn(run)
    return seconds * trials(both_grids()) / sampled
