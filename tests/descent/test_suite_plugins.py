"""Users' methods in the suite: what they see, how they fail, and that junk does not win."""

import numpy as np
import pandas as pd
import pytest

from helpers import TINY, InProcess, Workflow
from ridgelab import InputError, load_history
from ridgelab.report.cautions import cautions
from ridgelab.report.suite_words import of_suite, suite_warnings

SEARCH = """class Search:
    def __init__(self, alpha, beta, initial_step):
        pass

    def step(self, line, state):
        {}
"""
SECANT = """import numpy as np

class Direction:
    is_scaled = True
    before = None

    def choose(self, gradient, move):
        ratios = 1.0 if move is None else move / (gradient - self.before)
        self.before = gradient
        return -np.where(ratios > 0, ratios, 1.0) * gradient
"""
UPHILL = "class Direction:\n    def choose(self, gradient, move):\n        return gradient\n"
WRAPPED = """from scipy import optimize

def minimize(oracle, start):
    optimize.minimize(oracle.value, start, jac=oracle.gradient, method="BFGS", tol=1e-12)
"""
SPECTRUM = {"problem": {"name": "spectrum", "size": 64, "condition": 1e4, "shape": "geometric"}}


def written(folder, **plugins):
    for name, text in plugins.items():
        (folder / f"{name}.py").write_text(text)
    return {"plugins": [str(folder / f"{name}.py") for name in plugins]}


def suite_of(folder, problems, methods, keys=None, **plugins):
    suite = {"problems": problems, "methods": methods, "max_calls": 1000, **(keys or {})}
    return InProcess(folder / "results", written(folder, **plugins), {"suite": suite})


def runs_of(study, method):
    return study["suite"].set_index(["method", "problem"]).loc[method]


def whole(*lines, parameters=""):
    return f"{parameters}\ndef minimize(oracle, start, **setting):\n    " + "\n    ".join(lines)


@pytest.mark.slow
def test_scaling_each_coordinate_gains_nothing_on_the_quadratics(tmp_path):
    problems = ["geometric_1e4", "laplacian_1e4", SPECTRUM, "geometric_1e3"]
    methods = ["secant armijo", "lbfgs interpolating"]
    study = suite_of(tmp_path, problems, methods, {"max_calls": 600}, secant=SECANT)
    assert set(runs_of(study, "secant armijo").status) == {"max_epochs"}
    assert set(runs_of(study, "lbfgs interpolating").status) == {"converged"}
    assert study["suite_ranking"].method.iloc[-1] == "secant armijo"


def own_gradient(tmp_path, rows):
    """Return the config of a plain ridge problem, with its matrix and ∇J at 0."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 5)) @ random.normal(size=(5, 5))
    y = random.normal(size=rows)
    np.savez(tmp_path / "m.npz", X=x, y=y)
    grid = {"lambda": 2.0, "alphas": [0.3], "betas": [0.5], "epochs": 3, "max_epochs": 5}
    return {"data": {"path": str(tmp_path / "m.npz")}, "descent": grid}, x, y


@pytest.mark.parametrize("rows", [30, 3])
def test_a_direction_in_a_study_moves_the_coefficients_themselves(tmp_path, rows):
    config, x, y = own_gradient(tmp_path, rows)
    signs = "class Direction:\n    def choose(self, g, move):\n        return -g / abs(g)\n"
    plugins = written(tmp_path, signs=signs, short=SEARCH.format("return 0.01, None"))
    chosen = {"descent": {"direction": "signs", "search": "short"}}
    study = InProcess(tmp_path / "results", config, plugins, chosen)
    w = np.zeros(5)
    for _ in range(3):
        w -= 0.01 * np.sign(x.T @ (x @ w - y) + 2 * w)
    norm = np.linalg.norm(2 * x.T @ (x @ w - y) + 4 * w)
    assert study["descent"].grad_norm[0] == pytest.approx(norm)
    history, _ = load_history(study.results, "fixed_epochs", 0.3, 0.5)
    assert history.grad_norm.iloc[-1] == pytest.approx(norm)


@pytest.mark.parametrize("first", ["", "self.is_python = True; "])
def test_a_search_in_a_study_sees_the_gradient_of_the_coefficients(tmp_path, first):
    config, x, y = own_gradient(tmp_path, 30)
    step = f"{first}return 1e-4 * abs(line.gradient[0] / line.direction[4]), None"
    plugins = written(tmp_path, looks=SEARCH.format(step))
    study = InProcess(tmp_path / "results", config, plugins, {"descent": {"search": "looks"}})
    study["descent"]
    history, _ = load_history(study.results, "fixed_epochs", 0.3, 0.5)
    assert history.step[0] == pytest.approx(1e-4 * abs((x.T @ y)[0] / (x.T @ y)[4]))


@pytest.mark.slow
def test_a_flat_place_or_a_saddle_is_not_solved(tmp_path):
    saddle = "import numpy as np\n" + whole("return np.array([-0.968, 0.947, -0.9695, 0.951])")
    plugins = {"leap": SEARCH.format("return 1e9, None"), "saddle": saddle}
    methods = ["gradient leap", "saddle", "lbfgs interpolating"]
    study = suite_of(tmp_path, ["wood", "cauchy"], methods, **plugins)
    leap = runs_of(study, "gradient leap").loc["cauchy"]
    assert leap.status != "converged" and leap.best_objective == pytest.approx(256.171, abs=1e-3)
    stuck = runs_of(study, "saddle").loc["wood"]
    assert (stuck.status, stuck.objective) == ("stalled", pytest.approx(7.877, abs=1e-3))
    solved = runs_of(study, "lbfgs interpolating").loc["wood"]
    assert solved.status == "converged" and solved.objective < 0.02
    assert study["suite_ranking"].ratio.is_monotonic_increasing
    assert study["suite_ranking"].set_index("method").solved["gradient leap"] == 0


@pytest.mark.slow
def test_replaced_directions_are_counted_and_named(tmp_path):
    methods = ["uphill armijo", "gradient armijo"]
    study = suite_of(tmp_path, ["geometric_1e2", "uniform_1e2"], methods, uphill=UPHILL)
    replaced = study["suite"].groupby("method").replaced.sum()
    uphill = runs_of(study, "uphill armijo")
    assert (
        replaced["uphill armijo"] == replaced.sum() == (uphill.calls - uphill.objective_calls).sum()
    )
    (warning,) = suite_warnings(study["suite"])
    assert f"gave {replaced.sum()} directions that did not lead downhill" in warning
    choice = next(of_suite(study["suite_ranking"]))
    assert "choose SciPy's L-BFGS-B" in choice and "steepest descent with Armijo" in choice

    config = {"plugins": study.config.plugins, "descent": {"direction": "uphill", "max_epochs": 50}}
    descent = InProcess(tmp_path / "results", TINY, config)["descent"]
    assert (descent.replaced == descent.epochs).all()
    assert any(
        f"gave {descent.epochs.sum():,} directions" in text
        for text in cautions({"descent": descent})
    )


@pytest.mark.slow
def test_a_search_that_needs_the_minimum_fails_only_there_and_is_never_compiled(
    tmp_path,
):
    step = "return line.gap() / line.rate, None"
    plugins = {"polyak": SEARCH.format(step), "plain": SEARCH.format(f"self.used = 1; {step}")}
    methods = ["gradient polyak", "gradient plain", "conjugate_gradient", "lbfgs interpolating"]
    problems = ["geometric_1e2", "uniform_1e2", "shaw", "logistic_plain"]
    study = suite_of(tmp_path, problems, methods, **plugins)
    polyak = runs_of(study, "gradient polyak")
    assert polyak.calls.tolist() == runs_of(study, "gradient plain").calls.tolist()
    assert polyak.status[["uniform_1e2", "logistic_plain"]].tolist() == ["converged", "failed"]
    assert "asks for the minimum" in polyak.reason["logistic_plain"]

    first = study["suite_ranking"].iloc[0]
    assert (first.method, first.problems, first.solved) == ("conjugate_gradient", 1, 1)
    assert "on the 1 of 2 to which it applies" in " ".join(of_suite(study["suite_ranking"]))


FAULTS = {
    "raises": (["oracle.value(start)", "1 / 0"], "raised ZeroDivisionError on line 4 of raises.py"),
    "exits": (["raise SystemExit(3)"], "raised SystemExit"),
    "nan": (["oracle.gradient(start * float('nan'))"], "NaN"),
    "shape": (["oracle.value(start[:1])"], "the shape (1,)"),
    "crashes": (["import os", "os.kill(os.getpid(), 9)"], "ended abruptly"),
    "spins": (
        ["while True: pass"],
        "after 1 s of its own work (suite.max_seconds) on line 3",
    ),
    "holds_the_lock": (["sum(range(10**12))"], "timed out"),
}


@pytest.mark.slow
def test_each_kind_of_failure_is_a_result_and_spoils_no_other_run(tmp_path):
    plugins = {name: whole(*lines) for name, (lines, _) in FAULTS.items()}
    plugins["declines"] = whole("raise NotImplementedError('Too small.')")
    plugins["swallows"] = whole(
        "while True:", "    try: start = start - 1e-3 * oracle.gradient(start)", "    except: pass"
    )
    plugins["wrapped"] = WRAPPED
    keys = {"max_seconds": 1, "max_calls": 300}
    study = suite_of(tmp_path, ["rosenbrock_2", "beale"], list(plugins), keys, **plugins)
    for name, (_, reason) in FAULTS.items():
        runs = runs_of(study, name)
        assert set(runs.status) == {"failed"} and all(reason in each for each in runs.reason), name
    assert set(runs_of(study, "declines").status) == {"not_applicable"}
    assert runs_of(study, "swallows").calls.tolist() == [300, 300]
    assert set(runs_of(study, "wrapped").status) == {"converged"}
    assert len(list(suite_warnings(study["suite"]))) == len(FAULTS) + 1
    for path in study.wanted("suite"):
        assert study.publish(path).stat().st_size


@pytest.mark.slow
def test_a_method_is_tuned_on_one_half_and_repeats_its_random_numbers(tmp_path):
    lines = ["while True:", "    start = start - setting['rate'] * oracle.gradient(start)"]
    plugins = {"plain": whole(*lines, parameters="PARAMETERS = {'rate': (1e-5, 1.0)}")}
    draws = whole("while True: oracle.value(np.random.randn(len(start)) / 9)")
    plugins |= dict.fromkeys(["draws", "twin"], f"import numpy as np\n{draws}")
    study = suite_of(tmp_path, ["geometric_1e2", "uniform_1e2"], list(plugins), **plugins)
    # The curvatures run from 1 to 100, and this is the longest of the steps that is stable.
    assert set(runs_of(study, "plain").setting) == {"rate=0.0152"}
    assert set(runs_of(study, "plain").status) == {"converged"}
    assert runs_of(study, "draws").objective.tolist() == runs_of(study, "twin").objective.tolist()
    assert study["suite_ranking"].set_index("method").trials[["plain", "draws"]].tolist() == [12, 1]


@pytest.mark.slow
def test_a_method_that_finds_a_lower_minimum_changes_no_other_verdict(tmp_path):
    wells = """class Objective:
    start = [1.0]
    def value(self, w): return min(w[0] ** 2, (w[0] - 50) ** 2 - 9)
    def gradient(self, w): return [2 * (w[0] - 50 * (w[0] > 24.91))]
"""
    plugins = {"wells": wells, "far": whole("return start * 50")}
    before = suite_of(tmp_path, ["beale", "wells"], ["frugal_lbfgs"], **plugins)["suite"]
    after = suite_of(tmp_path, ["beale", "wells"], ["far", "frugal_lbfgs"], **plugins)["suite"]
    pd.testing.assert_frame_equal(after[after.method != "far"].reset_index(drop=True), before)
    assert list(suite_warnings(before)) == []
    assert "On wells, far went below J*" in next(suite_warnings(after))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (whole("pass", parameters="PARAMETERS = {'rate': (0, 1)}"), "0 < low < high"),
        (whole("pass", parameters="PARAMETERS = {'rate': 0.1}"), "or a list of choices"),
        ("def minimize(oracle, start, rate): pass", "missing a required argument: 'rate'"),
        (whole("pass", parameters="import no_such_library"), "ModuleNotFoundError on line 1"),
    ],
)
def test_a_file_that_cannot_be_run_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        suite_of(tmp_path, ["beale", "wood"], ["mine"], mine=text)["suite"]


@pytest.mark.slow
def test_adding_a_method_or_a_problem_runs_only_what_is_new(tmp_path):
    def run(problems, methods, **plugins):
        suite = {"problems": problems, "methods": methods, "max_calls": 300}
        workflow.configure(written(tmp_path, **plugins), {"suite": suite})
        jobs = workflow.run("suite")
        return jobs["suite_problem"], jobs["suite_run"]

    workflow = Workflow(tmp_path)
    assert run(["shaw", "beale"], ["frugal_lbfgs"]) == (2, 6)
    assert run(["shaw", "beale"], ["wrapped", "frugal_lbfgs"], wrapped=WRAPPED) == (0, 2)
    more = ["geometric_1e2", "shaw", "beale", "cutest:CUBE"]
    assert run(more, ["wrapped", "frugal_lbfgs"], wrapped=WRAPPED) == (2, 8)
    assert run(more, ["wrapped", "frugal_lbfgs"], wrapped=WRAPPED + "\n# edited") == (0, 4)
    assert "suite.html" in workflow.output
    assert (workflow.results / "figures/suite_traces.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_the_claim_on_the_standard_problems_holds_with_any_one_left_out(tmp_path):
    study = InProcess(tmp_path, {"suite": {"methods": ["frugal_lbfgs", "lbfgs interpolating"]}})
    suite = study["suite"].query("half == 'held out'")
    assert set(suite.status[suite.method != "scipy_cg"]) == {"converged"}
    calls = np.log(suite.pivot(index="problem", columns="method", values="calls"))
    ranking = study["suite_ranking"].set_index("method")
    logs = calls.frugal_lbfgs - calls.scipy_lbfgsb
    assert ranking.ratio["frugal_lbfgs"] == pytest.approx(np.exp(logs.mean()))
    assert ranking.verdict["frugal_lbfgs"] == "better"
    assert all(logs.drop(problem).mean() < np.log(0.7) for problem in logs.index)
    assert set(ranking.trials) == {12}
