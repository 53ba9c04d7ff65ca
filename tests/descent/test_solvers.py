"""Each baseline beside a plain implementation in the original coordinates."""

from functools import partial

import mpmath
import numpy as np
import pytest
from scipy.linalg import expm

import oracles
from helpers import fitted
from ridgelab.descent import baselines
from ridgelab.descent.quadratic import quadratic
from ridgelab.descent.run import RunSettings
from ridgelab.descent.studies import dynamics

LAM = 0.5
TOLERANCE = 1e-3
X, Y = oracles.random_problem("tall", 0)
H = 2 * (X.T @ X + LAM * np.eye(5))
MU, L = np.linalg.eigvalsh(H)[[0, -1]]
PROBLEM = quadratic(fitted(X, Y)[0], LAM)


def gradient(w):
    return oracles.gradient(X, Y, LAM, w)


def steepest(step):
    w = np.zeros(5)
    while True:
        yield w
        w = w - step(gradient(w)) * gradient(w)


def armijo(warm):
    # In float64, rounding would decide some of the last tests.
    with mpmath.workprec(200):
        x = oracles.precise(X)
        y = oracles.precise(Y)
        _, iterates, calls = oracles.armijo(x, y, LAM, 0.4, 0.7, 9999, TOLERANCE, warm)
    return iterates.astype(float), calls


def barzilai_borwein():
    old = np.zeros(5)
    g = gradient(np.zeros(5))
    yield old
    w = old - g * (g @ g) / (g @ H @ g)
    while True:
        yield w
        s = w - old
        change = gradient(w) - gradient(old)
        old = w
        w = w - gradient(w) * (s @ s) / (s @ change)


def nesterov():
    w = ahead = np.zeros(5)
    while True:
        yield ahead
        w, old = ahead - gradient(ahead) / L, w
        ahead = w + (w - old) * (L**0.5 - MU**0.5) / (L**0.5 + MU**0.5)


def conjugate_gradient():
    w = np.zeros(5)
    residual = 2 * X.T @ Y
    way = residual
    while True:
        yield w
        length = (residual @ residual) / (way @ H @ way)
        w = w + length * way
        new = residual - length * H @ way
        way = new + way * (new @ new) / (residual @ residual)
        residual = new


def heavy_ball():
    w = old = np.zeros(5)
    while True:
        yield w
        momentum = ((L**0.5 - MU**0.5) / (L**0.5 + MU**0.5)) ** 2
        w, old = w - 4 * gradient(w) / (L**0.5 + MU**0.5) ** 2 + momentum * (w - old), w


PLAIN = {
    "fixed_step": lambda: steepest(lambda g: 1 / L),
    "optimal_fixed_step": lambda: steepest(lambda g: 2 / (L + MU)),
    "exact_line_search": lambda: steepest(lambda g: (g @ g) / (g @ H @ g)),
    "armijo": lambda: armijo(warm=False)[0],
    "armijo_warm_start": lambda: armijo(warm=True)[0],
    "barzilai_borwein": barzilai_borwein,
    "nesterov": nesterov,
    "conjugate_gradient": conjugate_gradient,
    "heavy_ball": heavy_ball,
}
SEARCHED = {"adaptive": (0.4, 0.7), "nonmonotone": (0.4, 0.7), "wolfe": (1e-4, 0.9)}


def solved(max_epochs=9999, min_step=1e-16):
    settings = RunSettings(1.0, min_step, max_epochs, TOLERANCE)
    return baselines.tables(baselines.run(PROBLEM, settings, 0.4, 0.7, 10))


def outcome(method, **limits):
    return solved(**limits)["solvers"].set_index("method").loc[method]


@pytest.mark.parametrize("method", PLAIN)
def test_a_method_stops_where_its_plain_form_does(method):
    norms = enumerate(np.linalg.norm(gradient(w)) for w in PLAIN[method]())
    epochs, norm = next((epoch, norm) for epoch, norm in norms if norm <= TOLERANCE)
    ours = outcome(method)
    assert (ours.status, ours.epochs) == ("converged", epochs)
    by_recurrence = method in ("exact_line_search", "conjugate_gradient")
    paid = (1, epochs) if by_recurrence else (epochs + 1, method == "barzilai_borwein")
    assert (ours.gradient_calls, ours.hessian_products) == paid
    assert ours.grad_norm == pytest.approx(norm, rel=1e-3, abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["armijo", "armijo_warm_start"])
def test_armijo_is_charged_for_each_trial(method):
    calls = armijo(warm=method != "armijo")[1]
    assert outcome(method).objective_calls == calls


@pytest.mark.parametrize("method", SEARCHED)
def test_a_search_is_charged_what_its_textbook_loop_evaluates(method):
    f = partial(oracles.objective, X, Y, LAM)
    _, costs = oracles.line_search(method, f, gradient, np.zeros(5), *SEARCHED[method], 1.0, 0, 12)
    assert outcome(method, max_epochs=12).calls == costs[3]


def test_every_method_is_checked_and_its_history_ends_where_it_does():
    ends, histories = solved().values()
    assert set(ends.method) == {*PLAIN, *SEARCHED}
    first, last = (histories.groupby("method", sort=False).nth(end) for end in (0, -1))
    assert last[["epoch", "calls"]].values.tolist() == ends[["epochs", "calls"]].values.tolist()
    np.testing.assert_allclose(first.gap, Y @ Y - PROBLEM.minimum)


def test_a_method_that_cannot_finish_says_why():
    assert outcome("fixed_step", max_epochs=3).status == "max_epochs"
    assert outcome("armijo", min_step=0.5).status == "step_underflow"


def test_flow_time_is_when_the_matrix_exponential_meets_the_tolerance():
    time = dynamics.flow_time(PROBLEM.spectrum, TOLERANCE)
    assert np.linalg.norm(expm(-H * time) @ gradient(np.zeros(5))) == pytest.approx(TOLERANCE)


def test_a_cycle_is_found_despite_slips_and_not_in_noise():
    rungs = np.tile([5, 5, 4], 1000)
    rungs[::200] = 3
    assert dynamics.cycle(rungs) == 3
    assert dynamics.cycle(np.random.default_rng(0).integers(4, 6, 3000)) is None
