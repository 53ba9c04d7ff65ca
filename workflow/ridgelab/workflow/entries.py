"""Cache entries that are no tables: NumPy's .npz, with the value's other parts as JSON inside.

Each member of the archive has a checksum, and an entry names its own place. So damage is never
read as data.
"""

import json
import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import ConfigDict, TypeAdapter

from ridgelab.errors import InputError
from ridgelab.workflow.atomic import SIGNATURE, replacing
from ridgelab.workflow.jobs import importing

VALUE = "value.json"
ARRAY = "(array)"
CLASS = "(class)"
"""A dataclass that sets `stored_with_class` is read back as itself. So a step can take a term, a
family or a solver by its base class, and import none of the others."""

DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, RuntimeError)
"""What reading a damaged file may raise, beside the errors of Arrow and of zipfile."""


@cache
def as_type(kind: Any) -> Callable[[Any], Any]:
    """Return a function that turns plain values into a type: dicts into dataclasses, and so on."""
    adapter = TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True))
    return lambda value: adapter.validate_python((value,))[0]


@cache
def class_named(module: str, name: str) -> type:
    """Find one of the package's own classes that is stored under its name."""
    if not module.startswith("ridgelab."):
        raise ValueError(f"{module} is no module of ridgelab")
    with importing:
        kind = vars(import_module(module))[name]
    if not getattr(kind, "stored_with_class", False):
        raise ValueError(f"{name} is not stored in the cache")
    return kind


@contextmanager
def discarding_if_damaged(path: Path) -> Iterator[None]:
    """Remove a cache file that cannot be read, so that the next run makes it again."""
    try:
        yield
    except MemoryError:
        raise
    except (*DAMAGE, pa.ArrowException, zipfile.BadZipFile) as error:
        path.unlink(missing_ok=True)
        raise InputError(
            f"The cache file {path} was damaged, and has been removed. Run again to recompute it."
        ) from error


def identity(path: Path) -> str:
    """Describe a file by its place in the cache, so that no other can stand in for it."""
    return f"{SIGNATURE} as {'/'.join(path.parts[-3:])}"


@cache
def _empty_defaults(kind: Any) -> list[tuple[str, Any]]:
    """Pair each field with its default, if that is empty. A field that has it is not written."""
    return [(each.name, MISSING if each.default else each.default) for each in fields(kind)]


def write_value(path: Path, value: Any) -> None:
    """Write dataclasses, containers and arrays. An array is named after its field."""
    arrays: dict[str, np.ndarray] = {}

    def reference(array: np.ndarray, field: str) -> dict[str, Any]:
        name = f"{field}_{len(arrays)}" if field in arrays else field
        arrays[name] = np.asarray(array, order="C")
        return {ARRAY: [name, array.dtype.str, array.shape]}

    def plain(item: Any) -> Any:
        if isinstance(item, np.generic):
            return item.item()
        if isinstance(item, np.ndarray):
            return reference(item, "array")
        values = {}
        for name, empty in _empty_defaults(item.__class__):
            if (part := getattr(item, name)) is not empty:
                values[name] = reference(part, name) if type(part) is np.ndarray else part
        if getattr(item, "stored_with_class", False):
            return {CLASS: [type(item).__module__, type(item).__name__], **values}
        return values

    text = json.dumps(value, default=plain)
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.comment = identity(path).encode()
        archive.writestr(zipfile.ZipInfo(VALUE), text)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_value(path: Path) -> Any:
    """Read what `write_value` wrote. A dataclass is a dict, unless it was stored with its class."""

    def array(name: str, dtype: str, shape: list[int]) -> np.ndarray:
        # np.load may stop short of the end of a member, where its checksum is tested.
        content = archive.read(f"{name}.npy")
        header = len(content) - math.prod(shape) * np.dtype(dtype).itemsize
        return np.frombuffer(content, dtype, offset=header).reshape(shape).copy()

    with path.open("rb") as file, discarding_if_damaged(path), zipfile.ZipFile(file) as archive:
        if archive.comment != identity(path).encode():
            raise ValueError("it is not the file that was written here")
        return restored(archive.read(VALUE), array)


def restored(
    text: bytes, array: Callable[..., np.ndarray], module_now: Callable[[str], str] = str
) -> Any:
    """Turn an entry's JSON into its value. `array` fetches each array that the JSON refers to.

    `module_now` says where the classes of a module are today, if an earlier release wrote the text.
    """

    def restore(item: dict[str, Any]) -> Any:
        if CLASS in item:
            module, name = item.pop(CLASS)
            return as_type(class_named(module_now(module), name))(item)
        return array(*item[ARRAY]) if ARRAY in item else item

    return json.loads(text, object_hook=restore)
