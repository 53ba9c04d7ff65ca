"""Ways to run ridgelab from a test: on arrays, job by job, and through Snakemake."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from copy import deepcopy
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ResourceSettings
from snakemake.utils import update_config

from ridgelab.config.validate import resolve, with_points
from ridgelab.design.dataset import Dataset
from ridgelab.numerics.factor import factorise, merge
from ridgelab.numerics.rows import Rows
from ridgelab.numerics.spectrum import decompose
from ridgelab.regression.backends.dense import Dense, DenseMatrix
from ridgelab.regression.families.registry import family_named
from ridgelab.workflow import runner
from ridgelab.workflow.jobs import run_job
from ridgelab.workflow.planning.derived import is_synthetic
from ridgelab.workflow.planning.study import origin
from ridgelab.workflow.publishing import publish

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
BIN = Path(sys.executable).parent

TINY = {
    "data": {"synthetic": {"rows": 40, "features": 6, "signal": 2, "factors": 3}, "folds": 4},
    "ridge": {"lambdas": [0, 0.5, 2], "grid": []},
    "descent": {"alphas": [0.3, 0.6], "betas": [0.5, 0.8], "epochs": 100, "tolerance": 0.001},
    "atlas": {"points": 4, "alpha_range": [0.3, 0.6], "beta_range": [0.5, 0.8]},
    "replicates": {"seeds": 3},
    "resonance": {"alphas": [0.4], "phases": 4},
    "tuning": {"trials": 20, "seeds": 3},
}

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="../shared, with the public data, is absent"
)


def require(available, reason):
    if not available:
        (pytest.fail if os.environ.get("RIDGELAB_REQUIRE_TOOLS") else pytest.skip)(reason)


def slow_but(quick, cases):
    """Return some cases of a test, of which only the `quick` ones run under `make test`."""
    assert all(case in cases for case in quick)
    return [
        case
        if case in quick
        else pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.slow)
        for case in cases
    ]


def merged(*configs):
    result = {}
    for config in configs:
        update_config(result, deepcopy(config))
    return result


def fitted(x, y, weights=None, intercept=False, standardize=False):
    """Return the spectrum of some arrays, and their rows. They are dealt into three folds."""
    weights = np.ones(len(y)) if weights is None else weights
    rows = Rows(np.column_stack([x, y]).astype(float), weights, np.arange(len(y)) % 3)
    return decompose(merge(factorise([rows], intercept).folds), intercept, standardize), rows


def dense_rows(family, x, y, intercept, folds=1):
    """Return the dense back end of some arrays, whose column `intercept` is the constant."""
    return Dense(
        loss=family_named(family),
        folds=tuple(range(folds)),
        intercept=intercept,
        x=DenseMatrix(x),
        y=y[None],
        row_weights=np.ones(len(y)),
        offsets=np.zeros(len(y)),
        parts=np.arange(len(y)) % folds,
    )


@cache
def plan(code=ROOT):
    """The plan that the real rules make. It serves any config."""
    with SnakemakeApi() as api:
        workflow = api.workflow(ResourceSettings(cores=1), snakefile=code / "Snakefile")._workflow
        (study,) = workflow.ridgelab.guests.values()
        assert study.plan.steps
    return study.plan


class InProcess:
    """Runs the jobs that an output needs, one at a time, without Snakemake's start-up."""

    def __init__(self, results, *configs):
        self.results = results
        self.config = with_points(resolve(merged(*configs, {"results": str(results)})))

    def __getitem__(self, name):
        return pd.read_parquet(self.publish(f"tables/{name}.parquet"))

    def publish(self, path):
        publish(self.made(plan().twin(path, self.config)), self.results / path)
        return self.results / path

    def wanted(self, *targets):
        return plan().wanted(self.config, *targets)

    def tables(self):
        of_the_article = ["reproduction"] if is_synthetic(self.config) else []
        return self.tables_of("ridge", "descent", "tables", *of_the_article)

    def tables_of(self, *targets):
        return {name: self[name] for name in (Path(path).stem for path in self.wanted(*targets))}

    def value(self, step, name, kind=object):
        (file,) = plan().files(step, self.config, {}, [name])
        return runner.read([self.made(file)], kind)

    def dataset(self):
        files = plan().inputs("decomposition", self.config)["data"]
        return runner.read(list(map(self.made, files)), Dataset)

    def made(self, file):
        if not (path := self.results / "cache" / str(file)).exists():
            step, config = file.step, plan().config_of(file.key)
            inputs = {n: list(map(self.made, fs)) for n, fs in plan().inputs(step, config).items()}
            outputs = [path.with_name(f.name) for f in plan().files(step, config, file.member)]
            params = plan().params(step, config) | file.member | {"worker": ""}
            path.parent.mkdir(parents=True, exist_ok=True)
            run_job(inputs, outputs, params, origin(config))
        return path


def table_study(folder, table, name="table.csv", config=None, **data):
    """Plan a study of a frame, a file's bytes or text, or a path. It fits every row by default."""
    path = table if isinstance(table, Path) else folder / name
    if isinstance(table, pd.DataFrame):
        table.to_csv(path, index=False)
    elif not isinstance(table, Path):
        path.write_bytes(table.encode() if isinstance(table, str) else table)
    source = {"data": {"path": str(path), "target": "y", "test_fraction": 0} | data}
    return InProcess(folder / "results", source, config or {})


def coefficients_at(study, lam):
    table = study["coefficients"]
    return table[table["lambda"] == lam].set_index("feature").value


class Workflow:
    """A folder in which the real workflow runs, on the tiny config and any edits to it."""

    def __init__(self, folder, code=ROOT):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.code = code
        self.results = folder / "results"
        self.configure()

    def configure(self, *edits):
        self.config = merged(TINY, *edits)
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.config))

    def edit_code(self, module, old, new):
        if self.code == ROOT:
            self.code = self.folder / "checkout"
            shutil.copytree(ROOT / "workflow", self.code / "workflow")
            for name in ("Snakefile", "config.yaml"):
                shutil.copy(ROOT / name, self.code)
        path = self.code / "workflow" / "ridgelab" / module
        assert old in path.read_text(), f"{module} no longer holds {old!r}"
        path.write_text(path.read_text().replace(old, new))

    def command(self, *arguments, cores=2):
        chosen = ["--cores", str(cores)] if cores else []
        return [
            str(BIN / "snakemake"),
            *chosen,
            "--snakefile",
            str(self.code / "Snakefile"),
            *arguments,
        ]

    def call(self, *arguments, ok=True, cores=2, prefix=(), **options):
        command = [*prefix, *self.command(*arguments, cores=cores)]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=900, **options
        )
        output = done.stdout + done.stderr
        assert (done.returncode == 0) == ok, output
        return output

    def run(self, *arguments, **options):
        """Run for real, and count the jobs that finished, by rule."""
        shutil.rmtree(self.folder / ".snakemake" / "log", ignore_errors=True)
        self.output = self.call(*arguments, **options)
        logs = "".join(p.read_text() for p in self.folder.glob(".snakemake/log/*.snakemake.log"))
        return Counter(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", logs))

    def dry_run(self, *arguments):
        self.output = self.call("-n", *arguments)
        counts = dict(re.findall(r"^(\w+) +(\d+)$", self.output, re.M))
        return Counter({rule: int(count) for rule, count in counts.items() if rule != "total"})

    def forget(self):
        shutil.rmtree(self.folder / ".snakemake")

    def ridgelab(self, *arguments, ok=True):
        command = [BIN / "ridgelab", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert (done.returncode == 0) == ok and "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    def cached(self):
        return {path: path.stat().st_ino for path in self.results.glob("cache/*/*/*")}

    def published(self):
        every = self.results.rglob("*")
        files = (path for path in every if {"cache", "earlier"}.isdisjoint(path.parts))
        return {path: path.read_bytes() for path in files if path.is_file()}

    def tables(self):
        return {path.stem: pd.read_parquet(path) for path in self.results.glob("tables/*.parquet")}

    def assert_as_clean(self, clean=None):
        """The tables equal those of a run from nothing, one job at a time."""
        if clean is None and self.code == ROOT:
            clean = InProcess(self.folder / "clean", self.config).tables()
        elif clean is None:
            other = Workflow(self.folder / "clean", self.code)
            other.configure(self.config)
            other.run("tables", cores=1)
            clean = other.tables()
        ours = self.tables()
        assert ours.keys() == clean.keys()
        for name, table in ours.items():
            pd.testing.assert_frame_equal(table, clean[name], check_exact=True, obj=name)
