"""Which column of a table plays which part."""

import re
from dataclasses import dataclass

from ridgelab.config.schema import Roles
from ridgelab.files.ambiguities import Problems
from ridgelab.files.headers import Header
from ridgelab.files.table import Opened

UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1|rownames?", re.IGNORECASE)
"""The headings that programs give to row names."""


@dataclass(frozen=True)
class Cast:
    """Places of columns. `declared` has those whose kind the config gives, with its key."""

    targets: list[int]
    weight: int | None
    key: int | None
    id: int | None
    dropped: set[int]
    declared: dict[int, str]
    unnamed: set[int]
    exposure: int | None

    def role(self, place: int) -> str | None:
        """Return the part of a column that is no predictor."""
        roles = {
            self.id: "ID",
            self.key: "split",
            self.weight: "weights",
            self.exposure: "exposure",
        }
        return "target" if place in self.targets else roles.get(place)


def cast(table: Opened, header: Header, roles: Roles, problems: Problems) -> Cast:
    """Find every column that the config names, or refuse with all those that are not there."""

    def every(key: str, names: list[str]) -> list[int]:
        for name in names:
            if not header.matches(name):
                problems.add(f"data.{key}: {header.lacks(name)} {table.hint}".strip())
        return [place for name in names for place in header.matches(name)]

    def one(key: str, name: str | None) -> int | None:
        places = every(key, [] if name is None else [name])
        if len(places) > 1:
            problems.add(
                f"Columns {places[0] + 1} and {places[1] + 1} are both named {name!r}. Rename one."
            )
        return places[0] if places else None

    found = dict.fromkeys(one("target", name) for name in roles.targets)
    targets = [place for place in found if place is not None]
    weight, key, id_ = (one(k, getattr(roles, k)) for k in ("weights", "split_column", "id"))
    exposure = one("exposure", roles.exposure)
    dropped = set(every("drop", roles.drop))
    kinds = ("categorical", "numeric", "dates")
    declared = {place: kind for kind in kinds for place in every(kind, getattr(roles, kind))}
    special = [place for place in (*targets, weight, key, exposure) if place is not None]
    if len(set(special)) < len(special) or {*dropped, id_}.intersection(targets):
        problems.add(
            "data.target, data.weights, data.exposure and data.split_column must name different "
            "columns, and the target cannot be in data.drop or data.id."
        )
    problems.refuse()
    first = next(
        (place for place, name in enumerate(header.written) if not UNNAMED.fullmatch(name)), 0
    )
    return Cast(targets, weight, key, id_, dropped, declared, set(range(first)), exposure)
