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


def listed(items: Sequence[str], most: int) -> str:
    """Join the first few items of a message, with an ellipsis if there are more."""
    return ", ".join(items[:most]) + (", …" if len(items) > most else "")
