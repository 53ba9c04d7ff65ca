"""What the page and the terminal say of a model, computed again from `predict` and the rows."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import ridgelab
from helpers import slow_but, table_study
from ridgelab.report.summary import summarise

RUNS = {
    "line": ("linear", {}),
    "curves": ("auto", {"transform": "none"}),
    "log": ("pairs", {"transform": "log"}),
    "counts": ("curves", {"family": "poisson", "exposure": "years"}),
    "two": ("curves", {}),
    "three": ("pairs", {}),
}
NUMBER = r"(-?[\d,]*\.?\d+)%?"
VALUE = r"('\w+'|-?[\d,]*\.?\d+)"
STEADY = rf"from {VALUE} to {VALUE}, the (.*) (rises|falls) from {NUMBER} to {NUMBER}"
UNSTEADY = rf"the (.*) is {NUMBER} at {VALUE}, and {NUMBER} at {VALUE}"


@pytest.fixture(scope="module", params=slow_but(["line", "curves", "two"], RUNS))
def run(request, tmp_path_factory):
    kind = request.param
    random = np.random.default_rng(0)
    x = pd.DataFrame({"area": random.uniform(500, 9000, 500), "hump": random.uniform(-2, 2, 500)})
    x["town"] = random.choice(["east", "west", "south"], 500)
    x["twin"] = x.area + random.normal(size=500)
    eta = x.area / 3000 - x.hump**2 / 2 + (x.town == "east") * (1 + x.hump / 2)
    noisy = eta + random.normal(size=500) / 2
    if kind == "counts":
        x["years"] = random.uniform(1, 3, 500)
    y = {
        "log": np.exp(noisy),
        "counts": random.poisson(np.exp(eta) * x.get("years", 1)),
        "two": np.where(noisy > 1, "yes", "no"),
        "three": pd.qcut(noisy, [0, 0.5, 0.8, 1], ["ash", "elm", "oak"]),
    }.get(kind, noisy)
    effects, keys = RUNS[kind]
    folder = tmp_path_factory.mktemp("run")
    study = table_study(folder, x.assign(y=y), config={"ridge": {"effects": effects}}, **keys)
    wanted = study.wanted("model", "ridge")
    for path in wanted:
        study.publish(path)
    return study, x.assign(y=y), summarise(study.results, wanted, folder / "absent")


def mean_at(model, table, column, value, subject):
    value = value.strip("'") if "'" in value else float(value.replace(",", ""))
    found = model.predictions(table.assign(**{column: value}))
    if name := re.match(r"probability of '(\w+)'", subject):
        return 100 * found.get(f"probability_{name[1]}", found.prediction).mean()
    return found["rate" if "rate of" in subject else "prediction"].mean()


def assert_true(sentence, column, model, table):
    if steady := re.search(STEADY, sentence):
        start, end, subject, way, *means = steady.groups()
    else:
        subject, low, start, high, end = re.search(UNSTEADY, sentence).groups()
        way, means = "rises", [low, high]
    found = [mean_at(model, table, column, value, subject) for value in (start, end)]
    for text, mean in zip(means, found, strict=True):
        assert text == f"{mean:z,.{len(text.partition('.')[2])}f}", sentence
    assert (found[1] > found[0]) == (way == "rises")


def test_each_driver_is_what_predict_gives(run):
    study, table, terminal = run
    model = ridgelab.load_model(study.results)
    page = (study.results / "model.html").read_text()
    card = page[page.index('id="drivers"') :].split("</article>")[0]
    drivers = re.findall(r"<li><b>(\w+)</b>: (.*?)</li>", html.unescape(card))
    assert {"hump", "town"} & {column for column, _ in drivers} and len(drivers) >= 3
    for column, sentence in [*drivers, *re.findall(r"matters most\? '(\w+)': (.*)", terminal)]:
        assert_true(sentence, column, model, table)


def test_a_classes_curve_is_its_mean_probability(run):
    study, table, _ = run
    if study.config.ridge.effects == "linear":
        assert "drivers" not in " ".join(study.wanted("model"))
        return
    effects = study["effects"]
    assert ("probability" in effects) == (table.y.nunique() == 3)
    model = ridgelab.load_model(study.results)
    rows = effects.query("column == 'hump'")[::15] if "probability" in effects else effects[:0]
    for row in rows.itertuples():
        mean = mean_at(model, table, "hump", repr(row.value), f"probability of {row.target[2:]!r}")
        assert 100 * row.probability == pytest.approx(mean)


def test_the_terminal_leads_with_the_score_beside_its_baseline(run):
    study, table, terminal = run
    first = terminal.strip().splitlines()[0]
    residuals = study["residuals"]
    baseline = float(re.search(r"predicting the mean ([\d.]*\d)", first)[1])
    if rmse := re.match(r"How well does it predict\? RMSE ([\d.]+)", first):
        errors = residuals.actual - residuals.predicted
        assert float(rmse[1]) == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-3)
        assert baseline == pytest.approx(table.y.std(), rel=0.01)
    elif table.y.nunique() <= 3:
        shares = table.y.value_counts(normalize=True)
        assert baseline == pytest.approx(-2 * shares @ np.log(shares), rel=0.02)
    if table.y.nunique() == 3:
        accuracy = (residuals.actual == residuals.predicted).mean()
        assert f"accuracy {accuracy:.3g} (against 0.5 for the commonest class)" in first
    is_line = study.config.ridge.effects == "linear"
    assert ("ill-conditioned" in terminal) == ("Which λ" in terminal) == is_line
    assert ("(a VIF over" in (study.results / "model.html").read_text()) == is_line


def test_wild_rows_are_said_first_and_nothing_else_is_blamed(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 3)), columns=list("aby"))
    table["y"] = (20 + 2 * table.a + table.y) * np.where(table.index % 100 == 5, -100, 1)
    study = table_study(tmp_path, table, config={"ridge": {"effects": "auto"}})
    wanted = study.wanted("model", "ridge")
    for path in wanted:
        study.publish(path)
    terminal = summarise(study.results, wanted, tmp_path / "absent")
    assert (
        terminal.strip().startswith("Warning: A few wild values") and "--family huber" in terminal
    )
    page = (study.results / "model.html").read_text()
    assert page.index("A few wild values") < page.index("How well does it predict?")
    assert "measurably" not in terminal + page


@pytest.mark.slow
def test_a_lopsided_hump_is_not_called_a_rise(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"heat": random.uniform(0, 28, 600)})
    table["y"] = random.normal(size=600) - np.square(table.heat - 17) / 10
    study = table_study(tmp_path, table, config={"ridge": {"effects": "curves"}})
    (driver,) = study["drivers"].itertuples()
    assert not driver.is_steady and driver.value_to == pytest.approx(17, abs=2)
