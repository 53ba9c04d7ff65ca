"""Data flows one way, and the fingerprints see every import."""

import ast
import inspect
import re
import subprocess
import sys

import pytest

from helpers import TINY, InProcess, plan
from ridgelab.regression import families
from ridgelab.report.catalogue import in_report, in_suite
from ridgelab.workflow import fingerprint
from ridgelab.workflow.fingerprint import Code
from ridgelab.workflow.jobs import load
from ridgelab.workflow.planning.suites import each_run

FILES = sorted(fingerprint.PACKAGE.rglob("*.py"))
LAYERS = [
    *["errors", "wording", "numerics", "workflow", "regression/families", "config", "reading"],
    *["workflow/planning", "design", "regression", "descent", "migrations", "use", "report"],
    *["api", "cli"],
]
"""From the bottom up."""

PURE = ("numerics/", "regression/backends/", "regression/families/", "regression/newton")
PURE += tuple(f"descent/{each}" for each in ("searches", "directions", "loop", "objective"))

NUMERICS_MAY_USE = {"numpy", "scipy", "numba", "llvmlite", "collections", "dataclasses", "enum"}
NUMERICS_MAY_USE |= {"typing", "math", "operator", "bisect", "concurrent", "itertools", "ctypes"}
NUMERICS_MAY_USE |= {"functools", "abc", "array", "contextlib", "contextvars"}


def name(path):
    return path.relative_to(fingerprint.PACKAGE).with_suffix("").as_posix()


def layer_of(path):
    within = (layer for layer in LAYERS if f"{name(path)}/".startswith(f"{layer}/"))
    return max(within, key=len, default=name(path))


@pytest.mark.slow
def test_no_folder_imports_one_above_it():
    assert {layer_of(file) for file in FILES} - {"__init__", "__main__"} == set(LAYERS)
    upwards = [
        (name(file), name(imported))
        for file in FILES
        for imported in fingerprint.imports(file)[0]
        if {layer_of(file), layer_of(imported)} <= set(LAYERS)
        and imported.read_text().count("\n") > 1  # which a folder's bare __init__.py has not
        and LAYERS.index(layer_of(imported)) > LAYERS.index(layer_of(file))
    ]
    assert upwards == []


def test_running_a_step_knows_nothing_of_regression():
    engine = [file for file in FILES if layer_of(file) == "workflow"]
    assert "numerics" not in {layer_of(to) for f in engine for to in fingerprint.imports(f)[0]}


@pytest.mark.parametrize("module", ["design.dataset", "design.synthetic", "regression.fit"])
def test_the_synthetic_study_reaches_no_parser(module):
    reached = [name(path) for path in fingerprint.closure(Code(f"{module}:f").file)]
    assert "numerics/rows" in reached
    assert not [path for path in reached if path.startswith(("reading/columns", "reading/formats"))]


@pytest.mark.slow
def test_only_a_family_knows_its_name():
    naming = [
        (name(file), node.value)
        for file in FILES
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Constant) and node.value in families.NAMES
    ]
    assert {path.rpartition("/")[0] for path, _ in naming} == {"regression/families"}


def test_the_numerics_use_no_files_frames_or_plots():
    # The compiler's cache is the one exception.
    pure = [
        f
        for f in FILES
        if name(f).startswith(PURE) and f.stem not in ("jit", "registry", "__init__")
    ]
    assert {library for f in pure for library in fingerprint.imports(f)[1]} <= NUMERICS_MAY_USE


@pytest.mark.slow
def test_fingerprints_find_the_imports_that_python_does():
    for path in FILES:
        found = {
            "ridgelab." + name(file).replace("/", ".") for file in fingerprint.imports(path)[0]
        }
        found = {module.removesuffix(".__init__") for module in found}
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("ridgelab"):
                assert all({node.module, f"{node.module}.{a.name}"} & found for a in node.names), (
                    path
                )


@pytest.mark.parametrize(
    "module",
    [
        "regression.tables.fits",
        "regression.fit",
        "regression.replicates",
        "regression.tables.model",
    ],
)
def test_no_edit_to_descent_can_rerun_a_fit(module):
    reached = [name(path) for path in fingerprint.closure(Code(f"{module}:f").file)]
    assert "numerics/ridge" in reached and not [path for path in reached if "descent" in path]


def test_snakemake_is_reached_from_one_file():
    assert [name(f) for f in FILES if "snakemake" in fingerprint.imports(f)[1]] == [
        "workflow/snakemake_patches"
    ]


@pytest.mark.slow
def test_every_function_that_a_rule_names_exists_and_is_given_what_it_takes(tmp_path):
    (tmp_path / "t.csv").touch()
    table = {"data": {"path": str(tmp_path / "t.csv"), "target": "y"}}
    other = {"descent": {"arithmetic": "float64"}, "sweep": {"data.folds": [3]}}
    ignored = {}
    for step, declared in plan().steps.items():
        for config in (InProcess(tmp_path, TINY, c).config for c in ({}, table | other)):
            config = in_report(config)[0] if step == "figure" else config
            config = each_run(config)[0] if step in ("suite_problem", "suite_run") else config
            config = in_suite(config)[0] if step == "suite_figure" else config
            params = plan().params(step, config)
            wildcards = re.findall(r"{(\w+)}", " ".join(declared.outputs))
            given = {*declared.inputs, *params, *wildcards}
            given -= {"call", "worker", "key_only", *params.get("key_only", ())}
            takes = inspect.signature(load(Code(params["call"]))).parameters.values()
            if extra := given - {p.name for p in takes}:
                ignored[step] = extra
            assert {p.name for p in takes if p.default is p.empty} <= given, step
            assert all(callable(load(p)) for p in params.values() if isinstance(p, Code))
    assert ignored == {}


PLUGIN = {
    "mine.py": "import json, helper as h\nfrom tools.scale import (\n  by,  # twice\n)\n"
    "import numpy\n\ndef run():\n    pass\n",
    "helper.py": "",
    "tools/__init__.py": "",
    "tools/scale.py": "from . import factor\n",
    "tools/factor.py": "",
    "unused.py": "",
}


@pytest.mark.slow
def test_the_hash_of_a_file_outside_the_package_follows_its_imports(tmp_path):
    def hashed():
        script = "from ridgelab.workflow.fingerprint import *; print(Code('mine.py:run').identity)"
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)

    (tmp_path / "tools").mkdir()
    for file, text in PLUGIN.items():
        (tmp_path / file).write_text(text)
    seen = [hashed()]
    for file, text in PLUGIN.items():
        (tmp_path / file).write_text(f"{text}x = 1\n")
        seen.append(hashed())
    assert len(set(seen)) == len(PLUGIN) and seen[-1] == seen[-2]
