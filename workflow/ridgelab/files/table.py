"""A table that is open for reading, whatever its format."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import pyarrow as pa

from ridgelab.errors import InputError
from ridgelab.files.ambiguities import Problems
from ridgelab.notes import Note
from ridgelab.numerics.rows import Array, Truth

MAX_COLUMNS = 50_000
"""Of text and workbooks, in which each column's kind has to be found."""


@dataclass(frozen=True)
class Request:
    """`names` are columns that the table must have, which helps to find it in the file.

    A `lenient` reader has a model to go by, and so need not ask what the file leaves open.
    """

    names: Sequence[str]
    problems: Problems
    lenient: bool = False


@dataclass(frozen=True)
class Block:
    """Some columns' cells, by place. `rows` numbers them from 1, at the first below the header."""

    rows: Array
    cells: Mapping[int, pa.Array]


@dataclass(frozen=True)
class Opened:
    """`blocks` reads some columns, as often as it is called, and may add to the `warnings`.

    `types` are known for a typed format. `index` has the columns that pandas saved as row labels,
    and `hint` names the keys to set if the header looks wrong. `truth` has a weight for each of the
    first columns. `skipped` rows of the file come before those of a shard.
    """

    header: list[str]
    blocks: Callable[[list[int]], Iterator[Block]]
    types: list[pa.DataType] | None = None
    notes: list[Note] = field(default_factory=list)
    hint: str = ""
    separator: str = ""
    index: Sequence[int] = ()
    row_names: Sequence[int] = ()
    truth: Truth | None = None
    skipped: int = 0


def add_once(notes: list[Note], new: Note) -> None:
    """Add a note, unless an earlier pass over the rows has."""
    if new not in notes:
        notes.append(new)


def with_constants(table: Opened, values: Iterable[tuple[str, str | None]]) -> Opened:
    """Add columns of one text each, unless the table has its own of that name."""
    if not (added := {name: text for name, text in values if name not in table.header}):
        return table
    own = len(table.header)

    def blocks(places: list[int]) -> Iterator[Block]:
        for block in table.blocks([place for place in places if place < own] or [0]):
            texts = (pa.scalar(text or "", pa.string()) for text in added.values())
            more = {at: pa.repeat(text, len(block.rows)) for at, text in enumerate(texts, own)}
            yield Block(block.rows, ChainMap(more, block.cells))  # type: ignore[arg-type]

    types = table.types and table.types + [pa.string()] * len(added)
    return replace(table, header=[*table.header, *added], blocks=blocks, types=types)


def refuse_too_wide(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Parquet and .npz files "
            "may have more."
        )


@contextmanager
def as_format(name: str, kind: str) -> Iterator[None]:
    """Report a reader's failure as the file's. Readers raise many unrelated types on bad bytes."""
    try:
        yield
    except (MemoryError, InputError):
        raise
    except Exception as error:
        raise InputError(
            f"{name} cannot be read as {kind} ({str(error)[:200].strip()})."
        ) from error
