"""The command that makes a config's model again, for its page."""

import json
import shlex
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from ridgelab.config.schema import Config, Resolved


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
    """Return the keys that differ from their defaults. Files lose their folders."""
    found = dict(changed(config.given, Config().model_dump(by_alias=True)))
    found.pop("results", None)
    for key in {"data.path", "plugins"} & found.keys():
        paths = found[key]
        names = [PurePath(path).name for path in ([paths] if isinstance(paths, str) else paths)]
        found[key] = names[0] if isinstance(paths, str) else names
    return found


def command(config: Resolved) -> str:
    """Spell it for a shell, in the table's own folder."""
    keys = {
        key: value for key, value in changes(config).items() if key.startswith(("data.", "ridge."))
    }
    paths = keys.pop("data.path", [])
    keys.pop("data.target", None)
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
    else:
        words.append("model")
    if keys:
        words += ["--config", *(f"{key}={_spelt(value)}" for key, value in keys.items())]
    return shlex.join(words)


def _spelt(value: Any) -> str:
    is_word = isinstance(value, str) and value.isidentifier()
    return value if is_word else json.dumps(value, ensure_ascii=False)
