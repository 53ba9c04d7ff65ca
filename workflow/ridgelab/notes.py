"""What a run has to tell, as data. `report/notes/` turns it into sentences."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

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
