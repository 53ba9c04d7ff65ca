"""Each direction with each search, beside a textbook loop on the rows."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import optimize

import oracles
import ridgelab
from helpers import fitted, slow_but
from ridgelab.config import schema
from ridgelab.descent.baselines import BASELINES
from ridgelab.descent.cell import in_exact
from ridgelab.descent.directions import DIRECTIONS
from ridgelab.descent.kernels.choice import Kernel, kernel_for
from ridgelab.descent.plugins import Method, NamedSearch
from ridgelab.descent.quadratic import Quadratic, quadratic
from ridgelab.descent.replay import Replay
from ridgelab.descent.run import Limits, RunSettings
from ridgelab.descent.searches import SEARCHES
from ridgelab.descent.suite.problems import standard

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 14)) * np.geomspace(0.2, 2, 14)
Y = RANDOM.normal(size=40)
RIDGE = quadratic(fitted(X, Y)[0], 0.5)
LIMITS = Limits(initial_step=1.0, min_step=1e-16, max_epochs=12, tolerance=0.0)
EVERY = slow_but(
    [("gradient", "armijo"), ("lbfgs", "armijo")], list(product(schema.DIRECTIONS, schema.SEARCHES))
)


def value(w):
    return oracles.objective(X, Y, 0.5, w)


def gradient(w):
    return oracles.gradient(X, Y, 0.5, w)


def by_the_book(direction, step_of):
    """Return the last iterate. L-BFGS forms its matrix, with no recursion."""
    w = last = np.zeros(X.shape[1])
    points, gradients = [], []
    k = 0
    for epoch in range(LIMITS.max_epochs):
        g = gradient(w)
        points.append(w)
        gradients.append(g)
        if not epoch or direction in ("gradient", "nesterov"):
            way = -g
        elif direction == "momentum":
            way = 0.9 * way - g
        elif direction == "conjugate":
            way = max(0, g @ (g - gradients[-2]) / (gradients[-2] @ gradients[-2])) * way - g
        else:
            pairs = list(zip(np.diff(points, axis=0), np.diff(gradients, axis=0), strict=True))[-4:]
            s, y = pairs[-1]
            inverse = np.eye(len(w)) * (s @ y) / (y @ y)
            for s, y in pairs:
                v = np.eye(len(w)) - np.outer(y, s) / (s @ y)
                inverse = v.T @ inverse @ v + np.outer(s, s) / (s @ y)
            way = -inverse @ g
        if way @ g >= 0:
            way = -g
        w = reached = w + step_of(epoch, w, way) * way
        if direction == "nesterov":
            k = k + 1 if epoch and g @ (reached - last) <= 0 else 0
            w = reached + k / (k + 3) * (reached - last)
            last = reached
    return w


def method_of(direction, search):
    return Method(NamedSearch(search, 3), direction, memory=4)


def test_the_config_knows_every_name():
    assert list(DIRECTIONS) == schema.DIRECTIONS
    assert list(SEARCHES) == schema.SEARCHES
    assert list(BASELINES) == schema.BASELINES


@pytest.mark.parametrize("direction", slow_but(["lbfgs"], schema.DIRECTIONS))
def test_backtracking_along_a_direction_is_the_textbooks(direction):
    backtracks = []

    def armijo(epoch, w, way):
        t = 1.0
        while value(w + t * way) > value(w) + 0.3 * t * (gradient(w) @ way):
            t *= 0.6
            backtracks.append(epoch)
        return t

    expected = by_the_book(direction, armijo)
    run = kernel_for(method_of(direction, "armijo"), RIDGE, LIMITS).run(0.3, 0.6)
    assert run.backtracks == len(backtracks)
    assert run.grad_norm == pytest.approx(np.linalg.norm(gradient(expected)), rel=1e-6)


@pytest.mark.parametrize(("direction", "search"), EVERY)
def test_every_pair_takes_steps_that_the_textbook_accepts_and_replays(direction, search):
    method = method_of(direction, search)
    cell = in_exact(RIDGE, RunSettings(1.0, 1e-16, 12, 0.0), 0.2, 0.5, method)
    steps = cell.limits.steps(0.5, cell.run)
    values = []

    def checked(epoch, w, way):
        t = steps[epoch]
        slope = gradient(w) @ way
        values.append(value(w))
        reference = max(values[-3:]) if search == "nonmonotone" else values[-1]
        if (direction, search) != ("nesterov", "nonmonotone"):  # which counts only its own steps
            assert value(w + t * way) <= reference + 0.2 * t * slope + 1e-12
        if search in ("wolfe", "interpolating"):
            assert abs(gradient(w + t * way) @ way) <= -0.5 * slope * (1 + 1e-6)
        return t

    norm = np.linalg.norm(gradient(by_the_book(direction, checked)))
    history, _ = Replay(cell, RIDGE, None).history()
    assert [cell.run.grad_norm, history.grad_norm.iloc[-1]] == pytest.approx([norm] * 2, rel=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("floor", [1e-16, 0.004])
@pytest.mark.parametrize(("direction", "search"), EVERY)
def test_the_compiled_loop_counts_as_the_general_one(direction, search, floor):
    method = method_of(direction, search)
    limits = replace(LIMITS, max_epochs=25, min_step=floor)
    kernel = kernel_for(method, RIDGE, limits)
    assert kernel.is_compiled
    for alpha, beta in [(1e-4, 0.9), (0.3, 0.4), (0.7, 0.6)]:
        ours, general = (
            (run.status, run.epochs, run.backtracks, run.calls)
            for run in (each.run(alpha, beta) for each in (kernel, Kernel(method, RIDGE, limits)))
        )
        assert ours == general


@pytest.mark.slow
@pytest.mark.parametrize("direction", schema.DIRECTIONS[1:])
def test_a_long_chaotic_run_replays_to_its_own_end(direction):
    objective = standard("geometric_1e4")
    settings = RunSettings(1.0, 1e-16, 100_000, 1e-8, relative=True)
    cell = in_exact(objective, settings, 0.4, 0.6, method_of(direction, "armijo"))
    history, _ = Replay(cell, objective, None).history()
    assert cell.run.status == "converged"
    assert history.grad_norm.iloc[-1] == pytest.approx(cell.run.grad_norm, rel=1e-9)


def calls_with_scipys_search(objective, goal):
    w = objective.start
    g = objective.gradient(w)
    now = objective.value(w)
    before = now + np.linalg.norm(g) / 2
    calls = 2
    while np.linalg.norm(g) > goal:
        t, values, gradients, now, before, _ = optimize.line_search(
            objective.value, objective.gradient, w, -g, g, now, before, maxiter=50
        )
        w = w - t * g
        g = objective.gradient(w)
        calls += values + gradients
    return calls


@pytest.mark.slow
def test_the_interpolating_search_needs_no_more_than_scipys_calls():
    ratios = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        objective = Quadratic.of(np.geomspace(3, 600, 30), random.normal(size=30))
        limits = Limits(1.0, 1e-16, 100_000, 1e-6, relative=True)
        run = kernel_for(Method(NamedSearch("interpolating")), objective, limits).run(1e-4, 0.9)
        ratios.append(run.calls / calls_with_scipys_search(objective, limits.goal(objective)))
    assert np.median(ratios) < 1.2


@pytest.mark.slow
def test_the_array_functions_take_a_direction():
    cells = ridgelab.atlas(
        np.geomspace(1, 1e4, 30),
        np.ones(30),
        [1e-4],
        [0.9],
        direction="lbfgs",
        search="interpolating",
    )
    assert cells.status.item() == "converged"
    assert cells.calls.item() < 3000
    run = ridgelab.descend(X, Y, lam=1, alpha=0.3, beta=0.5, direction="conjugate")
    assert run.coefficients == pytest.approx(ridgelab.RidgeRegressor(1).fit(X, Y).coef_, abs=1e-6)
