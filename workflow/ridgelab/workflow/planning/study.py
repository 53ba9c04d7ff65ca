"""The Snakefile's view of a study: a config, the plan that its rules make, and its folder."""

import json
import shlex
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import partial
from operator import attrgetter
from pathlib import Path, PurePath
from typing import Any

from ridgelab import __version__
from ridgelab.config import validate
from ridgelab.config.schema import Config, Resolved
from ridgelab.config.validate import resolve, settle
from ridgelab.errors import InputError
from ridgelab.reading.source import identify
from ridgelab.workflow import snakemake_patches, timing
from ridgelab.workflow.console import quiet, refusing, reporting
from ridgelab.workflow.fingerprint import LIBRARIES, Code, digest, version
from ridgelab.workflow.jobs import load, run_job
from ridgelab.workflow.plan import Plan
from ridgelab.workflow.planning import derived, sharding
from ridgelab.workflow.publishing import PROVENANCE, Publisher

REPORT = "report.html"
FINDINGS = "tables/findings.parquet"
OF_THE_ARTICLE = {"tables": "reproduction", "all": "article"}
"""What two targets also stand for, if the data is of the article's kind."""

SLOW_TO_DIGEST = 200_000_000
FIRST_NEEDED = ("workflow.runner:perform", "reading.columns.scan:read")


def origin(config: Resolved) -> dict[str, Any]:
    """Return what every table says of where it came from."""
    recipe = derived.partition(config) | {"recipe": derived.recipe(config)}
    return {
        "ridgelab": __version__,
        "data_hash": sharding.data_hash(config) or digest(recipe),
        "versions": {name: version(name) for name in ["snakemake", *LIBRARIES]},
    }


def described(config: Resolved, with_sweep: bool) -> dict[str, Any]:
    """Return a config's keys and its origin, for the provenance and the pages."""
    if with_sweep:
        keys = config.as_repeated()
    else:
        keys = config.model_dump(by_alias=True, exclude={"results", "sweep"})
    return {"config": keys, **origin(config)}


def _ours(raw: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the keys of a config that are ridgelab's.

    In a user's workflow, the other keys are for the user's own rules.
    """
    return {name: value for name, value in raw.items() if name in Config.model_fields}


def _named_tables(config: Resolved) -> set[Path]:
    """Return whatever data.path names, at any point of a sweep too."""
    names = set[str]()
    for each in (config, *config.points):
        path = each.data.path or []
        names.update([path] if isinstance(path, str) else path)
    return {Path(name).expanduser() for name in names}


WILDCARD_KEYS = {"alpha": "descent.alphas", "beta": "descent.betas", "lam": "ridge.lambdas"}


def _checked(config: Resolved, wildcard: str, text: str) -> float:
    """Read a number in the name of a file as the config would, and refuse what it would refuse."""
    key = WILDCARD_KEYS[wildcard]
    (value,) = attrgetter(key)(validate.varied(config, {key: [text]}))
    return value


class Study:
    """One use of the workflow. `root` is its results folder, under any prefix of a module."""

    def __init__(self, workflow: Any, raw: Mapping[str, Any], config: Resolved, root: Path) -> None:
        self.workflow = workflow
        self.raw = raw
        self.config = config
        self.is_module = snakemake_patches.is_module(workflow)
        self.plan = Plan(
            config,
            results=Path(config.results).expanduser(),
            read=lambda: snakemake_patches.read_steps(workflow, root / "cache"),
            checked=partial(_checked, config),
        )
        self.publisher = Publisher(self.plan, root)

    @classmethod
    def of(cls, workflow: Any, raw: Mapping[str, Any]) -> "Study":
        """Return the study of a config. A second `use rule` of one module gets the same one."""
        host = snakemake_patches.Host.of(workflow)
        with refusing():
            snakemake_patches.refuse_storage(workflow)
            config = validate.with_points(resolve(raw if host.alone else _ours(raw)))
            root = snakemake_patches.folder_of(workflow, Path(config.results).expanduser())
            study = host.guests.setdefault(root / "cache", cls(workflow, raw, config, root))
            if study.config.given != config.given:
                raise InputError(
                    f"Two modules with different configs would both write to {root}. "
                    "Give each its own prefix, or its own results."
                )
        return study

    def outputs(self, *wanted: str) -> Callable[[Any], list[str]]:
        """Return the input function of a target, which wants some paths or other targets' outputs.

        It asks for their twins and for the provenance, whose one job then copies them all.
        """

        def files(_: Any) -> list[str]:
            with refusing():
                paths = self.paths(*wanted)
                twins = [f"{self.plan.cache}/{self.plan.twin(path, self.config)}" for path in paths]
            self.publisher.asked.update(paths)
            return [*twins, str(self.plan.results / PROVENANCE)]

        return files

    def paths(self, *wanted: str) -> list[str]:
        """Return the paths that some targets or patterns stand for, under this config."""
        targets = {*wanted, "every"}
        if "all" in targets and derived.lists_a_suite(self.config):
            targets.add("suite")
        if derived.is_synthetic(self.config):
            targets |= {OF_THE_ARTICLE[name] for name in wanted if name in OF_THE_ARTICLE}
        paths = [
            path
            for path in self.plan.wanted(self.config)
            if self.plan.outputs[path].target in targets
            or any(fnmatch(path, pattern) for pattern in wanted)
        ]
        return paths + self._beside_a_sweep() if wanted == ("sweep",) else paths

    def add_logs(self) -> None:
        """Give each step its log, once all the rules are read."""
        snakemake_patches.add_logs(self.workflow, self.publisher.cache)

    def _beside_a_sweep(self) -> list[str]:
        """A study that is otherwise finished keeps its report, which shows the sweep."""
        if not self.config.sweep:
            raise InputError("There is nothing to sweep. Set sweep to keys and their values.")
        if (self.publisher.root / REPORT).exists() and self.publisher.is_current(FINDINGS):
            return [REPORT]
        return []

    def keys(self, config: Resolved) -> dict[str, str]:
        """Return the key of each published step but the provenance, which holds them."""
        outputs = [self.plan.outputs[path] for path in self.plan.wanted(config)]
        on_request = [
            each for each in self.plan.on_request.values() if each.step in self.plan.steps
        ]
        keys = {}
        for output in outputs:
            if output.target != "every":
                name = "_".join([output.step, *output.member.values()])
                keys[name] = self.plan.key(output.step, output.under(config))
        return keys | {each.step: self.plan.key(each.step, config) for each in on_request}

    def check(self) -> None:
        """Once the whole Snakefile is read, look for what the run would lose or ignore."""
        root = self.publisher.root
        if root.exists() and not root.is_dir():
            raise InputError(f"results must name a folder, and {root} is a file.")
        self.publisher.refuse_to_replace(_named_tables(self.config))
        if not self.is_module and resolve(_ours(self.raw)).given != self.config.given:
            raise InputError("The config changed after `include:`. Put `configfile:` before it.")
        if not (root / "cache").exists():
            self._digest_while_importing()

    def _digest_while_importing(self) -> None:
        """Use the wait for a large table's first digest to import what will read it."""
        path = self.config.data.path
        file = Path(path).expanduser() if isinstance(path, str) else None
        if file and file.is_file() and file.stat().st_size > SLOW_TO_DIGEST:
            with ThreadPoolExecutor(1) as pool:
                pool.submit(identify, file)  # the plan asks again, and reports any error
                for address in FIRST_NEEDED:
                    load(Code(address))

    def source(self, wildcards: Any) -> list[str]:
        """Name the user's table as an input, so that a rule which makes it runs first.

        A name that Snakemake would expand is left out. The job finds its file through the config.
        """
        with refusing():
            sources = sharding.sources(self.plan.config_of(wildcards.key))
        paths = (str(source.path) for source in sources)
        return list(filter(snakemake_patches.is_literal, paths))

    def twin(self, wildcards: Any) -> str:
        """Name the cache file that a job of the rule `publish` copies."""
        with refusing():
            return f"{self.plan.cache}/{self.plan.twin(wildcards.published, self.config)}"

    def run(self, input: Any, output: Any, params: Any, wildcards: Any, log: Any) -> None:
        """Run a job of any step."""
        member = dict(wildcards.items())
        key = member.pop("key")
        config = self.plan.config_of(key)
        with reporting(log[0], context=validate.whereabouts(config.point)):
            seconds = run_job(
                inputs=dict(input.items()),
                outputs=output,
                params=dict(params.items()) | member,
                about=origin(config) | {"key": key},
            )
            timing.record(Path(log[0]), PurePath(output[0]).parts[-3], wildcards, seconds)

    def publish(self, wildcards: Any, log: Any) -> None:
        """Run a job of the rule `publish`."""
        with reporting(log[0]):
            self.publisher.copy(wildcards.published)

    def succeed(self) -> None:
        """Gather the jobs' times. Sum up, if the run has published or would else say nothing."""
        timing.gather(self.publisher.cache)
        if not self.publisher.has_published and not quiet.is_set():
            return
        (design,) = self.plan.files("design", self.config, member={}, names=["design"])
        summarise = load(Code("report.summary:summarise"))
        wanted = self.plan.wanted(self.config)
        print(summarise(self.publisher.root, wanted, self.publisher.cache / str(design)))


def changed(
    given: dict[str, Any], usual: dict[str, Any], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """Yield each dotted key whose value is not the usual one."""
    for name, value in given.items():
        if isinstance(value, dict) and usual.get(name):
            yield from changed(value, usual[name], f"{prefix}{name}.")
        elif value != usual.get(name):
            yield prefix + name, value


def changes(config: Resolved) -> dict[str, Any]:
    """Return the keys that differ from their defaults. Files lose their folders.

    A value that `auto` stands for is no change, so that repeating a run gives the same pages.
    """
    implied = _implied(config)
    found = {
        key: value
        for key, value in changed(_dumped(config), _dumped(Config()))
        if key not in implied or value != implied[key]
    }
    found.pop("results", None)
    for key in {"data.path", "plugins"} & found.keys():
        paths = found[key]
        names = [PurePath(path).name for path in ([paths] if isinstance(paths, str) else paths)]
        found[key] = names[0] if isinstance(paths, str) else names
    return found


def departures(config: Resolved) -> list[str]:
    """Name the keys that differ from the article's, in the sections that its values follow from."""
    usual = Config().descent
    has_grid = set(usual.alphas) <= set(config.descent.alphas)
    has_grid &= set(usual.betas) <= set(config.descent.betas)
    harmless = ["ridge.lambdas", *(["descent.alphas", "descent.betas"] if has_grid else [])]
    sections = ("data.", "ridge.", "descent.", "roundoff.")
    return [key for key in changes(config) if key.startswith(sections) and key not in harmless]


def _implied(config: Resolved) -> dict[str, Any]:
    """Return what the defaults stand for, with this kind of data and of effects."""
    usual = Config()
    data = {key: getattr(config.data, key) for key in ("path", "problem", "split", "trials")}
    plain = usual.model_copy(
        update={
            "data": usual.data.model_copy(update=data),
            "ridge": usual.ridge.model_copy(update={"effects": config.ridge.effects}),
        }
    )
    return dict(changed(_dumped(settle(plain)), _dumped(plain)))


def _dumped(config: Config) -> dict[str, Any]:
    return config.model_dump(by_alias=True)


def command(config: Resolved) -> str:
    """Spell it for a shell, in the table's own folder."""
    keys = {
        key: value for key, value in changes(config).items() if key.startswith(("data.", "ridge."))
    }
    paths = keys.pop("data.path", [])
    keys.pop("data.target", None)
    keys.pop("ridge.lambdas", None)  # the final model does not depend on them
    is_fit = bool(paths) and keys.get("ridge.effects") == "auto"
    words = [
        "ridgelab",
        "fit" if is_fit else "run",
        *([paths] if isinstance(paths, str) else paths),
    ]
    for target in config.data.targets if paths else ():
        words += [f"--target={target}"] if target.startswith("-") else ["--target", target]
    if is_fit:
        del keys["ridge.effects"]
        keys.pop("data.binary", None)
    else:
        words.append("model")
    if keys:
        words += ["--config", *(f"{key}={_spelt(value)}" for key, value in keys.items())]
    return shlex.join(words)


def _spelt(value: Any) -> str:
    is_word = isinstance(value, str) and value.isidentifier()
    return value if is_word else json.dumps(value, ensure_ascii=False)
