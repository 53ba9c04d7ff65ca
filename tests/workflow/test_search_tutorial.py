"""The search tutorial, followed as it is written."""

import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from helpers import ROOT

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs/tutorials/search.md").read_text()
STEP = r"Save (?:it|this) as `(.+?)`:\n\n```\w+\n(.*?)```|\n    ridgelab ([^\n]+)"


def test_its_commands_give_its_figures(tmp_path):
    command = [sys.executable, "-c", "from ridgelab.cli import main; main()"]
    for name, text, words in re.findall(STEP, PAGE, re.S):
        if words:
            subprocess.run([*command, *shlex.split(words)], cwd=tmp_path, check=True)
        else:
            (tmp_path / name).write_text(text)

    tuned, ranking = (
        pd.read_parquet(tmp_path / f"results/tables/{name}.parquet")
        for name in ("tuned", "suite_ranking")
    )
    found = dict(zip(tuned.search, tuned.holdout_median_calls, strict=True))
    found |= dict(zip(ranking.method, ranking.solved, strict=True))
    rows = re.findall(r"^\| `(.+)` \| ([\d,]+) \|$", PAGE, re.M)
    assert len(rows) == 7
    for name, figure in rows:
        assert found[name] == pytest.approx(int(figure.replace(",", "")), rel=0.05), name
    assert (tmp_path / "results/figures/suite_profiles.png").exists()
