"""Every job's Parquet is a table, and a cell or a fit can be asked for by its name."""

import duckdb
import numpy as np
import pandas as pd
import pytest

from helpers import InProcess, table_study
from ridgelab import load_history
from ridgelab.workflow import streams

CELL = "results/cells/fixed_tolerance/0.65_0.85.parquet"
FIT = "results/fits/2.5.parquet"


def only(results, pattern):
    (path,) = results.glob(f"cache/{pattern}")
    return path


def test_every_cached_file_is_what_its_suffix_says(finished):
    files = list(finished.results.glob("cache/*/*/*"))
    for path in files:
        if path.suffix == ".parquet":
            assert not {"parts", "values"} & set(pd.read_parquet(path)), path
        elif path.suffix == ".npz":
            with np.load(path) as archive:
                assert all(archive[name] is not None for name in archive)
    assert {path.suffix for path in files} == {
        *(".parquet", ".npz", ".png", ".svg", ".html", ".json", ".yaml")
    }
    with np.load(only(finished.results, "problem/*/problem.npz")) as problem:
        assert problem["start"].shape == (6,)


def test_duckdb_reads_the_cells_as_the_table_descent(finished):
    pattern = finished.results / "cache/fixed_tolerance/*/*.parquet"
    cells = duckdb.sql(f"SELECT * FROM '{pattern}' ORDER BY alpha, beta").df()
    descent = finished.tables()["descent"].query("mode == 'fixed_tolerance'")
    assert list(cells) == [*descent, "steps"]
    assert cells.drop(columns="steps").to_dict("list") == descent.to_dict("list")
    assert cells.steps.map(len).tolist() == descent.epochs.tolist()
    history, _ = load_history(finished.results, "fixed_tolerance", 0.3, 0.5)
    np.testing.assert_array_equal(cells.steps[0], history.step.dropna())


def test_the_data_and_a_fit_are_the_tables_that_numpy_would_have(finished):
    data = pd.read_parquet(only(finished.results, "data/*/rows.parquet"))
    assert list(data) == ["x1", "x2", "x3", "x4", "x5", "x6", "y", "(weight)"] and len(data) == 40
    x, y = data.iloc[:28, :6].to_numpy(), data.y[:28]
    fit = pd.read_parquet(only(finished.results, "fit/*/0.5.parquet"))
    assert list(fit) == ["lambda", "feature", "value"] and fit.feature.tolist() == list(data)[:6]
    np.testing.assert_allclose(fit.value, np.linalg.solve(x.T @ x + 0.5 * np.eye(6), x.T @ y))


@pytest.mark.parametrize("most", [1000, 2])
def test_a_users_table_is_stored_under_its_own_names(tmp_path, sales, monkeypatch, most):
    monkeypatch.setattr(streams, "MOST_COLUMNS", most)
    study = table_study(tmp_path, sales)
    assert study["diagnosis"].n_train[0] == 40
    data = pd.read_parquet(only(study.results, "data/*/rows.parquet"))
    if most == 2:
        data = data.pivot(index="row", columns="column", values="value")
    assert set(data) == {*sales, "(weight)"}
    np.testing.assert_array_equal(data[["price", "ads", "y"]], sales[["price", "ads", "y"]])


def test_each_jobs_seconds_are_in_a_table(finished):
    jobs = pd.read_parquet(finished.results / "cache" / "jobs.parquet")
    ran = {rule: count for rule, count in finished.jobs.items() if rule not in ("all", "publish")}
    assert jobs.rule.value_counts().to_dict() == ran
    assert "alpha=0.3, beta=0.5" in set(jobs.wildcards) and (jobs.seconds > 0).all()


def test_one_job_publishes_a_whole_target(finished):
    assert finished.jobs["publish"] == 1


@pytest.mark.slow
def test_a_cell_off_the_grid_and_a_fit_are_made_by_name_and_are_never_stale(workflow):
    def assert_right(config):
        named = {"descent": {"alphas": [0.65], "betas": [0.85]}, "ridge": {"lambdas": [2.5]}}
        clean = InProcess(workflow.folder / "clean", config, named)
        cell = pd.read_parquet(workflow.folder / CELL).drop(columns="steps")
        assert cell.iloc[0].to_dict() == clean["descent"].iloc[1].to_dict()
        pd.testing.assert_frame_equal(pd.read_parquet(workflow.folder / FIT), clean["coefficients"])

    before = workflow.published()
    assert workflow.run(CELL, FIT) == {"fixed_tolerance": 1, "fit": 1, "publish": 2}
    assert_right(workflow.config)
    assert before.items() <= workflow.published().items()
    assert not (workflow.results / "earlier").exists()

    workflow.configure({"descent": {"tolerance": 0.01}})
    workflow.run("ridge")
    assert (workflow.folder / FIT).exists() and not (workflow.folder / CELL).exists()
    workflow.configure({"data": {"synthetic": {"seed": 1}}})
    workflow.run(CELL, FIT)
    assert_right(workflow.config)


@pytest.mark.slow
def test_any_spelling_of_a_number_names_the_same_job_and_prune_keeps_it(workflow):
    names = ["results/fits/2.parquet", "results/cells/fixed_epochs/.30_5e-1.parquet"]
    assert workflow.run(*names).keys() == {"publish"}
    workflow.ridgelab("run", FIT, negative := "results/fits/-1e-3.parquet")
    assert set(pd.read_parquet(workflow.folder / negative)["lambda"]) == {-0.001}
    workflow.call("prune")
    assert not workflow.run(FIT, *names)


@pytest.mark.slow
def test_a_fit_that_has_no_rows_says_why(workflow, sales):
    sales.assign(y=sales.index % 4).to_csv(workflow.folder / "t.csv", index=False)
    workflow.configure({"data": {"path": "t.csv", "target": "y", "family": "poisson"}})
    assert "-1.parquet has no rows. No fit was found" in workflow.call("results/fits/-1.parquet")


@pytest.mark.slow
def test_a_cell_that_cannot_be_is_refused_by_its_name(workflow):
    output = workflow.call("results/cells/fixed_epochs/1.5_0.5.parquet", ok=False)
    assert "1.5_0.5.parquet cannot be made" in output and "between 0 and 1" in output
    assert "Traceback" not in output
