"""Nothing that a user has is lost, and a long run can be watched and stopped."""

import signal
import subprocess
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from helpers import TINY, InProcess, Workflow, merged
from ridgelab.report.cautions import cautions

pytestmark = pytest.mark.slow


def test_a_bare_run_repeats_the_table_or_says_how_to(tmp_path, sales):
    workflow = Workflow(tmp_path)
    (tmp_path / "config.yaml").rename(tmp_path / "my.yaml")
    sales.to_csv(tmp_path / "t.csv", index=False)
    workflow.ridgelab("run", "t.csv", "--target", "y", "--configfile", "my.yaml", "ridge")
    before = workflow.published()
    assert "Repeating the study of t.csv" in workflow.ridgelab("run", "ridge")
    assert "Repeating" in workflow.ridgelab("run", "-n", f"-d{tmp_path}")
    (elsewhere := Workflow(tmp_path / "sub")).folder.joinpath("config.yaml").unlink()
    sales.head(20).to_csv(tmp_path / "sub" / "t.csv", index=False)
    assert "another file" in elsewhere.ridgelab("run", "--results", "../results", ok=False)
    (tmp_path / "my.yaml").rename(tmp_path / "config.yaml")
    assert "--configfile results/resolved_config.yaml" in workflow.ridgelab("run", ok=False)
    assert workflow.published() == before
    workflow.ridgelab("run", "--synthetic", "ridge")
    assert workflow.tables()["diagnosis"].p[0] == 6


@pytest.mark.parametrize("fault", ["problem", "figure"])
def test_a_run_that_fails_late_leaves_the_last_set_whole(workflow, sales, fault):
    before = workflow.published()
    sales.to_csv(workflow.folder / "t.csv", index=False)
    edit = {"descent": {"lambda": -1e9 if fault == "problem" else 1}}
    workflow.configure({"data": {"path": "t.csv", "target": "y"}}, edit)
    if fault == "figure":
        workflow.edit_code("report/figures/histories.py", "chart.panels(2)", "1 / 0")
    targets = ["tables", "results/figures/15_roundoff.png", "--keep-going"]
    assert ("no minimum" in workflow.call(*targets, ok=False)) == (fault == "problem")
    assert len(list(workflow.results.glob("cache/model_table/*/model.parquet"))) == 2
    assert workflow.published() == before


def test_a_run_never_reads_its_own_output(workflow):
    before = workflow.published()
    (workflow.folder / "link.parquet").symlink_to("results/tables/atlas.parquet")
    for table in ("results/tables/atlas.parquet", "link.parquet"):
        output = workflow.ridgelab("run", table, "--target", "epochs", ok=False)
        assert "which this run would replace" in output and workflow.published() == before


@pytest.mark.parametrize("arithmetic", ["exact", "float64"])
def test_long_runs_go_in_stages_that_change_nothing(tmp_path, monkeypatch, arithmetic):
    config = merged(TINY, {"descent": {"arithmetic": arithmetic, "epochs": 300}})
    names = ("descent", "histories", "demonstration", "demonstration_weights", "dynamics")
    whole = [InProcess(tmp_path / "whole", config)[name] for name in names]
    monkeypatch.setattr("ridgelab.descent.run.STAGE", 37)
    assert whole[0].epochs.max() > 3 * 37
    for name, table in zip(names, whole, strict=True):
        pd.testing.assert_frame_equal(
            InProcess(tmp_path / "staged", config)[name], table, rtol=1e-12
        )


def test_memory_does_not_grow_with_epochs(tmp_path, monkeypatch):
    def peak(epochs):
        descent = {"alphas": [0.3], "betas": [0.5], "initial_step": 1e-9, "max_epochs": epochs}
        study = InProcess(tmp_path, TINY, {"descent": descent})
        tracemalloc.start()
        assert study["demonstration"].epoch.max() == study["dynamics"].epochs[0] == epochs
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    monkeypatch.setattr("ridgelab.descent.run.STAGE", 10_000)
    peak(10)
    assert peak(600_000) < 1.3 * peak(60_000)


def test_a_long_job_is_named_and_ctrl_c_does_not_wait_for_it(tmp_path):
    workflow = Workflow(tmp_path)
    workflow.edit_code(
        "regression/decomposition.py",
        "    factors =",
        "    __import__('time').sleep(9999)\n    factors =",
    )
    workflow.edit_code("workflow/console.py", "PATIENCE = 5.0", "PATIENCE = 0.5")
    listening = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True, "preexec_fn": listening}
    with subprocess.Popen(workflow.command("ridge"), **options) as run:
        try:
            assert any("jobs, now decomposition" in line for line in run.stderr)
            run.send_signal(signal.SIGINT)
            assert run.wait(120) != 0
        finally:
            run.kill()
    assert not list(tmp_path.glob(".snakemake/locks/*"))


def test_the_jacobi_svd_lets_other_threads_run():
    from ctypes import _FUNCFLAG_PYTHONAPI

    from ridgelab.numerics import rank

    tall = np.random.default_rng(0).normal(size=(9, 4)) * [1, 1e-9, 1e9, 1]
    u, sigma, v = rank.jacobi_svd(tall)
    np.testing.assert_allclose(u * sigma @ v.T, tall, rtol=1e-10)
    assert not rank._DGEJSV._flags_ & _FUNCFLAG_PYTHONAPI


def test_replicates_are_cut_to_their_minutes_and_the_run_says_so(tmp_path, capsys):
    study = InProcess(tmp_path, TINY, {"replicates": {"seeds": 30, "max_minutes": 0.001}})
    part = study["workload"].set_index("part").loc["replicates"]
    assert 0 < part.run < part.asked == 30
    assert (
        study["replicates"].seed.nunique() == study["replicate_lambdas"].seed.nunique() == part.run
    )
    (said,) = cautions({"workload": study["workload"]})
    assert said.startswith(f"Only {part.run:.0f} of the 30") and said in capsys.readouterr().err
    none = InProcess(tmp_path, TINY, {"replicates": {"max_minutes": 1e-9}})
    assert "Only 0 of the 3" in none.publish("report.html").read_text()
