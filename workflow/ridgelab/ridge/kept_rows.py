"""Predict a stream of rows, and keep as many as scores need: a sample, and the worst."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ridgelab.data.dataset import Dataset
from ridgelab.data.shards import thinning
from ridgelab.data.shards.passes import is_streamed
from ridgelab.numerics import resample
from ridgelab.numerics.out_of_sample import Predictions
from ridgelab.numerics.overlap import overlapped
from ridgelab.numerics.rows import TEST, Array, Rows, stack

SAMPLED = 250_000
"""Of more rows than this, times targets, about as many are kept."""

FEWEST_SAMPLED = 10_000

TRIAL_ROWS = 5000
"""About this many rows are used to try another model."""

WIDEST_POOL = 1000

WORST = 100
"""So many of each target's worst rows are kept in any case."""


@dataclass(frozen=True)
class KeptRows:
    """Arrays over some rows. `actual` has a row for each target."""

    places: Array
    sampled: Array
    parts: Array
    weights: Array
    actual: Array
    predictions: Predictions

    totals: Array
    """Each target's weighted deviance over all the training rows, kept or not."""

    pool: Rows | None = None
    """A few whole rows on which to try other models, unless they are too wide to keep."""

    @classmethod
    def joined(cls, some: Sequence["KeptRows"]) -> "KeptRows":
        """Put consecutive blocks or shards together."""
        pools = [each.pool for each in some if each.pool is not None]
        return cls(
            places=np.concatenate([each.places for each in some]),
            sampled=np.concatenate([each.sampled for each in some]),
            parts=np.concatenate([each.parts for each in some]),
            weights=np.concatenate([each.weights for each in some]),
            actual=np.hstack([each.actual for each in some]),
            predictions=Predictions.joined(each.predictions for each in some),
            totals=np.sum([each.totals for each in some], axis=0),
            pool=stack(pools) if pools else None,
        )


def keep_rows(
    data: Dataset, blocks: Iterable[Rows], predict: Callable[[Rows], Predictions], seed: int
) -> KeptRows:
    """Predict some blocks of a data set, and keep their share of its sample."""
    targets = len(data.design.targets)
    rate = max(SAMPLED // targets, FEWEST_SAMPLED) / len(data.parts)
    is_in_memory = not (data.family.is_quadratic or is_streamed(data))
    if is_in_memory:
        rate = 1
    random = np.random.RandomState(seed)
    worst_losses = np.zeros((targets, WORST))

    stride = thinning.stride_for(data, TRIAL_ROWS)
    keeps_pool = 0 < data.width <= WIDEST_POOL

    kept: list[KeptRows] = []
    for block, predictions in overlapped(lambda block: (block, predict(block)), blocks):
        actual = block.values[:, data.width :].T
        deviances = data.family.deviance(predictions.predicted[:, 0], actual)
        losses = np.nan_to_num(block.weights * (block.parts != TEST) * deviances)
        worst_losses = np.partition(np.hstack([worst_losses, losses]), -WORST, axis=1)[:, -WORST:]
        bar = worst_losses.min(axis=1, keepdims=True).clip(1e-300)

        sampled = random.random(len(block)) < rate
        chosen = sampled | (losses >= bar).any(axis=0)
        thinning_seed = seed + max(len(data.pieces), 1) * len(kept)
        kept.append(
            KeptRows(
                places=np.asarray(block.places)[chosen],
                sampled=sampled[chosen],
                parts=block.parts[chosen],
                weights=block.weights[chosen],
                actual=actual[:, chosen],
                predictions=predictions.take(chosen),
                totals=losses.sum(axis=1),
                pool=resample.thin([block], stride, thinning_seed) if keeps_pool else None,
            )
        )
    return KeptRows.joined(kept)
