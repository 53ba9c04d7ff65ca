"""Steps of the workflow, named after everything that determines their results.

A step's key hashes its code, its settings and the keys of its inputs, and its function receives
nothing else. A file that exists under that key is therefore right, whatever its age, and Snakemake
only has to make the files that are missing.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ridgelab.planning.execution import load, module_of, publish, publish_apart, reporting
from ridgelab.planning.fingerprint import code_hash, digest
from ridgelab.storage.publication import Publication

Inputs = Mapping[str, Path | list[Path]]


def flat(inputs: Inputs) -> Iterator[Path]:
    for value in inputs.values():
        yield from value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class Step:
    """`function` is "module:name". It takes the inputs and the settings as keyword arguments."""

    results: Path
    name: str
    function: str
    inputs: Inputs = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        # The last three parts of a cache path are its step, that step's key, and its own name.
        upstream = [path.parts[-3:] for path in flat(self.inputs)]
        code = code_hash(module_of(self.function))
        return digest(self.function, code, self.settings, upstream, self.identity())

    def identity(self) -> Any:
        """Return whatever else belongs in the key."""

    @property
    def folder(self) -> Path:
        return self.results / "cache" / self.name / self.key

    @property
    def log(self) -> str:
        return str(self.results / "cache" / "logs" / f"{self.name}.log")

    @property
    def needs(self) -> list[str]:
        return [str(path) for path in flat(self.inputs)]

    def _call(self, **arguments: Any) -> Any:
        return load(self.function)(**self.inputs, **self.settings, **arguments)


@dataclass(frozen=True)
class Single(Step):
    """One cached job. It gets the path of each of its `files` under that file's name."""

    files: Sequence[str] = ()
    source: Any = None

    def identity(self) -> Any:
        return self.source and (self.source.sha256, self.source.path.suffix.lower())

    def __getitem__(self, file: str) -> Path:
        return self.folder / f"{file}.parquet"

    @property
    def paths(self) -> list[Path]:
        return [self[file] for file in self.files]

    @property
    def makes(self) -> list[str]:
        return [str(path) for path in self.paths]

    def run(self) -> None:
        source = {"source": self.source} if self.source else {}
        with reporting(self.log):
            self._call(**source, **{file: self[file] for file in self.files})


@dataclass(frozen=True)
class Fan(Step):
    """One cached job for each member. Members share a key, so adding one leaves the rest alone.

    A member's name must determine its arguments.
    """

    members: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def __getitem__(self, member: str) -> Path:
        return self.folder / f"{member}.parquet"

    @cached_property
    def paths(self) -> list[Path]:
        folder = self.folder
        return [folder / f"{member}.parquet" for member in self.members]

    @property
    def makes(self) -> str:
        return str(self["{member}"])

    @property
    def log(self) -> str:
        return str(self.results / "cache" / "logs" / self.name / "{member}.log")

    def run(self, member: str) -> None:
        with reporting(self.log.format(member=member)):
            self._call(**self.members[member], output=self[member])


@dataclass(frozen=True)
class Product(Step):
    """A job whose `outputs` users read, and which therefore keep their names from run to run.

    An empty marker file carries the key instead. The `publisher` calls the function, with the
    outputs of other products that it `reads`, and writes what it returns.
    """

    publisher: str = ""
    outputs: Mapping[str, Path] = field(default_factory=dict)
    reads: Mapping[str, "Product"] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)

    def identity(self) -> Any:
        upstream = {name: product.key for name, product in self.reads.items()}
        return code_hash(module_of(self.publisher)), upstream

    @property
    def marker(self) -> Path:
        return self.results / "cache" / "current" / f"{self.name}.{self.key}"

    @property
    def needs(self) -> list[str]:
        upstream = [(p.outputs[name], p.marker) for name, p in self.reads.items()]
        return [*super().needs, *dict.fromkeys(str(path) for pair in upstream for path in pair)]

    @property
    def makes(self) -> list[str]:
        return [str(path) for path in (*self.outputs.values(), self.marker)]

    def run(self) -> None:
        with reporting(self.log):
            read = {name: product.outputs[name] for name, product in self.reads.items()}
            arguments = {**self.inputs, **self.settings}
            provenance = {**self.provenance, "key": self.key}
            write = publish_apart if self.publisher.startswith("figures.") else publish
            job = Publication(arguments, read, self.outputs, provenance)
            write(self.publisher, self.function, job)
            self.marker.touch()
