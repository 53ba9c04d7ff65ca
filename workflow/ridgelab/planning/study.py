"""The Snakefile's view of a study: a config, the plan that its rules make, and its folder."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ridgelab import __version__
from ridgelab.config import sweep
from ridgelab.config.schema import Config, Resolved
from ridgelab.config.validate import resolve
from ridgelab.engine import internals
from ridgelab.engine.console import refusing, reporting
from ridgelab.engine.fingerprint import LIBRARIES, Code, digest, version
from ridgelab.engine.jobs import run_job
from ridgelab.engine.loading import load
from ridgelab.engine.plan import Plan
from ridgelab.engine.publishing import Publisher, publish
from ridgelab.errors import InputError
from ridgelab.planning import derived, sharding

FINDINGS = "tables/findings.parquet"


def origin(config: Resolved) -> dict[str, Any]:
    """Return what every table says of where it came from."""
    recipe = derived.partition(config) | {"recipe": derived.recipe(config)}
    return {
        "ridgelab": __version__,
        "data_hash": sharding.data_hash(config) or digest(recipe),
        "versions": {name: version(name) for name in ["snakemake", *LIBRARIES]},
    }


def described(config: Resolved, with_sweep: bool) -> dict[str, Any]:
    keys = (
        config.as_repeated()
        if with_sweep
        else config.model_dump(by_alias=True, exclude={"results", "sweep"})
    )
    return {"config": keys, **origin(config)}


def cell_code(config: Resolved) -> Code:
    return Code(derived.cell_call(config))


def _ours(raw: Mapping[str, Any]) -> dict[str, Any]:
    """In a user's workflow, the other keys are for the user's own rules."""
    return {name: value for name, value in raw.items() if name in Config.model_fields}


class Study:
    def __init__(self, workflow: Any, raw: Mapping[str, Any], config: Resolved, root: Path) -> None:
        results, self.config = Path(config.results).expanduser(), config
        self.plan = Plan(config, results, lambda: internals.read_steps(workflow, root / "cache"))
        self.raw, self.is_module = raw, internals.is_module(workflow)
        self.publisher = Publisher(self.plan, root)

    @classmethod
    def of(cls, workflow: Any, raw: Mapping[str, Any]) -> "Study":
        """Return the study of a config. A second `use rule` of one module gets the same one."""
        host = internals.Host.of(workflow)
        with refusing():
            config = sweep.with_points(resolve(raw if host.alone else _ours(raw)))
            root = internals.folder_of(workflow, Path(config.results).expanduser())
            study = host.guests.setdefault(root / "cache", cls(workflow, raw, config, root))
            if study.config.given != config.given:
                raise InputError(
                    f"Two modules with different configs would both write to {root}. "
                    "Give each its own prefix, or its own results."
                )
        return study

    def target(self, *targets: str) -> Callable[[Any], list[str]]:
        """Return the input function of a rule that asks for the outputs of some targets."""

        def wanted(_: Any) -> list[str]:
            paths = self.plan.wanted(self.config, *targets, "every")
            with refusing():
                if targets == ("sweep",) and not self.config.sweep:
                    raise InputError(
                        "There is nothing to sweep. Set sweep to keys and their values."
                    )
                # A study that is otherwise finished keeps its report, which shows the sweep.
                finished = (self.publisher.root / "report.html").exists()
                if targets == ("sweep",) and finished and self.publisher.is_current(FINDINGS):
                    paths.append("report.html")
            return [str(self.plan.results / path) for path in paths]

        return wanted

    def keys(self, config: Resolved) -> dict[str, str]:
        """Return the key of each published step but the provenance, which holds them."""
        paths = [p for p in self.plan.wanted(config) if self.plan.outputs[p].target != "every"]
        return {twin.step: twin.key for twin in (self.plan.twin(path, config) for path in paths)}

    def check(self) -> None:
        """Once the whole Snakefile is read, look for what the run would lose or ignore."""
        configs = (self.config, *self.config.points)
        paths = [config.data.path or [] for config in configs]
        named = {each for path in paths for each in ([path] if isinstance(path, str) else path)}
        self.publisher.refuse_to_overwrite([], (Path(each).expanduser() for each in named))
        if not self.is_module and resolve(_ours(self.raw)).given != self.config.given:
            raise InputError("The config changed after `include:`. Put `configfile:` before it.")

    def source(self, wildcards: Any) -> list[str]:
        """Name the user's table as an input, so that a rule which makes it runs first."""
        with refusing():
            paths = [
                str(each.path) for each in sharding.sources(self.plan.config_of(wildcards.key))
            ]
        return [path for path in paths if not set("{}") & set(path)]  # those would be wildcards

    def twin(self, wildcards: Any) -> str:
        with refusing():
            return f"{self.plan.cache}/{self.plan.twin(wildcards.published, self.config)}"

    def pattern(self) -> str:
        return "|".join(map(re.escape, self.plan.outputs))

    def run(self, input: Any, output: Any, params: Any, wildcards: Any, log: Any) -> None:
        member = dict(wildcards.items())
        config = self.plan.config_of(key := member.pop("key"))
        with reporting(log[0], sweep.whereabouts(config.point)):
            about = origin(config) | {"key": key}
            run_job(dict(input.items()), output, dict(params.items()) | member, about)

    def publish(self, input: Any, output: Any, log: Any) -> None:
        with reporting(log[0]):
            publish(Path(input[0]), Path(output[0]))

    def succeed(self) -> None:
        if self.publisher.has_published:
            root, files = self.publisher.root, self.plan.files("design", self.config, {})
            (design,) = (file for file in files if file.name == "design.parquet")
            summarise = load(Code("report.summary:summarise"))
            print(summarise(root, self.plan.wanted(self.config), root / "cache" / str(design)))
