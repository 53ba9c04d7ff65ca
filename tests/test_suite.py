"""The suite: its problems, SciPy's counts, the profiles and the ranking."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from helpers import ROOT, InProcess
from ridgelab import InputError
from ridgelab.config.suite import STANDARD
from ridgelab.report.advice import of_suite
from ridgelab.suite import peers
from ridgelab.suite.problems import standard
from ridgelab.suite.tables import tables


@pytest.mark.parametrize("name", STANDARD)
def test_each_gradient_is_that_of_its_value(name):
    problem = standard(name)
    point = problem.start + np.random.default_rng(0).normal(size=len(problem.start)) / 10
    error = optimize.check_grad(problem.value, problem.gradient, point)
    assert error < 1e-4 * np.linalg.norm(problem.gradient(point))


@pytest.mark.parametrize(("name", "method"), [("scipy_lbfgsb", "L-BFGS-B"), ("scipy_cg", "CG")])
def test_scipy_is_charged_what_it_counts_itself(name, method):
    problem = standard("rosenbrock_2")
    own = optimize.minimize(problem.value, problem.start, jac=problem.gradient, method=method)
    run = peers.run(name, problem, goal=np.linalg.norm(own.jac) * (1 + 1e-9), max_calls=10_000)
    assert (run.status, run.calls) == ("converged", own.nfev + own.njev)


def outcome(method, calls):
    return {
        "problem": list("abcd"),
        "half": ["tuning", "held out"] * 2,
        "method": [method] * 4,
        "direction": [None if "scipy" in method else "lbfgs"] * 4,
        **{name: [1.0] * 4 for name in ("alpha", "beta", "initial_step", "grad_norm")},
        "search": ["armijo"] * 4,
        "status": ["converged" if count else "max_epochs" for count in calls],
        "calls": calls,
    }


def test_profiles_and_the_ranking_use_the_held_out_half_and_choose_on_the_other():
    found = tables(
        [
            outcome("lucky", [1, 40, 1, 0]),
            outcome("steady", [9, 10, 9, 10]),
            outcome("scipy_lbfgsb", [5, 20, 5, 80]),
        ],
        max_calls=500,
    )
    shares = found["profiles"].pivot(index="ratio", columns="method", values="share")
    assert shares.index.tolist() == [1, 2, 4, 8]
    assert shares.lucky.tolist() == [0, 0, 0.5, 0.5]
    assert shares.scipy_lbfgsb.tolist() == [0, 0.5, 0.5, 1]
    ranking = found["suite_ranking"].set_index("method")
    assert ranking.calls.to_dict() == pytest.approx(
        {"steady": 10, "scipy_lbfgsb": 40, "lucky": 200}
    )
    assert ranking.recommended.idxmax() == "lucky"
    assert "does not beat the 40" in next(of_suite(found["suite_ranking"]))


def test_a_users_tables_and_objectives_join_it(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(60, 4)), columns=list("abcy"))
    table.to_csv(tmp_path / "mine.csv", index=False)
    problems = ["shaw", "huber", {"path": str(tmp_path / "mine.csv"), "target": "y"}, "wood"]
    methods = ["lbfgs armijo", {"direction": "conjugate", "search": "wolfe"}, "conjugate_gradient"]
    config = {
        "plugins": [str(ROOT / "examples/huber.py")],
        "suite": {"problems": problems, "methods": methods, "max_calls": 2000},
    }
    study = InProcess(tmp_path / "results", config)
    status = study["suite"].pivot(index="problem", columns="method", values="status")
    assert set(status.index) == {"shaw", "wood", "huber", "mine.csv"}
    assert set(status["lbfgs armijo"]) == set(status.scipy_lbfgsb) == {"converged"}
    assert status.conjugate_gradient["wood"] == "not_applicable"
    assert study["suite"].groupby("method").alpha.nunique().max() == 1
    assert study.publish("figures/suite_profiles.png").stat().st_size


@pytest.mark.parametrize(
    ("suite", "cause"),
    [
        ({"problems": ["shwa"]}, "Did you mean 'shaw'"),
        ({"problems": ["shaw"]}, "at least two"),
        ({"methods": ["lbfgs"]}, "a direction and a search"),
        ({"methods": ["lbgfs armijo"]}, "Did you mean 'lbfgs'"),
        ({"problems": ["shaw", {"pth": "t.csv"}]}, "suite.problems: data.pth"),
    ],
)
def test_a_wrong_name_is_refused(tmp_path, suite, cause):
    with pytest.raises(InputError, match=cause):
        InProcess(tmp_path, {"suite": suite})["suite"]
