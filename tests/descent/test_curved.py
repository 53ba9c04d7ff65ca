"""Descent on losses that are not quadratic, beside a textbook loop in extended precision."""

from dataclasses import replace
from itertools import product

import mpmath
import numpy as np
import pandas as pd
import pytest

import oracles
import ridgelab
from helpers import TINY, fitted, merged, slow_but, table_study
from ridgelab.descent import baselines
from ridgelab.descent.cell import in_exact, in_float64
from ridgelab.descent.kernels.choice import Kernel, kernel_for
from ridgelab.descent.plugins import ARMIJO, Method, NamedSearch
from ridgelab.descent.problem import at
from ridgelab.descent.replay import Replay
from ridgelab.descent.run import Limits, RunSettings
from ridgelab.descent.searches import SEARCHES
from ridgelab.descent.studies import findings
from ridgelab.design.dataset import Dataset
from ridgelab.design.design import Outcome
from ridgelab.regression.families.family import Family
from ridgelab.regression.families.registry import family_named

each_family = pytest.mark.parametrize("family", ["binomial", "poisson"])


class Gamma(Family):
    """A made-up family whose link, the logarithm, is not canonical. It has only what it must."""

    name = "gamma"

    def link(self, mean):
        return np.log(mean)

    def mean(self, eta):
        return np.exp(eta)

    def variance(self, eta):
        return np.exp(2 * eta)

    def deviance(self, eta, y):
        return 2 * (eta - np.log(y) + y * np.exp(-eta) - 1)

    def gradient(self, eta, y):
        return 1 - y * np.exp(-eta)

    def curvature(self, eta, y):
        return y * np.exp(-eta)


def posed(family, x, y, lam):
    spectrum, rows = fitted(x, y, intercept=True)
    data = Dataset.holding(rows)
    design = replace(
        data.design, outcome=Outcome(Gamma() if family == "gamma" else family_named(family))
    )
    return at(replace(data, design=design), spectrum, lam, 0)


def counts(run):
    return run.status, run.epochs, run.backtracks, run.calls


@pytest.mark.parametrize("family", ["binomial", "poisson", "gamma"])
@pytest.mark.parametrize("name", slow_but(["armijo"], SEARCHES))
def test_counts_equal_a_textbook_loop_in_extended_precision(family, name):
    x, y = oracles.random_outcome(family, 21, 3, 1)
    problem = posed(family, x, y, 0.5)
    method = Method(NamedSearch(name, 10))
    for alpha, beta, step in [(0.1, 0.3, 1.0), (0.4, 0.7, 0.3), (0.7, 0.55, 3.0)]:
        with mpmath.workprec(200):
            loss = oracles.precise_loss(family, x - x.mean(axis=0), y, 0.5)
            settings = oracles.precise(np.zeros(4)), alpha, beta, step, 1e-9, 25
            _, expected = oracles.line_search(name, *loss, *settings)
        (run,) = kernel_for(method, problem, Limits(step, 1e-16, 25, 1e-9)).descend([alpha], beta)
        assert counts(run) == expected


@pytest.mark.slow
@each_family
def test_the_kernel_equals_the_general_loop_on_whole_runs_that_are_not_chaotic(family):
    x, y = oracles.random_outcome(family, 90, 7, 2)
    problem = posed(family, x * np.geomspace(1, 4, 7), y, 0.5)
    compared = 0
    for alpha, beta, step in product([0.1, 0.5, 0.9], [0.1, 0.6], [1.0, 1e4]):
        limits, nudged = (Limits(s, 1e-16, 400, 1e-9) for s in (step, step * (1 + 1e-11)))
        plain, other = (Kernel(ARMIJO, problem, each).run(alpha, beta) for each in (limits, nudged))
        if counts(plain) == counts(other):
            (run,) = kernel_for(ARMIJO, problem, limits).descend([alpha], beta)
            compared = compared + 1
            assert counts(run) == counts(plain)
            assert run.grad_norm == pytest.approx(plain.grad_norm, rel=1e-3)
    assert compared >= 8


@pytest.fixture(scope="module")
def gamma():
    """An objective whose link is not canonical, with its J and its gradient written out."""
    x, y = oracles.random_outcome("gamma", 40, 3, 2)
    value, gradient = oracles.precise_loss("gamma", x - x.mean(axis=0), y, 0.5)
    return posed("gamma", x, y, 0.5), value, gradient


@pytest.mark.parametrize("arithmetic", ["exact", "float64"])
@pytest.mark.parametrize("name", SEARCHES)
def test_a_link_that_is_not_canonical_descends_and_replays_to_its_minimum(gamma, name, arithmetic):
    objective, value, gradient = gamma
    method = Method(NamedSearch(name, 10))
    # So long a first step overflows the loss.
    settings = RunSettings(1e3, 1e-16, 5000, 1e-10 if arithmetic == "exact" else 1e-5)
    if arithmetic == "exact":
        cell = in_exact(objective, settings, 0.3, 0.6, method)
    else:
        cell = in_float64(objective, None, settings, 0.3, 0.6, method)
    history, error = Replay(cell, objective, None).history()
    end = oracles.precise(objective.minimiser.weights + error)
    assert cell.run.status == "converged"
    assert np.linalg.norm(gradient(end).astype(float)) <= 2 * settings.tolerance
    expected = [float(value(0 * end)), float(value(end))]
    assert history.objective.iloc[[0, -1]].tolist() == pytest.approx(expected, rel=1e-12)


def test_the_spectrum_under_such_a_link_is_that_of_the_true_hessian(gamma):
    objective, _, gradient = gamma
    with mpmath.workprec(200):
        end = oracles.precise(objective.minimiser.weights)
        moves = oracles.precise(1e-20 * np.eye(4))
        hessian = [(gradient(end + move) - gradient(end)) / 1e-20 for move in moves]
    expected = np.linalg.eigvalsh(np.array(hessian, float))
    np.testing.assert_allclose(np.sort(objective.spectrum.curvature), expected, rtol=1e-9)

    outcomes = baselines.run(objective, RunSettings(1.0, 1e-16, 5000, 1e-8), 0.4, 0.7, 10)
    ends = baselines.tables(outcomes)["solvers"].set_index("method").status
    assert "conjugate_gradient" not in ends and len(ends) == 10
    assert set(ends[["armijo", "wolfe", "fixed_step"]]) == {"converged"}


@pytest.fixture(scope="module", params=["binomial", "poisson"])
def study(request, tmp_path_factory):
    x, y = oracles.random_outcome(request.param, 60, 4, 3)
    atlas = {"points": 7, "alpha_range": [0.1, 0.9], "beta_range": [0.7, 0.9]}
    config = merged(TINY, {"atlas": atlas, "tuning": {"trials": 8, "seeds": 2}})
    table = pd.DataFrame(x).add_prefix("x").assign(y=y)
    folder = tmp_path_factory.mktemp("curved")
    return table_study(folder, table, config=config | {"data": {}}, family=request.param)


@pytest.mark.slow
def test_every_table_is_made_and_descent_ends_at_the_fit(study):
    tables = study.tables()
    assert set(tables["descent"].query("mode == 'fixed_tolerance'").status) == {"converged"}
    assert len(tables["atlas"]) == 49 and len(tables["tuned"]) == 5
    history, weights = ridgelab.load_history(study.results, "fixed_tolerance", 0.3, 0.5)
    assert weights.iloc[-1].values == pytest.approx(tables["model"].ridge[1:].values, abs=1e-3)
    assert history.gap.is_monotonic_decreasing
    verdicts = tables["findings"].set_index("id").verdict
    assert set(verdicts[[1, 2, 12, 13, 16]]) == {"not_applicable"}


@pytest.mark.slow
def test_the_edge_and_the_ladder_are_judged_on_the_run(study):
    tables = study.tables()

    def verdict(number, **changed):
        return findings.table(tables | changed).set_index("id").verdict[number]

    atlas = tables["atlas"]
    tuned = tables["tuned"]
    above = atlas.alpha >= atlas.beta / (1 + atlas.beta)
    assert verdict(18, atlas=atlas.assign(epochs=np.where(above, 10, 99))) == "holds"
    assert verdict(18, atlas=atlas.assign(epochs=np.where(above, 99, 10))) == "fails"
    short = {"calls": 5, "backtracks": 1, "shortest_step_l": 1, "longest_step_l": 9}
    assert verdict(19, tuned=tuned.assign(**short)) == "holds"
    assert verdict(19, tuned=tuned.assign(calls=1e9, backtracks=1e9, longest_step_l=1)) == "fails"
