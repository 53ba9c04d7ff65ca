"""A user's search, direction and objective. Searches are compiled, and all pay the same."""

import os
import subprocess
import sys

import numpy as np
import pytest

import ridgelab
from helpers import ROOT, TINY, InProcess
from ridgelab.descent.kernels.choice import Kernel, kernel_for, why_not_compiled
from ridgelab.descent.plugins import Method, NamedSearch
from ridgelab.descent.quadratic import Quadratic
from ridgelab.descent.run import Limits
from ridgelab.report.advice import of_tuning
from ridgelab.report.cautions import cautions
from ridgelab.workflow.fingerprint import Code

PROBLEM = Quadratic.of(np.geomspace(1, 300, 12), np.linspace(1, 2, 12), minimum=5.0)
LIMITS = Limits(initial_step=1.0, min_step=1e-16, max_epochs=30, tolerance=0.0)

HEAD = """class Search:
    def __init__(self, alpha, beta, initial_step):
        self.alpha, self.beta, self.initial_step = alpha, beta, initial_step

    def passes(self, line, t, allowance):
        return line.decrease(t) + allowance >= self.alpha * t * line.rate

    def step(self, line, state):
"""
TWINS = {
    "armijo": """
        t = self.initial_step
        while not self.passes(line, t, 0):
            t *= self.beta
        return t, None""",
    "warm": """
        t = self.initial_step if state is None else min(state / self.beta, self.initial_step)
        while not self.passes(line, t, 0):
            t *= self.beta
        return t, t""",
    "adaptive": """
        t = self.initial_step
        share = line.decrease(t) / (t * line.rate)
        while share < self.alpha:
            t *= max(0.01, self.beta * (1 - self.alpha) / (1 - share))
            share = line.decrease(t) / (t * line.rate)
        return t, None""",
    "nonmonotone": """
        earlier = np.zeros(10) if state is None else state
        t = self.initial_step
        gain = line.decrease(t)
        while gain + earlier.max() < self.alpha * t * line.rate:
            t *= self.beta
            gain = line.decrease(t)
        heights = np.zeros(10)
        heights[1:] = earlier[:-1] + gain
        return t, heights""",
    "wolfe": """
        best, gained, other, t = 0.0, 0.0, np.inf, self.initial_step
        while abs(other - best) > 1e-10 * best:
            gain = line.decrease(t)
            if gain < self.alpha * t * line.rate or gain <= gained:
                other = t
            else:
                slope = line.slope(t)
                if abs(slope) <= self.beta * line.rate:
                    return t, None
                other = best if (slope > 0) == (other > best) else other
                best, gained = t, gain
            t = 2 * t if other == np.inf else (best + other) / 2
        return None, None""",
}


def written(folder, name, step):
    path = folder / f"{name}.py"
    path.write_text(f"import numpy as np\n\n\n{HEAD}{step}\n")
    return path


def own(path):
    return Method(NamedSearch(path.stem, plugin=Code(f"{path}:Search")))


@pytest.mark.slow
def test_a_twin_of_each_search_is_compiled_pays_alike_and_is_tuned_as_well(tmp_path):
    files = {name: written(tmp_path, f"my_{name}", step) for name, step in TWINS.items()}
    for name, file in files.items():
        assert why_not_compiled(own(file), PROBLEM) is None
        twin = kernel_for(own(file), PROBLEM, LIMITS).run(0.3, 0.6)
        built_in = kernel_for(Method(NamedSearch(name, 10)), PROBLEM, LIMITS).run(0.3, 0.6)
        assert (twin.calls, twin.backtracks) == (built_in.calls, built_in.backtracks)

    config = {"plugins": list(map(str, files.values())), "tuning": {"trials": 150, "seeds": 24}}
    tuned = InProcess(tmp_path / "results", TINY, config)["tuned"].set_index("search")
    assert tuned.ranked.all()
    assert set(tuned.trials_drawn) == {150}
    # The adaptive search's steps are on no ladder, so a last digit changes which setting wins.
    for name in TWINS.keys() - {"adaptive"}:
        calls = tuned.holdout_median_calls
        assert calls[f"my_{name}"] == pytest.approx(calls[name], rel=0.1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "calls"),
    [
        ("return line.rate / line.curvature(), None", 1 + 30),
        ("return 1 / line.lipschitz(), None", 1 + 10 + 30),
        ("return line.gap() / line.rate, None", 1 + 2 * 30),
        ("return (line.value() - line.minimum()) / line.rate, None", 1 + 2 * 30),
    ],
    ids=["exact", "fixed", "polyak", "polyak by values"],
)
def test_what_a_search_asks_for_has_its_price(tmp_path, step, calls):
    method = own(written(tmp_path, "mine", f"        {step}"))
    general = Kernel(method, PROBLEM, LIMITS).run(0.5, 0.5)
    assert general.calls == calls
    if "gap" in step:
        start = PROBLEM.start
        gradient = PROBLEM.gradient(start)
        assert general.steps[0] == pytest.approx(gradient @ start / 2 / (gradient @ gradient))
        assert kernel_for(method, PROBLEM, LIMITS).is_compiled
        assert kernel_for(method, PROBLEM, LIMITS).run(0.5, 0.5).calls == calls


@pytest.mark.slow
@pytest.mark.parametrize(
    "first",
    ["state or 0.001", "state if state else 0.001", "0.001 if not state else state"],
)
def test_a_state_that_may_be_none_compiles_where_its_truth_is_tested(tmp_path, first):
    method = own(written(tmp_path, "mine", f"        t = {first}\n        return t, 0.99 * t"))
    assert why_not_compiled(method, PROBLEM) is None


def test_assigning_to_the_line_is_an_error(tmp_path):
    method = own(written(tmp_path, "mine", "        line.rate = 1\n        return 0.001, None"))
    with pytest.raises(ridgelab.InputError, match=r"line\.rate cannot be assigned to"):
        kernel_for(method, PROBLEM, LIMITS).run(0.5, 0.5)


@pytest.mark.slow
def test_a_compiled_search_that_hangs_later_is_still_named(tmp_path):
    step = "        t = 0.001\n        while self.alpha > 0.8: t += 0.001\n        return t, None"
    file = written(tmp_path, "mine", step)
    assert kernel_for(own(file), PROBLEM, LIMITS).is_compiled
    # The abandoned loop spins until its process ends, so it gets a process of its own.
    program = (
        "from pathlib import Path; from descent.test_own_methods import *\n"
        "import ridgelab.descent.plugins as plugins; plugins.PATIENCE = 1\n"
        f"kernel_for(own(Path('{file}')), PROBLEM, LIMITS).run(0.9, 0.5)"
    )
    places = {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, capture_output=True, timeout=200, env=os.environ | places)
    assert b"mine.py at" in done.stderr and b"never stops" in done.stderr


@pytest.mark.slow
def test_a_search_that_stays_in_python_is_told_why_and_is_not_ranked(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "ridgelab.descent.studies.tuned._Tuner._epochs",
        lambda tuner, _: 200 if tuner.method.search.plugin else 10**8,
    )
    file = written(tmp_path, "mine", "        self.last = 0" + TWINS["armijo"])
    study = InProcess(tmp_path / "results", TINY, {"plugins": [str(file)]})
    tables = {name: study[name] for name in ("tuned", "objective")}
    assert tables["tuned"].query("not ranked").search.tolist() == ["mine"]
    (warning,) = cautions(tables)
    assert "changes self.last" in warning
    assert "not ranked" in warning
    assert "ran out of budget sooner: mine." in " ".join(of_tuning(tables))


def test_the_recommended_setting_holds_over_its_stated_range(tmp_path):
    study = InProcess(tmp_path, TINY)
    best = study["tuned"].query("recommended").iloc[0]
    components = study["components"]
    assert best.initial_step_l_low <= best.initial_step_l <= best.initial_step_l_high
    assert best.initial_step_l_low < best.initial_step_l_high
    for step in (best.initial_step_l_low, best.initial_step_l_high):
        cells = ridgelab.atlas(
            components.curvature,
            components.gradient,
            [best.alpha],
            [best.beta],
            search=best.search,
            initial_step=f"{step}/L",
            tolerance=1e-3,
        )
        assert cells.calls.item() <= 2 * best.calls


DIRECTION = """class Direction:
    def __init__(self):
        self.last = 0.0

    def choose(self, gradient, move):
        way = 0.9 * self.last - gradient
        self.last = way if way @ gradient < 0 else -gradient
        return self.last
"""


def test_a_direction_in_one_file_runs_as_the_built_in_one_and_replays(tmp_path):
    (tmp_path / "heavy.py").write_text(DIRECTION)
    short = {"descent": {"epochs": 20}}
    config = {"plugins": [str(tmp_path / "heavy.py")], "descent": {"direction": "heavy"}}
    ours = InProcess(tmp_path / "own", TINY, short, config)["descent"][:4]
    theirs = InProcess(tmp_path, TINY, short, {"descent": {"direction": "momentum"}})["descent"][:4]
    assert ours.calls.tolist() == theirs.calls.tolist()
    assert set(ours.direction) == {"heavy"}
    history, _ = ridgelab.load_history(tmp_path / "own", "fixed_epochs", 0.3, 0.5)
    assert history.grad_norm.iloc[-1] == pytest.approx(ours.grad_norm[0])


@pytest.mark.slow
@pytest.mark.parametrize("direction", ["momentum", "lbfgs"])
def test_a_direction_gets_every_table_and_its_own_findings(tmp_path, direction):
    study = InProcess(tmp_path, TINY, {"descent": {"direction": direction}})
    tables = study.tables()
    assert set(tables["atlas"].direction) == set(tables["tuned"].direction) == {direction}
    findings = tables["findings"].set_index("id").verdict
    assert findings[20] in ("holds", "partly", "fails")
    assert findings[21] in ("holds", "partly", "fails")
    assert findings[8] == "not_applicable"


def example(name, **descent):
    descent |= {"objective": name, "tolerance": 1e-6}
    return {"plugins": [str(ROOT / f"examples/{name}.py")], "descent": descent}


def test_rosenbrock_reaches_its_minimiser(tmp_path):
    study = InProcess(tmp_path, TINY, example("rosenbrock", direction="lbfgs"))
    assert study["demonstration_weights"].descent.values == pytest.approx([1, 1], abs=1e-5)
    assert study["objective"].lipschitz.item() == pytest.approx(1001.6, rel=1e-3)
    assert study["descent"].query("mode == 'fixed_tolerance'").distance.max() < 1e-4


@pytest.mark.slow
def test_huber_has_no_known_minimum_and_gets_the_whole_report(tmp_path):
    study = InProcess(tmp_path, TINY, example("huber", direction="conjugate", tolerance=1e-3))
    assert np.isnan(study["objective"].minimum.item())
    assert "huber" in study.publish("report.html").read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("200 * (y - x**2)]", "100 * (y - x**2)]", "gradient of the plug-in mine.py is not"),
        (", 200 * (y - x**2)]", "]", "its 2 entries"),
        ("start =", "begin =", "mine.py raised AttributeError"),
        ("return 100 *", "return oops *", "NameError on line"),
    ],
)
def test_a_faulty_objective_is_named_at_the_start(tmp_path, old, new, cause):
    (tmp_path / "mine.py").write_text(
        (ROOT / "examples/rosenbrock.py").read_text().replace(old, new)
    )
    config = {"plugins": [str(tmp_path / "mine.py")], "descent": {"objective": "mine"}}
    with pytest.raises(ridgelab.InputError, match=cause):
        InProcess(tmp_path / "results", TINY, config)["objective"]
