"""Read a shard of Parquet again where it lies, which spares the cache a copy."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ridgelab.data.parsing.converter import EXPOSURE, Converter
from ridgelab.data.pieces import Rereader
from ridgelab.files.formats.parquet import open_groups
from ridgelab.files.source import Partition, located
from ridgelab.files.table import with_constants
from ridgelab.numerics.rows import Array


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
