"""The step that reads a user's table: each column becomes numbers, dates or codes of labels."""

import shlex
from collections.abc import Generator
from dataclasses import replace

import numpy as np

from ridgelab.config.schema import MISSING, Dialect, Roles
from ridgelab.data.parsing.census import Census
from ridgelab.data.parsing.column_types import LEFT_OUT
from ridgelab.data.parsing.converter import Converter
from ridgelab.data.parsing.in_place import InPlace
from ridgelab.data.parsing.schema import Schema, schema_of
from ridgelab.data.parsing.survey import Survey
from ridgelab.data.pieces import Piece
from ridgelab.errors import InputError
from ridgelab.files import formats
from ridgelab.files.ambiguities import Problems
from ridgelab.files.formats.registry import open_source
from ridgelab.files.source import SourceFile
from ridgelab.files.table import NoTableError, Request, Table
from ridgelab.notes import note
from ridgelab.numerics.blocks import NARROW, in_blocks, require_size
from ridgelab.numerics.overlap import overlapped
from ridgelab.numerics.rows import Array


def read(
    source: SourceFile, dialect: Dialect, roles: Roles
) -> Generator[Array, None, Survey | None]:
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
    problems: Problems,
    source: SourceFile | None = None,
) -> Generator[Array, None, Survey | None]:
    """Yield matrices with a row for each predictor, then for each target and the weight.

    Rows that lack a target, a weight or a value to split by are left out. Parquet yields none, and
    is read again in place, unless it is so wide that this would be slow.
    """
    if problems.is_shard and next(table.blocks([0]), None) is None:
        return None
    schema = schema_of(table, dialect, roles, problems)
    converter = _converter(schema, dialect)
    census = Census(table, schema, converter, problems)
    blocks = table.blocks(list(converter.slots))

    in_place = None
    if source and source.format == formats.PARQUET and len(converter.predictors) <= NARROW:
        in_place = InPlace(
            source.sha256, source.groups, source.partition, replace(converter, labels={})
        )
        for _ in overlapped(census.stored, blocks, 1):
            pass
    else:
        # A reader of text reports problems too, and their order must not depend on threads.
        for stored in map(census.stored, blocks):
            if stored.size and not problems.found:
                yield from in_blocks([stored], len(stored) - 1)

    problems.refuse()
    if not problems.is_shard:
        census.require_rows()
    piece = Piece(census.tally.rows, in_place, offset=-table.skipped)
    return replace(census.survey(), pieces=(piece,))


def _problems(source: SourceFile, dialect: Dialect, roles: Roles) -> Problems:
    command = ["ridgelab", "run", str(source.path)]
    for name in roles.targets:
        command += ["--target", name]
    return Problems(
        file=source.path.name,
        command="" if source.label else shlex.join(command),
        lists={
            "drop": roles.drop,
            "missing": [text for text in dialect.missing if text not in MISSING],
        },
        is_shard=bool(source.label),
    )


def _converter(schema: Schema, dialect: Dialect) -> Converter:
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
    )
