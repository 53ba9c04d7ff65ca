"""The one exception that users see."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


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
