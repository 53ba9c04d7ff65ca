"""A table that is open for reading, whatever its format, with its header and its ambiguities."""

import os
import shlex
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NoReturn

import pyarrow as pa

from ridgelab.config.schema import Dialect
from ridgelab.errors import InputError, Note, listed, quoted, suggest
from ridgelab.numerics.rows import Array, Truth
from ridgelab.numerics.sparse_rows import SparseRows

COMMAND = "RIDGELAB_COMMAND"
"""The environment variable in which `ridgelab` leaves the line that was typed."""

MOST_SHOWN = 12

FOR_EVERY_FILE = {"date-format", "decimal"}
"""One file of several cannot tell what these options should be."""

Flag = tuple[str, str | None]
"""An option of the command line without its dashes, and its value if it takes one."""


@dataclass
class Ambiguity:
    """One cause of a refusal, worded for the first column that has it."""

    text: str

    flags: list[Flag]
    """What settles it. With none, only an edit to the file or to the command can."""

    columns: list[str]

    def __str__(self) -> str:
        if others := [repr(name) for name in self.columns[1:]]:
            return f"{self.text} The same goes for {listed(others, 4)}."
        return self.text


@dataclass
class Ambiguities:
    """Gathers the problems of one file."""

    file: str

    command: str = ""
    """The command to extend, where Snakemake was started directly."""

    lists: dict[str, list[str]] = field(default_factory=dict)
    """The present values of the options that can be repeated, which a flag would replace."""

    is_shard: bool = False
    found: dict[Hashable, Ambiguity] = field(default_factory=dict)

    def add(self, text: str, *flags: Flag, cause: Hashable = None, column: str = "") -> None:
        """Record a problem. Those of one `cause` are reported once, with each one's `column`."""
        problem = self.found.setdefault(cause or text, Ambiguity(text, [], []))
        problem.flags += flags
        if column and column not in problem.columns:
            problem.columns.append(column)

    def refuse(self) -> None:
        """Raise all the problems, if there are any."""
        if self.found:
            raise self._refusal()

    def stop(self, text: str, *flags: Flag) -> NoReturn:
        """Refuse now, since nothing more can be read."""
        self.add(text, *flags)
        raise self._refusal()

    def _refusal(self) -> InputError:
        texts = list(map(str, self.found.values()))
        count = len(texts)
        if count > 1:
            texts = [f"{self.file} has {count:,} problems:", *texts[:MOST_SHOWN]]
        if count > MOST_SHOWN:
            texts.append(f"… and {count - MOST_SHOWN:,} more.")
        message = "\n- ".join(texts)
        if command := self._settling_command():
            which = "the first choice in each" if count > 1 else "the first choice"
            message += f"\nTo go on with {which}:\n  {command}"
        return InputError(message)

    def _settling_command(self) -> str:
        """Return the user's command with flags that settle every problem, if there are such."""
        command = os.environ.get(COMMAND, self.command)
        if not command or not all(problem.flags for problem in self.found.values()):
            return ""
        flags = [flag for problem in self.found.values() for flag in problem.flags]
        options = dict(flags)
        if self.is_shard and not FOR_EVERY_FILE.isdisjoint(options):
            return ""
        if "target" in options:
            command = _without_target(command)

        kept = [(option, value) for option in options for value in self.lists.get(option, ())]
        spelt = (_spelt(*flag) for flag in dict.fromkeys([*kept, *flags]))
        added = [flag for flag in spelt if f" {flag} " not in f"{command} "]
        return " ".join([command, *added])


def _without_target(command: str) -> str:
    kept = []
    words = iter(shlex.split(command))
    for word in words:
        if word == "--target":
            next(words, None)
        elif not word.startswith("--target="):
            kept.append(word)
    return shlex.join(kept)


def _spelt(option: str, value: str | None) -> str:
    if value is None:
        return f"--{option}"
    between = "=" if value.startswith("-") else " "
    return f"--{option}{between}{shlex.quote(value)}"


def loosely(name: str) -> str:
    """Return a name without regard to case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Header:
    """The names of a table's columns.

    A column with no name is called after its place, and a name's second use is numbered.
    """

    def __init__(self, written: Sequence[str]) -> None:
        self.written = [name.replace("\r\n", "\n").strip() for name in written]
        self.names: list[str] = []
        self._places: dict[str, list[int]] = {}
        uses: Counter[str] = Counter()
        for place, text in enumerate(self.written):
            name = text or f"column {place + 1}"
            uses[name] += 1
            unique = name if uses[name] == 1 else f"{name} ({uses[name]})"
            self.names.append(unique)
            for alias in {loosely(name), loosely(f"{name} ({uses[name]})")}:
                self._places.setdefault(alias, []).append(place)

    def matches(self, name: str) -> list[int]:
        """Return the places of a name, matched exactly or, failing that, loosely."""
        similar = self._places.get(loosely(name), [])
        exact = [place for place in similar if name in (self.written[place], self.names[place])]
        return exact or similar

    def lacks(self, name: str) -> str:
        """Word the absence of a column, with the names that there are."""
        shown = listed([quoted(known) for known in self.names], 12)
        return (
            f"the table has no column {name!r}.{suggest(name, self.names)} Its header reads "
            f"{shown}."
        )


def named_twice(name: str, places: list[int]) -> str:
    """Word the refusal of a name that fits several columns."""
    return (
        f"Columns {places[0] + 1} and {places[1] + 1} are both named {name!r}. Rename one, or in a "
        f"setting call them {name + ' (1)'!r} and {name + ' (2)'!r}."
    )


MAX_COLUMNS = 50_000
"""Of text and workbooks, in which each column's kind has to be found."""


class NoTableError(InputError):
    """A file is in a format that holds other things too, and does not hold the table."""


@dataclass(frozen=True)
class Request:
    """What the reader of a file is told."""

    dialect: Dialect

    names: Sequence[str]
    """Columns that the table must have, which helps to find it in the file."""

    problems: Ambiguities

    has_model: bool = False
    """Whether `names` are a model's predictors. If not, they are the targets."""

    numbers: Collection[str] = ()
    """Columns that are wanted as numbers, where a file also has labels for them."""

    array_width: int = 0
    """The number of the model's columns, if they were an array's, which does not number them."""


@dataclass(frozen=True)
class Block:
    """Some columns' cells, by place. `rows` numbers them from 1, at the first below the header."""

    rows: Array
    cells: Mapping[int, pa.Array]

    floats: Array | None = None
    """The first columns again, with a row for each, if they are in memory as one such matrix."""


class LazyCells(dict[int, pa.Array]):
    """The cells of a block, each column of which is made when it is asked for."""

    def __init__(self, make: Callable[[int], pa.Array]) -> None:
        self.make = make

    def __missing__(self, place: int) -> pa.Array:
        return self.make(place)


@dataclass(frozen=True)
class Table:
    """A header, and a way to read the rows below it."""

    header: list[str]

    blocks: Callable[[list[int]], Iterator[Block]]
    """Reads the columns at some places, as often as it is called. It may add to the `notes`."""

    types: list[pa.DataType] | None = None
    """Those of the columns, unless every cell is text."""

    notes: list[Note] = field(default_factory=list)

    hint: str = ""
    """Names the settings to try if the header looks wrong."""

    cause_of_gaps: str = ""
    """Says why cells are empty that did not look so, in case too few rows are left."""

    separator: str = ""

    index: Sequence[int] = ()
    """The columns that pandas saved as row labels."""

    row_names: Sequence[int] = ()
    """Those of them that have no name, or only count."""

    queries: int | None = None
    """The column that groups the rows, and is no predictor unless it is named as one."""

    truth: Truth | None = None
    """A known weight for each of the first columns."""

    operator: Array | None = None
    """The L of a penalty λ‖Lw‖², if the file has one."""

    matrix: SparseRows | None = None
    """Features that are too many to be columns. The first column then numbers their rows."""

    skipped: int = 0
    """The rows of the file that come before those of this shard."""

    is_frame: bool = False
    """Whether it is a user's data frame, in which pandas may have turned NA into a gap."""


def add_once(notes: list[Note], new: Note) -> None:
    """Add a note, unless an earlier pass over the rows has."""
    if new not in notes:
        notes.append(new)


def with_constants(table: Table, values: Iterable[tuple[str, str | None]]) -> Table:
    """Add columns of one text each, unless the table has its own of that name."""
    added = {name: text for name, text in values if name not in table.header}
    if not added:
        return table
    own = len(table.header)
    texts = [pa.scalar(text or "", pa.string()) for text in added.values()]

    def widened(block: Block) -> Block:
        cells = LazyCells(block.cells.__getitem__)
        for place, text in enumerate(texts, own):
            cells[place] = pa.repeat(text, len(block.rows))
        return Block(block.rows, cells)

    def blocks(places: list[int]) -> Iterator[Block]:
        return map(widened, table.blocks([place for place in places if place < own] or [0]))

    types = table.types and table.types + [pa.string()] * len(added)
    return replace(table, header=[*table.header, *added], blocks=blocks, types=types)


def refuse_too_wide(name: str, columns: int) -> None:
    """Refuse more columns of text than can be judged one by one."""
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
        cause = str(error)[:200].strip()
        raise InputError(f"{name} cannot be read as {kind} ({cause}).") from error
