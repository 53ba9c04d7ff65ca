"""The compiled kernels beside other loops, in CPU time."""

from importlib.util import find_spec

import numpy as np

import peers
from reference import (
    MODES,
    PAIRS,
    PROBLEM,
    ROWS,
    SPECTRUM,
    both_grids,
    sample,
    scaled_seconds,
    trials,
)
from ridgelab.numerics.descent import exact, float64
from ridgelab.numerics.descent.problem import Limits, RunSettings
from ridgelab.numerics.descent.quadratic import Quadratic, quadratic
from ridgelab.numerics.descent.run import Run, Status, joined
from timing import in_turn, row


def ends(runs):
    return [(run.status, run.epochs, run.backtracks, run.grad_norm) for run in runs]


def measure():
    yield from exact_kernel()
    yield from growth_with_p()
    yield from float64_kernel()


def exact_kernel():
    def singly():
        return [joined(exact.stages(PROBLEM, a, b, limits)) for limits in MODES for b, a in PAIRS]

    def atlas():
        axis = np.linspace(0.05, 0.95, 181).round(12).tolist()
        return [run for beta in axis[::12] for run in exact.descend(PROBLEM, axis, beta, MODES[1])]

    both_grids()  # compile
    (plain, plain_trials) = sample(peers.numpy_loop, 100)
    (gram, gram_trials) = sample(peers.gram_loop, 500)
    times, (grids, cells, strip, *_) = in_turn(both_grids, singly, atlas, plain, gram, rounds=7)
    assert ends(grids) == ends(cells)
    together, alone, dense = times[:3]
    numpy_time = times[3] * trials(grids) / plain_trials
    gram_trial = times[4] / gram_trials
    name = "`exact`, both grids"
    yield row(name, together, "NumPy loop*", numpy_time, "≥ 5,000×")
    yield row(name, together, "Numba Gram loop*", gram_trial * trials(grids), "≥ 500×")
    if find_spec("optimistix"):
        yield row(name, together, "Optimistix*", scaled_seconds(peers.optimistix_loop, 100), "")
    yield row(f"{name}, one cell at a time", alone, "NumPy loop*", numpy_time, "")
    each = dense / sum(run.epochs for run in strip) * 1e9
    name = f"`exact`, every 12th column of the atlas ({each:.0f} ns an epoch)"
    yield row(name, dense, "Numba Gram loop*", gram_trial * trials(strip), "aim 1,000×")


def growth_with_p():
    def on(p):
        problem = Quadratic.of(np.geomspace(1, 1e7, p), np.ones(p))
        return lambda: exact.descend(
            problem, [0.2, 0.4, 0.6, 0.8], 0.7, Limits(1.0, 1e-16, 25_000, 0.0)
        )

    times, results = in_turn(on(50), on(500), on(5000))
    assert all(run.epochs == 25_000 for runs in results for run in runs)
    yield row(
        "`exact`, 100,000 epochs at p = 500", times[1], "p = 50", times[0], "≤ 10×", faster=False
    )
    yield row(
        "`exact`, 100,000 epochs at p = 5,000", times[2], "p = 50", times[0], "≤ 100×", faster=False
    )


def float64_kernel():
    def grids(shortcut):
        return [
            joined(float64.stages(data, PROBLEM, *pair, limits, shortcut))
            for limits in MODES
            for pair in PAIRS
        ]

    data = float64.matrices(SPECTRUM, [ROWS])
    joined(float64.stages(data, PROBLEM, 0.5, 0.5, MODES[0]))  # compile
    plain, sampled = sample(peers.numpy_loop, 100)
    (fast, peer), (runs, _) = in_turn(lambda: grids(True), plain)
    (slow,), (every_trial,) = in_turn(lambda: grids(False), rounds=1)
    assert ends(runs) == ends(every_trial)
    assert all(np.array_equal(a.rungs, b.rungs) for a, b in zip(runs, every_trial, strict=True))
    yield row("`float64`, both grids", fast, "NumPy loop*", peer * trials(runs) / sampled, "≥ 25×")
    yield row("`float64`, both grids", fast, "itself, evaluating every trial", slow, "identical")
