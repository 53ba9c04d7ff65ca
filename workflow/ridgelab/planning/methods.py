"""What rules derive from the config's directions, searches, plug-ins and suite."""

from pathlib import Path
from typing import Any

from ridgelab.config import plugins
from ridgelab.config.schema import DIRECTIONS, SEARCHES, Config, Resolved
from ridgelab.config.suite import SCIPY, STANDARD, USUAL_METHODS
from ridgelab.config.validate import resolve
from ridgelab.engine.fingerprint import Code
from ridgelab.errors import InputError

STEEPEST = DIRECTIONS[0]


def _code(config: Config, name: str | None, kind: str) -> Code | None:
    file = plugins.defining(config, kind).get(name or "")
    return Code(f"{file}:{kind}") if file else None


def method_of(config: Config, direction: str, search: str) -> dict[str, Any]:
    """Return a method, with only those settings that it uses, and the code of any plug-in."""
    descent = config.descent
    return {
        "search": {
            "name": search,
            "memory": descent.memory if search == "nonmonotone" else 1,
            "plugin": _code(config, search, plugins.SEARCH),
        },
        "direction": direction,
        "momentum": descent.momentum if direction == "momentum" else 0.0,
        "memory": descent.memory if direction == "lbfgs" else 0,
        "plugin": _code(config, direction, plugins.DIRECTION),
    }


def method(config: Config) -> dict[str, Any]:
    """Return the one that the config maps."""
    return method_of(config, config.descent.direction, config.descent.search)


def objective(config: Config) -> dict[str, Code]:
    """Return the code of any user's objective, in a form that its step is given unloaded."""
    code = _code(config, config.descent.objective, plugins.OBJECTIVE)
    return {"plugin": code} if code else {}


def workers_of(direction: str, search: str) -> str:
    """Name the worker processes that plug-ins run in, where a timer can interrupt them."""
    own = [
        name for name, known in ((direction, DIRECTIONS), (search, SEARCHES)) if name not in known
    ]
    return " and ".join(f"the plug-in {name}.py" for name in own)


def workers(config: Config) -> str:
    """Name those of the method that the config maps."""
    return workers_of(config.descent.direction, config.descent.search)


def has_suite(config: Config) -> bool:
    """Say whether the config lists a suite, which the default target then runs too."""
    return bool(config.suite.problems or config.suite.methods)


def suite_problems(config: Resolved) -> list[Resolved]:
    """Return a config for each of the user's own problems in the suite."""
    if "problems" not in config.known:
        own = (each for each in config.suite.problems if each not in ["standard", *STANDARD])
        config.known["problems"] = [_posing(config, each) for each in own]
    return config.known["problems"]


def _posing(config: Resolved, problem: str | dict[str, Any]) -> Resolved:
    raw: dict[str, Any] = {"results": config.results, "plugins": config.plugins}
    if isinstance(problem, str):
        return resolve(raw | {"descent": {"objective": problem}})
    try:
        return resolve(raw | {"data": problem})
    except InputError as error:
        raise InputError(f"In suite.problems: {error}") from None


def suite_names(config: Resolved) -> list[str]:
    """Name the suite's problems: the standard ones, and then the user's."""
    listed = config.suite.problems or ["standard"]
    names = [name for name in STANDARD if name in listed or "standard" in listed]
    for each in suite_problems(config):
        path = each.data.path[0] if isinstance(each.data.path, list) else each.data.path
        name = each.descent.objective or each.data.problem.name or Path(path or "synthetic").name
        taken = sum(other.split(" (")[0] == name for other in names)
        names.append(f"{name} ({taken + 1})" if taken else name)
    if len(names) < 2:
        raise InputError("suite.problems needs at least two: one to tune on, and one to report.")
    return names


def suite_entries(config: Resolved) -> list[Resolved]:
    """Return a config for each of the suite's methods, which holds that one alone."""
    if "entries" not in config.known:
        listed = [plugins.spelt(each) for each in config.suite.methods] or USUAL_METHODS
        config.known["entries"] = [
            config.model_copy(update={"suite": config.suite.model_copy(update={"methods": [name]})})
            for name in dict.fromkeys([*listed, *SCIPY])
        ]
    return config.known["entries"]


def entry_name(config: Config) -> str:
    """Name the one method of such a config."""
    return plugins.spelt((config.suite.methods or USUAL_METHODS)[0])


def entry_method(config: Config) -> dict[str, Any] | None:
    """Return that method, or None if it is a baseline."""
    direction, _, search = entry_name(config).partition(" ")
    return method_of(config, direction, search) if search else None


def entry_workers(config: Config) -> str:
    """Name the processes that it runs in. They spare the other jobs its loops in Python."""
    direction, _, search = entry_name(config).partition(" ")
    return (search and workers_of(direction, search)) or "the suite"


def suite_rules(config: Config) -> dict[str, Any]:
    """Return what holds for each of the suite's runs."""
    return config.suite.model_dump(include={"tolerance", "max_calls"})
