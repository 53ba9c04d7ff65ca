"""Running a step's function inside one of Snakemake's threads."""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from ridgelab.errors import InputError
from ridgelab.planning.fingerprint import edited_since_planning
from ridgelab.storage.publication import Publication

MOST_WORKERS = 4
REFUSAL = "ridgelab: "
refusals: list[str] = []
"""What this process has refused, kept in memory because a full disk has no room for a log."""

_importing = threading.Lock()
# Collecting the objects of pandas and Numba would hold up every exit for about a second.
atexit.register(gc.freeze)


def module_of(function: str) -> str:
    return "ridgelab." + function.partition(":")[0]


def load(function: str) -> Callable[..., Any]:
    """Import "module:name". Imports are lazy because a run with nothing to do needs none."""
    with _importing:
        return getattr(_import(module_of(function)), function.partition(":")[2])


@cache
def _import(module: str) -> Any:
    imported = import_module(module)
    _require_unedited(module)
    # Jobs are the unit of parallelism. One BLAS thread also rounds alike under any --cores.
    threadpool_limits(1)
    return imported


def _require_unedited(module: str) -> None:
    """Results filed under the old code's hash must not come from new code."""
    if edited_since_planning(module):
        raise InputError("ridgelab's code changed while it was running. Run again.")


def publish(publisher: str, function: str, job: Publication) -> None:
    load(publisher)(load(function), job)


def publish_apart(publisher: str, function: str, job: Publication) -> None:
    """Publish from a worker process. Matplotlib is not thread-safe, and would hold the GIL for
    seconds that the other jobs need."""
    with _importing:
        workers = _workers()
    workers.submit(publish, publisher, function, job).result()
    _require_unedited(module_of(function))


@cache
def _workers() -> ProcessPoolExecutor:
    count = min(os.cpu_count() or 1, MOST_WORKERS)
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent)


def _follow_parent() -> None:
    """Leave Ctrl-C to Snakemake, and end with it even if it is killed."""

    def watch() -> None:
        wait([parent.sentinel for parent in [multiprocessing.parent_process()] if parent])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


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
