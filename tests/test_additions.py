"""Each recipe of docs/architecture.md is followed in one copy of the code, which then runs."""

import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from helpers import ROOT, Workflow

FAMILY = '''
"""A count whose variance is μ + μ², under the log link, which is not its canonical one."""

import numpy as np
from scipy.special import expit, xlogy

from ridgelab.regression.families.family import Family, FamilyWording


class Geometric(Family):
    name = "geometric"
    support = (0.0, np.inf)
    words = FamilyWording(title="Geometric ridge", scale="the logarithm of the mean")

    def link(self, mean):
        return np.log(mean)

    def mean(self, eta):
        return np.exp(eta)

    def variance(self, eta):
        return np.exp(eta) + np.exp(2 * eta)

    def deviance(self, eta, y):
        return 2 * (xlogy(y, y) - y * eta + (1 + y) * (np.logaddexp(0, eta) - np.log1p(y)))

    def gradient(self, eta, y):
        return (1 + y) * expit(eta) - y

    def curvature(self, eta, y):
        return (1 + y) * expit(eta) * expit(-eta)
'''

TERM = '''
"""A jump at 0."""

from dataclasses import dataclass

from ridgelab.design.terms.term import Term


@dataclass(frozen=True, kw_only=True)
class Jump(Term):
    kind = "jump"

    @property
    def features(self):
        return [self.name]

    def encode(self, values):
        return (values[self.columns[0]] > 0)[None].astype(float)
'''

SOLVER = '''
"""Newton's method, which signs its fits."""

from dataclasses import dataclass, replace

from ridgelab.errors import warning
from ridgelab.regression.solvers.in_basis import BasisSolver


@dataclass(frozen=True)
class Signed(BasisSolver):
    def fits(self, data, paths, criterion):
        (fit,) = super().fits(data, paths, criterion)
        return (replace(fit, notes=(warning("signed", by="the new solver"),)),)
'''

FIGURE = '''
"""The least costs."""

from ridgelab.report.figures.charts import Chart


def draw(cheapest):
    chart = Chart("The cheapest cells")
    chart.panels(1)[0].plot(cheapest.loops.values)
    chart.caption = f"The least is {cheapest.loops.min()}."
    return chart
'''

EDITS = [
    (
        "design/candidates.py",
        "    return Candidates([slope, *curve(",
        "    from ridgelab.design.terms.jump import Jump\n\n"
        "    jump = Jump(name=f'{label} (jump)', columns=(place,))\n"
        "    return Candidates([slope, jump, *curve(",
    ),
    (
        "regression/decomposition.py",
        "        solver = BasisSolver.in_memory",
        "        from ridgelab.regression.solvers.signed import Signed\n\n"
        "        solver = Signed.in_memory",
    ),
    (
        "report/notes/fit.py",
        "\ndef few_rows(",
        "\ndef signed(by):\n    return f'Signed by {by}.'\n\n\ndef few_rows(",
    ),
    (
        "numerics/criteria.py",
        '    "l_curve": l_curve,',
        '    "l_curve": l_curve,\n    "seven": lambda spectrum, path: Choice(7.0, np.nan),',
    ),
    ("config/schema.py", "    epochs: v.Epochs =", "    shown: int = 3\n    epochs: v.Epochs ="),
    (
        "report/catalogue.py",
        '    "sweep_maps":',
        '    "29_cheapest": Entry("report.figures.cheapest:draw", "cheapest"),\n    "sweep_maps":',
    ),
]


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    copy = Workflow(tmp_path_factory.mktemp("recipes"))
    for edit in EDITS:
        copy.edit_code(*edit)

    page = (ROOT / "docs/architecture.md").read_text()
    step, rule = re.findall(r"```python\n(.*?)```", page, re.S)[:2]
    files = {
        "regression/families/geometric.py": FAMILY,
        "design/terms/jump.py": TERM,
        "regression/solvers/signed.py": SOLVER,
        "report/figures/cheapest.py": FIGURE,
        "descent/cheapest.py": step.replace("])", "], shown: int)", 1).replace("(3,", "(shown,"),
    }
    for path, text in files.items():
        (copy.code / "workflow/ridgelab" / path).write_text(text)
    with (copy.code / "workflow/rules/descent.smk").open("a") as rules:
        rules.write(
            "\n\n" + rule.replace("call=", 'shown=setting("descent.shown"),\n        call=')
        )
    return copy.code


def in_python(code, script, folder):
    environment = os.environ | {"PYTHONPATH": str(code / "workflow")}
    command = [sys.executable, "-c", f"import pandas as pd, ridgelab\n{script}"]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


@pytest.mark.slow
def test_a_table_a_config_key_a_criterion_and_a_figure(code, tmp_path):
    run = Workflow(tmp_path, code)
    run.configure({"descent": {"shown": 2}, "ridge": {"select": "seven"}})
    tables = [f"results/tables/{name}.parquet" for name in ("cheapest", "lambda_choices")]
    run.run("results/figures/29_cheapest.png", *tables)
    assert len(run.tables()["cheapest"]) == 2
    assert run.tables()["lambda_choices"].query("selected")["lambda"].item() == 7
    assert (run.results / "figures/29_cheapest.png").stat().st_size > 1000


@pytest.mark.slow
def test_a_family_a_solver_and_a_warning(code, tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    y = random.geometric(1 / (1 + np.exp(1 + 0.5 * x))) - 1
    pd.DataFrame({"x": x, "y": y}).to_csv(tmp_path / "t.csv", index=False)
    data = {"path": "t.csv", "target": "y", "family": "geometric", "standardize": False}
    run = Workflow(tmp_path, code)
    run.config = {"data": data, "ridge": {"select": 4}}
    (tmp_path / "config.yaml").write_text(str(run.config).replace("False", "false"))
    run.run("model")

    def cost(w):
        chance = 1 / (1 + np.exp(w[0] + w[1] * x))
        return -2 * stats.geom.logpmf(y + 1, chance).sum() + 4 * w[1] ** 2

    expected = optimize.minimize(cost, [0, 0]).x
    assert run.tables()["final_model"].ridge.values == pytest.approx(expected, abs=1e-5)
    page = (run.results / "model.html").read_text()
    assert "Geometric ridge" in page
    assert "Signed by the new solver." in page

    script = (
        "t = pd.read_csv('t.csv')\n"
        "m = ridgelab.RidgeRegressor(4.0, family='geometric', standardize=False)\n"
        "print(m.fit(t[['x']], t.y).coef_[0])"
    )
    assert float(in_python(code, script, tmp_path)) == pytest.approx(expected[1], abs=1e-5)


@pytest.mark.slow
def test_a_kind_of_term_is_fitted_and_saved(code, tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=500)
    y = 5 * (x > 0) + random.normal(size=500) / 2
    pd.DataFrame({"x": x, "y": y}).to_csv(tmp_path / "t.csv", index=False)
    script = (
        "t = pd.read_csv('t.csv')\n"
        "ridgelab.RidgeRegressor(effects='curves').fit(t[['x']], t.y).model_.save('m.parquet')\n"
        "low, high = ridgelab.load_model('m.parquet').predict(pd.DataFrame({'x': [-1e-6, 1e-6]}))\n"
        "print(high - low)"
    )
    assert float(in_python(code, script, tmp_path)) == pytest.approx(5, abs=0.3)
