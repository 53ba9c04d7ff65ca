"""One run of the real workflow on a tiny config."""

import json
import subprocess

import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml

from helpers import BIN, ROOT, TINY, Workflow
from ridgelab.cli.launch import snakemake_arguments
from ridgelab.report.catalogue import FIGURES

DESCENT = "mode alpha beta lambda status epochs backtracks grad_norm distance"
PROMISED = {
    "diagnosis": "n_train n_test p rank cond_gram",
    "ridge_fits": "lambda train_mse test_mse loo_mse gcv df "
    "error_norm signal_error_norm null_error_norm",
    "coefficients": "lambda feature value",
    "lambda_choices": "criterion lambda value at_edge",
    "descent": DESCENT,
    "roundoff": f"arithmetic {DESCENT}",
    "atlas": "alpha beta status epochs backtracks",
    "replicates": "seed alpha beta status epochs backtracks",
    "solvers": "method status epochs objective_calls gradient_calls",
    "findings": "id statement verdict evidence",
}


def test_the_tables_have_their_promised_columns_and_are_in_the_manual(finished):
    tables, manual = finished.tables(), (ROOT / "docs" / "tables.md").read_text()
    for name, columns in PROMISED.items():
        assert set(columns.split()) <= set(tables[name]) and len(tables[name]), name
    assert [
        word
        for name, table in tables.items()
        for word in (name, *table)
        if f"`{word}`" not in manual
    ] == []


@pytest.mark.slow
def test_results_do_not_depend_on_cores_or_job_order(finished, workflow):
    assert finished.jobs["fixed_epochs"] == finished.jobs["fixed_tolerance"] == 4
    workflow.assert_as_clean()


def test_every_figure_is_drawn_twice(finished):
    drawn = {path.name for path in (finished.results / "figures").iterdir()}
    names = {name for name in FIGURES if name[0].isdigit()}
    names.remove("28_early_stopping")  # which is for inverse problems
    assert drawn == {f"{name}.{kind}" for name in names for kind in ("png", "svg")}


def test_provenance_is_saved(finished):
    record = json.loads((finished.results / "provenance.json").read_text())
    about = json.loads(
        pq.read_metadata(finished.results / "tables" / "descent.parquet").metadata[b"ridgelab"]
    )
    assert about["format_version"] == 1 and about["data_hash"] == record["data_hash"]
    assert record["versions"]["pandas"] == pd.__version__
    resolved = yaml.safe_load((finished.results / "resolved_config.yaml").read_text())
    assert resolved == record["config"] and resolved["descent"]["lambda"] == 1.2


def test_the_terminal_gets_progress_and_answers(finished):
    assert len(finished.output.splitlines()) < 130 and "Finished jobid" not in finished.output
    for words in (
        "How ill-conditioned",
        "Which λ?",
        "Which (α, β)?",
        "results/report.html",
        " jobs\n",
    ):
        assert words in finished.output


@pytest.mark.slow
def test_snakemakes_own_report(workflow):
    workflow.call("--report", "snakemake.html")
    assert "13_epochs_map.png" in (workflow.folder / "snakemake.html").read_text()


@pytest.mark.slow
def test_the_rate_limit_is_lifted_unless_the_user_sets_one(workflow):
    redo = ["--verbose", "descent", "--forcerun", "descent_table"]
    assert "Submitting maximum" not in workflow.call(*redo)
    assert "Submitting maximum 50 job" in workflow.call(*redo, "--max-jobs-per-timespan", "50/1s")


@pytest.mark.slow
def test_a_bad_config_stops_before_any_job(tmp_path):
    workflow = Workflow(tmp_path)
    workflow.configure({"descent": {"alphas": [1.5]}})
    output = workflow.call(ok=False)
    assert "descent.alphas must be" in output and "Traceback" not in output and len(output) < 500
    assert not workflow.results.exists()


def test_a_bad_table_gets_a_message_and_the_last_results_stay(workflow):
    before = workflow.tables()
    (workflow.folder / "bad.csv").write_text("x,y\n1,2\ntwo,3\n4,5\n")
    workflow.configure({"data": {"path": "bad.csv", "target": "y"}})
    output = workflow.call(ok=False)
    assert "ridgelab: Column 'x' has 'two' in data row 2" in output
    assert "Traceback" not in output and 'File "' not in output
    workflow.assert_as_clean(before)


@pytest.mark.slow
def test_the_command_line_in_any_folder(tmp_path, sales):
    def ridgelab(*arguments):
        return subprocess.run(
            [BIN / "ridgelab", *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    sales.rename(columns={"y": "net: $"}).to_csv(tmp_path / "my sales.csv", index=False)
    assert ridgelab("init").returncode == 0
    assert (tmp_path / "config.yaml").read_text() == (ROOT / "config.yaml").read_text()
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"ridge": TINY["ridge"]}))
    assert "already exists" in ridgelab("init").stderr

    run = ridgelab(
        "run",
        "my sales.csv",
        "--target",
        "net: $",
        "--results",
        "1.10",
        "--config",
        "data.test_fraction=0",
        "ridge",
        "--drop",
        "promo",
    )
    assert run.returncode == 0, run.stderr
    assert pd.read_parquet(tmp_path / "1.10/tables/ridge_fits.parquet")["lambda"].tolist() == [
        0,
        0.5,
        2,
    ]
    assert "40 training rows, 0 test rows and 4 features" in run.stdout
    assert (
        "Wrote 40 predictions"
        in ridgelab("predict", "1.10", "my sales.csv", "--output", "p.csv").stdout
    )
    sales.to_csv(tmp_path / "commas.csv", sep=";", decimal=",")
    first = (tmp_path / "p.csv").read_text()
    assert ridgelab("predict", "1.10", "commas.csv", "--output", "p.csv").returncode == 0
    assert (tmp_path / "p.csv").read_text() == first
    assert (
        ridgelab(
            "run", "-n", "commas.csv", "--target", "y", "--config", "data.missing=?"
        ).returncode
        == 0
    )


@pytest.mark.parametrize(
    ("target", "words", "table", "all_cores"),
    [
        (None, [], None, True),
        (None, ["ridge", "-c4"], None, False),
        (None, ["results/tables/descent.parquet"], None, True),
        (None, ["a.csv", "--profile", "profiles/slurm"], "a.csv", False),
        ("y", ["-n", "--cores", "2", "a.xlsx"], "a.xlsx", False),
        ("y", ["a.dat", "ridge"], "a.dat", True),
    ],
)
def test_a_table_is_told_from_snakemakes_arguments(target, words, table, all_cores):
    line = " ".join(snakemake_arguments({"target": target} if target else {}, None, words))
    assert (f'"path": "{table}"' in line) if table else ('"path"' not in line)
    assert ("--cores all" in line) == all_cores
