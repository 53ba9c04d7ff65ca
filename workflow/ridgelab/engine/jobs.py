"""A job, as Snakemake hands it over: in one of its threads, or from there in a worker process."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from ridgelab.engine.fingerprint import Code
from ridgelab.engine.loading import importing, load
from ridgelab.errors import InputError

MOST_WORKERS = 4


def run_job(
    inputs: Mapping[str, list[str]],
    outputs: list[str],
    params: Mapping[str, Any],
    about: Mapping[str, Any],
) -> None:
    """Run `params["call"]` with the other params. If `apart` is among them, use a worker.

    Inputs and params that `key_only` names are part of the key, and are not passed.
    Jobs with the same `apart` share their workers, and a message names them by it.
    """
    settings = dict(params)
    call, apart = Code(settings.pop("call")), settings.pop("apart", False)
    key_only = settings.pop("key_only", ())
    paths = {name: list(map(Path, files)) for name, files in inputs.items()}
    # The first file of each input, so that a table can say where its cells are kept.
    origins = {name: "/".join(files[0].parts[-4:]) for name, files in paths.items() if files}
    paths = {name: files for name, files in paths.items() if name not in key_only}
    settings = {name: value for name, value in settings.items() if name not in key_only}
    job = (call, paths, list(map(Path, outputs)), settings, {**about, "inputs": origins})
    if not apart:
        return _perform(*job)
    try:
        with importing, _without_main():
            future = _workers(apart).submit(_perform, *job)
        future.result()
    except BrokenProcessPool:
        raise InputError(f"The process that ran {apart} ended abruptly.") from None
    for code in _codes([call, *settings.values()]):
        code.require_unedited()
    return None


def _codes(values: Iterable[Any]) -> Iterator[Code]:
    for value in values:
        if isinstance(value, Code):
            yield value
        elif isinstance(value, dict):
            yield from _codes(value.values())


def _perform(*job: Any) -> None:
    load(Code("engine.runner:perform"))(*job)


@cache
def _workers(_for: str) -> ProcessPoolExecutor:
    count = min(os.cpu_count() or 1, MOST_WORKERS)
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _follow_parent)


@contextmanager
def _without_main() -> Iterator[None]:
    """A new worker would first run the main script again, and so import all of Snakemake."""
    main = sys.modules["__main__"]
    usual, main.__spec__ = main.__spec__, ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = usual


def _follow_parent() -> None:
    """Leave Ctrl-C to Snakemake, and end with it even if it is killed."""

    def watch() -> None:
        wait([parent.sentinel for parent in [multiprocessing.parent_process()] if parent])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
