"""Both cluster profiles, against a real SLURM."""

import os
import re
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from helpers import ROOT, Workflow, require

pytestmark = pytest.mark.slow
SLURM = ["bash", str(ROOT / "tests" / "slurm.sh")]


@pytest.fixture(params=["slurm", "cluster-generic"])
def submit(request, tmp_path):
    require(shutil.which("slurmctld") and os.geteuid() == 0, "SLURM is absent, or needs root")
    workflow = Workflow(tmp_path)
    profile = ["--profile", str(ROOT / "profiles" / request.param)]

    def call(*words, inside=(), **options):
        return workflow.call(*words, *profile, cores=None, prefix=[*SLURM, *inside], **options)

    return workflow, call


def test_a_cluster_gives_the_local_tables_in_few_submissions(submit):
    workflow, call = submit
    output = call("tables", "--slurm-keep-successful-logs")
    workflow.assert_as_clean()
    # Ten jobs go alone. The 23 cells and tunings travel in groups, and trivial jobs stay local.
    assert 11 <= len(re.findall("(?i)submitted.*jobid", output)) <= 13
    logs = [
        *workflow.folder.glob(".snakemake/slurm_logs/group*/*"),
        *workflow.folder.glob(".snakemake/log/cluster-*"),
    ]
    assert logs and max(log.read_text().count("Building DAG") for log in logs) <= 2


def test_a_cell_off_the_grid_runs_on_a_node_and_its_seconds_are_kept(submit):
    workflow, call = submit
    call(cell := "results/cells/fixed_tolerance/0.65_0.85.parquet")
    assert pd.read_parquet(workflow.folder / cell).status.tolist() == ["converged"]
    jobs = pd.read_parquet(workflow.results / "cache" / "jobs.parquet").set_index("rule")
    assert jobs.wildcards["fixed_tolerance"] == "alpha=0.65, beta=0.85"
    assert "Nothing to be done" in call(cell)


def test_a_refusal_on_a_node_reaches_the_terminal(submit):
    workflow, call = submit
    (workflow.folder / "bad.csv").write_text("x,y\n1,2\ntwo,3\n4,5\n")
    workflow.configure({"data": {"path": "bad.csv", "target": "y"}})
    assert "ridgelab: Column 'x' has 'two' in data row 2" in call("ridge", ok=False)


# Runs its arguments twice. The first time, it presses Ctrl-C once a job is under way on the node.
INTERRUPT_THEN_REPEAT = """
import os, pathlib, signal, subprocess, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)
with subprocess.Popen(sys.argv[1:], start_new_session=True) as run:
    while run.poll() is None and not pathlib.Path("started").exists():
        time.sleep(0.1)
    os.killpg(run.pid, signal.SIGINT)
states = subprocess.check_output(["squeue", "--noheader", "--states=all", "--format=%T"], text=True)
assert states.split() in (["CANCELLED"], ["COMPLETING"]), states
subprocess.run(sys.argv[1:], check=True)
"""


def test_ctrl_c_cancels_the_job_and_the_next_run_does_it(submit):
    workflow, call = submit
    hang_once = (
        "    if not (marker := __import__('pathlib').Path('started')).exists():\n"
        "        marker.touch()\n"
        "        __import__('time').sleep(600)\n"
    )
    workflow.edit_code("design/synthetic.py", "    drawn =", f"{hang_once}    drawn =")
    call("data", inside=[sys.executable, "-c", INTERRUPT_THEN_REPEAT])
    assert list(workflow.results.glob("cache/data/*/rows.parquet"))


def test_a_job_that_the_scheduler_kills_ends_the_run(tmp_path):
    require(shutil.which("slurmctld") and os.geteuid() == 0, "SLURM is absent, or needs root")
    workflow = Workflow(tmp_path)
    cancel = "os = __import__('os'); os.system('scancel --full --signal=KILL $SLURM_JOB_ID')"
    workflow.edit_code("design/synthetic.py", "    drawn =", f"    {cancel}\n    drawn =")
    profile = ["--profile", str(ROOT / "profiles" / "cluster-generic")]
    assert "Error in rule data" in workflow.call(
        "ridge", *profile, cores=None, prefix=SLURM, ok=False
    )


def test_shards_go_to_slurm_with_their_own_memory_and_a_killed_job_costs_only_its_shard(tmp_path):
    require(shutil.which("slurmctld") and os.geteuid() == 0, "SLURM is absent, or needs root")
    workflow, random = Workflow(tmp_path), np.random.default_rng(0)
    (tmp_path / "parts").mkdir()
    for name, rows in (("a", 100), ("b", 400_000)):
        frame = pd.DataFrame(random.normal(size=(rows, 10))).add_prefix("x")
        frame.assign(y=frame.x0 + random.normal(size=rows)).to_parquet(
            tmp_path / f"parts/{name}.pq"
        )
    workflow.configure({"data": {"path": "parts", "target": "y", "test_fraction": 0}})
    kill = (
        "os = __import__('os'); len(survey.rows) == 100 and os.path.exists('kill') and os.abort()"
    )
    workflow.edit_code("design/sketch.py", "    chosen = Sel", f"    {kill}\n    chosen = Sel")
    words = ["model_table", "--keep-going", "--profile", str(ROOT / "profiles" / "slurm")]
    generic = [*words[:-1], str(ROOT / "profiles" / "cluster-generic")]
    (tmp_path / "kill").touch()
    workflow.call(*generic, cores=None, prefix=SLURM, ok=False)
    (tmp_path / "kill").unlink()
    ran = workflow.run(*words, cores=None, prefix=SLURM)
    assert (ran["data"], ran["sketch"], ran["leave_out"]) == (0, 1, 2)
    log = next(tmp_path.glob(".snakemake/log/*.snakemake.log")).read_text()
    asked = re.findall(r"rule leave_out:.*?mem_mb=(\d+)", log, re.S)
    assert sorted(map(int, asked)) == [800, 817]
    model = workflow.tables()["model"].set_index("feature").ridge
    assert model.x0 == pytest.approx(1, abs=0.01)


def test_each_shards_part_of_a_logistic_pass_is_submitted(tmp_path):
    require(shutil.which("slurmctld") and os.geteuid() == 0, "SLURM is absent, or needs root")
    workflow, random = Workflow(tmp_path), np.random.default_rng(0)
    (tmp_path / "parts").mkdir()
    for name in "ab":
        x = random.normal(size=5000)
        table = pd.DataFrame({"x": x, "y": x + random.logistic(size=5000) > 0})
        table.to_parquet(tmp_path / f"parts/{name}.pq")
    keys = {"path": "parts", "target": "y", "family": "binomial", "test_fraction": 0}
    workflow.configure({"data": keys})
    workflow.edit_code("design/dataset.py", "MOST_HELD = 20_000_000", "MOST_HELD = 0")
    workflow.edit_code("design/dataset.py", "STREAMED = 100_000", "STREAMED = 0")
    workflow.edit_code("workflow/planning/sharding.py", "OUT_MB = 50", "OUT_MB = 0")
    workflow.edit_code("workflow/planning/sharding.py", "ROUNDS = 13", "ROUNDS = 2")
    profile = "--profile", str(ROOT / "profiles" / "slurm")
    assert workflow.run("model_table", *profile, cores=None, prefix=SLURM)["newton_pass"] == 4
    sums = workflow.results.glob("cache/newton_pass/*/sums.npz")
    assert sum("gradient" in np.load(each) for each in sums) == 2
    assert workflow.tables()["model"].ridge[1] == pytest.approx(1, abs=0.1)
