"""Whatever stops a run, running again gives a clean run's tables and keeps the finished cells."""

import os
import resource
import shutil
import signal
import subprocess
import time
from base64 import urlsafe_b64encode
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from helpers import TINY, InProcess, Workflow, plan, table_study
from ridgelab import InputError
from ridgelab.descent.cell import Cell
from ridgelab.reading import source
from ridgelab.workflow import entries, runner, streams

MANY = {
    "descent": {"alphas": {"start": 0.1, "stop": 0.9, "step": 0.1}, "betas": [0.3, 0.5, 0.7, 0.9]}
}


def cells(workflow):
    return {path: inode for path, inode in workflow.cached().items() if "fixed_" in str(path)}


def assert_recovers(workflow):
    kept = cells(workflow)
    workflow.call("--unlock")
    jobs = workflow.run("descent")
    # Snakemake redoes the jobs that were running, of which there is at most one a core.
    assert jobs["fixed_epochs"] + jobs["fixed_tolerance"] <= 72 - len(kept) + 2
    clean = InProcess(workflow.folder / "clean", workflow.config)
    workflow.assert_as_clean({"descent": clean["descent"]})


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill -9"])
@pytest.mark.slow
def test_an_interrupted_run(tmp_path, blow):
    workflow = Workflow(tmp_path)
    workflow.configure(MANY)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    listening = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    command = workflow.command("descent", "--max-jobs-per-timespan", "20/1s")
    with subprocess.Popen(
        command, cwd=tmp_path, start_new_session=True, preexec_fn=listening, **quiet
    ) as run:
        while (
            len(list(tmp_path.glob("results/cache/fixed_*/*/*.parquet"))) < 10
            and run.poll() is None
        ):
            time.sleep(0.01)
        os.killpg(run.pid, blow)
    assert run.returncode != 0 and 8 <= len(cells(workflow)) < 72
    assert not (workflow.results / "tables" / "descent.parquet").exists()
    assert_recovers(workflow)


@pytest.mark.slow
def test_a_kill_just_after_a_write_does_not_hide_the_remaining_work(workflow):
    cell = next(workflow.results.glob("cache/fixed_epochs/*/*.parquet"))
    started = urlsafe_b64encode(bytes(cell.relative_to(workflow.folder))).decode()
    (workflow.folder / ".snakemake" / "incomplete" / started).write_text("{}")
    workflow.configure({"descent": {"tolerance": 0.01}})
    assert workflow.run("tables", "--rerun-incomplete")["fixed_tolerance"] == 4
    workflow.assert_as_clean()


@pytest.mark.slow
def test_a_disk_with_no_room_for_the_data(tmp_path):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    workflow = Workflow(tmp_path)
    workflow.configure(MANY, {"data": {"synthetic": {"rows": 20_000}}})
    output = workflow.call("descent", ok=False, preexec_fn=fill_up)
    assert "File too large" in output and "Traceback" not in output
    left = [path.name for path in workflow.results.glob("cache/**/*") if path.is_file()]
    logs = {path.name: path.read_text() for path in workflow.results.glob("cache/logs/*")}
    assert {name for name in left if not name.startswith(("provenance", "resolved"))} == set(logs)
    failures = [text for text in logs.values() if text and '"rule": "provenance"' not in text]
    assert ["File too large" in text for text in failures] == [True]
    assert_recovers(workflow)


@pytest.mark.slow
def test_a_damaged_cell_is_named_and_then_recomputed(workflow, finished):
    cell = next(workflow.results.glob("cache/fixed_tolerance/*/0.3_0.5.parquet"))
    cell.write_bytes(cell.read_bytes()[:300])
    shutil.rmtree(workflow.results / "cache" / "descent_table")
    output = workflow.call("descent", ok=False)
    assert "0.3_0.5.parquet was damaged" in output and "Traceback" not in output
    assert workflow.run("descent")["fixed_tolerance"] == 1
    workflow.assert_as_clean(finished.tables())


KINDS = {
    "cell.npz": (
        entries.write_value,
        entries.read_value,
        {"epochs": 123, "rungs": np.arange(50)},
    ),
    "rows.parquet": (
        lambda path, matrix: streams.write_stream(path, [(["a", "b"], matrix)]),
        lambda path: np.hstack(list(streams.Stream([path]))),
        np.arange(20.0).reshape(2, 10),
    ),
}


@pytest.mark.parametrize("name", KINDS)
def test_no_flipped_byte_or_swapped_file_is_read_as_data(tmp_path, name):
    write, read, record = KINDS[name]
    write(path := tmp_path / name, record)
    whole, refused = path.read_bytes(), 0
    with pytest.raises(InputError, match="damaged"):
        read(shutil.copyfile(path, tmp_path / f"other{path.suffix}"))
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            np.testing.assert_equal(read(path), record)
        except InputError:
            refused += 1
    assert refused > len(whole) / 2


def test_no_flipped_byte_changes_a_cell(finished, tmp_path):
    def counts():
        cell = runner.read([path], Cell)
        return replace(cell, run=vars(cell.run) | {"steps": cell.run.steps.tolist(), "rungs": []})

    made = next(finished.results.glob("cache/fixed_epochs/*/*.parquet"))
    path = shutil.copyfile(made, tmp_path / made.name)
    whole, right = path.read_bytes(), counts()
    for place in range(0, len(whole), 7):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x01]) + whole[place + 1 :])
        with suppress(InputError):
            assert counts() == right
    with pytest.raises(InputError, match="damaged"):
        runner.read([shutil.copyfile(made, tmp_path / "0.1_0.1.parquet")], Cell)


@pytest.mark.slow
def test_someone_elses_file_is_not_overwritten(tmp_path):
    workflow = Workflow(tmp_path)
    workflow.configure({"results": "."})
    (tmp_path / "report.html").write_text("my thesis")
    assert "report.html was not written by ridgelab" in workflow.call(ok=False)
    assert (tmp_path / "report.html").read_text() == "my thesis"


def test_a_table_edited_after_planning_is_not_filed_under_its_old_hash(tmp_path, sales):
    study = table_study(tmp_path, sales, config={"ridge": TINY["ridge"]})
    plan().key("data", study.config)
    sales.head(30).to_csv(tmp_path / "table.csv", index=False)
    with pytest.raises(InputError, match="changed while"):
        study["ridge_fits"]
    assert not list(study.results.glob("cache/data/*/*"))


def test_a_remembered_digest_notices_an_edit_that_keeps_size_and_time(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(source, "REMEMBERED_FROM", 0)
    (path := tmp_path / "t.csv").write_text("1")
    first, stamp = source.identify(path), path.stat()
    assert source.identify(path) == first
    time.sleep(0.02)
    path.write_text("2")
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert source.identify(path).sha256 != first.sha256
