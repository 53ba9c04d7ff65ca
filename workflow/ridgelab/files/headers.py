"""Find columns by the names that users type."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from ridgelab.errors import listed, quoted, suggest


def loosely(name: str) -> str:
    """Return a name without regard to case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Header:
    """The names of a table's columns.

    A column with no name is called after its place, and a name's second use is numbered.
    """

    def __init__(self, written: Sequence[str]) -> None:
        self.written = [name.replace("\r\n", "\n").strip() for name in written]
        self.names: list[str] = []
        self._places: dict[str, list[int]] = {}
        uses: Counter[str] = Counter()
        for place, text in enumerate(self.written):
            name = text or f"column {place + 1}"
            uses[name] += 1
            unique = name if uses[name] == 1 else f"{name} ({uses[name]})"
            self.names.append(unique)
            for alias in {loosely(name), loosely(unique)}:
                self._places.setdefault(alias, []).append(place)

    def matches(self, name: str) -> list[int]:
        """Return the places of a name, matched exactly or, failing that, loosely."""
        similar = self._places.get(loosely(name), [])
        exact = [place for place in similar if name in (self.written[place], self.names[place])]
        return exact or similar

    def lacks(self, name: str) -> str:
        """Word the absence of a column, with the names that there are."""
        shown = listed([quoted(known) for known in self.names], 12)
        return (
            f"the table has no column {name!r}.{suggest(name, self.names)} Its header reads "
            f"{shown}."
        )


def named_twice(name: str, places: list[int]) -> str:
    """Word the refusal of a name that fits several columns."""
    return f"Columns {places[0] + 1} and {places[1] + 1} are both named {name!r}. Rename one."
