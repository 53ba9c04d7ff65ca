"""Find columns by the names that users type."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from ridgelab.errors import listed, quoted, suggest


def loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Header:
    """Matches a name exactly or, failing that, without regard to case and spacing.

    A column with no name is called after its place, and a name's second use is numbered.
    """

    def __init__(self, written: Sequence[str]) -> None:
        self.names: list[str] = []
        self.places: dict[str, list[int]] = {}
        self.written = [name.replace("\r\n", "\n").strip() for name in written]
        uses: Counter[str] = Counter()
        for place, name in enumerate(self.written):
            uses[name := name or f"column {place + 1}"] += 1
            self.names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
            for alias in {loosely(name), loosely(self.names[-1])}:
                self.places.setdefault(alias, []).append(place)

    def matches(self, name: str) -> list[int]:
        similar = self.places.get(loosely(name), [])
        return [p for p in similar if name in (self.written[p], self.names[p])] or similar

    def lacks(self, name: str) -> str:
        shown = listed([quoted(known) for known in self.names], 12)
        return (
            f"the table has no column {name!r}.{suggest(name, self.names)} Its header reads "
            f"{shown}."
        )
