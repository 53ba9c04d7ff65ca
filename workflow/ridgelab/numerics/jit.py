"""The decorator for compiled kernels, and where their machine code is kept."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core import caching
from numba.extending import overload, overload_method
from platformdirs import user_cache_dir

# Numba notices an edit to a kernel's own file, but not to the helpers that it inlines from others.
# Nor can machines of different kinds safely share one index. So each gets a folder of its own.
_DESCENT = Path(__file__).parents[1] / "descent"
_INLINED = [Path(__file__), *sorted(_DESCENT.glob("*.py")), *sorted(_DESCENT.glob("kernels/*.py"))]
_SOURCES = b"".join(path.read_bytes() for path in _INLINED)
_MACHINE = (
    numba.config.CPU_NAME or binding.get_host_cpu_name(),
    numba.config.CPU_FEATURES or numba.core.codegen.get_host_cpu_features(),
    numba.__version__,
)
_FOLDER = hashlib.sha256(_SOURCES + repr(_MACHINE).encode()).hexdigest()[:16]

_AS_THE_CALLER = {"forceinline": True, "error_model": "numpy"}
"""Code with these options counts references only if its caller does."""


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


def compiled_as(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Let compiled code call a Python function, and run the decorated one in its place."""

    def register(replacement: Callable[..., Any]) -> Callable[..., Any]:
        with_options = overload(function, jit_options=_AS_THE_CALLER | options, strict=False)
        with_options(lambda *_: replacement)
        return replacement

    return register


def with_methods(kind: Any) -> Any:
    """Let compiled code call the methods of a class of named tuples, just as they are written."""
    _offer_class(kind)
    return kind


@cache
def _offer_class(kind: Any) -> None:
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        if not name.startswith("__"):
            _offer_function(method)
            _offer_method(name)


@cache
def _offer_function(function: Callable[..., Any]) -> None:
    compiled_as(function)(function)


@cache
def _offer_method(name: str) -> None:
    """Let compiled code call a method of some name on any named tuple that has one.

    Numba finds a method by its name alone, so one overload serves every class that has it.
    """

    @overload_method(numba.types.BaseNamedTuple, name, jit_options=_AS_THE_CALLER)
    def method_of(instance, *arguments):  # type: ignore[no-untyped-def]
        method = getattr(instance.instance_class, name, None)
        return method and (lambda instance, *arguments: method(instance, *arguments))


def _compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False, **options)(function)
    compiled._cache = _Cache(function)
    return compiled
