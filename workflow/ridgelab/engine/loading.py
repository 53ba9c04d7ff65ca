"""Importing a step's code when its first job runs, since a run with nothing to do needs none."""

import atexit
import gc
import runpy
import sys
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from threadpoolctl import ThreadpoolController

from ridgelab.engine.fingerprint import PACKAGE, Code
from ridgelab.errors import InputError

importing = threading.Lock()
# Collecting the objects of pandas and Numba would hold up every exit for about a second.
atexit.register(gc.freeze)


def load(code: Code) -> Callable[..., Any]:
    """Return the function or class that an address names."""
    with importing:
        return _load(code)


@cache
def _load(code: Code) -> Callable[..., Any]:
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
    if code.name not in names:
        raise InputError(f"{file.name} does not define {code.name!r}.")
    if len(sys.modules) > modules_before:
        # Jobs are the unit of parallelism. One BLAS thread also rounds alike under any --cores.
        # A new controller, since the one that threadpoolctl keeps may predate a library.
        ThreadpoolController().limit(limits=1)
    return names[code.name]
