"""What each shard's training rows hold, from which the design is settled without reading them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ridgelab.data.features.encoding import Seen
from ridgelab.data.parsing.survey import Field
from ridgelab.data.pieces import Piece
from ridgelab.numerics.blocks import UNUSED
from ridgelab.numerics.rows import Array


@dataclass(frozen=True)
class View:
    """What a shard has found alone.

    It cannot know whether the table's incomplete rows will be dropped. So `seen` has its complete
    training rows and then any others, by the predictors' names.
    """

    parts: Array
    incomplete: Array
    dealt_alone: bool
    seen: list[dict[str, Seen]]

    def kinds(self, parts: Array) -> int:
        """Return how many of those two kinds the table's `parts` use, or 0 if they differ."""
        if np.array_equal(parts, self.parts):
            return 2
        return int(np.array_equal(parts, np.where(self.incomplete, UNUSED, self.parts)))


def gathered(
    views: Sequence[View | None], pieces: Sequence[Piece], parts: Array, predictors: list[Field]
) -> list[Seen] | None:
    """Return what each predictor's training rows hold, over all the shards.

    That is unknown if some shard took other rows for incomplete than the whole table does, or
    read a column in another way.
    """
    found: list[list[Seen]] = [[] for _ in predictors]
    start = 0
    for view, piece in zip(views, pieces, strict=True):
        own_parts = parts[start : start + piece.count]
        start += piece.count
        if view is None:
            continue
        kinds = view.kinds(own_parts)
        if not kinds:
            return None
        for seen, field in zip(found, predictors, strict=True):
            if piece.slots is not None and piece.slots[field.slot] < 0:
                gaps = int((own_parts >= 0).sum())
                seen.append(Seen(gaps, mean=np.nan, extent=(np.nan, np.nan), counts={}))
                continue
            codes = piece.codes.get(field.slot)
            own = [kind[field.name] for kind in view.seen[:kinds]]
            if codes is not None and not (field.labels and "" in own[0].counts):
                return None
            seen += [_recoded(each, codes, field) for each in own]
    return list(map(_together, found))


def _recoded(seen: Seen, codes: Array | None, each: Field) -> Seen:
    if codes is None:
        return seen
    counts = np.zeros((2, len(each.labels)))
    counts[:, codes.astype(int)] = seen.counts[""]
    return Seen(seen.gaps, mean=np.nan, extent=seen.extent, counts={"": counts})


def _together(some: list[Seen]) -> Seen:
    lows, highs = np.transpose([each.extent for each in some])
    extent = float(np.fmin.reduce(lows)), float(np.fmax.reduce(highs))
    weight = sum(each.weight for each in some)
    total = sum(each.weight * each.mean for each in some if each.weight)
    counts: dict[str, Array] = {}
    for each in some:
        counts |= {part: counts.get(part, 0) + more for part, more in each.counts.items()}
    return Seen(
        gaps=sum(each.gaps for each in some),
        mean=float(np.clip(total / (weight or np.nan), *extent)),
        extent=extent,
        counts=counts,
        weight=weight,
    )
