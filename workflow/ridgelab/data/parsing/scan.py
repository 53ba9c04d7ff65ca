"""The step that reads a user's table: each column becomes numbers, dates or codes of labels."""

import shlex
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pyarrow as pa

from ridgelab.config.schema import MISSING, Dialect, Roles
from ridgelab.data.parsing import number_checks
from ridgelab.data.parsing.column_types import (
    CATEGORY,
    LEFT_OUT,
    NUMBER,
    Reason,
    left_out,
)
from ridgelab.data.parsing.converter import LEVELS, MOST_LABELS, Converter
from ridgelab.data.parsing.in_place import InPlace
from ridgelab.data.parsing.roles import Cast, cast
from ridgelab.data.parsing.schema import readings_of
from ridgelab.data.parsing.survey import Field, Holes, Survey
from ridgelab.data.parsing.tally import Tally
from ridgelab.data.pieces import Piece
from ridgelab.data.splits import Key
from ridgelab.errors import InputError
from ridgelab.files.ambiguities import Problems
from ridgelab.files.formats import open_source
from ridgelab.files.headers import Header
from ridgelab.files.source import PARQUET, SourceFile
from ridgelab.files.table import Block, Opened, Request
from ridgelab.notes import note
from ridgelab.numerics.blocks import NARROW, in_blocks, require_size
from ridgelab.numerics.overlap import overlapped
from ridgelab.numerics.rows import LARGEST, Array


def read(
    source: SourceFile, dialect: Dialect, roles: Roles
) -> Generator[Array, None, Survey | None]:
    """Read a file or one shard. A shard with no rows has no survey."""
    if (
        source.label
        and source.size < 10
        and not source.path.read_bytes().strip(b"\xef\xbb\xbf \r\n")
    ):
        return None
    targets = [word for name in roles.targets for word in ("--target", name)]
    command = "" if source.label else shlex.join(["ridgelab", "run", str(source.path), *targets])
    own = [text for text in dialect.missing if text not in MISSING]
    problems = Problems(source.path.name, command, {"drop": roles.drop, "missing": own})
    try:
        with open_source(source, dialect, Request(roles.targets, problems)) as table:
            return (yield from scan(table, dialect, roles, problems, source))
    except InputError as error:
        raise (
            InputError(_of_one_file(source.label, str(error))) if source.label else error
        ) from None


def _of_one_file(label: str, refusal: str) -> str:
    if "data.date_format" in refusal or "data.decimal" in refusal:
        # The first choice here might contradict the other files.
        refusal = refusal.partition("\nTo go on")[0] + " Each file is judged alone."
    elif "data.target:" in refusal:
        refusal += "\nIf it is no part of the table, move it away, or name the others by a glob."
    return f"In {label}: {refusal}"


def scan(
    table: Opened,
    dialect: Dialect,
    roles: Roles,
    problems: Problems,
    source: SourceFile | None = None,
) -> Generator[Array, None, Survey | None]:
    """Yield matrices with a row for each predictor, then for each target and the weight.

    Rows that lack a target, a weight or a value to split by are left out. Parquet yields none, and
    is read again in place, unless it is so wide that this would be slow.
    """
    header, is_shard = Header(table.header), bool(source and source.label)
    if is_shard and not any(len(block.rows) for block in islice(table.blocks([0]), 1)):
        return None
    parts = cast(table, header, roles, problems)
    readings = readings_of(table, header, parts, dialect, roles, problems)
    predictors = [
        p for p, each in enumerate(readings) if each.kind != LEFT_OUT and not parts.role(p)
    ]
    require_size(0, len(predictors))
    beside = parts.weight, parts.exposure, parts.key
    converter = Converter(
        header.names, readings, predictors, parts.targets, beside, dialect.missing
    )
    in_place = None
    if source and source.suffix in PARQUET and len(predictors) <= NARROW:
        in_place = InPlace(
            source.sha256, source.groups, source.partition, replace(converter, labels={})
        )
    pass_ = _Pass(table, parts, converter, problems)
    blocks = table.blocks(list(converter.slots))
    # A reader of text reports problems too, and their order must not depend on threads.
    for stored in overlapped(pass_.stored, blocks, 1) if in_place else map(pass_.stored, blocks):
        if stored.size and not problems.found and not in_place:
            yield from in_blocks([stored], len(stored) - 1)
    problems.refuse()
    if not is_shard:
        pass_.require_rows()
    return replace(pass_.survey(), pieces=(Piece(pass_.tally.rows, in_place, -table.skipped),))


@dataclass
class _Pass:
    """The first pass over the cells, which checks and counts them."""

    table: Opened
    parts: Cast
    converter: Converter
    problems: Problems
    rows: int = 0
    lacking: dict[int, int] = field(default_factory=dict)
    weightless: int = 0

    def __post_init__(self) -> None:
        self.places = self.converter.predictors + self.converter.targets
        self.tally, self.holes = Tally(len(self.places) + 1), list[Holes]()
        self.kept: dict[str, list[Array]] = {"rows": [], "keys": [], "exposure": []}

    def stored(self, block: Block) -> Array:
        converter = self.converter
        require_size(self.tally.rows + len(block.rows), len(converter.predictors))
        values, whole = converter.values(block), np.ones(len(block.rows), bool)
        for place in converter.needed:
            absent = np.isnan(values[converter.slots[place]])
            self.lacking[place] = self.lacking.get(place, 0) + int(absent.sum())
            whole &= ~absent
        if self.parts.weight is not None and (negative := values[-3] < 0).any():
            cells = converter.cells(self.parts.weight, block)
            self.problems.add(f"{cells.quote(negative)}: a negative weight.")
        self.rows += len(whole)
        self.weightless += int((whole & (values[-3] == 0)).sum())
        if not (usable := converter.usable(values)).any():
            return values[:, :0]
        if (exposed := self.parts.exposure) is not None:
            if (none := usable & ~((values[-2] > 0) & (values[-2] <= LARGEST))).any():
                self.problems.add(
                    f"{converter.cells(exposed, block).quote(none)}. An exposure must be above "
                    "zero and finite, since its logarithm is the offset. Correct such rows."
                )
            self.kept["exposure"].append(values[-2, usable])
        every, values = values, values if usable.all() else values[:, usable]
        start, gaps = self.tally.rows, self.tally.gaps.copy()
        with np.errstate(invalid="ignore"):  # infinite values are refused below
            self.tally.add(values[:-2])
        self._note_holes(start, values, np.flatnonzero(self.tally.gaps > gaps))
        sizes = np.fmax(-self.tally.lows[-1], self.tally.highs[-1])
        for slot in np.flatnonzero(sizes > LARGEST):
            self._too_large(
                [*self.places, self.parts.weight or 0][slot], block, np.abs(every[slot]) > LARGEST
            )
        self.kept["rows"].append(block.rows[usable] - self.table.skipped)
        self.kept["keys"] += [values[-1].copy()] * (self.parts.key is not None)
        return values[:-2]

    def _note_holes(self, start: int, values: Array, gappy: Array) -> None:
        converter, listed = self.converter, LEVELS.intersection(self.converter.missing)
        gaps = {self.places[slot]: np.isnan(values[slot]) for slot in gappy}
        levels = {
            place: np.isin(values[converter.slots[place]], codes)
            for place, known in converter.labels.items()
            if (codes := [known[label] for label in listed if label in known])
        }
        for marks in filter(None, (gaps, levels)):
            names, bits = (
                [converter.names[p] for p in marks],
                np.packbits([*marks.values()], axis=1),
            )
            self.holes.append(Holes(start, values.shape[1], names, bits, marks is levels))

    def _too_large(self, place: int, block: Block, marked: Array) -> None:
        cells = self.converter.cells(place, block)
        if not any(text.startswith(f"Column {cells.name!r} ") for text in self.problems.found):
            self.problems.add(
                f"{cells.quote(marked)}. Values must be finite, and at most {LARGEST:g} in size. "
                "List it in data.missing, or correct it.",
                *dict.fromkeys(
                    ("missing", cells.shown(int(row))) for row in np.flatnonzero(marked)[:9]
                ),
            )

    def survey(self) -> Survey:
        names, tally, parts = self.converter.names, self.tally, self.parts
        labelled, notes = self.converter.labels, list(self.table.notes)
        if self.weightless:
            notes.append(note("left_out_weightless", rows=self.weightless))
        targets = [names[place] for place in parts.targets]
        unusable = self.rows - tally.rows - self.weightless
        if not tally.rows:
            return Survey([], targets, np.empty(0, np.uint32), self.rows, unusable, [], None, notes)
        self._refuse_tiny_values()
        slots = {
            place: slot for slot, place in enumerate([*self.converter.predictors, *parts.targets])
        }
        measured = {
            s: names[p] for p, s in slots.items() if self.converter.readings[p].kind == NUMBER
        }
        undeclared = {
            s: names[p]
            for p, s in slots.items()
            if s in measured and p not in parts.targets and p not in parts.declared
        }
        index = {slots[place] for place in self.table.index if place in slots}
        signs = dict(number_checks.identifiers(tally, undeclared, index))
        whole = (np.nan_to_num(tally.sample[: len(parts.unnamed)]) % 1 == 0).all(axis=1)
        low, high, fields = tally.low, tally.high, []
        for place, (name, reading) in enumerate(zip(names, self.converter.readings, strict=True)):
            slot, role = slots.get(place), parts.role(place)
            if slot is None or role:
                gaps = self.lacking.get(place, 0)
                labels = list(labelled.get(place, ())) if role == "target" else []
                each = Field(name, reading, role or LEFT_OUT, labels=labels, gaps=gaps)
                fields.append(each if slot is None else replace(each, extent=(low[slot], 0, 0)))
                continue
            if place in parts.unnamed and slot in undeclared and whole[slot]:
                reading = left_out(Reason.ROW_NAMES)
            elif len(labelled.get(place, ())) > MOST_LABELS:
                reading = left_out(Reason.IDS)
            typed = self.table.types and pa.types.is_dictionary(self.table.types[place])
            fields.append(
                Field(
                    name,
                    reading,
                    LEFT_OUT if reading.kind == LEFT_OUT else "predictor",
                    slot,
                    list(labelled.get(place, ())) if reading.kind == CATEGORY else [],
                    "config" if place in parts.declared else "type" if typed else "",
                    int(tally.gaps[slot]),
                    signs.get(slot, ""),
                    (
                        low[slot],
                        tally.total[slot] / max(tally.rows - tally.gaps[slot], 1),
                        high[slot],
                    ),
                )
            )
        key = None
        if parts.key is not None:
            groups = list(labelled[parts.key]) if parts.key in labelled else None
            key = Key(names[parts.key], groups, np.concatenate(self.kept["keys"]))
        totals, said = number_checks.totals(tally, measured, slots[parts.targets[0]])
        notes += [*number_checks.missing_codes(tally, measured), *said]
        exposure = np.concatenate(self.kept["exposure"]) if self.kept["exposure"] else None
        return Survey(
            fields,
            targets,
            np.concatenate(self.kept["rows"]).astype(np.uint32),
            self.rows,
            unusable,
            [tally.rows - 1] * totals,
            key,
            notes,
            self.table.truth if targets == ["y"] else None,
            exposure,
            self.holes,
        )

    def _refuse_tiny_values(self) -> None:
        names, tally = self.converter.names, self.tally
        sizes = np.fmax(-tally.low, tally.high)[: len(self.places)]
        for slot in np.flatnonzero((sizes > 0) & (sizes < 1 / LARGEST))[:9]:
            self.problems.add(
                f"Every value in column {names[self.places[slot]]!r} is below {1 / LARGEST:g} in "
                "size. Give it in smaller units."
            )
        self.problems.refuse()

    def require_rows(self) -> None:
        names, tally = self.converter.names, self.tally
        if not self.rows:
            raise InputError(f"The table has a header but no rows. {self.table.hint}".strip())
        if tally.rows < 2:
            causes = [
                f" Column {names[p]!r} lacks {n:,} values." for p, n in self.lacking.items() if n
            ]
            causes += [f" {self.weightless:,} rows have weight 0."] * bool(self.weightless)
            raise InputError(
                f"Only {tally.rows} of {self.rows:,} rows can be fitted, and a fit needs at least "
                "2." + "".join(causes)
            )
