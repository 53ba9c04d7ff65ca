"""The conda environment, and the oldest versions that pyproject.toml allows, each built anew."""

import os
import shutil
import subprocess
import tomllib

import pandas as pd
import pytest
import yaml

from helpers import ROOT, require

pytestmark = pytest.mark.slow


def oldest(folder):
    """Write an environment with the least version of Python and of each dependency."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = [each.partition(",")[0].replace(">=", "==") for each in project["dependencies"]]
    assert all("==" in pin for pin in pins)
    python = project["requires-python"].replace(">=", "python=")
    environment = {"channels": ["conda-forge"], "dependencies": [python, "pip", {"pip": pins}]}
    (folder / "oldest.yaml").write_text(yaml.safe_dump(environment))
    return folder / "oldest.yaml"


def shipped(folder):
    """Copy it, since micromamba writes a file for pip beside it."""
    return shutil.copytree(ROOT / "envs", folder / "envs") / "environment.yaml"


@pytest.mark.parametrize("described", [shipped, oldest])
def test_the_article_and_a_fit_run_in_it(tmp_path, sales, described):
    def call(*command):
        variables = os.environ | {"PYTHONPATH": str(ROOT / "workflow")}
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    require(shutil.which("micromamba"), "micromamba is not installed")
    prefix = tmp_path / "environment"
    call("micromamba", "create", "--yes", "--prefix", prefix, "--file", described(tmp_path))
    within = ["micromamba", "run", "--prefix", prefix]

    call(*within, "snakemake", "--cores", "2", "--snakefile", ROOT / "Snakefile", "article")
    values = pd.read_parquet(tmp_path / "results" / "tables" / "reproduction.parquet")
    assert values.agrees[values.figure < 14].all()
    assert len(list(tmp_path.glob("results/figures/*.png"))) == 15

    ridgelab = [*within, "python", "-c", "from ridgelab.cli import main; main()"]
    sales.to_excel(tmp_path / "sales.xlsx", index=False)
    call(*ridgelab, "fit", "sales.xlsx", "--target", "y", "--results", "own")
    call(*ridgelab, "predict", "own", "sales.xlsx", "--output", "new.csv")
    assert pd.read_csv(tmp_path / "new.csv").prediction.corr(sales.y) > 0.9
    shutil.rmtree(prefix)  # which is over a gigabyte
