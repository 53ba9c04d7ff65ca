"""What rules derive from the config's suite: a config for each problem, and for each run."""

from pathlib import Path
from typing import Any

from ridgelab import __version__
from ridgelab.config import plugins, suite
from ridgelab.config.schema import Config, Resolved
from ridgelab.config.validate import resolve
from ridgelab.errors import InputError
from ridgelab.workflow.fingerprint import version
from ridgelab.workflow.plan import per_config
from ridgelab.workflow.planning import methods


def _with(config: Resolved, **keys: Any) -> Resolved:
    return config.model_copy(update={"suite": config.suite.model_copy(update=keys)})


@per_config
def each_problem(config: Resolved) -> list[Resolved]:
    """Return a config for each problem, which lists that one alone."""
    return [_with(config, problems=[each]) for each in suite.problems_of(config.suite)]


@per_config
def each_run(config: Resolved) -> list[Resolved]:
    """Return a config for each method on each problem, with the problems changing fastest."""
    names = method_names(config)
    return [_with(each, methods=[name]) for name in names for each in each_problem(config)]


@per_config
def posing(config: Resolved) -> list[Resolved]:
    """Return the config that poses the one problem of a config, if that is the user's."""
    problem = config.suite.problems[0]
    if suite.is_built_in(problem):
        return []
    raw: dict[str, Any] = {"results": config.results, "plugins": config.plugins}
    raw |= {"descent": {"objective": problem}} if isinstance(problem, str) else {"data": problem}
    try:
        return [resolve(raw).model_copy(update={"in_suite": True})]
    except InputError as error:
        raise InputError(f"In suite.problems: {error}") from None


def built_in_name(config: Resolved) -> str:
    """Name the one problem of a config, unless it is the user's."""
    return "" if posing(config) else str(config.suite.problems[0])


def library(config: Resolved) -> str:
    """Return the version of whatever defines the one problem of a config, if we do not."""
    return version("optiprofiler") if built_in_name(config).startswith(suite.CUTEST_PREFIX) else ""


def problem_names(config: Resolved) -> list[str]:
    """Name the problems. Those of the user's that would have one name are numbered."""
    plain: list[str] = []
    names = []
    for each in each_problem(config):
        name = built_in_name(each) or _own_name(*posing(each))
        plain.append(name)
        names.append(f"{name} ({plain.count(name)})" if plain.count(name) > 1 else name)
    return names


def _own_name(config: Resolved) -> str:
    path = config.data.path[0] if isinstance(config.data.path, list) else config.data.path
    return config.descent.objective or config.data.problem.name or Path(path or "synthetic").name


def method_names(config: Config) -> list[str]:
    """Name the methods that run."""
    return suite.methods_of(config.suite)


def entry(config: Config) -> dict[str, Any]:
    """Return the one method of a run's config, with the code of any plug-in."""
    name = method_names(config)[0]
    direction, _, search = name.partition(" ")
    return {
        "name": name,
        "descent": methods.method_of(config, direction, search) if search else None,
        "plugin": methods.code_of(config, name, plugins.MINIMIZE),
    }


def rules(config: Config) -> dict[str, Any]:
    """Return what holds for each run."""
    return config.suite.model_dump(exclude={"problems", "methods"})


def origin(config: Resolved) -> dict[str, Any]:
    """Return the versions that a paper would cite. The suite does not read the study's data."""
    versions = {name: version(name) for name in ("numpy", "scipy")}
    if any(map(library, each_problem(config))):
        versions["optiprofiler"] = version("optiprofiler")
    return {"ridgelab": __version__, "versions": versions, "data_hash": None}
