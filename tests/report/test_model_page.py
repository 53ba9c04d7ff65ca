"""The model's page in a real browser."""

import io
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import oracles
import ridgelab
from helpers import table_study
from ridgelab.wording import number

pytestmark = pytest.mark.slow
NAMES = ["<b>bold</b>", "=1+1", "价格", "</script><img src=x onerror=alert(1)>", '"a,b" & {{ c }}']
WITH_ROWS = {"ridge": {"page_rows": True}}
CUT = """[...document.querySelectorAll("td, th, img, .main-svg")].filter(
    (each) => each.getBoundingClientRect().right > document.body.getBoundingClientRect().right + 1
).length"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 1)) + 0.01 * random.normal(size=(60, 5))
    y = 1e5 * (x.sum(axis=1) + random.normal(size=60) + 30 * (np.arange(60) == 7))
    frame = pd.DataFrame(x, columns=NAMES).assign(key=[f"<s>{k:03}" for k in range(60)])
    keys = {"target": "<i>y", "id": "key", "test_fraction": 0.3}
    return table_study(
        tmp_path_factory.mktemp("page"), frame.assign(**{"<i>y": y}), "<u>.csv", WITH_ROWS, **keys
    )


def saved(page, name):
    with page.expect_download() as download:
        page.locator(f"[data-name={name}] >> text=Save as CSV").first.press("Enter")
    return pd.read_csv(io.BytesIO(download.value.path().read_bytes()))


@pytest.mark.parametrize("width", [1200, 375])
def test_it_opens_with_the_answer_and_names_stay_text(study, browse, width):
    page, ridge = browse(study.publish("model.html"), width), study["scores"].iloc[0]
    assert page.locator("h1").inner_text() == "A model of <i>y in <u>.csv"
    tile = page.locator(".tiles b").first
    assert tile.inner_text() == number(ridge.rmse) and tile.bounding_box()["y"] < 500
    assert f"λ = {number(ridge['lambda'])}," in page.locator("#penalty").inner_text()
    assert "Row 8 ('<s>007')" in page.locator(".warnings").inner_text()
    assert page.locator("[data-name=rows] td").first.inner_text() == "<s>007"
    assert all(name in page.locator("#dependent").inner_text() for name in NAMES)
    assert set(NAMES[:3]) <= set(page.locator(".ytick text").all_text_contents())
    assert page.locator("main s, main u, h1 i, img").count() == 0
    assert page.locator(".js-plotly-plot").count() == 6 + len(NAMES) + 1
    assert not re.search("descent|epoch|armijo", page.locator("body").inner_text(), re.I)
    assert not list(study.results.glob("cache/problem"))


def test_a_table_is_sorted_searched_and_saved_by_keyboard(study, browse):
    page = browse(study.publish("model.html"))
    page.locator("[data-name=coefficients] th button").nth(1).press("Enter")
    found, expected = saved(page, "coefficients"), study["intervals"].query("model == 'ridge'")
    assert found.coefficient.values == pytest.approx(np.sort(expected.estimate), rel=1e-14)
    assert set(found.feature) == {"(intercept)", "'=1+1", *NAMES} - {"=1+1"}
    spread = pd.read_csv(study.config.data.path)[NAMES[0]].std(ddof=0)
    row = found.set_index("feature").loc[NAMES[0]]
    assert row.standardised == pytest.approx(row.coefficient * spread)
    page.locator("[data-name=coefficients] input").fill("价")
    assert page.locator("[data-name=coefficients] tbody tr:visible").count() == 1
    assert saved(page, "coefficients").feature.tolist() == ["价格"]


def test_it_follows_a_dark_theme_and_prints_in_black_with_nothing_cut(study, browse):
    page = browse(study.publish("model.html"), color_scheme="dark")
    ink = "getComputedStyle(document.querySelector('.xtick text')).fill"
    assert page.evaluate(ink) == "rgb(230, 233, 238)"
    page.emulate_media(media="print")
    page.wait_for_function(f"{ink} == 'rgb(28, 36, 48)'")
    assert page.evaluate("document.body.offsetWidth") < 700 and page.evaluate(CUT) == 0


def test_each_target_has_its_own_part(tmp_path, browse):
    x, y = oracles.random_problem("tall", 1)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y, z=1000 * y[::-1])
    study = table_study(tmp_path, frame, target=["y", "z"])
    page, ridge = browse(study.publish("model.html")), study["scores"].query("model == 'ridge'")
    for name, rmse in zip(ridge.target, ridge.rmse, strict=True):
        page.select_option("#target", name)
        assert page.locator(".tiles b:visible").first.inner_text() == number(rmse)
        assert page.locator("#errors .js-plotly-plot:visible").count() == 2
    assert "predicting the mean for 'z'" in page.locator(".warnings").inner_text()


def test_a_very_wide_table_makes_a_small_page(tmp_path, browse):
    random = np.random.default_rng(0)
    np.savez(tmp_path / "wide.npz", X=random.normal(size=(12, 100_000)), y=random.normal(size=12))
    page = browse(table_study(tmp_path, tmp_path / "wide.npz").publish("model.html"))
    assert "of 100,000 rows" in page.locator("[data-name=coefficients]").inner_text()


def mixed(family):
    random = np.random.default_rng(0)
    rows = 1500
    table = pd.DataFrame(
        {
            "size": random.uniform(0, 3, rows).round(2),
            "age": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
            "shop": random.choice(["north", "south", "west"], rows),
            "day": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(900, size=rows), "D"),
        }
    )
    eta = table["size"] * (table.shop == "west") + np.sin(table.day.dt.day_of_year / 58) / 2
    eta += table["size"] - 2
    classes = (np.c_[eta, -eta, 0 * eta] + random.gumbel(size=(rows, 3))).argmax(axis=1)
    table["y"] = {
        "log": np.exp(eta + random.normal(size=rows) / 5),
        "two": np.where(classes == 0, "Left", "Stayed"),
        "three": np.array(["ash", "elm", "oak"])[classes],
    }[family]
    return table


@pytest.mark.parametrize("effects", ["linear", "pairs"])
@pytest.mark.parametrize("family", ["log", "two", "three"])
def test_a_changed_row_gets_the_prediction_of_the_model(tmp_path, browse, family, effects):
    table = mixed(family)
    keys = {"transform": "log"} if family == "log" else {}
    study = table_study(
        tmp_path, table, config={"ridge": {"effects": effects, "page_rows": True}}, **keys
    )
    model = ridgelab.load_model(study.publish("tables/final_model.parquet"))
    page = browse(study.publish("model.html"))

    def assert_as_predicted(row):
        found = model.predictions(row)
        expected = found.filter(regex="^probability" if family == "three" else "^prediction")
        assert page.evaluate("outcome.means") == pytest.approx(expected.iloc[0].tolist(), rel=1e-8)

    link = page.locator("[data-name=rows] a").first
    row = table.iloc[[int(link.inner_text().replace(",", "")) - 1]]
    link.click()
    assert_as_predicted(row)
    fields = page.locator("#one-values label")
    fields.filter(has_text="size").locator("input").fill("9.5")
    fields.filter(has_text="age").locator("input").fill("")
    fields.filter(has_text="shop").locator("select").select_option(label="west")
    fields.filter(has_text="day").locator("input").fill("2024-02-29T00:00")
    assert_as_predicted(
        row.assign(size=9.5, age=np.nan, shop="west", day=pd.Timestamp("2024-02-29"))
    )

    said = page.inner_text("#one-prediction")
    assert "no real row: you changed size = 9.5, " in said and "was" not in said
    assert page.locator("[data-name=rows] tbody tr:visible").count() >= 15
    assert ("commonest class: 0." in page.inner_text(".tiles")) == (family == "three")
    assert (page.locator("#dependent").count() == 1) == (effects == "linear")
    assert set(saved(page, "effects").column) >= {"size", "shop"}

    drivers = page.locator("#drivers li:visible").all_inner_texts()
    assert drivers[0].startswith("size: from ")
    subject = {"log": "predicted y rises", "two": "of 'Stayed' falls", "three": "of 'ash' rises"}
    assert subject[family] in drivers[0]
    assert family != "two" or "probability of Stayed" in page.inner_text("[data-name=rows]")

    page.emulate_media(media="print")
    page.wait_for_selector("html.paper")
    assert "size = 9.5" in page.inner_text("#one-listed") and page.evaluate(CUT) == 0


def test_a_made_up_row_is_predicted_as_the_model_would_after_the_last_day(tmp_path, browse):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=900)})
    table["size"] = random.normal(size=900)
    table["y"] = np.square(np.arange(900) / 200) + table["size"] + random.normal(size=900)
    study = table_study(tmp_path, table, config={"ridge": {"effects": "curves"}})
    model = ridgelab.load_model(study.publish("tables/final_model.parquet"))
    page = browse(study.publish("model.html"))
    assert "made up" in page.inner_text("#one") and "This row was" not in page.inner_text("#one")
    assert page.locator("#one-row:visible, [data-name=rows] a, #private").count() == 0
    fields = page.locator("#one-values label")
    fields.filter(has_text="size").locator("input").fill("0.5")
    fields.filter(has_text="day").locator("input").fill("2023-01-01T00:00")
    row = pd.DataFrame({"day": [pd.Timestamp("2023-01-01")], "size": [0.5]})
    expected = model.predictions(row).prediction.tolist()
    assert page.evaluate("outcome.means") == pytest.approx(expected, rel=1e-8)
    assert expected[0] > 25


def test_a_remainder_and_an_ordered_pair_are_predicted_as_the_model_would(tmp_path, browse):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(-1, 1, (700, 4)), columns=["one", "two", "six", "size"])
    table["shop"] = random.choice(["east", "west", "south"], 700)
    mean = 6 * table.one * table.two * table.six + table["size"] * (1 + 3 * (table.shop == "east"))
    table["y"] = mean + random.normal(size=700) / 4
    ridge = {"effects": "auto", "increasing": ["size"]}
    study = table_study(tmp_path, table, config={"ridge": ridge})
    assert {"(remainder)", "size × shop"} <= set(study["terms"].term)
    model = ridgelab.load_model(study.publish("tables/final_model.parquet"))
    page = browse(study.publish("model.html"))
    assert "The remainder is what several columns do together" in page.inner_text("#kind")
    row = {"one": 0.7, "two": -0.5, "six": 0.9, "size": 0.3}
    fields = page.locator("#one-values label")
    for name, value in row.items():
        fields.filter(has_text=name).locator("input").fill(str(value))
    for shop in ("east", "(another level)"):
        fields.filter(has_text="shop").locator("select").select_option(label=shop)
        expected = model.predictions(pd.DataFrame([row | {"shop": shop}])).prediction.tolist()
        assert page.evaluate("outcome.means") == pytest.approx(expected, rel=1e-8)


def test_an_outlier_does_not_flatten_a_chart_and_no_warning_points_to_a_file(study, browse):
    page = browse(study.publish("model.html"))
    low, high = page.evaluate(
        "[...document.querySelectorAll('#errors .plot')][1].layout.yaxis.range"
    )
    assert high - low < 2e6 < (study["residuals"].actual - study["residuals"].predicted).max()
    assert "Triangles mark the 1 row" in page.inner_text("#errors")
    assert "Where it errs" in page.inner_text(".warnings")
    assert "the target's own units" in page.inner_text(".meanings")


def test_a_search_finds_bare_digits_and_names_stay_in_view_on_a_phone(study, browse):
    page = browse(study.publish("model.html"), 375)
    box = page.locator("[data-name=rows]")
    name = box.locator("td").first
    before = name.bounding_box()["x"]
    box.locator(".scroll").evaluate("scroll => scroll.scrollLeft = 200")
    assert box.locator(".scroll").evaluate("scroll => scroll.scrollLeft") > 50
    assert name.bounding_box()["x"] == pytest.approx(before, abs=1)

    actual = box.locator("td").nth(2).inner_text()
    assert "," in actual
    box.locator("input").fill(actual.replace(",", ""))
    (found,) = box.locator("tbody tr:visible").all()
    assert 0 < found.bounding_box()["y"] - box.locator("input").bounding_box()["y"] < 150
    with page.expect_download() as download:
        box.locator("text=Save as CSV").click()
    assert " 1 of " in download.value.suggested_filename


def test_the_command_on_the_page_makes_the_same_model(tmp_path, browse, workflow):
    config = {"ridge": {"effects": "auto", "linear": ["age"], "level": 0.9}}
    study = table_study(workflow.folder, mixed("log"), "my table.csv", config, categorical=["shop"])
    expected = study["final_model"]
    words = shlex.split(browse(study.publish("model.html")).inner_text(".command"))
    (workflow.folder / "config.yaml").unlink()
    workflow.ridgelab(*words[1:], "--results", "again")
    pd.testing.assert_frame_equal(
        pd.read_parquet(workflow.folder / "again/tables/final_model.parquet"), expected
    )


def test_rates_words_and_entangled_columns_are_told_as_such(tmp_path, browse):
    random = np.random.default_rng(0)
    size = random.normal(size=600)
    is_angry = random.random(600) < 0.3
    years = random.uniform(1, 50, 600)
    table = pd.DataFrame(
        {
            "size": size,
            "twin": size + random.normal(size=600) / 10,
            "note": np.where(is_angry, "an angry call", "a calm call"),
            "years": years,
            "y": random.poisson(years * np.exp(size / 2 + is_angry)),
        }
    )
    study = table_study(tmp_path, table, family="poisson", exposure="years", text=["note"])
    page = browse(study.publish("model.html"))
    drivers = dict(text.split(": ", 1) for text in page.locator("#drivers li").all_inner_texts())
    assert "rate of y" in drivers["size"]
    rising, falling = drivers["note"].split(";")
    assert "angry" in rising and "calm" in falling
    assert "average row with the same years" in page.inner_text("#one-prediction")

    dense = table_study(tmp_path, table, family="poisson", exposure="years")
    texts = browse(dense.publish("model.html")).locator("#drivers li").all_inner_texts()
    assert {text.split(":")[0] for text in texts if "moves closely" in text} == {"size", "twin"}


def test_a_far_out_value_squeezes_no_curve_and_a_column_has_one_format(tmp_path, browse):
    table = mixed("log")
    table.loc[0, "size"] = 1e6
    study = table_study(tmp_path, table, config={"ridge": {"effects": "curves"}})
    page = browse(study.publish("model.html"), color_scheme="dark")
    chart = page.locator("#effects .plot[aria-label=size]")
    assert chart.evaluate("chart => chart.layout.xaxis.range[1]") < 4
    assert "Far-out values are not drawn" in page.inner_text("#effects")
    assert chart.evaluate("chart => chart._fullLayout.paper_bgcolor") == "#14181e"
    cells = page.locator("[data-name=rows] tbody td:nth-child(2)").all_text_contents()
    assert len({len(text.partition(".")[2]) for text in cells}) == 1
    assert "VIF" not in page.inner_text("main")
