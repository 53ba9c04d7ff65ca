"""The command that makes a config's model again, for its page."""

import json
import shlex
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from ridgelab.config.schema import Config, Resolved
from ridgelab.config.validate import settle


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
    else:
        words.append("model")
    if keys:
        words += ["--config", *(f"{key}={_spelt(value)}" for key, value in keys.items())]
    return shlex.join(words)


def _spelt(value: Any) -> str:
    is_word = isinstance(value, str) and value.isidentifier()
    return value if is_word else json.dumps(value, ensure_ascii=False)
