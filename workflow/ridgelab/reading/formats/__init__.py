"""The formats of files. Each is one module, with its `SUFFIXES` and a function `open_table`.

That function takes a `SourceFile` and a `Request`, and is a context manager that gives a `Table`.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

TEXT = "text"
"""The format of a file whose name ends like no other's."""

PARQUET = "parquet"
"""The one format that can be cut into shards, and read again where it lies."""

LIBSVM = "libsvm"
"""The one in which a column that a file does not mention is 0."""

_SUFFIXES = re.compile(r"^SUFFIXES = (\([^)]*\))", re.MULTILINE)


def _declared() -> Iterator[tuple[str, str]]:
    for module in sorted(Path(__file__).parent.glob("*.py")):
        if line := _SUFFIXES.search(module.read_text(encoding="utf-8")):
            yield from ((suffix, module.stem) for suffix in ast.literal_eval(line[1]))


BY_SUFFIX = dict(_declared())
"""Read from the modules' source, so that planning a run imports none of their libraries."""


def suffix_of(name: str) -> str:
    """Return the longest end of a file's name that a format claims, such as .parquet.gzip."""
    return max(filter(name.lower().endswith, BY_SUFFIX), key=len, default="")
