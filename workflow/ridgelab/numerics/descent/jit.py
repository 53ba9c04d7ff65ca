"""The decorator for compiled kernels."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_dir

# Numba notices an edit to a kernel's own file, but not to the helpers and constants that it
# inlines from others. Naming the machine code after the whole folder closes that gap.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_VERSION = hashlib.sha256(_SOURCES).hexdigest()[:16]
_OPTIONS: dict[str, Any] = {"nogil": True, "cache": True, "error_model": "numpy", "_nrt": False}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile without the GIL, caching in the user's cache folder and not in the installation.

    A kernel cannot allocate. That turns off reference counting, whose atomic operations would
    otherwise cost as much as the arithmetic.
    """
    function.__qualname__ += f"_{_VERSION}"
    settings: Any = numba.config
    chosen = settings.CACHE_DIR
    settings.CACHE_DIR = chosen or user_cache_dir("ridgelab")
    try:
        return numba.njit(**_OPTIONS)(function)
    finally:
        settings.CACHE_DIR = chosen
