"""Hashes of code, so that an edit reruns the jobs that it can affect and no others."""

import hashlib
import json
import re
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ["numpy", "scipy", "numba", "pandas", "pyarrow", "duckdb", "openpyxl"]
LIBRARIES += ["matplotlib", "seaborn", "jinja2"]
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.+)|import ([\w.]+))", re.MULTILINE)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@cache
def version(library: str) -> str:
    return metadata.version(library)


@cache
def _source(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _file(module: str) -> Path | None:
    first, *rest = module.split(".")
    base = PACKAGE.joinpath(*rest)
    candidates = (base / "__init__.py", base.with_suffix(".py")) if first == PACKAGE.name else ()
    return next((path for path in candidates if path.is_file()), None)


@cache
def imports(path: Path) -> tuple[set[Path], set[str]]:
    """Return the package's files that a file imports, and the other packages."""
    files, others = set(), set()
    for origin, names, whole in _IMPORT.findall(_source(path)):
        for module in [whole] if whole else [f"{origin}.{n}" for n in re.findall(r"\w+", names)]:
            if file := _file(module) or _file(origin):
                files.add(file)
            else:
                others.add(module.partition(".")[0])
    return files, others


def closure(module: str) -> set[Path]:
    """Return a module's file and every file that it imports, however indirectly."""
    found, pending = set(), [path for path in [_file(module)] if path]
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += imports(path)[0]
    return found


def _with_assets(files: set[Path]) -> Iterator[Path]:
    """A module's templates and scripts live in a folder of the same name."""
    for path in sorted(files):
        yield path
        yield from sorted(path.with_name(f"{path.stem}_assets").glob("*.*"))


@cache
def code_hash(module: str) -> str:
    files = closure(module)
    used = sorted({name for path in files for name in imports(path)[1]}.intersection(LIBRARIES))
    return digest([_source(path) for path in _with_assets(files)], [version(name) for name in used])


def edited_since_planning(module: str) -> bool:
    return any(path.read_text(encoding="utf-8") != _source(path) for path in closure(module))
