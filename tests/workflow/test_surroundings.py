"""Whatever is set up around a run: profiles, Numba's cache, a matplotlibrc, another folder."""

import os
import shutil
import subprocess
import sys

import pytest

from helpers import BIN, ROOT, Workflow

pytestmark = pytest.mark.slow

DESCEND = (
    "import ridgelab; print(ridgelab.descend([[1], [2]], [1, 3], lam=1, alpha=.5, beta=.5).status)"
)


def test_a_sites_throttle_and_memory_cap_hold(workflow):
    (workflow.folder / "site").mkdir()
    profile = "max-jobs-per-timespan: 50/1s\nresources: [mem_mb=4321]\n"
    (workflow.folder / "site" / "config.yaml").write_text(profile)
    output = workflow.call("descent", "-R", "descent_table", "--verbose", "--profile", "site")
    assert "Submitting maximum 50 job" in output and '"mem_mb", 4321' in output


def test_folders_called_default_change_nothing(tmp_path):
    workflow = Workflow(tmp_path)
    (tmp_path / "profiles" / "default").mkdir(parents=True)
    (tmp_path / "profiles" / "default" / "config.yaml").write_text("latency-wait: 7\n")
    assert "spawned job" not in workflow.call("descent", "--verbose")
    (tmp_path / "default").mkdir()
    assert "Which λ?" in workflow.ridgelab("run", "ridge")


def test_a_table_is_found_from_where_it_was_typed(tmp_path, sales):
    workflow = Workflow(tmp_path)
    sales.to_csv(tmp_path / "t.csv", index=False)
    workflow.ridgelab("run", "t.csv", "--target", "y", "--directory", "out", "model_table")
    assert (tmp_path / "out" / "results" / "tables" / "model.parquet").exists()
    output = workflow.call("-d", "out", "--config", "data={path: t.csv, target: y}", ok=False)
    assert f"no file 't.csv' in {tmp_path / 'out'}" in output and "Traceback" not in output
    assert "no file 'no.yaml'" in workflow.ridgelab("run", "--configfile", "no.yaml", ok=False)


def test_a_matplotlibrc_does_not_reach_the_figures(workflow):
    before = workflow.published()
    rc = "text.usetex: True\nsavefig.bbox: tight\nlines.marker: x\nfigure.facecolor: red\n"
    (workflow.folder / "matplotlibrc").write_text(rc)
    figures = ["results/figures/13_epochs_map.png", "results/figures/19_criteria.svg"]
    assert workflow.run(*figures, "--forcerun", "figure")["figure"] == 2
    assert workflow.published() == before


def test_compiled_code_stays_out_of_the_installation_whatever_its_cache_suffers(tmp_path):
    def descend(cache, **environment):
        given = {"NUMBA_CACHE_DIR": str(cache), "PYTHONPATH": str(tmp_path / "installed")}
        command = [sys.executable, "-c", DESCEND]
        assert (
            subprocess.check_output(command, env=os.environ | given | environment) == b"converged\n"
        )

    bare = shutil.ignore_patterns("__pycache__")
    shutil.copytree(
        ROOT / "workflow" / "ridgelab", tmp_path / "installed" / "ridgelab", ignore=bare
    )
    (tmp_path / "a file").touch()
    descend(tmp_path / "a file" / "unwritable")
    assert not list(tmp_path.rglob("*.nb?"))

    descend(cache := tmp_path / "cache")
    for index in (indices := list(cache.rglob("*.nbi"))):
        index.write_bytes(b"")
    descend(cache)
    assert indices and all(index.stat().st_size for index in indices)

    descend(cache, NUMBA_CPU_NAME="generic")
    assert len(list(cache.iterdir())) == 2


def test_an_ascii_locale_gets_the_summary(tmp_path, sales):
    workflow = Workflow(tmp_path)
    sales.rename(columns={"ads": "广告"}).to_csv(tmp_path / "t.csv", index=False)
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    commands = [
        ([BIN / "ridgelab", "fit", "t.csv", "--target", "y"], "Which \\u03bb?"),
        ([BIN / "ridgelab", "predict", "results", "t.csv", "--output", "p.csv"], "Wrote 40"),
        ([BIN / "ridgelab", "fit", "--help"], "--target"),
        (workflow.command("article"), "Which \\u03bb?"),
    ]
    for command, words in commands:
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | plain, capture_output=True)
        assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr
        assert words in done.stdout.decode("ascii")


def test_a_run_that_ends_leaves_the_locks_of_another_results_folder(tmp_path):
    workflow = Workflow(tmp_path)
    wait = "while not __import__('os').path.exists('go'): __import__('time').sleep(0.1)"
    workflow.edit_code("regression/decomposition.py", "    factors =", f"    {wait}\n    factors =")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(workflow.command("ridge"), cwd=tmp_path, **quiet) as first:
        try:
            assert any("now decomposition" in line for line in first.stderr)
            workflow.call("data", "--config", "results=other")
            assert "cannot be locked" in workflow.call("ridge", ok=False)
        finally:
            (tmp_path / "go").touch()
        first.stderr.read()
    assert first.returncode == 0 and not list(tmp_path.glob(".snakemake/locks/*"))
