"""A `ridgelab run` that names no data must not replace a table's model with a synthetic one."""

import shlex
from pathlib import Path
from typing import Any

import yaml

from ridgelab.cli.words import Words
from ridgelab.engine.fingerprint import workflow_folder
from ridgelab.errors import InputError
from ridgelab.files.source import identify

Keys = dict[str, Any]


def config_to_repeat(words: Words, results: str | None) -> Path | None:
    """Return the last run's config, if synthetic data would replace the model of a table.

    Where the user may not mean to repeat that run, refuse and say how to choose.
    """
    folder = Path(words.directory or "")
    shipped = (workflow_folder() / "config.yaml").read_bytes()
    own_files = [folder / "config.yaml", *map(Path, words.config_files)]
    edited = [path for path in own_files if path.is_file() and path.read_bytes() != shipped]

    layers = [_keys(shipped)]
    layers += [_keys(path.read_bytes()) for path in edited]
    layers += [_keys(setting.replace("=", ": ", 1)) for setting in words.settings]
    layers.append({"results": results})
    if any(map(_names_data, layers)):
        return None

    last = folder / _results_folder(layers) / "resolved_config.yaml"
    if not last.is_file():
        return None
    table = _section(_keys(last.read_bytes()), "data").get("path")
    if not table:
        return None

    if edited:
        raise _unclear(last, table, doubt=f"{edited[-1]} names no table")
    first = table if isinstance(table, str) else table[0]
    if results and not _is_same_table(folder / first, last.with_name("provenance.json")):
        raise _unclear(last, table, doubt="that may mean another file from here")
    print(
        f"Repeating the study of {table} in {last.parent}; --synthetic would replace it.",
        flush=True,
    )
    return last


def _unclear(last: Path, table: str | list[str], doubt: str) -> InputError:
    return InputError(
        f"{last.parent} holds a study of {table}, and {doubt}. Type\n"
        f"  ridgelab run --configfile {shlex.quote(str(last))}\n"
        "to repeat that study, or add --synthetic to replace it with one of synthetic data."
    )


def _results_folder(layers: list[Keys]) -> Path:
    named = (layer["results"] for layer in reversed(layers) if layer.get("results"))
    return Path(str(next(named, "results"))).expanduser()


def _is_same_table(table: Path, provenance: Path) -> bool:
    if table.is_absolute():
        return True
    if not (table.is_file() and provenance.is_file()):
        return False
    return identify(table).sha256 in provenance.read_text("utf-8")


def _keys(text: str | bytes) -> Keys:
    try:
        keys = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"The config is not valid YAML: {error}") from None
    return keys if isinstance(keys, dict) else {}


def _names_data(keys: Keys) -> bool:
    data = _section(keys, "data")
    return bool(data.get("path") or _section(data, "problem").get("name"))


def _section(keys: Keys, name: str) -> Keys:
    """Return a group of keys. One of the wrong type is left for the workflow to refuse."""
    section = keys.get(name)
    return section if isinstance(section, dict) else {}
