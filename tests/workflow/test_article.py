"""The target `article`, and the article's values beside ours."""

import re

import pandas as pd
import pytest

from helpers import TINY, InProcess, Workflow, table_study


def test_the_published_values_stand_beside_those_of_the_default_study(reference):
    values = reference["reproduction"]
    assert values.published.tolist() == [
        *(0.8276, 0.39, 3.84, 1.9410, 14436.20, 1.2027, 16_000, 16_000, 8, 1, 2)
    ]
    of_ridge = [0.8276, 0.3919, 3.8474, 1.94102, 14436.204, 1.2027]
    assert values.measured[:6].tolist() == pytest.approx(of_ridge, rel=5e-5)
    assert values.measured[[6, 7, 9]].tolist() == [16_836, 16_277, 2]
    assert values.agrees[:9].all() and not values.agrees[9]
    assert "(0.7, 0.8) needs 122,352 loops, and (0.4, 0.6) 153,990" in values.explanation[9]
    assert (values.explanation[~values.agrees] != "").all()


def test_a_value_does_not_apply_once_a_key_that_it_depends_on_is_changed(tmp_path):
    edits = {"descent": {"alphas": [0.8], "betas": [0.6]}, "roundoff": {"alphas": []}}
    values = InProcess(tmp_path, edits, {"ridge": {"lambdas": [1]}})["reproduction"]
    assert values.agrees[:6].all() and values.agrees[6:].isna().all()
    assert values.measured[6] == 16_836
    assert "does not apply, since the config sets descent.alphas" in values.explanation[6]


@pytest.mark.slow
def test_the_page_of_a_users_table_says_that_none_applies(tmp_path, sales):
    study = table_study(tmp_path, sales, config={"descent": TINY["descent"]})
    assert study["reproduction"].agrees.isna().all()
    assert "The published values do not apply" in study.publish("article.html").read_text()


def test_the_page_has_the_articles_figures_in_its_order(finished):
    page = (finished.results / "article.html").read_text()
    assert re.findall(r"<b>Figure (\d+)\.", page) == [str(number) for number in range(1, 16)]
    assert "The published values do not apply" in page


@pytest.mark.slow
def test_the_target_makes_only_what_the_article_has(tmp_path, finished):
    workflow = Workflow(tmp_path)
    jobs = workflow.run("article")
    assert jobs["figure"] == 15
    assert not jobs.keys() & {"atlas", "tune", "replicate_cell", "solvers", "report", "model_page"}
    assert "Open results/article.html" in workflow.output
    made = {path.relative_to(workflow.results): each for path, each in workflow.published().items()}
    assert sum(path.suffix == ".png" for path in made) == 15
    assert all((finished.results / path).read_bytes() == each for path, each in made.items())


@pytest.mark.slow
def test_snakemakes_own_listings_explain_the_study(workflow):
    listed = workflow.call("--list-target-rules").splitlines()
    assert "article" in {line.split()[0] for line in listed}
    assert all(re.fullmatch(r"\w+ \(.+\.\)", line) for line in listed)
    graph = workflow.call("article", "--rulegraph")
    rules = set(re.findall(r'label = "(\w+)"', graph))
    assert {"data", "fit", "fixed_tolerance", "figure", "article"} <= rules and len(rules) < 30


@pytest.mark.slow
def test_a_larger_grid_still_has_the_articles(reference):
    betas = [tenths / 10 for tenths in range(1, 10)] + [0.85]
    larger = InProcess(reference.results / "larger", {"descent": {"betas": betas}})
    pd.testing.assert_frame_equal(larger["reproduction"], reference["reproduction"])
