"""Predict a stream of rows, and keep as many as scores need: a sample, and the worst."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.design import dataset
from ridgelab.design.dataset import Dataset, is_streamed
from ridgelab.numerics.folds import thin
from ridgelab.numerics.out_of_sample import Predictions, Screen
from ridgelab.numerics.rows import TEST, Array, Rows, overlapped, stack
from ridgelab.regression.fit import Model
from ridgelab.regression.solvers.solver import FoldFactors
from ridgelab.regression.validation import HeldOut

SAMPLED = 250_000
"""Of more rows than this, times targets, about as many are kept."""

FEWEST_SAMPLED = 10_000
"""So many rows are kept however many the targets, which holds an RMSE to about 1%."""

TRIAL_ROWS = 5000
"""About this many rows are used to try another model."""

WIDEST_POOL = 1000
"""Rows of more features are not kept for trials, which would cost as much as the fit."""

SCREENED_BELOW = 0.4
"""If a smaller share of the rows is sampled, most of the others are only glanced at."""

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
    model: Model,
    folds: FoldFactors,
    held_out: HeldOut | None,
    blocks: Iterable[Rows],
    seed: int = 0,
) -> KeptRows:
    """Predict some blocks of a model's rows out of sample, and keep their share of its sample.

    If cross-validation has `held_out` the training rows, its predictions replace the short cut's.
    """
    data = model.data
    fits = model.fits
    screen = None if held_out else model.solver.screen(fits)
    if held_out:
        fits = tuple(replace(fit, by_fold=False) for fit in fits)
    predict = model.solver.out_of_sample(data, folds, fits)
    targets = len(data.design.targets)
    rate = max(SAMPLED // targets, FEWEST_SAMPLED) / len(data.parts)
    is_in_memory = not (data.family.is_quadratic or is_streamed(data))
    if is_in_memory:
        rate = 1
    random = np.random.RandomState(seed)
    worst_losses = np.zeros((targets, WORST))

    stride = dataset.stride_for(data, TRIAL_ROWS)
    keeps_pool = 0 < data.width <= WIDEST_POOL

    def look(drawn: tuple[Rows, Array]) -> tuple[Rows, Rows, Array, Predictions, Array]:
        block, sampled = drawn
        wanted = np.ones(len(block), bool)
        of_others = np.zeros(targets)
        if screen and rate < SCREENED_BELOW:
            wanted, of_others = _screened(data, block, screen, sampled)
        rows = block.take(wanted)
        predictions = predict(rows)
        if held_out:
            rows = _with_held_out(rows, predictions, held_out)
        return block, rows, sampled[wanted], predictions, of_others

    kept: list[KeptRows] = []
    with_samples = ((block, random.random(len(block)) < rate) for block in blocks)
    for block, rows, sampled, predictions, of_others in overlapped(look, with_samples):
        losses = _losses(data, rows, predictions.predicted[:, 0])
        worst_losses = np.partition(np.hstack([worst_losses, losses]), -WORST, axis=1)[:, -WORST:]
        bar = worst_losses.min(axis=1, keepdims=True).clip(1e-300)

        chosen = sampled | (losses >= bar).any(axis=0)
        thinning_seed = seed + max(len(data.pieces), 1) * len(kept)
        kept.append(
            KeptRows(
                places=np.asarray(rows.places)[chosen],
                sampled=sampled[chosen],
                parts=rows.parts[chosen],
                weights=rows.weights[chosen],
                actual=rows.values[:, data.width :].T[:, chosen],
                predictions=predictions.take(chosen),
                totals=losses.sum(axis=1) + of_others,
                pool=thin([block], stride, thinning_seed) if keeps_pool else None,
            )
        )
    return KeptRows.joined(kept)


def _with_held_out(rows: Rows, predictions: Predictions, held_out: HeldOut) -> Rows:
    """Write cross-validation's η into the predictions, and return the rows with its folds."""
    is_training = rows.parts != TEST
    own = held_out.places.searchsorted(np.asarray(rows.places)[is_training])
    predictions.predicted[..., is_training] = held_out.eta[..., own]
    parts = rows.parts.copy()
    parts[is_training] = held_out.parts[own]
    return replace(rows, parts=parts)


def _screened(data: Dataset, block: Rows, screen: Screen, sampled: Array) -> tuple[Array, Array]:
    """Mark the rows that are sampled or may be among the worst, and sum the others' losses."""
    predicted, is_doubtful = screen(block)
    losses = _losses(data, block, predicted)
    place = max(len(block) - WORST, 0)
    bars = np.partition(losses, place, axis=1)[:, [place]]
    wanted = sampled | is_doubtful | (losses >= bars).any(axis=0)
    return wanted, losses @ ~wanted


def _losses(data: Dataset, rows: Rows, predicted: Array) -> Array:
    """Return each training row's weighted deviance, with a row for each target."""
    deviances = data.family.deviance(predicted, rows.values[:, data.width :].T)
    return np.nan_to_num(rows.weights * (rows.parts != TEST) * deviances)
