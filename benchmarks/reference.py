"""The reference problem, and a slow peer's time for it, scaled from a sample."""

from itertools import product

from threadpoolctl import threadpool_limits

from ridgelab.config.schema import TENTHS, Synthetic
from ridgelab.numerics.descent import exact
from ridgelab.numerics.descent.problem import Limits, RunSettings
from ridgelab.numerics.descent.quadratic import Quadratic, quadratic
from ridgelab.numerics.descent.run import Run, Status, joined
from ridgelab.numerics.linear.factor import factorise, merge
from ridgelab.numerics.linear.spectrum import decompose
from ridgelab.numerics.synthetic import Recipe, generate
from timing import in_turn

LAM = 1.2
ROWS = generate(Recipe(**Synthetic().model_dump()), 0.3, 10)[0].training()
X = ROWS.values[:, :-1].copy()
Y = ROWS.values[:, -1].copy()
SPECTRUM = decompose(merge(factorise([ROWS], False).folds), False, False)
PROBLEM = quadratic(SPECTRUM, LAM)
PAIRS = list(product(TENTHS, TENTHS))
MODES = [Limits(1.0, 1e-16, 10_000, 0.0), Limits(1.0, 1e-16, 1_000_000, 1e-3)]
AGREED = 30
"""Epochs over which every count must agree. From about 50, a peer's rounding decides some tests."""


def both_grids():
    return [
        run
        for limits in MODES
        for beta in TENTHS
        for run in exact.descend(PROBLEM, TENTHS, beta, limits)
    ]


def trials(runs):
    return sum(run.epochs + run.backtracks for run in runs)


def sample(peer, epochs):
    """Return a function that runs a peer on the first epochs of every pair, and its trials."""

    def backtracks(epochs=epochs):
        with threadpool_limits(1):
            return [peer(X, Y, LAM, alpha, beta, epochs) for alpha, beta in PAIRS]

    limits = Limits(1.0, 1e-16, AGREED, 0.0)
    ours = [exact.descend(PROBLEM, [alpha], beta, limits)[0].backtracks for alpha, beta in PAIRS]
    assert backtracks(AGREED) == ours, f"{peer.__name__} disagrees"
    return backtracks, sum(backtracks()) + epochs * len(PAIRS)


def scaled_seconds(peer, epochs):
    run, sampled = sample(peer, epochs)
    return in_turn(run)[0][0] * trials(both_grids()) / sampled
