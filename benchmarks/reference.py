"""The reference problem, and a slow peer's time for it, scaled from a sample."""

from itertools import product

from threadpoolctl import threadpool_limits

from ridgelab.config.schema import TENTHS, Synthetic
from ridgelab.numerics.descent import exact
from ridgelab.numerics.descent.problem import Limits, quadratic
from ridgelab.numerics.factor import factorise, merge
from ridgelab.numerics.spectrum import decompose
from ridgelab.numerics.synthetic import Recipe, generate
from timing import in_turn

LAM = 1.2
ROWS = generate(Recipe(**Synthetic().model_dump()), 0.3, 10)[0].training()
X, Y = ROWS.values[:, :-1].copy(), ROWS.values[:, -1].copy()
SPECTRUM = decompose(merge(factorise([ROWS], False).folds), False, False)
PROBLEM = quadratic(SPECTRUM, LAM)
PAIRS = list(product(TENTHS, TENTHS))
MODES = [Limits(1.0, 1e-16, 10_000, 0.0), Limits(1.0, 1e-16, 1_000_000, 1e-3)]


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
    limits = Limits(1.0, 1e-16, epochs, 0.0)
    ours = [exact.descend(PROBLEM, [alpha], beta, limits)[0] for alpha, beta in PAIRS]
    peer(X, Y, LAM, 0.5, 0.5, 1)  # compile

    def run():
        with threadpool_limits(1):
            theirs = [peer(X, Y, LAM, alpha, beta, epochs) for alpha, beta in PAIRS]
        assert theirs == [cell.backtracks for cell in ours], f"{peer.__name__} disagrees"

    return run, trials(ours)


def scaled_seconds(peer, epochs):
    run, sampled = sample(peer, epochs)
    return in_turn(run)[0][0] * trials(both_grids()) / sampled
