"""What a run replaces or outdates moves to results/earlier, and nothing else does."""

import shutil

import pandas as pd
import pytest

from helpers import Workflow
from ridgelab import load_model

FIGURE = "results/figures/01_demonstration.png"


def moved(workflow, number):
    folder = workflow.results / "earlier" / str(number)
    files = filter(lambda path: path.is_file() and path.name[0] != ".", folder.rglob("*"))
    return {workflow.results / path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.slow
def test_what_an_edit_outdates_is_moved_and_going_to_and_fro_adds_no_copies(workflow):
    before = workflow.published()
    edit = {"descent": {"epochs": 7}}
    workflow.configure(edit)
    workflow.run("descent")
    kept = {path: each for path, each in workflow.published().items() if before[path] == each}
    assert kept | moved(workflow, 1) == before and not kept.keys() & moved(workflow, 1).keys()
    assert workflow.results / "model.html" in kept
    (line,) = (line for line in workflow.output.splitlines() if "earlier" in line)
    assert f"Moved {len(before) - len(kept)} earlier outputs" in line
    assert "report.html" in line and "results/earlier/1" in line

    for edits in ([], [edit], []):
        workflow.configure(*edits)
        workflow.run("descent")
    assert sorted(path.name for path in (workflow.results / "earlier").iterdir()) == ["1", "2"]


@pytest.mark.slow
@pytest.mark.parametrize("target", ["all", "results/tables/descent.parquet"])
def test_an_output_that_the_user_edited_is_moved(workflow, target):
    before = workflow.published()
    table = workflow.results / "tables" / "descent.parquet"
    pd.read_parquet(table).assign(mine=1).to_parquet(table)
    page = workflow.results / "report.html"
    page.write_text(page.read_text().replace("Findings", "My findings"))
    edited = {path: path.read_bytes() for path in (table, page)}
    workflow.run(target)
    assert moved(workflow, 1) == edited
    assert workflow.published()[table] == before[table]
    assert "report.html and tables/descent.parquet to results/earlier/1" in workflow.output


@pytest.mark.slow
def test_one_figure_after_a_new_seed_loses_nothing_and_prune_clears_it(workflow):
    before = workflow.published()
    workflow.configure({"data": {"synthetic": {"seed": 1}}})
    workflow.run(FIGURE)
    assert moved(workflow, 1) == before

    (mine := workflow.results / "earlier" / "1" / "notes.txt").write_text("mine")
    assert f"{len(before)} earlier outputs" in workflow.call("prune")
    assert moved(workflow, 1).keys() == {workflow.results / mine.name}
    assert not workflow.run(FIGURE)


@pytest.mark.slow
def test_a_second_fit_names_the_first_model_which_still_predicts(tmp_path, sales):
    def predicted(results):
        workflow.ridgelab("predict", results, "t.csv", "--output", "p.csv")
        return pd.read_csv(tmp_path / "p.csv").prediction.tolist()

    workflow = Workflow(tmp_path)
    (tmp_path / "config.yaml").unlink()
    sales.to_csv(tmp_path / "t.csv", index=False)
    assert "earlier" not in workflow.ridgelab("fit", "t.csv", "--target", "y")
    first = predicted("results")
    assert "the model of 'y'" in workflow.ridgelab("fit", "t.csv", "--target", "ads")
    assert predicted("results/earlier") == predicted("results/earlier/1") == first
    assert predicted("results") != first
    assert load_model(tmp_path / "results/earlier/1").predict(sales) == pytest.approx(first)

    workflow.ridgelab("fit", "t.csv", "--target", "price")
    (tmp_path / "results/earlier/1/notes.txt").touch()
    assert predicted("results/earlier") == predicted("results/earlier/2") != first

    table = "results/earlier/1/tables/residuals.parquet"
    assert "Copy it elsewhere" in workflow.ridgelab("run", table, "--target", "row", ok=False)


@pytest.mark.slow
def test_a_users_own_files_in_like_places_are_neither_moved_nor_pruned(workflow):
    mine = [workflow.results / name for name in ("earlier/1/report.html", "fits/0.5.parquet")]
    for path in mine:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
    workflow.configure({"descent": {"epochs": 7}})
    workflow.run("descent")
    assert "results/earlier/2" in workflow.output
    workflow.call("prune")
    assert "not written by ridgelab" in workflow.call("results/fits/0.5.parquet", ok=False)
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert not (workflow.results / "earlier" / "2").exists()


@pytest.mark.slow
def test_current_outputs_stay_though_the_cache_was_deleted(workflow):
    before = workflow.published()
    shutil.rmtree(workflow.results / "cache")
    workflow.run("results/fits/2.5.parquet")
    assert before.items() <= workflow.published().items()
    assert not (workflow.results / "earlier").exists()


@pytest.mark.slow
def test_a_damaged_twin_moves_nothing(workflow):
    before = workflow.published()
    next(workflow.results.glob("cache/atlas_table/*/atlas.parquet")).write_text("cut")
    said = workflow.call(ok=False)
    assert said.count("was damaged") == 1 and "user request" not in said
    assert workflow.published() == before
    workflow.run()
    assert workflow.published() == before


@pytest.mark.slow
@pytest.mark.parametrize("also", [[], ["results/cells/fixed_tolerance/0.3_0.5.parquet"]])
def test_what_a_forced_job_changes_is_published(tmp_path, also):
    workflow = Workflow(tmp_path)
    read = 'float(__import__("pathlib").Path("alpha").read_text())'
    workflow.edit_code(
        "descent/cell.py", "    cell = run_cell(", f"    alpha *= {read}\n    cell = run_cell("
    )
    for factor in (1, 0.5):
        (tmp_path / "alpha").write_text(str(factor))
        workflow.run("descent", *also, "--forcerun", "fixed_tolerance")
        assert workflow.tables()["descent"].alpha.iloc[-1] == 0.6 * factor
