"""The suite's parts: its problems, J*, the count of calls, the intervals and the tables."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from helpers import ROOT, InProcess
from ridgelab import InputError
from ridgelab.config import schema
from ridgelab.config.suite import CUTEST, STANDARD, problems_of
from ridgelab.descent.baselines import BASELINES, Given
from ridgelab.descent.directions import Direction
from ridgelab.descent.kernels.choice import Kernel
from ridgelab.descent.loop import Loop
from ridgelab.descent.objective import Ended
from ridgelab.descent.plugins import Method, NamedSearch
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.run import Limits
from ridgelab.descent.suite import methods, searching
from ridgelab.descent.suite.comparing import compared, interval
from ridgelab.descent.suite.oracle import Oracle
from ridgelab.descent.suite.outcome import Levels, Outcome, Rules, thinned
from ridgelab.descent.suite.problems import problem_of
from ridgelab.descent.suite.ranking import tables
from ridgelab.descent.suite.reference import levels
from ridgelab.report import latex
from ridgelab.report.suite_words import of_suite, suite_warnings

RULES = Rules(tolerance=1e-6, max_calls=500, max_seconds=20)


def ended(minimize, problem, goal=-np.inf, max_calls=10_000):
    oracle = Oracle(problem, goal, max_calls)
    with pytest.raises(Ended):
        minimize(oracle, problem.start.copy())
    return oracle


@pytest.mark.parametrize("name", [*STANDARD, "cutest:HELIX"])
def test_each_gradient_is_that_of_its_value(name):
    problem = problem_of(name)
    point = problem.start + np.random.default_rng(0).normal(size=len(problem.start)) / 10
    error = optimize.check_grad(problem.value, problem.gradient, point)
    assert error < 1e-4 * np.linalg.norm(problem.gradient(point))
    if problem.minimiser:
        assert problem.value(problem.minimiser.weights) == pytest.approx(problem.minimum, abs=1e-20)


@pytest.mark.parametrize("name", STANDARD[:15])
def test_no_standard_quadratic_is_diagonal_or_has_its_answer_at_zero(name):
    problem = problem_of(name)
    hessian = np.array([problem.hessian_product(problem.start, axis) for axis in np.eye(64)])
    assert np.linalg.norm(hessian - np.diag(hessian.diagonal())) > 0.3 * np.linalg.norm(hessian)
    assert np.linalg.eigvalsh(hessian) == pytest.approx(np.sort(problem.spectrum.curvature), 1e-6)
    assert not problem.start.any()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "certified"),
    [
        ("RAT42LS", 8.0565229338),  # by NIST's Statistical Reference Datasets
        ("BOXBODLS", 1168.0088766),
        ("JENSMP", 124.362182),  # by Moré, Garbow and Hillstrom
        ("BROWNDEN", 85822.2016),
    ],
)
def test_the_reference_run_finds_the_published_minimum(name, certified):
    assert levels(f"cutest:{name}", None).best == pytest.approx(certified, rel=1e-8)


def test_the_collection_has_only_unconstrained_problems():
    from optiprofiler.problem_libs.s2mpj import s2mpj_select

    assert set(CUTEST) <= set(s2mpj_select({"ptype": "u", "maxdim": 100}))


@pytest.mark.parametrize("method", ["L-BFGS-B", "CG"])
def test_scipy_is_charged_for_what_it_asked_until_its_first_low_point(method):
    problem = problem_of("rosenbrock_2")
    asked = []

    def noting(function):
        return lambda w: (asked.append(optimize.rosen(w)), function(w))[1]

    options = {"gtol": 1e-10}
    start = problem.start
    value, gradient = noting(optimize.rosen), noting(optimize.rosen_der)
    optimize.minimize(value, start, jac=gradient, method=method, options=options)
    oracle = ended(partial(methods.by_scipy, method), problem, goal=1e-5)
    assert oracle.calls == np.flatnonzero(np.array(asked) <= 1e-5)[0] + 1


DIAGONAL = Quadratic.of(np.geomspace(1, 300, 12), np.linspace(1, 2, 12))


def assert_pays_as_the_study_does(run, minimize):
    """With as many calls as a study's run, it ends at the same gradient."""
    oracle = ended(minimize, DIAGONAL, max_calls=run.calls)
    assert oracle.calls == run.calls
    assert np.linalg.norm(oracle._gradient) == pytest.approx(run.grad_norm, rel=1e-4)


@pytest.mark.parametrize(("direction", "search"), list(product(schema.DIRECTIONS, schema.SEARCHES)))
def test_the_oracle_counts_a_search_as_the_general_loop_does(direction, search):
    method = Method(NamedSearch(search, 3), direction)
    run = Kernel(method, DIAGONAL, Limits(1.0, 1e-30, 8, 0.0)).run(0.1, 0.6)
    assert_pays_as_the_study_does(run, partial(searching.with_search, method, alpha=0.1, beta=0.6))


@pytest.mark.parametrize("name", BASELINES)
def test_the_oracle_counts_a_baseline_as_the_general_loop_does(name):
    made = BASELINES[name](Given(DIAGONAL, 0.5, 0.5, Limits(1.0, 1e-30, 8, 0.0), 10))
    loop = Loop(DIAGONAL, made.direction or Direction.of(12), made.search, goal=0, min_step=1e-30)
    assert_pays_as_the_study_does(loop.until(8), partial(searching.baseline, name))


def test_a_thinned_trace_keeps_the_first_call_to_meet_each_tolerance():
    calls = np.arange(5000.0)
    whole = np.column_stack([calls, 3 + 0.997**calls, calls])
    known = Levels(first=4, best=3, size=1)
    kept = thinned(whole, 6000, known, RULES)
    assert len(kept) < 250 and kept[-1, 0] == 6000
    run = Outcome({}, "converged", "", 6000, 0, 0, kept)
    found = [run.calls_to(known.goal(each)) for each in RULES.tolerances]
    assert found == [np.ceil(-power / np.log10(0.997)) for power in range(1, 7)]


@pytest.mark.parametrize("count", [6, 13, 24])
@pytest.mark.parametrize("kind", ["normal", "with failures"])
def test_equal_methods_are_called_a_tie_19_times_in_20(count, kind):
    random = np.random.default_rng(count)
    logs = random.normal(size=(600, count)) / 3
    if kind == "with failures":
        logs += random.choice([-5, 0, 5], logs.shape, p=[0.05, 0.9, 0.05])
    lower, upper = np.transpose([interval(each) for each in logs])
    assert 0.93 < np.mean((lower < 0) & (upper > 0)) < 0.99


def test_a_gain_that_rests_on_one_problem_or_on_few_is_a_tie():
    theirs = np.full(13, 150.0)
    ours = theirs * np.append(np.geomspace(0.9, 1.15, 12), 0.05)
    found = compared(ours, theirs, 10_000)
    assert found["ratio"] < 0.85 and found["verdict"] == "tie"
    assert compared(theirs[:5] / 9, theirs[:5], 10_000)["verdict"] == "tie"
    assert compared(theirs[:6] / 9, theirs[:6], 10_000)["verdict"] == "better"


def test_every_method_has_twelve_settings_that_span_what_it_declares():
    for name in methods.BUILT_IN:
        assert len(methods.whole(methods.Entry(name))[1]) == 12
    for direction in schema.DIRECTIONS:
        assert len(methods.whole(methods.Entry("", Method(direction=direction)))[1]) == 12
    declared = {"rate": (1e-6, 1.0), "kind": ["a", "b", "c"], "size": (2, 2048)}
    settings = pd.DataFrame(methods.settings_of(declared))
    assert np.log10(settings.rate).to_numpy() == pytest.approx(np.linspace(-6, 0, 12), abs=1e-3)
    assert settings.kind.value_counts().tolist() == [4, 4, 4]
    assert settings["size"].dtype == int and settings["size"].agg(["min", "max"]).tolist() == [
        2,
        2048,
    ]
    assert len(methods.settings_of({"a": [1, 2, 3, 4], "b": [1, 2, 3, 4]})) == 12


def made_up(**by_method):
    """Make the tables from each setting's calls on each problem: 0 if unsolved, or None."""

    def outcome(place, calls):
        status = {None: "not_applicable", 0: "max_epochs"}.get(calls, "converged")
        trace = np.array([[0, 1, 1], [calls or 500, 0 if calls else 1, 1]], float)
        spent = 0 if calls is None else calls or 500
        return Outcome({"n": place}, status, "Why.", spent, 0, 0, trace)

    runs = [
        [outcome(place, calls) for place, calls in enumerate(on_a_problem)]
        for settings in by_method.values()
        for on_a_problem in zip(*settings, strict=True)
    ]
    count = len(runs) // len(by_method)
    names = [f"p_{number}" for number in range(count)]
    return tables(runs, [Levels(1, 0, 2)] * count, list(by_method), names, RULES)


def test_the_tuning_half_chooses_and_the_other_half_ranks():
    found = made_up(
        lucky=[[1, 40, 1, 0]],
        steady=[[20, 1, 20, 1], [9, 10, 9, 10]],
        scipy_lbfgsb=[[5, 20, 5, 80]],
    )
    shares = found["profiles"].pivot(index="ratio", columns="method", values="share")
    assert shares.index.tolist() == [1, 2, 4, 8]
    assert shares.lucky.tolist() == [0, 0, 0.5, 0.5]
    assert shares.scipy_lbfgsb.tolist() == [0, 0.5, 0.5, 1]
    data = found["suite_profiles"].query("kind == 'data' and method == 'scipy_lbfgsb'")
    assert data.query("tolerance == 1e-6")[["budget", "share"]].to_numpy().tolist() == [
        [1, 0],
        [20, 0.5],
        [80, 1],
    ]
    ranking = found["suite_ranking"].set_index("method")
    assert ranking.calls.to_dict() == pytest.approx(
        {"steady": 10, "scipy_lbfgsb": 40, "lucky": 200}
    )
    assert ranking.loc["steady", ["setting", "wins", "losses", "ties"]].tolist() == ["n=1", 2, 0, 0]
    assert ranking.recommended.idxmax() == "lucky"
    choice, ratios, tuning = of_suite(found["suite_ranking"])
    assert "choose lucky (n=0). It was compared with steady and SciPy's L-BFGS-B" in choice
    assert "steady 0.25 and lucky 5 (1 unsolved). Each counts as a tie" in ratios
    assert tuning == "Tuned over 2 settings: steady. Untuned: SciPy's L-BFGS-B and lucky."


def test_the_sentence_and_the_latex_follow_the_intervals():
    found = made_up(
        fast=[[10, 11, 12, 13] * 4],
        level=[[40, 41, 40, 39] * 4],
        slow_100=[[80, 90, 80, 0] * 4],
        partial=[[None, None, 1, 1] * 4],
        scipy_lbfgsb=[[40] * 16],
    )
    choice, ratios, _ = of_suite(found["suite_ranking"])
    assert "choose fast" in choice and "partial" not in choice
    better, rest = ratios.split("Better: ")[1].split("A tie: ")
    tie, worse = rest.split("Worse: ")
    assert better.startswith("fast 0.3 (") and worse.startswith("slow_100 7.5 (")
    assert "partial 0.025 (on the 4 of 8 to which it applies; too few for an interval)" in tie
    (warning,) = suite_warnings(found["suite"])
    assert warning.startswith("partial does not apply to 8 of 16 problems")
    text = latex.of_suite(found)["suite.tex"]
    assert r"p\_3 & 2 & \textbf{1} & 13 & 39 & 40 & -- \\" in text
    assert r"Wins/losses/ties &  & 4/0/0 & 8/0/0 & 4/4/0 &  & 0/8/0 \\" in text


@pytest.mark.slow
def test_a_users_tables_and_objectives_join_it(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(60, 4)), columns=list("abcy"))
    table.to_csv(tmp_path / "mine.csv", index=False)
    table.assign(y=table.y > table.a).to_csv(tmp_path / "classes.csv", index=False)
    problems = [
        *["shaw", "huber", "wood", "cutest:BEALE"],
        {"path": str(tmp_path / "mine.csv"), "target": "y"},
        {"path": str(tmp_path / "classes.csv"), "target": "y"},
    ]
    names = ["frugal_lbfgs", {"direction": "conjugate", "search": "wolfe"}, "conjugate_gradient"]
    config = {
        "plugins": [str(ROOT / "examples/huber.py")],
        "suite": {"problems": problems, "methods": names, "max_calls": 500},
    }
    study = InProcess(tmp_path / "results", config)
    suite = study["suite"]
    status = suite.pivot(index="problem", columns="method", values="status")
    assert set(status.index) == {"shaw", "wood", "huber", "cutest:BEALE", "mine.csv", "classes.csv"}
    assert set(status.frugal_lbfgs) == set(status.scipy_lbfgsb) == {"converged"}
    assert status.conjugate_gradient["wood"] == "not_applicable"
    assert suite.groupby("method").setting.nunique().max() == 1

    gap = (suite.objective - suite.best_objective) / (suite.first_objective - suite.best_objective)
    assert ((gap <= 1e-6) == (suite.status == "converged")).all() and gap.min() > -1e-12
    ends = study["suite_traces"].groupby(["method", "problem"]).last()
    ran = suite[suite.calls > 0].set_index(["method", "problem"])
    pd.testing.assert_frame_equal(ends, ran[ends.columns].sort_index())


@pytest.mark.parametrize(
    ("suite", "cause"),
    [
        ({"problems": ["shwa", "wood"]}, "Did you mean 'shaw'"),
        ({"problems": ["shaw"]}, "at least two"),
        ({"methods": ["lbfgs"]}, "a direction and a search"),
        ({"methods": ["lbgfs armijo"]}, "Did you mean 'lbfgs'"),
        ({"problems": ["shaw", {"pth": "t.csv"}]}, "suite.problems: data.pth"),
        ({"problems": ["cutest:ROSENBRO", "shaw"]}, "Did you mean 'ROSENBR'"),
        ({"problems": ["cutest:HS1", "shaw"]}, "HS1 has bounds or constraints"),
    ],
)
def test_a_wrong_name_is_refused(tmp_path, suite, cause):
    with pytest.raises(InputError, match=cause):
        InProcess(tmp_path, {"suite": {"max_calls": 10} | suite})["suite"]


def test_cutest_without_its_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr("ridgelab.config.conflicts.find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install 'optiprofiler"):
        InProcess(tmp_path, {"suite": {"problems": ["cutest"]}})


def test_a_rivals_failure_never_turns_a_win_into_a_tie():
    ours = np.array([30.0, 32, 35, 28, 31, 33, 29, 30])
    theirs = np.array([40.0] * 7 + [np.inf])
    found = [compared(ours, theirs, cap) for cap in (600, 10_000, 10**6)]
    assert {each["verdict"] for each in found} == {"better"}
    assert len({each["upper"] for each in found}) == 1
    assert compared(theirs, ours, 10**6)["verdict"] == "worse"


def test_a_setting_that_declines_problems_is_not_chosen_for_that():
    found = made_up(mine=[[None] * 4, [1, 1, None, 1], [9] * 4], scipy_lbfgsb=[[5, 5, 5, 0]])
    assert found["suite_ranking"].set_index("method").setting["mine"] == "n=2"
    assert "L-BFGS-B itself leaves 1 of them unsolved" in list(of_suite(found["suite_ranking"]))[2]


@pytest.mark.parametrize("listed", [["cutest"], ["standard"], ["wood", "shaw", "hilbert"]])
def test_a_problem_that_is_added_moves_no_other_to_the_other_half(listed):
    before = problems_of(schema.Suite(problems=listed))
    after = problems_of(schema.Suite(problems=[*listed, "geometric_1e2", "cutest:BEALE"]))
    assert after[: len(before)] == before


def test_a_cutest_problem_gives_its_exact_hessian():
    helix = problem_of("cutest:HELIX")
    product = helix.hessian_product(helix.start, np.array([0.0, 1, 0]))
    radians = 10 / (2 * np.pi)
    assert product == pytest.approx([-1000 * radians, 200 * radians**2, 200 * radians], rel=1e-6)
