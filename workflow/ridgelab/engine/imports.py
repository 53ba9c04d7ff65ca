"""The modules that a piece of Python source imports."""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ridgelab.engine.atomic import write_file

REMEMBERED = Path(".snakemake", "ridgelab", "imports")
"""Parsing the package would slow every run, and every cluster job, so answers are kept here."""

_THIS_CODE = hashlib.sha256(Path(__file__).read_bytes())


def imported_names(source: bytes) -> list[str]:
    """Return each imported name in full: `from ..a import b` gives "..a.b".

    An import counts wherever it stands, in a function too.
    """
    key = _THIS_CODE.copy()
    key.update(source)
    memo = REMEMBERED / key.hexdigest()
    with suppress(OSError, ValueError):
        return json.loads(memo.read_bytes())
    names = _parse(source)
    if REMEMBERED.parents[1].is_dir():  # only where Snakemake works
        with suppress(OSError):
            REMEMBERED.mkdir(parents=True, exist_ok=True)
            write_file(memo, json.dumps(names))
    return names


def _parse(source: bytes) -> list[str]:
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError):
        return []  # it imports nothing, and the job that runs it will say why
    names = []
    for statement in _statements([module]):
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            origin = "." * statement.level
            if statement.module:
                origin += f"{statement.module}."
            names += [origin + alias.name for alias in statement.names]
    return names


def _statements(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Walk a tree without entering its expressions, which are most of it and hold no import."""
    for node in nodes:
        if not isinstance(node, ast.expr):
            yield node
            yield from _statements(ast.iter_child_nodes(node))
