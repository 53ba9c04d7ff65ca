"""A user's search: the manual's own example, and plug-ins that go wrong."""

import re

import pandas as pd
import pytest

import ridgelab
from helpers import ROOT, TINY, InProcess
from ridgelab.descent import plugins
from ridgelab.report.cautions import cautions

pytestmark = pytest.mark.slow

EXAMPLE = re.search(
    r"```python\n(.*?)```", (ROOT / "docs/tutorials/search.md").read_text(), re.DOTALL
)[1]
HEAD = "class Search:\n    def __init__(self, *settings): pass\n    def step(self, line, state):\n"


def with_plugin(folder, code, chosen=True):
    (folder / "mine.py").write_text(code)
    config = {"plugins": [str(folder / "mine.py")], "descent": {"search": "mine"} if chosen else {}}
    return InProcess(folder / "results", TINY, config)


def test_the_manuals_example_gets_the_maps_and_an_edit_reruns_only_its_jobs(workflow, finished):
    assert len(EXAMPLE.splitlines()) < 30
    file = workflow.folder / "two_way.py"
    file.write_text(EXAMPLE)
    workflow.configure({"plugins": ["two_way.py"], "descent": {"search": "two_way"}})
    assert workflow.run()["tune"] == 1
    ours = workflow.tables()
    armijo = finished.tables()
    for name in ("atlas", "replicates"):  # on a quadratic it finds Armijo's steps, for less
        assert ours[name].epochs.tolist() == armijo[name].epochs.tolist()
        assert (ours[name].calls < armijo[name].calls).all() and set(ours[name].search) == {
            "two_way"
        }
    assert ours["tuned"].set_index("search").status["two_way"] == "converged"
    history, _ = ridgelab.load_history(workflow.results, "fixed_epochs", 0.3, 0.5)
    assert history.grad_norm.iloc[-1] == pytest.approx(ours["descent"].grad_norm[0])

    file.write_text(EXAMPLE.replace("0.999", "0.5"))
    jobs = workflow.dry_run("tables")
    cached = {
        rule: n for rule, n in jobs.items() if not re.search("table|publish|provenance", rule)
    }
    assert cached == dict.fromkeys(
        ["fixed_epochs", "fixed_tolerance", "atlas", "replicate_cell"], 4
    ) | {"tune": 1}

    before = workflow.published()
    file.write_text(EXAMPLE.replace("return t, t", "return t / 0, t"))
    said = workflow.call(ok=False)
    assert "The plug-in two_way.py at α" in said and "ZeroDivisionError on line 19" in said
    assert "Traceback" not in said and workflow.published() == before


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (HEAD + "        raise SystemExit", "raised SystemExit on line 4 of mine.py"),
        (HEAD + "        return 0.1", "returned 0.1, and step must return"),
        (HEAD + "        return float('nan'), None", "returned .nan, None."),
        (HEAD + "        return -1, None", "returned .-1, None."),
        (HEAD + "        return 'long', None", "returned .'long', None."),
        (HEAD + "        line.decrease(-2)", "tried the step -2"),
        (HEAD + "        line.gradient[:] = 0", "raised ValueError on line 4"),
        (HEAD + "        while True: line.decrease(1.0)", "never stops: it made 250,000 calls"),
        (HEAD + "        while True: pass", "never stops: it was still busy after 1 s on line 4"),
        ("def search(): pass", "does not define 'Search'"),
        ("class Search: pass", "raised TypeError"),
        ("class Search(", "raised SyntaxError"),
        ("import nothing_of_the_kind", "raised ModuleNotFoundError on line 1"),
    ],
)
def test_a_faulty_plugin_is_named(tmp_path, monkeypatch, code, cause):
    monkeypatch.setattr(plugins, "PATIENCE", 1)
    with pytest.raises(ridgelab.InputError, match=f"The plug-in mine.py.*{cause}"):
        with_plugin(tmp_path, code)["descent"]


def test_a_faulty_plugin_costs_the_other_searches_nothing(tmp_path, finished):
    tuned = with_plugin(tmp_path, HEAD + "        raise KeyError('x')", chosen=False)["tuned"]
    pd.testing.assert_frame_equal(tuned.head(5), finished.tables()["tuned"], check_dtype=False)
    (warning,) = cautions({"tuned": tuned})
    assert tuned.status[5] == "failed" and "mine.py" in warning and "KeyError" in warning


@pytest.mark.parametrize(("answer", "status"), [("1e3", "diverged"), ("None", "step_underflow")])
def test_a_run_that_diverges_or_gives_up_is_a_result(tmp_path, answer, status):
    study = with_plugin(tmp_path, f"{HEAD}        return {answer}, None")
    assert set(study["descent"].status) == set(study["atlas"].status) == {status}
    assert "mine" in study.publish("report.html").read_text()


def test_a_plugin_that_kills_its_process_is_named(workflow):
    (workflow.folder / "mine.py").write_text(HEAD + "        __import__('os')._exit(3)")
    workflow.configure({"plugins": ["mine.py"], "descent": {"search": "mine"}})
    assert "the plug-in mine.py ended abruptly" in workflow.call("descent", ok=False)


def test_figures_as_pdf_and_for_another_search(workflow):
    workflow.configure({"figures": {"pdf": True}, "descent": {"search": "wolfe"}})
    workflow.run()
    figures = workflow.results / "figures"
    assert {p.stem for p in figures.glob("*.pdf")} == {p.stem for p in figures.glob("*.png")}
    assert (figures / "20_atlas.pdf").read_bytes().startswith(b"%PDF")
    assert "c₂ (curvature)" in (figures / "13_epochs_map.svg").read_text()
    workflow.configure()
    workflow.run("tables")
    assert not list(figures.glob("*.pdf"))
