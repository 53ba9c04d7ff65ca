"""Hashes of code, so that an edit reruns the jobs that it can affect and no others.

Each name is given in full: `from ..a import b` gives "..a.b".
"""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from ridgelab.errors import InputError

FORMATTED_IMPORT = re.compile(r"\n *(?:from ([\w.]+) )?import (?:\(([^)]*)\)|([^#\n]*))")
COMMENT_OR_ALIAS = re.compile(r"#.*| as \w+")


def imported_names(source: bytes) -> list[str]:
    """Parse any source."""
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError):
        return []  # it imports nothing, and the job that runs it will say why
    names = []
    for statement in _statements([module]):
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            origin = "." * statement.level + (statement.module or "")
            names += [_joined(origin, alias.name) for alias in statement.names]
    return names


def imported_names_of_formatted(source: bytes) -> list[str]:
    """Scan source whose imports each start a line. To parse the package would slow every run."""
    names = []
    for origin, bracketed, plain in FORMATTED_IMPORT.findall("\n" + source.decode()):
        listed = COMMENT_OR_ALIAS.sub("", bracketed or plain).replace(",", " ").split()
        names += [_joined(origin, name) for name in listed]
    return names


def _joined(origin: str, name: str) -> str:
    return f"{origin}.{name}" if origin.strip(".") else origin + name


def _statements(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Walk a tree without entering its expressions, which are most of it and hold no import."""
    for node in nodes:
        if not isinstance(node, ast.expr):
            yield node
            yield from _statements(ast.iter_child_nodes(node))


PACKAGE = Path(__file__).parents[1]
LIBRARIES = [
    "numpy",
    "scipy",
    "numba",
    "sklearn",
    "pandas",
    "pyarrow",
    "python_calamine",
    "pyreadstat",
    "arff",
    "webencodings",
    "matplotlib",
    "seaborn",
    "jinja2",
]
"""Those whose version can change a result of the package's own code."""
DISTRIBUTIONS = {"sklearn": "scikit-learn", "arff": "liac-arff"}
REGISTRY = "registry.py"
"""A module of this name finds the others of its folder by their names, so it imports them all."""
INSTALLED = re.compile(r"lib\w*/python\d")
"""Matches the folders of the standard library and of installed packages."""


def workflow_folder() -> Path:
    """Return the folder with the Snakefile: beside the package in a wheel, or the checkout."""
    packaged = PACKAGE.with_name("ridgelab_workflow")
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


def digest(*parts: Any) -> str:
    """Hash plain values, and objects by their `identity`."""
    text = json.dumps(parts, sort_keys=True, default=lambda part: part.identity)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def version(library: str) -> str:
    """Return the version of an installed library, without importing it."""
    return metadata.version(DISTRIBUTIONS.get(library, library))


@dataclass(frozen=True)
class Code:
    """A function, as "regression.fit:paths" in the package or as "my/file.py:name" outside."""

    address: str

    @property
    def place(self) -> str:
        """The module or the file, as the address spells it."""
        return self.address.rpartition(":")[0]

    @property
    def name(self) -> str:
        """The function's name."""
        return self.address.rpartition(":")[2]

    @property
    def file(self) -> Path:
        """The file that defines the function."""
        return _located(self.place, Path.cwd())

    @property
    def identity(self) -> tuple[str, str]:
        """What a key holds of the function: its name, and a hash of all the code it can reach."""
        return self.name, _hash(self.file)

    def require_unedited(self) -> None:
        """Refuse to go on after an edit, which would file new results under the old hash."""
        if any(path.read_bytes() != _source(path) for path in closure(self.file)):
            raise InputError(f"The code of {self.address} changed during the run. Run again.")


class Imports(NamedTuple):
    """What a file imports: source files, and the names of installed packages."""

    files: set[Path]
    packages: set[str]


@cache
def imports(path: Path) -> Imports:
    """Return what a file imports itself.

    Outside the package, a module counts as source wherever Python finds it, unless it is installed.
    """
    inside = path.is_relative_to(PACKAGE)
    found = Imports(files=set(), packages=set())
    roots = () if inside else _roots_of_own_code(path)
    names_in = imported_names_of_formatted if inside else imported_names
    for name in names_in(_source(path)):
        dotted = name.lstrip(".")
        levels_up = len(name) - len(dotted)
        package = dotted.partition(".")[0]
        if levels_up:
            files = _files_along(dotted, (path.parents[levels_up - 1],))
        elif package == PACKAGE.name:  # once it is installed, every library lies beside it
            files = _files_along(dotted, (PACKAGE.parent,))
        else:
            files = _files_along(dotted, roots)
        if not files:
            found.packages.add(package)
        elif inside:
            # Importing a.b.c runs a and a.b too, which in this package changes nothing for c.
            found.files.add(files[0])
        else:
            found.files.update(files)
    if inside and path.name == REGISTRY:
        found.files.update(set(path.parent.glob("*.py")) - {path})
    return found


def closure(file: Path) -> set[Path]:
    """Return a file and every source file that it imports, however indirectly."""
    found = set()
    pending = [file]
    while pending:
        path = pending.pop()
        if path not in found:
            found.add(path)
            pending += imports(path).files
    return found


def _roots_of_own_code(path: Path) -> tuple[Path, ...]:
    """Return the folders in which a user's file may find modules that are not installed."""
    searched = [path.parent, *(Path(folder).absolute() for folder in sys.path)]
    return tuple(root for root in searched if not INSTALLED.search(root.as_posix()))


@cache
def _files_along(dotted: str, roots: tuple[Path, ...]) -> list[Path]:
    """Return the files of a.b.c, a.b and a, where they exist, in that order."""
    files = []
    while dotted:
        files += [file for root in roots if (file := _file_of(dotted, root))]
        dotted = dotted.rpartition(".")[0]
    return files


@cache
def _file_of(module: str, root: Path) -> Path | None:
    base = root.joinpath(*module.split("."))
    candidates = [base / "__init__.py", Path(f"{base}.py")]
    return next(filter(Path.is_file, candidates), None)


@cache
def _located(place: str, folder: Path) -> Path:
    path = folder / place if place.endswith(".py") else _file_of(place, PACKAGE)
    if not (path and path.is_file()):
        raise InputError(f"There is no Python file {place!r}.")
    return path


@cache
def _source(path: Path) -> bytes:
    """Return a file's content as this process first saw it."""
    return path.read_bytes()


@cache
def _hash(file: Path) -> str:
    """Hash a file with all that it imports, and the versions of the libraries that those use."""
    files = closure(file)
    contents = sorted(each for path in files for each in _content_hashes(path))
    libraries = sorted({library for path in files for library in _libraries(path)})
    return digest(file.name, contents, [version(library) for library in libraries])


@cache
def _content_hashes(path: Path) -> list[str]:
    """Hash a module, and its templates and scripts, which live in a folder named after it."""
    assets = path.with_name(f"{path.stem}_assets").glob("*.*")
    return [hashlib.sha256(_source(each)).hexdigest() for each in (path, *assets)]


@cache
def _libraries(path: Path) -> set[str]:
    packages = imports(path).packages
    if path.is_relative_to(PACKAGE):
        return packages.intersection(LIBRARIES)
    return {library for package in packages for library in _distributions().get(package, ())}


_distributions = cache(metadata.packages_distributions)
