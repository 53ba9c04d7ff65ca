"""What a step can tell its user: an error that stops it, or notes, each a code with fields."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any


class InputError(ValueError):
    """A file, setting or argument that ridgelab refuses. The message names the cause."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence with the known name nearest to a misspelt one, if any is near."""
    folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), folded, n=1)
    return f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""


def quoted(text: str) -> str:
    """Quote the start of a text from a user's file, which may be of any length."""
    return repr(text[:60])


def listed(items: Sequence[str], most: int) -> str:
    """Join the first few items of a message, and count the rest."""
    rest = len(items) - most
    return ", ".join(items[:most]) + (f" and {rest:,} more" if rest > 0 else "")


NOTE = "note"
WARNING = "warning"


@dataclass(frozen=True)
class Note:
    """`code` names the function that words it, and `fields` are that function's arguments.

    Fields are plain values, which JSON can hold.
    """

    code: str
    level: str
    fields: dict[str, Any]


Wording = Callable[[Iterable[Note]], Any]
"""Makes the table of some notes. A step that has notes to publish is handed one."""


def note(code: str, **fields: Any) -> Note:
    """Say what was done, or how to read a result."""
    return Note(code, NOTE, fields)


def warning(code: str, **fields: Any) -> Note:
    """Say that a result may mislead, or could be clearly better."""
    return Note(code, WARNING, fields)
