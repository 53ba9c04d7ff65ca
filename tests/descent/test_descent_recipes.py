"""Each way to add something to descent, followed as the architecture page gives it."""

import importlib
import sys

import numpy as np
import pandas as pd
import pytest

import oracles
import ridgelab
import ridgelab.descent
from helpers import TINY, InProcess, fitted
from ridgelab.config import schema
from ridgelab.descent import baselines, problem
from ridgelab.descent.baselines import BASELINES, Baseline, Fixed
from ridgelab.descent.cell import in_exact, in_float64
from ridgelab.descent.directions import DIRECTIONS, Direction, add, scale
from ridgelab.descent.kernels.float64 import matrices
from ridgelab.descent.plugins import ARMIJO, Method, NamedSearch
from ridgelab.descent.quadratic import quadratic
from ridgelab.descent.replay import Replay
from ridgelab.descent.run import RunSettings
from ridgelab.descent.searches import SEARCHES, Armijo
from ridgelab.descent.studies import maps

X, Y = oracles.random_problem("tall", 0)
SPECTRUM, ROWS = fitted(X, Y)
RIDGE = quadratic(SPECTRUM, 0.5)
SETTINGS = RunSettings(initial_step=1.0, min_step=1e-16, max_epochs=5000, tolerance=1e-3)
COUNTS = ["status", "epochs", "backtracks", "calls"]

PLUGIN = """
class Search:
    def __init__(self, alpha, beta, initial_step):
        self.alpha, self.beta, self.initial_step = alpha, beta, initial_step

    def step(self, line, state):
        t = self.initial_step
        while line.decrease(t) < self.alpha * t * line.rate:
            t *= self.beta
        return t, None
"""


@pytest.mark.slow
def test_a_search_as_a_plugin(tmp_path):
    (tmp_path / "twin.py").write_text(PLUGIN)
    chosen = {"plugins": [str(tmp_path / "twin.py")], "descent": {"search": "twin"}}
    ours = InProcess(tmp_path / "results", TINY, chosen)["atlas"]
    armijo = InProcess(tmp_path / "results", TINY)["atlas"]
    assert set(ours.search) == {"twin"}
    pd.testing.assert_frame_equal(ours[COUNTS], armijo[COUNTS])


class Squaring(Armijo):
    def shorter(self, line, t, decrease):
        return t * self.beta**2


@pytest.mark.slow
def test_a_built_in_search_needs_no_kernel_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setitem(SEARCHES, "squaring", Squaring)
    schema.SEARCHES.append("squaring")
    try:
        chosen = {"descent": {"search": "squaring", "betas": [0.5]}, "tuning": {"trials": 2}}
        study = InProcess(tmp_path, TINY, chosen)
        cells = study["descent"]
        tuned = study["tuned"].set_index("search")
        history, _ = ridgelab.load_history(study.results, "fixed_epochs", 0.3, 0.5)
    finally:
        schema.SEARCHES.remove("squaring")
    armijo = InProcess(tmp_path, TINY, {"descent": {"betas": [0.25]}})["descent"]
    pd.testing.assert_frame_equal(cells[COUNTS], armijo[COUNTS])
    assert tuned.status["squaring"] == "converged"
    assert history.grad_norm.iloc[-1] == cells.grad_norm[0]


def test_a_baseline(monkeypatch):
    def half_step(given):
        spectrum = given.objective.spectrum
        return Baseline(Fixed(0.5 / spectrum.lipschitz)) if spectrum else None

    monkeypatch.setitem(BASELINES, "half_step", half_step)
    outcomes = baselines.run(RIDGE, SETTINGS, alpha=0.4, beta=0.7, memory=10)
    epochs = baselines.tables(outcomes)["solvers"].set_index("method").epochs
    assert epochs["half_step"] == pytest.approx(2 * epochs["fixed_step"], rel=0.02)


class Damped(Direction):
    """Momentum of a half, which starts again whenever it would lead uphill."""

    def choose(self, gradient, move, direction):
        scale(direction, 0.5)
        add(direction, -1.0, gradient)
        self.keep_downhill(gradient, direction)


def damped_by_the_book(epochs):
    w = np.zeros(X.shape[1])
    way = 0 * w
    backtracks = 0
    for _ in range(epochs):
        gradient = oracles.gradient(X, Y, 0.5, w)
        way = way / 2 - gradient
        way = way if way @ gradient < 0 else -gradient
        here = oracles.objective(X, Y, 0.5, w)
        t = 1.0
        while oracles.objective(X, Y, 0.5, w + t * way) > here + 0.3 * t * (way @ gradient):
            t *= 0.6
            backtracks += 1
        w = w + t * way
    return w, backtracks


@pytest.mark.slow
@pytest.mark.parametrize("arithmetic", ["exact", "float64"])
def test_a_direction_runs_and_replays(monkeypatch, arithmetic):
    monkeypatch.setitem(DIRECTIONS, "damped", Damped)
    method = Method(direction="damped")
    settings = RunSettings(initial_step=1.0, min_step=1e-16, max_epochs=20, tolerance=0)
    if arithmetic == "exact":
        rows = None
        cell = in_exact(RIDGE, settings, 0.3, 0.6, method)
    else:
        rows = matrices(SPECTRUM, [ROWS])
        cell = in_float64(RIDGE, rows, settings, 0.3, 0.6, method)
    _, error = Replay(cell, RIDGE, rows).history()
    expected, backtracks = damped_by_the_book(20)
    assert cell.run.backtracks == backtracks
    np.testing.assert_allclose(RIDGE.coefficients(SPECTRUM, error), expected, atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("search", SEARCHES)
def test_a_direction_pairs_with_every_search(monkeypatch, search):
    monkeypatch.setitem(DIRECTIONS, "damped", Damped)
    limits = SETTINGS.limits(RIDGE)
    damped, steepest = (
        maps.mapped(RIDGE, Method(NamedSearch(search), direction), limits, [0.3], [0.6]).to_pydict()
        for direction in ("damped", ARMIJO.direction)
    )
    assert damped["status"] == ["converged"]
    assert [damped[name] for name in COUNTS] != [steepest[name] for name in COUNTS]


OBJECTIVE = '''
from dataclasses import dataclass

import numpy as np

from ridgelab.descent.objective import Objective


@dataclass(frozen=True, eq=False, kw_only=True)
class LogCosh(Objective):
    """Its minimum and its curvature are not known."""

    x: np.ndarray
    y: np.ndarray

    def value(self, point):
        residuals = self.x @ point - self.y
        return float(np.logaddexp(residuals, -residuals).sum())

    def gradient(self, point):
        return self.x.T @ np.tanh(self.x @ point - self.y)
'''


@pytest.fixture
def log_cosh(tmp_path, monkeypatch):
    """A new file in descent/, and the line that poses it."""
    (tmp_path / "log_cosh.py").write_text(OBJECTIVE)
    folder = ridgelab.descent
    monkeypatch.setattr(folder, "__path__", [*folder.__path__, str(tmp_path)])
    module = importlib.import_module("ridgelab.descent.log_cosh")
    x, y = oracles.random_problem("deficient", 0)  # as wide as the tiny study
    objective = module.LogCosh(start=np.zeros(6), name="log_cosh", x=x / 10, y=y / 10)
    monkeypatch.setattr(problem, "at", lambda *_: objective)
    yield objective
    del sys.modules[module.__name__]


@pytest.mark.slow
def test_an_objective_with_no_minimiser_and_no_spectrum(tmp_path, log_cosh):
    config = {"tuning": {"trials": 0}, "replicates": {"seeds": 0}}
    study = InProcess(tmp_path / "results", TINY, config)
    tables = study.tables()
    w, expected = oracles.line_search(
        "armijo", log_cosh.value, log_cosh.gradient, log_cosh.start, 0.3, 0.5, 1.0, 1e-3, 10_000
    )
    cell = tables["descent"].query("mode == 'fixed_tolerance'").iloc[0]
    assert tuple(cell[COUNTS]) == tuple(tables["atlas"].iloc[0][COUNTS]) == expected
    assert cell.status == "converged" and np.isnan(cell.distance)
    assert set(tables["solvers"].status) == {"converged"} and len(tables["solvers"]) == 6

    history, weights = ridgelab.load_history(study.results, "fixed_tolerance", 0.3, 0.5)
    np.testing.assert_allclose(weights.iloc[-1], w)
    assert history.objective.iloc[-1] == pytest.approx(log_cosh.value(w))
    assert history.gap.isna().all()


@pytest.mark.slow
def test_such_an_objective_gets_its_figures(tmp_path, log_cosh):
    config = {"tuning": {"trials": 0}, "replicates": {"seeds": 0}}
    study = InProcess(tmp_path / "results", TINY, config)
    drawn = {path: study.publish(path) for path in study.wanted("all") if path.endswith(".svg")}
    assert "figures/01_demonstration.svg" in drawn
    assert "The minimum is not known." in drawn["figures/12_gap_panels.svg"].read_text()


def test_what_needs_a_missing_spectrum_says_so(tmp_path, log_cosh):
    study = InProcess(tmp_path / "results", TINY, {"descent": {"initial_step": "2/L"}})
    with pytest.raises(ridgelab.InputError, match=r"descent\.initial_step: .* curvature L"):
        study["descent"]
