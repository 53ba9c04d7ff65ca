"""Sort the words of a command line, and refuse one that would lose a table's model by accident."""

import json
import re
import shlex
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import yaml

from ridgelab.errors import InputError
from ridgelab.reading.source import TABLE_SUFFIXES, identify
from ridgelab.workflow.atomic import is_signed
from ridgelab.workflow.fingerprint import workflow_folder

TARGETS = ["all", "article", "model", "ridge", "tables", "descent", "sweep", "suite"]
TARGETS += ["design_matrix", "prune"]
RESULTS = ("tables/*.parquet", "fits/*.parquet", "cells/*/*.parquet")
CONFIG = ("--config", "-C")
CONFIG_FILE = ("--configfile", "--configfiles")
CONFIG_SUFFIXES = (".yaml", ".yml", ".json")
DIRECTORY = ("--directory", "-d")
READ_HERE = ("--config", *CONFIG_FILE, "--directory", "--profile", "--workflow-profile")
"""The options of Snakemake whose values ridgelab needs to see."""

SETTING = re.compile(r"(\w[\w.]*)=(.*)", re.DOTALL)
BRACKETED_OR_QUOTED = re.compile(r"[\[{'\"].*[\]}'\"]$", re.DOTALL)


@dataclass
class CommandLine:
    """A command line, in parts."""

    tables: list[str] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)
    """Those of every --config, since Snakemake would keep only the last one's."""
    config_files: list[str] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)
    """Snakemake's other options, and the targets."""

    @property
    def directory(self) -> str | None:
        """The working folder that --directory names."""
        return next((value for option, value in pairwise(self.rest) if option in DIRECTORY), None)


def sort_words(given: list[str], has_target: bool) -> CommandLine:
    """Tell the tables and the config from what is passed on to Snakemake as it is."""
    words = [part for word in given for part in _detached(word)]
    words, settings = _take_settings(words)
    words, config_files = _take_config_files(words)
    words, tables = _take_tables(words, has_target)
    return CommandLine(tables=tables, settings=settings, config_files=config_files, rest=words)


def _detached(word: str) -> list[str]:
    """Part an option from a value that is joined to it."""
    if re.match(r"-d[^-]", word):
        return ["-d", word[2:].removeprefix("=")]
    option, equals, value = word.partition("=")
    if equals and option in READ_HERE:
        return [option, value]
    return [word]


def _take_settings(words: list[str]) -> tuple[list[str], list[str]]:
    rest = []
    settings = []
    after_config = False
    for word in words:
        if word in CONFIG:
            after_config = True
        elif after_config and (setting := SETTING.fullmatch(word)):
            settings.append(_nested(dotted=setting[1], value=setting[2]))
        else:
            after_config = False
            rest.append(word)
    return rest, settings


def _nested(dotted: str, value: str) -> str:
    """Write data.split=time as Snakemake takes it: data={split: "time"}."""
    section, *keys = dotted.split(".")
    if keys and not BRACKETED_OR_QUOTED.match(value):
        value = json.dumps(value, ensure_ascii=False)  # such as ? or %d, which YAML refuses
    for key in reversed(keys):
        value = f"{{{key}: {value}}}"
    return f"{section}={value}"


def _take_config_files(words: list[str]) -> tuple[list[str], list[str]]:
    """Take the files after --configfile. Snakemake would take every word there, a target too."""
    rest = []
    files = []
    after_option = False
    after_file = False
    for word in words:
        is_file = after_option or (after_file and word.endswith(CONFIG_SUFFIXES))
        if is_file:
            if not Path(word).is_file():
                raise InputError(f"--configfile: there is no file {word!r}.")
            files.append(word)
        elif word not in CONFIG_FILE:
            rest.append(word)
        after_option = word in CONFIG_FILE
        after_file = is_file
    return rest, files


def _take_tables(words: list[str], has_target: bool) -> tuple[list[str], list[str]]:
    """Take TABLE, and the files after it, into which the shell may have turned a pattern."""
    first = _first_table(words, has_target)
    if first is None:
        return words, []
    start = words.index(first)
    tables = [first, *takewhile(_is_another_table, words[start + 1 :])]
    return words[:start] + words[start + len(tables) :], tables


def _first_table(words: list[str], has_target: bool) -> str | None:
    """Tell TABLE from Snakemake's options and targets, such as `ridge` or a file of the results."""
    if not words:
        return None
    first = words[0]
    if not has_target:
        return first if _has_table_suffix(first) and not _is_result(first) else None
    if _may_be_table(first):
        return first
    return next(filter(_has_table_suffix, words), None)


def _may_be_table(word: str) -> bool:
    if word.startswith("-"):
        return False
    path = Path(word)
    if path.suffix or path.is_file():
        return True
    return word not in TARGETS and (path.is_dir() or "*" in word)


def _is_another_table(word: str) -> bool:
    return _has_table_suffix(word) and Path(word).is_file() and not _is_result(word)


def _has_table_suffix(word: str) -> bool:
    return word.lower().endswith(TABLE_SUFFIXES) and not word.startswith("-")


def _is_result(word: str) -> bool:
    """Say whether a word asks for an output, and is no table of the user's in a like folder."""
    path = Path(word)
    return any(map(path.match, RESULTS)) and (is_signed(path) or not path.exists())


Keys = dict[str, Any]


def config_to_repeat(words: CommandLine, results: str | None) -> Path | None:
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
