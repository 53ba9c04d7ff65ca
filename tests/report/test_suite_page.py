"""The suite's page, in a browser."""

import pytest

from helpers import InProcess

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("width", [1200, 380])
def test_it_goes_from_the_ranking_down_to_one_run(tmp_path, browse, width):
    plugin = tmp_path / "<b>mine.py"
    plugin.write_text("def minimize(oracle, start):\n    raise ValueError('</script><i>no')\n")
    suite = {"problems": ["shaw", "wood", "beale"], "methods": [plugin.stem, "frugal_lbfgs"]}
    study = InProcess(tmp_path / "results", {"plugins": [str(plugin)], "suite": suite})
    page = browse(study.publish("suite.html"), width)
    assert "<b>mine failed on 3 of 3 problems" in page.inner_text("#answers")
    assert page.locator("#ranking tbody tr").count() == 4

    page.select_option("#problem", "wood")
    runs = study["suite"].query("problem == 'wood'").set_index("method")
    in_order = runs.loc[study["suite_ranking"].method]
    assert page.locator("#runs td:nth-child(3)").all_inner_texts() == list(map(str, in_order.calls))
    assert "</script><i>no" in page.inner_text("#runs")
    ends = page.evaluate("document.getElementById('curves').data.map(each => each.x.at(-1) ?? 0)")
    assert ends == in_order.calls.tolist()
