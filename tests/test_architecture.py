"""Data flows one way, and the fingerprints see every import."""

import ast

import pytest

from ridgelab.planning import fingerprint

FILES = sorted(fingerprint.PACKAGE.rglob("*.py"))
ALLOWED = {
    "numerics": set(),
    "config": {"numerics"},
    "storage": {"numerics"},
    "reading": {"numerics", "config", "storage"},
    "jobs": {"numerics", "config", "storage", "reading"},
    "tables": {"numerics", "storage", "wording"},
    "figures": {
        "tables/costs",
        "storage/atomic",
        "storage/publication",
        "storage/published",
        "wording",
    },
    "report": {
        "tables/costs",
        "storage/atomic",
        "storage/publication",
        "storage/published",
        "wording",
    },
    "planning": {
        "config",
        "storage/atomic",
        "storage/publication",
        "storage/names",
        "storage/source",
        "figures/catalogue",
        "__init__",
    },
}
NUMERICS_MAY_USE = {"numpy", "scipy", "numba", "llvmlite", "collections", "dataclasses", "enum"}
NUMERICS_MAY_USE |= {"typing", "math", "operator", "bisect", "concurrent"}


def name(path):
    return path.relative_to(fingerprint.PACKAGE).with_suffix("").as_posix()


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_imports_only_from_those_before_it(layer):
    allowed = tuple(ALLOWED[layer] | {layer, "errors"})
    edges = [
        (name(f), name(to))
        for f in FILES
        if name(f).startswith(layer)
        for to in fingerprint.imports(f)[0]
    ]
    assert edges and [edge for edge in edges if not edge[1].startswith(allowed)] == []


def test_the_numerics_use_no_files_frames_or_plots():
    # The compiler's cache is the one exception.
    pure = [f for f in FILES if name(f).startswith("numerics") and f.stem != "jit"]
    assert {library for f in pure for library in fingerprint.imports(f)[1]} <= NUMERICS_MAY_USE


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
    "module", ["jobs.fit", "jobs.path", "jobs.replicate_fit", "tables.fits", "tables.model"]
)
def test_no_edit_to_descent_can_rerun_a_fit(module):
    reached = [name(path) for path in fingerprint.closure(f"ridgelab.{module}")]
    assert "numerics/ridge" in reached and not [path for path in reached if "descent" in path]
