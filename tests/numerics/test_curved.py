"""Descent on the logistic and Poisson losses, beside a textbook loop in extended precision."""

from dataclasses import replace
from itertools import product

import mpmath
import numpy as np
import pandas as pd
import pytest

import oracles
import ridgelab
from helpers import TINY, fitted, merged, table_study
from ridgelab.data.dataset import Dataset
from ridgelab.data.design import Outcome
from ridgelab.descent.problem import at
from ridgelab.descent.search import ARMIJO, Searcher
from ridgelab.explanation import findings
from ridgelab.families.registry import family_named
from ridgelab.numerics.descent.problem import Limits
from ridgelab.numerics.descent.searches import SEARCHES

each_family = pytest.mark.parametrize("family", ["binomial", "poisson"])


def posed(family, x, y, lam):
    spectrum, rows = fitted(x, y, intercept=True)
    data = Dataset.holding(rows)
    design = replace(data.design, outcome=Outcome(family_named(family)))
    return at(replace(data, design=design), spectrum, lam, 0)


def counts(run):
    return run.status, run.epochs, run.backtracks, run.calls


@each_family
@pytest.mark.parametrize("name", SEARCHES)
def test_counts_equal_a_textbook_loop_in_extended_precision(family, name):
    x, y = oracles.random_outcome(family, 21, 3, 1)
    problem, search = posed(family, x, y, 0.5), Searcher(name, 10)
    for alpha, beta, step in [(0.1, 0.3, 1.0), (0.4, 0.7, 0.3), (0.7, 0.55, 3.0)]:
        with mpmath.workprec(200):
            loss = oracles.precise_loss(family, x - x.mean(axis=0), y, 0.5)
            settings = oracles.precise(np.zeros(4)), alpha, beta, step, 1e-9, 25
            _, expected = oracles.line_search(name, *loss, *settings)
        (run,) = search.descend(problem, [alpha], beta, Limits(step, 1e-16, 25, 1e-9))
        assert counts(run) == expected


@each_family
def test_the_kernel_equals_the_general_loop_on_whole_runs_that_are_not_chaotic(family):
    x, y = oracles.random_outcome(family, 90, 7, 2)
    problem, compared = posed(family, x * np.geomspace(1, 4, 7), y, 0.5), 0
    for alpha, beta, step in product([0.1, 0.5, 0.9], [0.1, 0.6], [1.0, 1e4]):
        limits, nudged = (Limits(s, 1e-16, 400, 1e-9) for s in (step, step * (1 + 1e-11)))
        plain, other = (
            ARMIJO.in_general(problem.curved, problem, alpha, beta, each)
            for each in (limits, nudged)
        )
        if counts(plain) == counts(other):
            (run,), compared = ARMIJO.descend(problem, [alpha], beta, limits), compared + 1
            assert counts(run) == counts(plain)
            assert run.grad_norm == pytest.approx(plain.grad_norm, rel=1e-3)
    assert compared >= 8


@pytest.fixture(scope="module", params=["binomial", "poisson"])
def study(request, tmp_path_factory):
    x, y = oracles.random_outcome(request.param, 60, 4, 3)
    atlas = {"points": 7, "alpha_range": [0.1, 0.9], "beta_range": [0.7, 0.9]}
    config = merged(TINY, {"atlas": atlas, "tuning": {"trials": 8, "seeds": 2}})
    table = pd.DataFrame(x).add_prefix("x").assign(y=y)
    folder = tmp_path_factory.mktemp("curved")
    return table_study(folder, table, config=config | {"data": {}}, family=request.param)


def test_every_table_is_made_and_descent_ends_at_the_fit(study):
    tables = study.tables()
    assert set(tables["descent"].query("mode == 'fixed_tolerance'").status) == {"converged"}
    assert len(tables["atlas"]) == 49 and len(tables["tuned"]) == 5
    history, weights = ridgelab.load_history(study.results, "fixed_tolerance", 0.3, 0.5)
    assert weights.iloc[-1].values == pytest.approx(tables["model"].ridge[1:].values, abs=1e-3)
    assert history.gap.is_monotonic_decreasing
    verdicts = tables["findings"].set_index("id").verdict
    assert set(verdicts[[1, 2, 12, 13, 16]]) == {"not_applicable"}


def test_the_edge_and_the_ladder_are_judged_on_the_run(study):
    tables = study.tables()

    def verdict(number, **changed):
        return findings.table(tables | changed).set_index("id").verdict[number]

    atlas, tuned = tables["atlas"], tables["tuned"]
    above = atlas.alpha >= atlas.beta / (1 + atlas.beta)
    assert verdict(18, atlas=atlas.assign(epochs=np.where(above, 10, 99))) == "holds"
    assert verdict(18, atlas=atlas.assign(epochs=np.where(above, 99, 10))) == "fails"
    short = {"calls": 5, "backtracks": 1, "shortest_step_l": 1, "longest_step_l": 9}
    assert verdict(19, tuned=tuned.assign(**short)) == "holds"
    assert verdict(19, tuned=tuned.assign(calls=1e9, backtracks=1e9, longest_step_l=1)) == "fails"
