"""The methods and problems that a user's files define, told without running those files."""

import re
from pathlib import Path

from ridgelab.config.schema import Config

SEARCH = "Search"
DIRECTION = "Direction"
OBJECTIVE = "Objective"
MINIMIZE = "minimize"


def defining(config: Config, kind: str) -> dict[str, Path]:
    """Return the plug-ins that have a class or a function of some kind, by their names."""
    files = (Path(file).expanduser() for file in config.plugins)
    return {file.stem: file for file in files if file.is_file() and kind in _kinds(file)}


def _kinds(file: Path) -> set[str]:
    """Say what kinds of plug-in a file defines.

    A file that shows none is taken for a search, which it may import.
    """
    pattern = rf"^(?:class +|def +)?({SEARCH}|{DIRECTION}|{OBJECTIVE}|{MINIMIZE}) *[(:=]"
    return set(re.findall(pattern, file.read_text(errors="replace"), re.MULTILINE)) or {SEARCH}
