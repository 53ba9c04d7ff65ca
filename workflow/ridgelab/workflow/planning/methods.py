"""What rules derive from the config's directions, searches and plug-ins."""

import re
from typing import Any

from ridgelab.config import plugins
from ridgelab.config.schema import DIRECTIONS, SEARCHES, Config, Resolved
from ridgelab.workflow.fingerprint import Code, closure

VECTOR = re.compile(r"""[.'"](gradient|direction)\b""")
STEEPEST = DIRECTIONS[0]


def code_of(config: Config, name: str | None, kind: str) -> Code | None:
    """Return the address of a plug-in of some kind, if there is one of that name."""
    file = plugins.defining(config, kind).get(name or "")
    return Code(f"{file}:{kind}") if file else None


def method_of(config: Config, direction: str, search: str) -> dict[str, Any]:
    """Return a method, with only those settings that it uses, and the code of any plug-in."""
    descent = config.descent
    return {
        "search": {
            "name": search,
            "memory": descent.memory if search == "nonmonotone" else 1,
            "plugin": code_of(config, search, plugins.SEARCH),
        },
        "direction": direction,
        "momentum": descent.momentum if direction == "momentum" else 0.0,
        "memory": descent.memory if direction == "lbfgs" else 0,
        "plugin": code_of(config, direction, plugins.DIRECTION),
    }


def method(config: Config) -> dict[str, Any]:
    """Return the one that the config maps."""
    return method_of(config, config.descent.direction, config.descent.search)


def objective(config: Config) -> dict[str, Code]:
    """Return the code of any user's objective, in a form that its step is given unloaded."""
    code = code_of(config, config.descent.objective, plugins.OBJECTIVE)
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


def shows_vectors(config: Resolved) -> bool:
    """Say whether a plug-in may see a gradient or a direction, and so needs a quadratic's axes.

    Most searches look at neither, and listing those changes no key.
    """
    searches = plugins.defining(config, plugins.SEARCH).values()
    files = {each for file in searches for each in closure(Code(f"{file}:Search").file)}
    texts = (file.read_text(errors="replace") for file in files)
    is_read = any(VECTOR.search(text) for text in texts)
    return config.in_suite or is_read or config.descent.direction not in DIRECTIONS
