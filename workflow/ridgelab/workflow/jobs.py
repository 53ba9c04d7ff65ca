"""A job, as Snakemake hands it over: in one of its threads, or from there in a worker process."""

import atexit
import gc
import multiprocessing
import os
import runpy
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from ridgelab.errors import InputError
from ridgelab.workflow.fingerprint import PACKAGE, Code

importing = threading.Lock()
# Collecting the objects of pandas and Numba would hold up every exit for about a second.
atexit.register(gc.freeze)


def load(code: Code) -> Callable[..., Any]:
    """Return the function or class that an address names."""
    names = defined_beside(code)
    if code.name not in names:
        raise InputError(f"{code.file.name} does not define {code.name!r}.")
    return names[code.name]


def defined_beside(code: Code) -> Mapping[str, Any]:
    """Return all that the file of an address defines."""
    with importing:
        return _defined(code)


@cache
def _defined(code: Code) -> Mapping[str, Any]:
    file = code.file
    modules_before = len(sys.modules)
    if file.is_relative_to(PACKAGE):
        names = vars(import_module(f"ridgelab.{code.place}"))
    else:
        # Python trusts its bytecode of a file that keeps its size and is edited within a second.
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(file.parent))
        names = runpy.run_path(str(file))
    code.require_unedited()
    if len(sys.modules) > modules_before:
        # Jobs are the unit of parallelism. One BLAS thread also rounds alike under any --cores.
        # A new controller, since the one that threadpoolctl keeps may predate a library.
        ThreadpoolController().limit(limits=1)
    return names


MOST_WORKERS = 4


def run_job(
    inputs: Mapping[str, list[str]],
    outputs: list[str],
    params: Mapping[str, Any],
    about: Mapping[str, Any],
) -> float:
    """Run `params["call"]` with the other params, and return the seconds that it took.

    Inputs and params that `key_only` names are part of the key, and are not passed. Jobs that name
    a `worker` run in processes, which those of one name share. A message calls them by that name.
    """
    call = Code(params["call"])
    withheld = {"call", "worker", "key_only", *params.get("key_only", ())}
    settings = {name: value for name, value in params.items() if name not in withheld}
    paths = {name: list(map(Path, files)) for name, files in inputs.items()}
    # Where the inputs are kept, by their own names and those of their files, so that a cell can be
    # replayed. Of many files of one name, this has the first.
    firsts = {name: files[0] for name, files in paths.items() if files}
    for name in withheld & paths.keys():
        firsts |= {file.stem: file for file in reversed(paths[name])}
    origins = {name: "/".join(file.parts[-4:]) for name, file in firsts.items()}
    job = partial(
        _perform,
        call=call,
        inputs={name: files for name, files in paths.items() if name not in withheld},
        outputs=list(map(Path, outputs)),
        settings=settings,
        about={**about, "inputs": origins},
    )
    if not (worker := params.get("worker")):
        return job()
    seconds = _run_in_worker(job, worker)
    # The worker compared the code with what it first saw, which may be after an edit.
    for code in _codes([call, *settings.values()]):
        code.require_unedited()
    return seconds


def _run_in_worker(job: Callable[[], float], worker: str) -> float:
    try:
        with importing, _without_main():
            future = _workers(worker).submit(job)
        return future.result()
    except BrokenProcessPool:
        raise InputError(f"The process that ran {worker} ended abruptly.") from None


def _codes(values: Iterable[Any]) -> Iterator[Code]:
    for value in values:
        if isinstance(value, Code):
            yield value
        elif isinstance(value, dict):
            yield from _codes(value.values())


def _perform(call: Code, **job: Any) -> float:
    """Run a job, and time it without its imports. The runner is loaded late, as it needs pandas."""
    perform = load(Code("workflow.runner:perform"))
    load(call)
    started = time.perf_counter()
    perform(call, **job)
    return time.perf_counter() - started


@cache
def _workers(_for: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(
        max_workers=min(os.cpu_count() or 1, MOST_WORKERS),
        mp_context=multiprocessing.get_context("spawn"),
        initializer=_start_worker,
    )


@contextmanager
def _without_main() -> Iterator[None]:
    """Hide the main script while a worker starts.

    A new worker would first run the main script again, and so import all of Snakemake.
    """
    main = sys.modules["__main__"]
    usual = main.__spec__
    main.__spec__ = ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = usual


def _start_worker() -> None:
    """Leave Ctrl-C to Snakemake, and end with it even if it is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(100_000)  # or what the imports make is searched for cycles over and over
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
