"""A shard is the same rules under a config that names it, and so is a group of shards."""

import math
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ridgelab.config.schema import LAMBDAS, Resolved
from ridgelab.reading import folders
from ridgelab.reading.source import SourceFile
from ridgelab.regression import families
from ridgelab.workflow.fingerprint import digest
from ridgelab.workflow.plan import per_config

FAN_IN = 8
"""Shards whose factors one job merges, or the root of their number if that is more."""

LONG = 16_000_000
"""The bytes of a file whose passes are worth a second thread."""

SMALLEST_COPY = 100
"""Files of so few bytes may be the same by chance."""

ROUNDS = 13
"""A streamed fit's first so many passes have a job for each shard. It seldom needs more."""

SHARED_OUT_MB = 50
"""A smaller table has no such jobs, which would take longer to start than to run."""

START_MB = 800
LARGEST_MB = 4000


def whole(config: Resolved) -> Resolved:
    """Return the config of the whole table."""
    return config.whole or config


@per_config
def _found(config: Resolved) -> folders.Found:
    """Look for the table's files."""
    if not config.data.path:
        return folders.Found([])
    return folders.find(config.data.path, config.data.shard_mb, Path(config.results).expanduser())


def sources(config: Resolved) -> list[SourceFile]:
    """Return the shards that a config covers, or the one file, or nothing for synthetic data."""
    shards = _found(whole(config)).shards
    return shards[slice(*config.span)] if config.span else shards


def source(config: Resolved) -> SourceFile | None:
    """Return what one job of the rule `data` reads."""
    return next(iter(sources(config)), None)


def is_sharded(config: Resolved) -> bool:
    """Say whether the table is read in shards, though there may be just one."""
    first = source(config)
    return bool(first and first.label)


def labels(config: Resolved) -> list[str]:
    """Name the shards."""
    return [each.label for each in sources(config) if each.label]


def skipped(config: Resolved) -> list[dict[str, Any]]:
    """Return the notes on a folder's files that are not read."""
    return list(map(asdict, _found(whole(config)).notes))


def copies(config: Resolved) -> list[str]:
    """Name the files whose content an earlier one has too."""
    first_labels: dict[str, str] = {}
    found = []
    for shard in sources(config):
        first = first_labels.setdefault(digest(shard), shard.label)
        if first != shard.label and shard.size > SMALLEST_COPY:
            found.append(f"{shard.label} is a copy of {first}")
    return found


@per_config
def data_hash(config: Resolved) -> str:
    """Return the file's SHA-256, or a digest of those of all the files."""
    if config.whole:
        return data_hash(config.whole)
    hashes = list(dict.fromkeys(each.sha256 for each in sources(config)))
    return digest(hashes) if len(hashes) > 1 else "".join(hashes)


@per_config
def _spanning(config: Resolved, first: int, stop: int) -> Resolved:
    return config.model_copy(update={"span": (first, stop), "whole": config})


def each(config: Resolved) -> list[Resolved]:
    """Return a config for each shard, and none if the table is read in one piece."""
    if not is_sharded(config):
        return []
    span = config.span or (0, len(sources(config)))
    return [_spanning(whole(config), place, place + 1) for place in range(*span)]


def readers(config: Resolved) -> list[Resolved]:
    """Return a config for each job of the rule `data`."""
    return each(config) or [config]


def groups(config: Resolved) -> list[Resolved]:
    """Return a config for each group of shards whose factors are merged in one job."""
    count = len(each(config))
    size = max(FAN_IN, math.isqrt(count))
    return [_spanning(config, first, min(first + size, count)) for first in range(0, count, size)]


@per_config
def _in_round(config: Resolved, number: int, span: tuple[int, int] | None = None) -> Resolved:
    return config.model_copy(update={"round": number, "span": span, "whole": config})


def last_round(config: Resolved) -> list[Resolved]:
    """Return the config that ends the rounds of passes, if a large table is known to need them."""
    is_newton = config.data.family not in ("auto", families.DEFAULT) or config.data.positive
    is_large = len(sources(config)) > 1 and _megabytes(config) > SHARED_OUT_MB
    return [_in_round(whole(config), ROUNDS + 1)] if is_newton and is_large else []


def this_round(config: Resolved) -> list[Resolved]:
    """Return the config of the whole round that a shard's belongs to."""
    return [_in_round(whole(config), config.round)]


def round_before(config: Resolved) -> list[Resolved]:
    """Return the config of the round before, unless this is the first."""
    return [_in_round(whole(config), config.round - 1)] if config.round > 1 else []


def shards_before(config: Resolved) -> list[Resolved]:
    """Return a config for each shard in the round before."""
    table = whole(config)
    rounds = round_before(config)
    return [_in_round(table, last.round, shard.span) for last in rounds for shard in each(table)]


def deals_together(config: Resolved) -> bool:
    """Say whether a shard's split needs the others, as all but a random one of files do."""
    split = config.data.split
    is_random = split == "random" or (config.all_rows and split == "flag")
    return not (is_random and folders.is_several(config.data.path or ""))


def place(config: Resolved) -> int | None:
    """Return which shard this is, if its split depends on that."""
    return config.span[0] if config.span and deals_together(config) else None


def seed(config: Resolved) -> int:
    """Return the seed by which a shard deals its own rows."""
    return int(digest(config.data.split_seed, source(config))[:8], 16)


def usual_lambdas(config: Resolved) -> list[float]:
    """Return the λ whose fits are scored in the same pass as the path, which saves another."""
    return sorted({*map(float, LAMBDAS), *config.ridge.grid})


def has_usual_lambdas(wanted: bool) -> Callable[[Resolved], bool]:
    """Return a test of whether a config's λ are all among those, or of whether they are not."""
    return lambda config: (set(config.ridge.lambdas) <= set(usual_lambdas(config))) == wanted


def needs_gradients(config: Resolved) -> bool:
    """Say whether the standard errors need a pass over the rows."""
    errors = config.ridge.errors
    return config.data.split == "group" if errors == "auto" else errors != "classical"


def memory(config: Resolved) -> int:
    """Return the megabytes to ask a cluster for.

    Rows stream, so a request grows with the shard only up to a bound. Each job that sees the
    whole table's split also needs some bytes for each of its rows.
    """
    if not is_sharded(config):
        return LARGEST_MB
    own = _megabytes(config)
    total = _megabytes(whole(config))
    return int(min(START_MB + own / 2, LARGEST_MB) + total / 100)


def _megabytes(config: Resolved) -> float:
    return sum(shard.size for shard in sources(config)) / 1e6


def threads(config: Resolved) -> int:
    """Return a job's threads. A second overlaps reading with arithmetic, in one long pass."""
    every = sources(whole(config))
    return 2 if len(every) == 1 and every[0].size > LONG else 1
