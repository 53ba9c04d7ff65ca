"""The step that reads a user's table: each column becomes numbers, dates or codes of labels."""

import shlex
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.config.schema import MISSING, Dialect, Roles
from ridgelab.errors import InputError, note
from ridgelab.numerics.rows import NARROW, Array, in_blocks, overlapped, require_size
from ridgelab.reading import formats
from ridgelab.reading.column import Piece, Rereader
from ridgelab.reading.columns.column_types import LEFT_OUT
from ridgelab.reading.columns.counting import ConversionPass
from ridgelab.reading.columns.schema import EXPOSURE, Converter, Schema, schema_of
from ridgelab.reading.columns.survey import Survey
from ridgelab.reading.formats.parquet import open_groups
from ridgelab.reading.formats.registry import open_source
from ridgelab.reading.source import Partition, SourceFile, located
from ridgelab.reading.table import Ambiguities, NoTableError, Request, Table, with_constants
from ridgelab.workflow.streams import NamedBlock


@dataclass(frozen=True)
class InPlace(Rereader):
    """A file by its digest, some of its row groups, and the values that its folders give."""

    sha256: str
    groups: tuple[int, int] | None
    partition: Partition
    converter: Converter

    def __iter__(self) -> Iterator[Array]:
        source = located(self.sha256)
        converter = replace(self.converter, labels={})
        source.require_unchanged()
        with open_groups(source.path, self.groups) as table:
            for block in with_constants(table, self.partition).blocks(list(converter.slots)):
                values = converter.values(block)
                usable = converter.usable(values)
                if usable.all() and len(usable):
                    yield values[:EXPOSURE]
                elif usable.any():
                    yield values[:EXPOSURE, usable]
        source.require_unchanged()


def read(
    source: SourceFile, dialect: Dialect, roles: Roles
) -> Generator[NamedBlock, None, Survey | None]:
    """Read a file or one shard. A shard with no rows has no survey."""
    if source.label and source.is_blank():
        return None
    problems = _problems(source, dialect, roles)
    amounts = [name for name in (roles.weights, roles.exposure) if name]
    request = Request(dialect, roles.targets, problems, numbers=[*roles.numeric, *amounts])
    try:
        with open_source(source, request) as table:
            return (yield from scan(table, dialect, roles, problems, source))
    except InputError as error:
        if not source.label:
            raise
        if not isinstance(error, NoTableError):
            raise InputError(f"In {source.label}: {error}") from None
    return Survey(
        fields=[],
        targets=roles.targets,
        rows=np.empty(0, np.uint32),
        total=0,
        notes=[note("skipped_without_columns")],
        pieces=(Piece(0),),
    )


def scan(
    table: Table,
    dialect: Dialect,
    roles: Roles,
    problems: Ambiguities,
    source: SourceFile | None = None,
) -> Generator[NamedBlock, None, Survey | None]:
    """Yield the names of the predictors, the targets and the weight, with blocks of their rows.

    Rows that lack a target, a weight or a value to split by are left out. Parquet yields no rows,
    and is read again in place, unless it is so wide that this would be slow.
    """
    if problems.is_shard and next(table.blocks([0]), None) is None:
        return None
    schema = schema_of(table, dialect, roles, problems)
    converter = _converter(schema, dialect, has_groups=roles.split == "group")
    conversion = ConversionPass(table, schema, converter, problems)
    blocks = table.blocks(list(converter.slots))

    names = [converter.names[place] for place in (*converter.predictors, *converter.targets)]
    names.append("(weight)")
    yield names, np.empty((len(names), 0))

    in_place = None
    if source and source.format == formats.PARQUET and len(converter.predictors) <= NARROW:
        in_place = InPlace(
            source.sha256, source.groups, source.partition, replace(converter, labels={})
        )
        for _ in overlapped(conversion.stored, blocks, 1):
            pass
    else:
        # A reader of text reports problems too, and their order must not depend on threads.
        for stored in map(conversion.stored, blocks):
            if stored.size and not problems.found:
                yield from ((names, block) for block in in_blocks([stored], len(stored) - 1))

    problems.refuse()
    if not problems.is_shard:
        conversion.require_rows()
    piece = Piece(conversion.tally.rows, in_place, offset=-table.skipped)
    return replace(conversion.survey(), pieces=(piece,))


def _problems(source: SourceFile, dialect: Dialect, roles: Roles) -> Ambiguities:
    command = ["ridgelab", "run", str(source.path)]
    for name in roles.targets:
        command += ["--target", name]
    return Ambiguities(
        file=source.path.name,
        command="" if source.label else shlex.join(command),
        lists={
            "drop": roles.drop,
            "missing": [text for text in dialect.missing if text not in MISSING],
        },
        is_shard=bool(source.label),
    )


def _converter(schema: Schema, dialect: Dialect, has_groups: bool) -> Converter:
    places = schema.places
    predictors = [
        place
        for place, reading in enumerate(schema.readings)
        if reading.kind != LEFT_OUT and not places.role(place)
    ]
    require_size(0, len(predictors))
    return Converter(
        names=schema.names,
        readings=schema.readings,
        predictors=predictors,
        targets=places.targets,
        beside=(places.weight, places.exposure, places.key),
        missing=dialect.missing,
        has_groups=has_groups,
    )
