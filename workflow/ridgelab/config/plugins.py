"""What each of a user's files defines. Nothing of them is run here."""

import re
from pathlib import Path
from typing import Any

from ridgelab.config.schema import Config

SEARCH = "Search"
DIRECTION = "Direction"
OBJECTIVE = "Objective"


def defining(config: Config, kind: str) -> dict[str, Path]:
    """Return the plug-ins that have a class of some kind, by their names."""
    files = (Path(file).expanduser() for file in config.plugins)
    return {file.stem: file for file in files if file.is_file() and kind in _kinds(file)}


def _kinds(file: Path) -> set[str]:
    """A file that shows none is taken for a search, which it may import."""
    pattern = rf"^(?:class +)?({SEARCH}|{DIRECTION}|{OBJECTIVE}) *[(:=]"
    return set(re.findall(pattern, file.read_text(errors="replace"), re.MULTILINE)) or {SEARCH}


def spelt(method: str | list[str] | dict[Any, str]) -> str:
    """Write one of `suite.methods` as a baseline's name, or as a direction and a search."""
    if isinstance(method, dict):
        method = [method.get("direction", "gradient"), method.get("search", "armijo")]
    return " ".join(method.replace("+", " ").split() if isinstance(method, str) else method)
