"""Running a step's function inside one of Snakemake's threads."""

import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ridgelab.errors import InputError
from ridgelab.planning.fingerprint import edited_since_planning

REFUSAL = "ridgelab: "
refusals: list[str] = []
"""What this process has refused, kept in memory because a full disk has no room for a log."""

_importing = threading.Lock()


def load(function: str) -> Callable[..., Any]:
    """Import "module:name". Imports are lazy because a run with nothing to do needs none."""
    module, _, name = function.partition(":")
    with _importing:
        return getattr(_import(f"ridgelab.{module}"), name)


@cache
def _import(module: str) -> Any:
    imported = import_module(module)
    if edited_since_planning(module):
        raise InputError("ridgelab's code changed while it was running. Run again.")
    # Jobs are the unit of parallelism. One BLAS thread also rounds alike under any --cores.
    threadpool_limits(1)
    return imported


@contextmanager
def reporting(log: str) -> Iterator[None]:
    """Leave the cause of a failure in the job's log: a message if users can act on it."""
    try:
        yield
    except Exception as error:
        text = traceback.format_exc()
        if isinstance(error, InputError | OSError):
            text = f"{REFUSAL}{error}"
            refusals.append(text)
        with suppress(OSError):
            Path(log).write_text(text + "\n", encoding="utf-8")
        raise
