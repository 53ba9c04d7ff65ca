"""Running a step: its files become values, and the values that it returns become files."""

from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache, lru_cache
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import pandas as pd
import pyarrow as pa

from ridgelab.errors import InputError, suggest
from ridgelab.workflow import entries
from ridgelab.workflow.atomic import write_file
from ridgelab.workflow.entries import as_type
from ridgelab.workflow.fingerprint import Code
from ridgelab.workflow.jobs import load
from ridgelab.workflow.streams import NamedBlock, Stream, write_stream
from ridgelab.workflow.tables import read_described, write_table

SMALL = 1_000_000
"""Hundreds of cells read the same few entries. Those under this many bytes are kept in memory."""

MEDIUM = 30_000_000
"""So are the latest few under this many, such as the rows that every configured λ is fitted to."""


def perform(
    call: Code,
    inputs: Mapping[str, list[Path]],
    outputs: list[Path],
    settings: Mapping[str, Any],
    about: Mapping[str, Any],
) -> None:
    """Call a step's function with the inputs and settings that it names, as the types it names.

    It returns its one output, or a dict or dataclass of them by name. A generator yields a stream
    for its first output, and returns the rest. `about` goes into the metadata of tables.
    """
    function = load(call)
    kinds = _kinds(function)
    require_taken(call, [*inputs, *settings])
    arguments = {name: read(paths, kinds[name]) for name, paths in inputs.items()}
    for name, value in settings.items():
        arguments[name] = load(value) if isinstance(value, Code) else as_type(kinds[name])(value)
    made = function(**arguments)
    if isinstance(made, Generator):
        made = _write_stream(outputs[0], made)
        outputs = outputs[1:]
    if len(outputs) == 1:
        _write(outputs[0], made, about)
        return
    by_name = made if isinstance(made, Mapping) else vars(made)
    for path in outputs:
        name = path.name if path.name in by_name else path.stem
        _write(path, by_name[name], about)


def require_taken(call: Code, given: Collection[str]) -> None:
    """Refuse a rule's input or param that its function does not take, which would be ignored."""
    taken = _kinds(load(call)).keys() - {"return"}
    for name in given:
        if name not in taken:
            raise InputError(
                f"A rule passes {name!r} to {call.address}, which has no such argument with a "
                f"type.{suggest(name, taken)} If it is only meant to be part of the key, list it "
                "in the param key_only."
            )


def _write_stream(path: Path, generator: Generator[Any, Any, Any]) -> Any:
    """Write what a generator yields, and return what it returns."""
    returned = None

    def blocks() -> Iterable[NamedBlock]:
        nonlocal returned
        returned = yield from generator

    write_stream(path, blocks())
    return returned


def _write(path: Path, value: Any, about: Mapping[str, Any]) -> None:
    """Write a value in the format that its file's suffix names."""
    if path.suffix == ".parquet":
        write_table(path, value, about)
    elif path.suffix == ".npz":
        entries.write_value(path, value)
    else:
        write_file(path, value)


def read(paths: list[Path], kind: Any) -> Any:
    """Read files as a list, as a dict or a dataclass by their names, or as one value or None."""
    if get_origin(kind) is Iterable:
        return Stream(paths)
    alternatives = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    for alternative in alternatives:
        if get_origin(alternative) in (list, Sequence):
            (item_kind,) = get_args(alternative)
            return [_read_file(path, item_kind) for path in paths]
    if get_origin(kind) is dict:
        _, value_kind = get_args(kind)
        return {path.stem: _read_file(path, value_kind) for path in paths}
    if len(paths) > 1 and isinstance(kind, type) and is_dataclass(kind):
        return _read_fields(paths, kind)
    return _read_file(paths[0], kind) if paths else None


def _read_fields(paths: list[Path], kind: type) -> Any:
    """Read a dataclass, each of whose fields is the files of that name.

    Files that are named after no field make up its first one, which is a dataclass in its turn.
    """
    kinds = _kinds(kind)
    by_name: dict[str, list[Path]] = {}
    for path in paths:
        name = path.stem if path.stem in kinds else next(iter(kinds))
        by_name.setdefault(name, []).append(path)
    return kind(**{name: read(files, kinds[name]) for name, files in by_name.items()})


def _read_file(path: Path, kind: Any) -> Any:
    if path.suffix == ".parquet":
        return _read_table(path, kind)
    if path.suffix != ".npz":
        return path.read_text(encoding="utf-8")
    status = path.stat()
    if status.st_size < SMALL:
        return _remembered_entry(path.absolute(), kind, status.st_mtime_ns)
    if status.st_size < MEDIUM:
        return _latest_entry(path.absolute(), kind, status.st_mtime_ns)
    return _entry(path.absolute(), kind)


def _read_table(path: Path, kind: Any) -> Any:
    """Read a frame, one of Arrow's tables, or a value of a class that has `from_table`."""
    with entries.discarding_if_damaged(path):
        table, about = read_described(path)
        if about["table"] != path.stem:
            raise ValueError("it is not the file that was written here")
        if kind in (pd.DataFrame, pd.DataFrame | None):
            return table.to_pandas()
    return table if kind is pa.Table else kind.from_table(table, about)


def _entry(path: Path, kind: Any) -> Any:
    return as_type(kind)(entries.read_value(path))


@lru_cache(maxsize=32)
def _remembered_entry(path: Path, kind: Any, _written: int) -> Any:
    return _entry(path, kind)


@lru_cache(maxsize=3)
def _latest_entry(path: Path, kind: Any, _written: int) -> Any:
    return _entry(path, kind)


@cache
def _kinds(annotated: Any) -> dict[str, Any]:
    return get_type_hints(annotated)
