"""Each edit reruns exactly what it changed, with or without Snakemake's own records."""

import os
import re
from collections import Counter

import pandas as pd
import pytest

pytestmark = pytest.mark.slow

CELLS = {"fixed_epochs", "fixed_tolerance", "roundoff", "replicate_cell"}
CACHED = CELLS | {"data", "decomposition", "fit", "path", "problem", "solvers", "atlas"}
CACHED |= {"resonance", "replicate_problem", "replicate_fit", "design", "matrices", "tune"}
FOR_THE_PAGE = ("columns_table", "diagnosis_table", "lambda_choices_table")
ALWAYS = {"provenance", "report", "all"}


def rerun(workflow, target="tables"):
    """Return the jobs of a full run. Running `target` does just what a dry run says it will."""
    planned = workflow.dry_run()
    workflow.figures = {int(each) for each in re.findall(r"name=(\d+)_", workflow.output)}
    workflow.forget()
    ran = workflow.run(target)
    drawn = ["figure", "report", "model_page", "article_page", "all"]
    drawn += ["examples", "effects_table", "drivers_table"]  # which a line has for its page alone
    # The model's page has some tables made again, from all the rows.
    again = Counter(rule for rule in FOR_THE_PAGE if planned[rule] == 2)
    for_pages = again + Counter({rule: planned[rule] for rule in drawn})
    left_out = for_pages if target == "tables" else Counter()
    assert bool(ran.pop("publish", 0)) == bool(planned.pop("publish", 0))
    assert ran - Counter(["tables"]) == planned - left_out
    assert (workflow.results / "report.html").exists() == (target == "all" or not planned)
    return planned


def numerics(jobs):
    return {rule: count for rule, count in jobs.items() if rule in CACHED}


def test_nothing_runs_after_edits_that_change_nothing(workflow):
    assert not workflow.run()
    workflow.configure(
        {"descent": {"betas": [0.8, 0.5], "tolerance": "1e-3"}, "ridge": {"lambdas": [2.0, 0, 0.5]}}
    )
    workflow.edit_code("errors.py", "suggest", "suggest")
    for path in (*workflow.results.glob("cache/d*/*/*"), *workflow.results.glob("tables/*")):
        os.utime(path)
    assert not rerun(workflow, "all")


def test_forcing_a_finished_job_does_not_hide_an_edit(workflow):
    workflow.configure({"descent": {"tolerance": 0.01}})
    jobs = workflow.run("tables", "--forcerun", "fit")
    assert (jobs["fit"], jobs["fixed_tolerance"]) == (3, 4)
    workflow.assert_as_clean()


def test_adding_a_beta_then_going_back(workflow, finished):
    workflow.configure({"descent": {"betas": [0.5, 0.6, 0.8]}})
    jobs = rerun(workflow, "all")
    new_cells = dict.fromkeys(CELLS, 2) | {"resonance": 1}
    assert numerics(jobs) == new_cells
    assert workflow.figures == {*range(7, 16), 21, 22, 23} and "ridge_fits_table" not in jobs
    workflow.assert_as_clean()

    cached = workflow.cached()
    workflow.configure()
    assert set(rerun(workflow)) == {"all"} and workflow.cached() == cached
    workflow.assert_as_clean(finished.tables())


def test_adding_a_lambda(workflow):
    workflow.configure({"ridge": {"lambdas": [0, 0.5, 2, 7]}})
    assert rerun(workflow, "all") == dict.fromkeys({"fit", "ridge_fits_table", *ALWAYS}, 1)
    workflow.assert_as_clean()


def test_removing_values_and_pruning(workflow):
    cached = workflow.cached()
    workflow.configure({"ridge": {"lambdas": [0, 2]}, "descent": {"alphas": [0.6]}})
    jobs = rerun(workflow)
    assert numerics(jobs) == {} and {"ridge_fits_table", "descent_table"} <= set(jobs)
    workflow.assert_as_clean()

    (mine := next(iter(cached)).with_name("mine.parquet")).write_text("not ridgelab's")
    before = set(workflow.results.glob("cache/*/*/*"))
    said, gone = workflow.call("prune"), [path for path in before if not path.exists()]
    assert f"Removed {len(gone)} cache files" in said
    numeric = [path.stem for path in gone if path.parts[-3] in CACHED]
    assert len(numeric) == 7 and set(numeric) == {"0.5", "0.3_0.5", "0.3_0.8"}
    assert len(list(workflow.results.glob("cache/descent_table/*"))) == 1
    assert mine.exists() and not workflow.dry_run("tables")


def test_changing_the_tolerance(workflow):
    workflow.configure({"descent": {"tolerance": 0.01}})
    jobs = rerun(workflow)
    assert set(numerics(jobs)) == CELLS - {"fixed_epochs"} | {
        "atlas",
        "resonance",
        "solvers",
        "tune",
    }
    assert not workflow.figures & {2, 9, 12, 19}
    workflow.assert_as_clean()


def test_changing_the_seed(workflow, finished):
    workflow.configure({"data": {"synthetic": {"seed": 1}}})
    assert rerun(workflow) == {r: n for r, n in finished.jobs.items() if r != "publish"}
    workflow.assert_as_clean()


def test_editing_a_figure(workflow, finished):
    workflow.edit_code("report/figures/methods.py", "What each method pays", "The price")
    assert rerun(workflow, "all") == {"figure": 3} | dict.fromkeys(ALWAYS, 1)
    assert workflow.figures == {25, 26, 27}
    assert "The price" in (workflow.results / "figures" / "25_solvers.svg").read_text()
    workflow.assert_as_clean(finished.tables())


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        (
            "exact.py",
            "slack * squared",
            "0.9 * slack * squared",
        ),
        (
            "lanes.py",
            "_sums(builder, pairs, 2))",
            "_sums(builder, builder.fadd(pairs, pairs), 2))",
        ),
    ],
    ids=["kernel", "helper"],
)
def test_editing_compiled_code(workflow, module, old, new):
    # Fill the compiler's cache for this copy of the code first: stale machine code is the danger.
    workflow.edit_code("errors.py", "suggest", "suggest")
    workflow.run("descent", "--forcerun", "fixed_epochs")
    before = workflow.tables()["descent"]
    workflow.edit_code(f"descent/kernels/{module}", old, new)
    assert set(numerics(rerun(workflow))) == CELLS | {"atlas", "resonance", "matrices", "tune"}
    assert not workflow.tables()["descent"].equals(before)
    workflow.assert_as_clean()


def test_from_synthetic_data_to_a_table_and_editing_the_table(workflow, finished, sales):
    source = {"data": {"path": str(path := workflow.folder / "sales.csv"), "target": "y"}}
    sales.to_csv(path, index=False)
    workflow.configure(source)
    jobs = rerun(workflow)
    assert numerics(jobs) == numerics(finished.jobs)
    assert set(range(1, 28)) - workflow.figures == {2, 3, 6}
    assert not list(workflow.results.glob("figures/*"))
    workflow.assert_as_clean()

    path.touch()
    workflow.configure(source, {"ridge": {"lambdas": [0, 0.5, 2, 7]}})
    assert numerics(workflow.dry_run()) == {"fit": 1}

    workflow.configure(source)
    stamp = path.stat()
    path.write_text(path.read_text().replace("north", "south", 1))
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert rerun(workflow) == jobs
    workflow.assert_as_clean()


def test_a_partial_target_leaves_nothing_outdated_and_deletes_nothing_else(workflow):
    mine = [
        workflow.results / name
        for name in ("notes.txt", "figures/mine.png", "tables/mine.parquet", "cache/fit/a.b")
    ]
    for path in mine:
        path.write_text("mine")
    workflow.configure({"ridge": {"select": "gcv"}})
    assert set(workflow.run("descent")) == {"provenance", "publish", "descent"}
    left = {path.name for path in workflow.published()}
    assert not left & {
        "report.html",
        "lambda_choices.parquet",
        "19_criteria.png",
        "19_criteria.svg",
    }
    assert {"13_epochs_map.png", "descent.parquet"} <= left and all(path.exists() for path in mine)


def test_a_file_asked_for_by_name_is_brought_up_to_date(workflow):
    workflow.configure({"descent": {"epochs": 7}})
    workflow.forget()
    workflow.run("results/tables/descent.parquet")
    assert pd.read_parquet(workflow.results / "tables" / "descent.parquet").epochs[0] == 7
