"""Which column of a table plays which part."""

import re
from dataclasses import dataclass

from ridgelab.config.schema import Roles
from ridgelab.files.ambiguities import Problems
from ridgelab.files.headers import Header, named_twice
from ridgelab.vocabulary import setting

UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1|rownames?", re.IGNORECASE)
"""The headings that programs give to row names."""


@dataclass(frozen=True)
class Places:
    """Where the columns are that the config names."""

    targets: list[int]
    weight: int | None
    exposure: int | None

    key: int | None
    """The column to split by."""

    id: int | None
    dropped: set[int]

    declared: dict[int, str]
    """The columns whose kind the config gives, with its key."""

    unnamed: set[int]
    """The first columns, if they are headed like row names."""

    keeps_key: bool = False
    """Whether the column to split by is a predictor too."""

    def role(self, place: int) -> str | None:
        """Return the part of a column that is no predictor."""
        if place in self.targets:
            return "target"
        roles = {
            self.id: "ID",
            self.key: "split",
            self.weight: "weights",
            self.exposure: "exposure",
        }
        return None if place == self.key and self.keeps_key else roles.get(place)


def locate(header: Header, roles: Roles, problems: Problems, hint: str) -> Places:
    """Find every column that the config names, or refuse with all those that are not there."""
    if problems.is_shard:
        hint += " If this file is no part of the table, move it away, or name the others by a glob."

    def every(key: str, names: list[str]) -> list[int]:
        for name in names:
            if not header.matches(name):
                text = f"{setting(f'data.{key}')}: {header.lacks(name)} {hint.strip()}"
                problems.add(text.strip())
        return [place for name in names for place in header.matches(name)]

    def one(key: str, name: str | None) -> int | None:
        if name is None:
            return None
        places = every(key, [name])
        if len(places) > 1:
            problems.add(named_twice(name, places))
        return places[0] if places else None

    targets = dict.fromkeys(one("target", name) for name in roles.targets)
    named = (place for place, name in enumerate(header.written) if not UNNAMED.fullmatch(name))
    found = Places(
        targets=[place for place in targets if place is not None],
        weight=one("trials", roles.trials) if roles.trials else one("weights", roles.weights),
        key=one("split_column", roles.split_column),
        id=one("id", roles.id),
        exposure=one("exposure", roles.exposure),
        dropped=set(every("drop", roles.drop)),
        declared={
            place: kind
            for kind in ("categorical", "numeric", "dates", "text")
            for place in every(kind, getattr(roles, kind))
        },
        keeps_key=roles.keep_time is True,
        unnamed=set(range(next(named, 0))),
    )

    special = [*found.targets, found.weight, found.key, found.exposure]
    special = [place for place in special if place is not None]
    if len(set(special)) < len(special) or {*found.dropped, found.id} & set(found.targets):
        keys = [setting(f"data.{key}") for key in ("target", "weights", "exposure")]
        problems.add(
            f"{', '.join(keys)} and {setting('data.split_column')} must name different columns, "
            f"and the target cannot be in {setting('data.drop')} or {setting('data.id')}."
        )
    problems.refuse()
    return found
