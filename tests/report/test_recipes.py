"""The code on the model's page is run, and gives the page's own answers."""

import html
import re
import subprocess
import sys
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

from helpers import BIN, table_study
from ridgelab.regression.families import NAMES
from ridgelab.regression.families.family import FamilyWording, OtherTools
from ridgelab.regression.families.poisson import Poisson
from ridgelab.regression.families.registry import every_family
from ridgelab.report import model_page
from ridgelab.report.catalogue import MODEL_READS

ROWS = 120


def code_on(page, kind):
    (code,) = re.findall(rf'<pre class="{kind}">(.*?)</pre>', page, re.DOTALL)
    return html.unescape(code)


def run(code):
    made = {}
    exec(code, made)
    return made


def table_for(family):
    """Return a table with a date, a gap, levels, weights and exposures, and a target to suit."""
    random = np.random.default_rng(1)
    x = random.normal(size=ROWS)
    mean = family.mean(1 + 0.5 * x + np.linspace(-1, 1, ROWS))
    y = random.binomial(1, mean) if family.has_classes else 1 + random.poisson(np.abs(mean))
    return pd.DataFrame(
        {
            "x": np.where(np.arange(ROWS) % 9, x, np.nan),
            "day": pd.date_range("2024-03-01", periods=ROWS, freq="h"),
            "kind": random.choice(list("abc"), ROWS),
            "w": random.uniform(1, 3, ROWS),
            "t": random.uniform(100, 400, ROWS),
            "y": y,
        }
    )


@pytest.mark.slow
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(
    "family",
    [family for family in every_family() if family.other_tools.sklearn],
    ids=lambda family: family.name,
)
def test_the_code_for_scikit_learn_gives_the_same_fit(tmp_path, monkeypatch, family, intercept):
    frame = table_for(family)
    keys = {"family": family.name, "weights": "w", "intercept": intercept}
    if family.takes_exposure:
        keys["exposure"] = "t"
    if not intercept:  # a date would stand in for it
        keys["drop"] = ["day"]
    study = table_study(tmp_path, frame, config={"ridge": {"select": 3}}, **keys)
    page = study.publish("model.html").read_text()
    study.publish("tables/design_matrix.parquet")
    monkeypatch.chdir(study.results)
    fit = run(code_on(page, "python"))["fit"]

    ours = study["final_model"].set_index("feature").ridge
    scale = study["features"].set_index("feature").scale
    standardised = ours[scale.index] * scale
    np.testing.assert_allclose(fit.coef_.ravel(), standardised, rtol=1e-5, atol=1e-7)
    assert np.ravel(fit.intercept_)[0] == pytest.approx(ours.get("(intercept)", 0), rel=1e-5)


@pytest.mark.slow
def test_the_code_that_predicts_gives_the_answer_of_the_command(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "region": ["NA", "EU", "AS"] * 40,
            "code": ["007", "07", "x", "None"] * 30,
            "x": random.normal(size=ROWS),
        }
    )
    y = frame.x + 5 * (frame.region == "NA") + 3 * (frame.code == "007")
    study = table_study(tmp_path, frame.assign(y=y + random.normal(size=ROWS) / 10))
    page = study.publish("model.html").read_text()
    study.publish("tables/final_model.parquet")
    monkeypatch.chdir(study.results)
    (study.results / "new.csv").write_text("region,code,x\nNA,007,1\nEU,07,NA\n,07,\n")

    command = [BIN / "ridgelab", "predict", ".", "new.csv", "--output", "predictions.csv"]
    subprocess.run(command, check=True)
    expected = pd.read_csv("predictions.csv").prediction
    found = run(code_on(page, "predict"))["predictions"].prediction
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    assert found[0] == pytest.approx(9, abs=0.2)


class MadeUp(Poisson):
    name = "made_up"
    words = FamilyWording(title="Made-up ridge", scale="the made-up scale")
    other_tools = OtherTools()


@pytest.mark.slow
def test_a_new_family_gets_its_own_words_and_no_code_for_tools_that_lack_it(tmp_path, monkeypatch):
    assert MadeUp.name not in NAMES
    module = ModuleType("ridgelab.regression.families.made_up")
    module.MadeUp = MadeUp
    monkeypatch.setitem(sys.modules, module.__name__, module)

    study = table_study(tmp_path, table_for(MadeUp()), family="poisson")
    names = ("scores", "residuals", "model_notes", "intervals", "terms", "importance")
    names += ("confusion", "thresholds")
    tables = {name: study[name] for name in names}
    tables |= {
        name: study.value(f"{name}_table", name, pd.DataFrame) for name in ("effects", "drivers")
    }
    final = {name: study[name] for name in MODEL_READS}
    final["diagnosis"] = final["diagnosis"].assign(family=MadeUp.name)
    about = {"ridgelab": "", "versions": {}, "data_hash": ""}
    page = model_page.render(about, "table.csv", tables | final, final)

    text = page[page.index("<header>") : page.index("<footer")]
    assert "Made-up ridge regression" in text
    assert "the change in the made-up scale" in text
    assert "scikit-learn" not in text and "glmnet" not in text
