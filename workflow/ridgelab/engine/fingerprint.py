"""Hashes of code, so that an edit reruns the jobs that it can affect and no others."""

import hashlib
import json
import re
import sys
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from ridgelab.errors import InputError

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ["numpy", "scipy", "numba", "pandas", "pyarrow", "python_calamine"]
LIBRARIES += ["matplotlib", "seaborn", "jinja2"]
"""Those whose version can change a result of the package's own code."""
REGISTRY = "registry.py"
"""A module of this name finds the others of its folder by their names, so it imports them all."""

_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|(?:[^\n;#\\]|\\\n)+)", re.MULTILINE
)


def workflow_folder() -> Path:
    """Return the folder with the Snakefile: beside the package in a wheel, or the checkout."""
    packaged = PACKAGE.with_name("ridgelab_workflow")
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


def digest(*parts: Any) -> str:
    """Hash plain values, and objects by their `identity`."""
    text = json.dumps(parts, sort_keys=True, default=lambda part: part.identity)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Code:
    """A function, as "ridge.selection:paths" in the package or as "my/file.py:name" outside."""

    address: str

    @property
    def file(self) -> Path:
        return _located(self.address.rpartition(":")[0], Path.cwd())

    @property
    def name(self) -> str:
        return self.address.rpartition(":")[2]

    @property
    def identity(self) -> tuple[str, str]:
        return self.name, _hash(self.file)

    def require_unedited(self) -> None:
        """Results filed under the old code's hash must not come from new code."""
        if any(path.read_bytes() != _source(path) for path in closure(self.file)):
            raise InputError(f"The code of {self.address} changed during the run. Run again.")


@cache
def version(library: str) -> str:
    return metadata.version(library)


@cache
def _located(place: str, folder: Path) -> Path:
    path = folder / place if place.endswith(".py") else _file(place, PACKAGE)
    if not (path and path.is_file()):
        raise InputError(f"There is no Python file {place!r}.")
    return path


@cache
def _source(path: Path) -> bytes:
    return path.read_bytes()


@cache
def _file(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((p for p in (base / "__init__.py", Path(f"{base}.py")) if p.is_file()), None)


@cache
def imports(path: Path) -> tuple[set[Path], set[str]]:
    """Return the source files that a file imports, and the names of the other packages.

    Outside the package, a module counts as source wherever Python finds it, unless it is installed.
    """
    roots, inside = [PACKAGE.parent], path.is_relative_to(PACKAGE)
    if not inside:
        searched = [path.parent, *(Path(folder).absolute() for folder in sys.path)]
        roots += [root for root in searched if not re.search(r"lib\w*/python\d", root.as_posix())]
    files, others = set(), set()
    for origin, names in _IMPORT.findall(re.sub(r"#.*", "", _source(path).decode("latin-1"))):
        dots = len(origin) - len(origin.lstrip("."))
        for name in re.findall(r"([\w.*]+)(?:\s+as\s+\w+)?", names):
            parts = f"{origin}.{name}".lstrip(".").split(".")
            # Importing a.b.c runs a and a.b too, which in this package hold nothing.
            tried = [".".join(parts[:end]) for end in range(len(parts), 0, -1)]
            places = [path.parents[dots - 1]] if dots else roots
            found = [file for module in tried for root in places if (file := _file(module, root))]
            files.update(found[:1] if inside else found)
            others.update([] if found else parts[:1])
    if inside and path.name == REGISTRY:
        files.update(set(path.parent.glob("*.py")) - {path})
    return files, others


def closure(file: Path) -> set[Path]:
    """Return a file and every source file that it imports, however indirectly."""
    found, pending = set(), [file]
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += imports(path)[0]
    return found


@cache
def _hash(file: Path) -> str:
    files, libraries = closure(file), set()
    for path in files:
        names = imports(path)[1]
        if path.is_relative_to(PACKAGE):
            libraries |= names.intersection(LIBRARIES)
        else:
            libraries |= {found for name in names for found in _distributions().get(name, ())}
    # A module's templates and scripts live in a folder named after it.
    assets = [asset for path in files for asset in path.parent.glob(f"{path.stem}_assets/*.*")]
    sources = sorted(hashlib.sha256(_source(path)).hexdigest() for path in (*files, *assets))
    return digest(file.name, sources, [version(name) for name in sorted(libraries)])


_distributions = cache(metadata.packages_distributions)
