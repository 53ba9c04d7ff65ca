"""Sort the words of a command line that are not ridgelab's own flags."""

import json
import re
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path

from ridgelab.errors import InputError
from ridgelab.files.source import TABLE_SUFFIXES

TARGETS = ("all", "model", "ridge", "tables", "descent", "sweep", "suite", "design_matrix", "prune")
CONFIG = ("--config", "-C")
CONFIG_FILE = ("--configfile", "--configfiles")
CONFIG_SUFFIXES = (".yaml", ".yml", ".json")
DIRECTORY = ("--directory", "-d")
READ_HERE = ("--config", *CONFIG_FILE, "--directory", "--profile", "--workflow-profile")
"""The options of Snakemake whose values ridgelab needs to see."""

SETTING = re.compile(r"(\w[\w.]*)=(.*)", re.DOTALL)
BRACKETED_OR_QUOTED = re.compile(r"[\[{'\"].*[\]}'\"]$", re.DOTALL)


@dataclass
class Words:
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


def sort_words(given: list[str], has_target: bool) -> Words:
    """Tell the tables and the config from what is passed on to Snakemake as it is."""
    words = [part for word in given for part in _detached(word)]
    words, settings = _take_settings(words)
    words, config_files = _take_config_files(words)
    words, tables = _take_tables(words, has_target)
    return Words(tables=tables, settings=settings, config_files=config_files, rest=words)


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
    return Path(word).parent.name == "tables"
