"""An edit reruns what it can change and nothing else. test_reruns.py has the long list of them."""

import json
import os
import subprocess
import sys

import pytest

from helpers import ROOT, TINY, Workflow

PRINT_KEYS = """
import json, sys
from pathlib import Path
from helpers import InProcess, plan

steps = plan(Path(sys.argv[1]))
studies = [InProcess(Path("results"), config) for config in json.loads(sys.argv[2])]
print(json.dumps([{file.step: file.key for file in steps.used(s.config)} for s in studies]))
"""


def keys(workflow, *configs):
    """Return, for each config, the key of every step that it uses, by the workflow's own code."""
    folders = [str(workflow.code / "workflow"), str(ROOT / "tests")]
    printed = subprocess.check_output(
        [sys.executable, "-c", PRINT_KEYS, workflow.code, json.dumps(configs)],
        cwd=workflow.folder,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(folders)},
    )
    return json.loads(printed)


def test_a_new_lambda_runs_one_fit_and_going_back_runs_none(workflow, finished):
    target = "results/tables/ridge_fits.parquet"
    workflow.forget()
    assert not workflow.run()

    workflow.configure({"ridge": {"lambdas": [0, 0.5, 2, 7]}})
    jobs = workflow.run(target)
    assert jobs.keys() == {"fit", "ridge_fits_table", "provenance", "publish"}
    assert jobs["fit"] == 1
    assert workflow.tables()["ridge_fits"]["lambda"].tolist() == [0, 0.5, 2, 7]

    workflow.configure()
    assert workflow.run("tables").keys() == {"publish", "tables"}
    workflow.assert_as_clean(finished.tables())


@pytest.mark.slow
def test_a_date_pattern_is_in_a_tables_keys_and_in_none_of_the_synthetic_study(tmp_path, sales):
    workflow = Workflow(tmp_path)
    sales.to_csv(tmp_path / "sales.csv", index=False)
    table = TINY | {"data": {"path": "sales.csv", "target": "y"}}
    synthetic_before, table_before = keys(workflow, TINY, table)
    workflow.edit_code("reading/columns/dates.py", "|may|", "|may|mai|")
    synthetic_after, table_after = keys(workflow, TINY, table)
    assert {"data", "fit", "fixed_epochs", "report"} <= synthetic_before.keys()
    assert synthetic_after == synthetic_before
    for step in ("data", "fit", "fixed_epochs"):
        assert table_after[step] != table_before[step]


@pytest.mark.slow
def test_a_misspelt_argument_in_a_rule_is_an_error(tmp_path, sales):
    workflow = Workflow(tmp_path)
    sales.to_csv(tmp_path / "sales.csv", index=False)
    source = {"path": "sales.csv", "target": "y"}
    workflow.configure({"data": source, "ridge": {"unpenalized": ["price"]}})
    workflow.edit_code("../rules/data.smk", "unpenalized=", "unpenalised=")
    output = workflow.call("model_table", ok=False)
    assert "A rule passes 'unpenalised'" in output
    assert "Did you mean 'unpenalized'?" in output
    assert not workflow.tables()
