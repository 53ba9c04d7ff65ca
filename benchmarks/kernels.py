"""The compiled kernels beside other loops, in CPU time."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np

import peers
from reference import (
    FIXED_EPOCHS,
    MODES,
    PAIRS,
    PROBLEM,
    ROWS,
    SPECTRUM,
    TO_TOLERANCE,
    both_grids,
    sample,
    scaled_seconds,
    trials,
)
from ridgelab.descent.kernels import exact, float64
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.run import joined
from timing import in_turn, row


def ends(runs):
    """Return how each run ended, to compare with others."""
    return [(run.status, run.epochs, run.backtracks, run.grad_norm) for run in runs]


def measure():
    """Yield this part's rows of the table."""
    yield from exact_kernel()
    yield from growth_with_p()
    yield from float64_kernel()


def exact_kernel():
    """Time the exact kernel beside NumPy, Numba and Optimistix."""

    def singly():
        return [joined(exact.stages(PROBLEM, a, b, limits)) for limits in MODES for b, a in PAIRS]

    def atlas():
        axis = np.linspace(0.05, 0.95, 181).round(12).tolist()
        return [
            run for beta in axis[::12] for run in exact.descend(PROBLEM, axis, beta, TO_TOLERANCE)
        ]

    both_grids()  # compile
    (plain, plain_trials) = sample(peers.numpy_loop, 100)
    (gram, gram_trials) = sample(peers.gram_loop, 500)
    times, (grids, cells, strip, *_) = in_turn(both_grids, singly, atlas, plain, gram, rounds=7)
    assert ends(grids) == ends(cells)
    together, alone, dense = times[:3]
    numpy_time = times[3] * trials(grids) / plain_trials
    gram_trial = times[4] / gram_trials
    name = "`exact`, both grids"
    yield row(name, ours=together, beside="NumPy loop*", other=numpy_time)
    yield row(
        name,
        ours=together,
        beside="Numba Gram loop*",
        other=gram_trial * trials(grids),
    )
    if find_spec("optimistix"):
        yield row(
            name,
            ours=together,
            beside="Optimistix*",
            other=scaled_seconds(peers.optimistix_loop, 100),
        )
    yield row(f"{name}, one cell at a time", ours=alone, beside="NumPy loop*", other=numpy_time)
    each = dense / sum(run.epochs for run in strip) * 1e9
    name = f"`exact`, every 12th column of the atlas ({each:.0f} ns an epoch)"
    yield row(
        name,
        ours=dense,
        beside="Numba Gram loop*",
        other=gram_trial * trials(strip),
    )


def growth_with_p():
    """Time an epoch on more and more components."""
    limits = replace(FIXED_EPOCHS, max_epochs=25_000)

    def on(p):
        problem = Quadratic.of(np.geomspace(1, 1e7, p), np.ones(p))
        return lambda: exact.descend(problem, [0.2, 0.4, 0.6, 0.8], 0.7, limits)

    times, results = in_turn(on(50), on(500), on(5000))
    assert all(run.epochs == 25_000 for runs in results for run in runs)
    yield row(
        "`exact`, 100,000 epochs at p = 500",
        ours=times[1],
        beside="p = 50",
        other=times[0],
        faster=False,
    )
    yield row(
        "`exact`, 100,000 epochs at p = 5,000",
        ours=times[2],
        beside="p = 50",
        other=times[0],
        faster=False,
    )


def float64_kernel():
    """Time the float64 kernel beside NumPy, and beside itself without its shortcut."""

    def grids(shortcut):
        return [
            joined(float64.stages(textbook, *pair, limits, shortcut))
            for limits in MODES
            for pair in PAIRS
        ]

    textbook = float64.Textbook.of(PROBLEM, float64.matrices(SPECTRUM, [ROWS]))
    joined(float64.stages(textbook, 0.5, 0.5, FIXED_EPOCHS))  # compile
    plain, sampled = sample(peers.numpy_loop, 100)
    (fast, peer), (runs, _) = in_turn(lambda: grids(True), plain)
    (slow,), (every_trial,) = in_turn(lambda: grids(False), rounds=1)
    assert ends(runs) == ends(every_trial)
    assert all(np.array_equal(a.rungs, b.rungs) for a, b in zip(runs, every_trial, strict=True))
    yield row(
        "`float64`, both grids",
        ours=fast,
        beside="NumPy loop*",
        other=peer * trials(runs) / sampled,
    )
    yield row(
        "`float64`, both grids",
        ours=fast,
        beside="itself, evaluating every trial",
        other=slow,
    )
