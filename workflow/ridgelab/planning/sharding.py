"""A shard is the same rules under a config that names it, and so is a group of shards."""

import math
from collections.abc import Callable

from ridgelab import families
from ridgelab.config.schema import LAMBDAS, Resolved
from ridgelab.engine.fingerprint import digest
from ridgelab.files import folders
from ridgelab.files.source import SourceFile

FAN_IN = 8
"""Shards whose factors one job merges, or the root of their number if that is more."""
LONG = 16_000_000
START_MB, LARGEST_MB = 800, 4000


def whole(config: Resolved) -> Resolved:
    return config.whole or config


def sources(config: Resolved) -> list[SourceFile]:
    if config.whole and config.span:
        return sources(config.whole)[slice(*config.span)]
    if config.data.path and "sources" not in config.known:
        config.known["sources"] = folders.found(config.data.path, config.data.shard_mb)
    return config.known.get("sources", [])


def source(config: Resolved) -> SourceFile | None:
    return next(iter(sources(config)), None)


def is_sharded(config: Resolved) -> bool:
    return any(each.label for each in sources(config)[:1])


def labels(config: Resolved) -> list[str]:
    return [each.label for each in sources(config) if each.label]


def copies(config: Resolved) -> list[str]:
    """Name the files whose content an earlier one has too."""
    first: dict[str, str] = {}
    return [
        f"{each.label} is a copy of {twin}"
        for each in sources(config)
        if (twin := first.setdefault(digest(each), each.label)) != each.label and each.size > 100
    ]


def data_hash(config: Resolved) -> str:
    """Return the file's SHA-256, or a digest of those of all the files."""
    if "hash" not in (known := whole(config).known):
        hashes = list(dict.fromkeys(each.sha256 for each in sources(whole(config))))
        known["hash"] = digest(hashes) if hashes[1:] else "".join(hashes)
    return known["hash"]


def _spanning(config: Resolved, first: int, stop: int) -> Resolved:
    if (first, stop) not in config.known:
        config.known[first, stop] = config.model_copy(
            update={"span": (first, stop), "whole": config}
        )
    return config.known[first, stop]


def each(config: Resolved) -> list[Resolved]:
    """Return a config for each shard, and none if the table is read in one piece."""
    span = config.span or (0, len(sources(config)) * is_sharded(config))
    return [_spanning(whole(config), place, place + 1) for place in range(*span)]


def readers(config: Resolved) -> list[Resolved]:
    return each(config) or [config]


def groups(config: Resolved) -> list[Resolved]:
    count = len(each(config))
    size = max(FAN_IN, math.isqrt(count))
    return [_spanning(config, at, min(at + size, count)) for at in range(0, count, size)]


def deals_together(config: Resolved) -> bool:
    """Only a random split of separate files can do without the others."""
    random = config.data.split == "random" or (config.all_rows and config.data.split == "flag")
    return not (random and folders.is_several(config.data.path or ""))


def place(config: Resolved) -> int | None:
    return config.span[0] if config.span and deals_together(config) else None


def seed(config: Resolved) -> int:
    return int(digest(config.data.split_seed, source(config))[:8], 16)


def usual_lambdas(config: Resolved) -> list[float]:
    """The pass that scores the path scores the default fits too, which saves another."""
    return sorted({*map(float, LAMBDAS), *config.ridge.grid})


def has_usual_lambdas(wanted: bool) -> Callable[[Resolved], bool]:
    return lambda config: (set(config.ridge.lambdas) <= set(usual_lambdas(config))) == wanted


def needs_pulls(config: Resolved) -> bool:
    errors = config.ridge.errors
    return config.data.split == "group" if errors == "auto" else errors != "classical"


def memory(config: Resolved) -> int:
    """Rows stream, so a request grows with the shard only up to a bound. Each job that sees the
    whole table's split also needs some bytes for each of its rows."""
    if not is_sharded(config):
        return LARGEST_MB
    own, total = (sum(s.size for s in sources(c)) / 1e6 for c in (config, whole(config)))
    if config.data.family not in ("auto", families.DEFAULT) and not config.span:
        return int(START_MB + 6 * total)
    return int(min(START_MB + own / 2, LARGEST_MB) + total / 100)


def threads(config: Resolved) -> int:
    """A pass overlaps reading with arithmetic. That pays only if it is long, and runs alone."""
    every = sources(whole(config))
    return 2 if len(every) == 1 and every[0].size > LONG else 1
