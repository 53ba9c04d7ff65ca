"""The decorator for compiled kernels, and where their machine code is kept."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core import caching
from platformdirs import user_cache_dir

# Numba notices an edit to a kernel's own file, but not to the helpers that it inlines from others.
# Nor can machines of different kinds safely share one index. So each gets a folder of its own.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_MACHINE = (
    numba.config.CPU_NAME or binding.get_host_cpu_name(),
    numba.config.CPU_FEATURES or numba.core.codegen.get_host_cpu_features(),
    numba.__version__,
)
_FOLDER = hashlib.sha256(_SOURCES + repr(_MACHINE).encode()).hexdigest()[:16]


class _Locator(caching.UserProvidedCacheLocator):
    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(Path(numba.config.CACHE_DIR or user_cache_dir("ridgelab"), _FOLDER))


class _Cache(caching.FunctionCache):
    """Never in the installation. If it is damaged or unwritable, kernels are compiled anew."""

    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes = (_Locator,)

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile without the GIL.

    A kernel cannot allocate. That turns off reference counting, whose atomic operations would
    otherwise cost as much as the arithmetic.
    """
    return _compiled(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a kernel into each of its callers, since passing its arrays would cost the most."""
    return _compiled(function, forceinline=True)


def summing(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a kernel whose sums may be taken in any order, and so several terms at a time."""
    return _compiled(function, fastmath={"reassoc"}, forceinline=True)


def _compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False, **options)(function)
    compiled._cache = _Cache(function)
    return compiled
