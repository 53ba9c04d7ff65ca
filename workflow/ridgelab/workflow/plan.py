"""The words that rules are written in, and the keys that follow from them.

A step's key hashes its code, its settings and the keys of its inputs, and its function receives
nothing else. So a file under that key is right whatever its age, and Snakemake only has to make
those that are missing. The key is a wildcard, which lets one rule serve any number of configs.
"""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, wraps
from itertools import chain
from operator import attrgetter
from pathlib import Path, PurePath
from typing import Any, ClassVar, NamedTuple, TypeVar

from ridgelab.errors import InputError
from ridgelab.workflow.console import refusing
from ridgelab.workflow.fingerprint import Code, digest

Config = Any
Value = TypeVar("Value")
FORMATS = [Code("workflow.streams:write_stream"), Code("workflow.tables:write_table")]
"""The code that writes every step's files, which is therefore part of every key."""

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
WILDCARD = re.compile(r"{(\w+)}")


def always(_: Config) -> bool:
    """Hold for any config. It is the default of `when`."""
    return True


class Step(NamedTuple):
    """What a rule declares. `outputs` names each file, and a file may have wildcards."""

    rule: str
    inputs: Mapping[str, Any]
    params: Mapping[str, Any]
    outputs: Mapping[str, str]


class File(NamedTuple):
    """An output of a step under some config, and the wildcards that its name was filled with."""

    step: str
    key: str
    name: str
    member: Mapping[str, Any]

    def __str__(self) -> str:
        return f"{self.step}/{self.key}/{self.name}"


class Output(NamedTuple):
    """A file that users read. `target` asks for it, `when` a config calls for it at all.

    It is a copy of the file `name` of a step, with `member` for its wildcards. That is made `under`
    the study's config, or one that follows from it.
    """

    step: str
    name: str
    target: str
    when: Callable[[Config], Any] = always
    member: Mapping[str, Any] = {}
    under: Callable[[Config], Config] = lambda config: config


@dataclass(frozen=True, eq=False)
class Setting:
    """A value that follows from the config. Snakemake calls it with a job's wildcards."""

    plan: "Plan"
    read: Callable[[Config], Any]

    __signature__: ClassVar = inspect.signature(lambda wildcards: None)
    """That of a call. Snakemake asks for it thousands of times in a run."""

    @cached_property
    def of(self) -> Callable[[Config], Any]:
        """Reads it once for a config, so that a job gets the very value behind its key."""
        return per_config(self.read)

    def __call__(self, wildcards: Any) -> Any:
        with refusing():
            return self.of(self.plan.config_of(wildcards.key))


class Input(Setting):
    """Outputs of other steps. Inputs can be added together."""

    def __call__(self, wildcards: Any) -> list[str]:
        return [f"{self.plan.cache}/{file}" for file in super().__call__(wildcards)]

    def __add__(self, other: "Input") -> "Input":
        return Input(self.plan, lambda config: self.of(config) + other.of(config))

    def under(self, variant: Callable[[Config], Config]) -> "Input":
        """Stand for the same files as another config would make them."""
        return Input(self.plan, lambda config: self.of(variant(config)))


def _under(config: Config, param: Any) -> Any:
    return param.of(config) if isinstance(param, Setting) else param


def per_config(derive: Callable[..., Value]) -> Callable[..., Value]:
    """Remember what a pure function of a config and any further arguments returns.

    Plans know a config by its identity, so a function that makes other configs must always give
    the same ones.
    """
    known: dict[tuple[Any, ...], tuple[Value, Config]] = {}

    @wraps(derive)
    def remembered(config: Config, *arguments: Any) -> Value:
        key = id(config), *arguments
        if key not in known:  # holding the config keeps its id from being used again
            known[key] = derive(config, *arguments), config
        return known[key][0]

    return remembered


class Plan:
    """The steps of a study, and the key and the files of each under any config.

    `read` returns the steps once the whole Snakefile has been read. `checked` refuses a value that
    a wildcard cannot take, and otherwise returns it as a config would hold it.
    """

    def __init__(
        self,
        config: Config,
        results: Path,
        read: Callable[[], dict[str, Step]],
        checked: Callable[[str, str], float],
    ) -> None:
        self.config = config
        self.results = results
        self.cache = results / "cache"
        self._read = read
        self._checked = cache(checked)
        self.outputs: dict[str, Output] = {}
        self.on_request: dict[str, Output] = {}
        self._keys: dict[tuple[str, int], tuple[str, Config]] = {}
        self._configs: dict[str, Config] = {}

    # The words of a rule.

    def published(
        self,
        file: Path,
        to: str = "tables",
        target: str = "tables",
        when: Callable[[Config], Any] = always,
    ) -> str:
        """Mark an output that is copied `to` a folder of the results, where users read it.

        One with wildcards in its name is made on request, for any numbers in their place.
        """
        outputs = self.on_request if WILDCARD.search(file.name) else self.outputs
        outputs[PurePath(to, file.name).as_posix()] = Output(
            file.parts[-3], file.name, target, when
        )
        return str(file)

    def setting(self, what: str | Callable[..., Any], *arguments: Any) -> Setting:
        """Stand for a dotted key, or for a function of the config and any further arguments."""
        read: Callable[..., Any] = attrgetter(what) if isinstance(what, str) else what
        return Setting(self, lambda config: read(config, *arguments))

    def made_by(
        self,
        rule: Any,
        *names: str,
        each: Callable[[Config], Iterable[Mapping[str, Any]]] = lambda _: [{}],
        under: Callable[[Config], Iterable[Config]] = lambda config: [config],
        when: Callable[[Config], Any] = always,
    ) -> Input:
        """Stand for a rule's outputs, or for those with the given names.

        `each` gives values for their wildcards, and `under` the configs to make them under. A rule
        that is not defined yet is given by its name.
        """
        step = rule if isinstance(rule, str) else PurePath(rule.output[0]).parts[-3]

        def find(config: Config) -> list[File]:
            if not when(config):
                return []
            files = []
            for variant in under(config):
                for member in each(variant):
                    files += self.files(step, variant, member, names)
            return files

        return Input(self, find)

    def tables(self, *names: str | Callable[[Config], Iterable[str]]) -> Input:
        """Stand for published tables, whichever rules make them. A function may name some."""

        def find(config: Config) -> list[File]:
            named = chain(*(each(config) if callable(each) else [each] for each in names))
            return [self.twin(f"tables/{name}.parquet", config.whole or config) for name in named]

        return Input(self, find)

    # What follows from the rules.

    @cached_property
    def steps(self) -> dict[str, Step]:
        """What each rule declares, by the name of its folder in the cache."""
        return self._read()

    def step(self, name: str) -> Step:
        """Return what a rule declares."""
        if name not in self.steps:
            raise InputError(f"The rule {name} is needed, and `use rule` has left it out.")
        return self.steps[name]

    def inputs(self, step: str, config: Config) -> dict[str, list[File]]:
        """Return the cache files that a step reads, by the name of each input."""
        declared = self.step(step).inputs.items()
        return {name: files.of(config) for name, files in declared if isinstance(files, Input)}

    def params(self, step: str, config: Config) -> dict[str, Any]:
        """Return the values of a step's params."""
        return {name: _under(config, param) for name, param in self.step(step).params.items()}

    def key(self, step: str, config: Config) -> str:
        """Return the hash of all that a step's outputs depend on."""
        if (step, id(config)) not in self._keys:
            params = self.params(step, config)
            inputs = self.inputs(step, config)
            upstream = {name: list(map(str, files)) for name, files in inputs.items()}
            key = digest(step, FORMATS, Code(params["call"]), params, upstream)
            self._keys[step, id(config)] = key, config
            self._configs[key] = config
        return self._keys[step, id(config)][0]

    def config_of(self, key: str) -> Config:
        """Return a config that gives this key. Any other that does would give the same files."""
        if key not in self._configs:  # a cluster job starts from its own key
            for path in self.wanted(self.config):
                self.twin(path, self.config)
            for output in self.on_request.values():
                self.key(output.step, self.config)
        if key not in self._configs:
            raise InputError("The config, the data or the code changed during the run. Run again.")
        return self._configs[key]

    def files(
        self, step: str, config: Config, member: Mapping[str, Any], names: Collection[str] = ()
    ) -> list[File]:
        """Return the outputs of one job of a step, or those with some names.

        `member` holds its other wildcards.
        """
        key = self.key(step, config)
        return [
            File(step, key, file.format(**member), member)
            for file, name in self.step(step).outputs.items()
            if not names or name in names
        ]

    def pattern(self) -> str:
        """Return a regular expression for every path that can be published."""
        on_request = (_expression(path, f"(?:{NUMBER})") for path in self.on_request)
        return "|".join([*map(re.escape, self.outputs), *on_request])

    def output(self, path: str) -> Output:
        """Return what is published at a path which `pattern` matches."""
        for template, output in self.on_request.items():
            if match := re.fullmatch(_expression(template, f"({NUMBER})"), path):
                spelt = zip(WILDCARD.findall(template), match.groups(), strict=True)
                try:
                    member = {name: self._checked(name, text) for name, text in spelt}
                except InputError as error:
                    raise InputError(f"{path} cannot be made. {error}") from None
                return output._replace(member=member)
        return self.outputs[path]

    def twin(self, path: str, config: Config) -> File:
        """Return the cache file of which a published one is a copy."""
        output = self.output(path)
        if not output.when(config):
            raise InputError(f"The config turns off what {path} would show.")
        key = self.key(output.step, output.under(config))
        return File(output.step, key, output.name.format(**output.member), output.member)

    def wanted(self, config: Config, *targets: str) -> list[str]:
        """Return the published files that a config calls for, of some targets or of all."""
        return [
            path
            for path, output in self.outputs.items()
            if output.target in targets or not targets
            if output.step in self.steps and output.when(config)
        ]

    def used(self, config: Config, also: Iterable[str] = ()) -> Iterator[File]:
        """Yield every cache file that a config's outputs are made from, and `also` some others."""
        pending = [self.twin(path, config) for path in (*self.wanted(config), *also)]
        seen = set()
        while pending:
            file = pending.pop()
            made_under = self._configs[file.key]
            yield from self.files(file.step, made_under, file.member)
            if file.key not in seen:
                seen.add(file.key)
                pending += chain(*self.inputs(file.step, made_under).values())


def _expression(template: str, number: str) -> str:
    """Turn a path with wildcards into a regular expression, with `number` in the place of each."""
    return number.join(map(re.escape, WILDCARD.split(template)[::2]))
