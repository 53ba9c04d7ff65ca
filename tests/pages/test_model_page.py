"""The model's page in a real browser."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import oracles
from helpers import table_study
from ridgelab.wording import number

pytestmark = pytest.mark.slow
NAMES = ["<b>bold</b>", "=1+1", "价格", "</script><img src=x onerror=alert(1)>", '"a,b" & {{ c }}']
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
        tmp_path_factory.mktemp("page"), frame.assign(**{"<i>y": y}), "<u>.csv", **keys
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
    assert f"λ = {number(ridge['lambda'])}," in page.locator("#answers").inner_text()
    assert "Row 8 ('<s>007')" in page.locator(".warnings").inner_text()
    assert page.locator("[data-name=rows] td").first.inner_text() == "<s>007"
    assert all(name in page.locator("#dependent").inner_text() for name in NAMES)
    assert set(NAMES[:3]) <= set(page.locator(".ytick text").all_text_contents())
    assert page.locator("main s, main u, h1 i, img").count() == 0
    assert page.locator(".js-plotly-plot").count() == 5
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
        assert page.locator(".js-plotly-plot:visible").count() == 5
    assert "predicting the mean for 'z'" in page.locator(".warnings").inner_text()


def test_a_very_wide_table_makes_a_small_page(tmp_path, browse):
    random = np.random.default_rng(0)
    np.savez(tmp_path / "wide.npz", X=random.normal(size=(12, 100_000)), y=random.normal(size=12))
    page = browse(table_study(tmp_path, tmp_path / "wide.npz").publish("model.html"))
    assert "of 100,000 rows" in page.locator("[data-name=coefficients]").inner_text()
