"""The report in a real browser."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import oracles
import ridgelab
from helpers import TINY, InProcess, merged, table_study
from ridgelab.wording import number

pytestmark = pytest.mark.slow


def cells(page):
    rows = page.locator("#cells tbody tr").all()
    return [row.locator("td").all_inner_texts() for row in rows]


@pytest.mark.parametrize("width", [1200, 375])
def test_it_opens_with_the_answer_and_findings_link_to_whole_figures(finished, browse, width):
    page = browse(finished.results / "report.html", width)
    assert page.locator("h2").first.inner_text() == "How ill-conditioned is it?"
    assert (
        page.locator("#findings li").count() == 17 and "浅谈" in page.locator("cite").inner_text()
    )
    assert page.locator("nav a").first.get_attribute("href") == "model.html"
    for link in page.locator("#findings a").all():
        caption = page.locator(f'[id="{link.get_attribute("href")[1:]}"] b').inner_text()
        assert caption == f"{link.inner_text()}."
    boxes = [image.bounding_box() for image in page.locator("figure img").all()]
    assert len(boxes) == 27 and all(box["x"] + box["width"] <= width for box in boxes)

    figure = page.locator('[id="13_epochs_map"]')
    left, bottom, across, up = json.loads(figure.locator("script").text_content())[0]["box"]
    size = figure.locator("img").bounding_box()
    x, y = (left + across / 4) * size["width"], (1 - bottom - 0.75 * up) * size["height"]
    figure.locator("img").hover(position={"x": x, "y": y})
    figure.locator("img").click(position={"x": x, "y": y})
    cell = finished.tables()["search_grids"].query("alpha == 0.6 and beta == 0.5").iloc[0]
    assert (
        page.locator("#tip").inner_text().startswith(f"α = 0.6, β = 0.5\nepochs: {cell.epochs:,}")
    )


def test_cells_are_chosen_compared_and_zoomed_by_pointer_and_by_keyboard(finished, browse):
    page, tables = browse(finished.results / "report.html"), finished.tables()
    atlas = tables["atlas"].set_index(["alpha", "beta"])
    assert f"16 cells: {atlas.epochs.min():,}," in page.locator("#best").inner_text()
    page.locator("#map .nsewdrag").click(position={"x": 20, "y": 20}, force=True)
    page.wait_for_function("chosen.alpha == 0.6 && chosen.beta == 0.5")
    for key in ("Enter", "ArrowRight", "ArrowDown", "+"):
        page.locator("#map").press(key)
    assert [row[5] for row in cells(page)] == [
        f"{atlas.epochs[at]:,}" for at in [(0.5, 0.6), (0.6, 0.5)]
    ]
    assert page.evaluate("ui.map.layout.xaxis.range") == pytest.approx([0.5, 0.7])
    assert page.evaluate("ui.curves.data.length") == 4
    page.select_option("#search", "adaptive")
    page.select_option("#measure", "calls")
    adaptive = tables["search_grids"].query("search == 'adaptive'")
    assert f"calls among this map's 4 cells: {adaptive.calls.min():,}," in page.inner_text("#best")
    assert [row[0] for row in cells(page)] == ["adaptive backtracking", "Armijo"]


def test_a_cells_curves_are_those_of_its_run(reference, browse):
    page = browse(reference.publish("report.html"))
    reference["descent"]
    history, _ = ridgelab.load_history(reference.results, "fixed_tolerance", 0.4, 0.6)
    run = page.evaluate("stored.find((each) => each.alpha == 0.4 && each.beta == 0.6)")
    assert run["epoch"][-1] == history.epoch.max()
    for name in ("grad_norm", "gap", "step"):
        expected = history[name][run["epoch"]].values
        assert np.array(run[name], float) == pytest.approx(expected, rel=1e-3, nan_ok=True)


def test_another_loss_shows_stored_histories_and_a_sweep_appears(tmp_path, browse):
    x, y = oracles.random_outcome("binomial", 50, 3, 1)
    config = merged(TINY, {"tuning": {"trials": 0}, "sweep": {"descent.lambda": [1, 9]}})
    frame = pd.DataFrame(x).add_prefix("<b>").assign(y=y)
    study = table_study(tmp_path, frame, config=config, family="binomial")
    page = browse(study.publish("report.html"))
    numbers = [int(n) for n in re.findall(r"Figure (\d+)\.", page.inner_text("#figures"))]
    files = [name.split("/")[1][:2] for name in study.wanted("all") if name.endswith(".png")]
    assert numbers == list(map(int, files)) and page.locator("nav [href='#sweep_maps']").count()
    page.select_option("#which", "Grid, to the tolerance")
    epochs = cells(page)[0][5]
    assert f"stored history of this cell, over {epochs} epochs" in page.inner_text("#drawn-from")
    page.select_option("#which", "Sweep, descent.lambda = 9")
    swept = study["sweep_descent"].query("`descent.lambda` == 9")
    assert f"cells: {swept.epochs.min():,}," in page.inner_text("#best")
    assert f"λ = 9, s = 1 and L = {number(swept.lipschitz.iloc[0])}." in page.inner_text(
        "#about-map"
    )
    scale = page.evaluate("[heat.zmin, heat.zmax]")
    page.select_option("#which", "Sweep, descent.lambda = 1")
    assert page.evaluate("[heat.zmin, heat.zmax]") == scale


def test_it_keeps_a_sheets_width_throughout_a_print(finished, browse):
    """The browser shrinks the sheet to fit the widest layout that it meets."""
    page = browse(finished.results / "report.html")
    page.evaluate("""() => {
        window.widths = [];
        inPrint.addEventListener("change", () => widths.push(document.body.offsetWidth));
        addEventListener("afterprint", () => window.printed = [...widths]);
    }""")
    page.pdf(format="A4", page_ranges="1")
    assert set(page.evaluate("printed")) == {680}
    assert page.evaluate("document.body.offsetWidth") > 1000


def test_kept_cells_keep_their_colours_and_the_address_brings_them_back(finished, browse):
    page = browse(finished.results / "report.html")
    page.evaluate("choose(0, 0)")
    for key in ("Enter", "ArrowRight", "Enter", "ArrowUp", "+"):
        page.locator("#map").press(key)
    colours = "Object.fromEntries(compared().map((cell) => [cell.at, cell.colour]))"
    before = page.evaluate(colours)
    page.locator("#cells button", has_text="Remove").last.click()
    assert page.evaluate(colours) == {at: colour for at, colour in before.items() if at != "0"}

    page.select_option("#measure", "calls")
    page.select_option("#beta", index=3)
    low, high = page.evaluate("ui.map.layout.xaxis.range")
    assert low < 0.8 < high < low + 0.3
    shown = cells(page)
    page.reload()
    page.wait_for_selector("html.ready")
    assert cells(page) == shown
    assert page.input_value("#measure") == "calls"


def test_the_recommendation_is_on_a_map_and_a_differing_curve_is_marked(reference, browse):
    page = browse(reference.publish("report.html"))
    best = reference["tuned"].query("recommended").iloc[0]
    assert "steepest descent is the wrong tool" in page.inner_text("#answers")
    page.select_option("#search", best.search)
    page.select_option("#which", "Around the recommended setting")
    assert cells(page)[0][8] == f"{best.calls:,}"
    assert page.locator("#map .annotation").count() == 1

    page.select_option("#search", "adaptive")
    page.select_option("#which", "Grid, to the tolerance")
    assert page.evaluate("cellOf(map, 3, 5).mark") == "none"

    page.select_option("#search", "armijo")
    page.select_option("#which", "Grid, to the tolerance")
    assert page.evaluate("cellOf(map, 3, 5).mark") is None
    page.select_option("#which", "Atlas, to the tolerance")
    assert page.evaluate("cellOf(map, 0, 0).mark") == "that of (0.1, 0.1)"


def test_figures_link_back_and_are_saved_and_a_phone_shows_a_tapped_cell(finished, browse):
    page = browse(finished.results / "report.html", 375)
    figure = page.locator('[id="01_demonstration"]')
    assert figure.locator("a").first.get_attribute("href") == "#finding-2"
    with page.expect_download() as download:
        figure.locator(".save").click()
    saved = finished.results / "figures" / download.value.suggested_filename
    assert download.value.path().read_bytes() == saved.read_bytes()

    page.locator("#map").scroll_into_view_if_needed()
    page.wait_for_timeout(200)
    page.locator("#map .nsewdrag").click(position={"x": 20, "y": 20}, force=True)
    page.wait_for_selector("#tip:visible")
    assert f"epochs: {cells(page)[0][5]}" in page.inner_text("#tip")
    page.emulate_media(media="print")
    assert page.locator("#provenance").bounding_box()["height"] < 900
    heading = page.locator("th:has(button)").first
    assert not heading.locator("button").is_visible()  # or the heading would not repeat
    printed = heading.evaluate("cell => getComputedStyle(cell, '::before').content")
    assert printed == f'"{heading.text_content()}"'


def test_a_direction_and_the_suite_are_on_the_page(tmp_path, browse):
    suite = {"problems": ["shaw", "wood"], "methods": ["lbfgs armijo"]}
    study = InProcess(
        tmp_path / "results", TINY, {"descent": {"direction": "lbfgs"}, "suite": suite}
    )
    page = browse(study.publish("report.html"))
    assert cells(page)[0][0] == "L-BFGS with Armijo"
    assert page.locator("nav [href='#suite_profiles']").count() == 1
    assert page.locator("#suite_profiles img").count() == 1
    assert "SciPy's L-BFGS-B" in page.inner_text("#answers")


def test_a_phones_tip_follows_the_cell_and_a_link_loses_no_kept_cell(finished, browse):
    page = browse(finished.results / "report.html", 375, has_touch=True)
    area = page.locator("#map .nsewdrag")
    area.scroll_into_view_if_needed()
    for across in (10, area.bounding_box()["width"] - 10):
        before = page.evaluate("chosen.at")
        area.tap(position={"x": across, "y": 10}, force=True)
        page.wait_for_function(f"chosen.at != {before} || chosen.row == map.alphas.length - 1")
        page.wait_for_timeout(400)
        alpha, beta, *_ = cells(page)[0][2:]
        assert page.inner_text("#tip").startswith(f"α = {alpha}, β = {beta}\n")
    page.evaluate("keep(); choose(0, 0)")
    assert page.locator("#tip").is_hidden()
    shown = cells(page)
    page.locator("nav [href='#tables']").click()
    page.wait_for_function("location.hash.includes('kept')")
    page.reload()
    page.wait_for_selector("html.ready")
    assert cells(page) == shown and len(shown) == 2


def test_the_articles_figures_are_marked_beside_its_values(reference, browse):
    page = browse(reference.publish("report.html"))
    marked = page.locator("#figures figure:has(.verdict)").all()
    assert [each.get_attribute("id")[:2] for each in marked] == [f"{n:02}" for n in range(1, 16)]
    assert page.locator("#figures tbody tr").count() == len(reference["reproduction"])
    assert "exact arithmetic" in page.inner_text('[id="07_gradient_map"]')
    study, saved = page.locator(".card:has-text('Which λ?') > p").all_inner_texts()
    assert study.startswith("λ = 1.201, by test MSE") and "another criterion" in saved
