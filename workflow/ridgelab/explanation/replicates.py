"""The data again, from other seeds: drawn anew from the recipe, or resampled from the rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ridgelab.data.dataset import Dataset
from ridgelab.data.shards import thinning
from ridgelab.numerics import resample
from ridgelab.numerics.inverse import InverseProblem
from ridgelab.numerics.rows import Rows
from ridgelab.numerics.synthetic import Recipe
from ridgelab.numerics.workload import fitting_seconds, newton_seconds
from ridgelab.ridge.in_memory import Regression
from ridgelab.ridge.path import Criterion

HANDFUL = 10


@dataclass(frozen=True)
class Drawing:
    """How replicates are made. With no `recipe`, a table is thinned to `max_rows` and resampled."""

    recipe: Recipe | InverseProblem | None
    test_fraction: float
    folds: int
    intercept: bool
    standardize: bool
    max_minutes: float
    max_rows: int | None = None
    many: bool = False

    def stride(self, data: Dataset) -> int:
        """Return how many of the table's rows there are for each one that is kept."""
        return thinning.stride_for(data, self.max_rows)

    def seconds(self, data: Dataset) -> float:
        """Estimate the time for one replicate, from the data's shape alone."""
        rows = len(data.parts) // self.stride(data)
        if not data.family.is_quadratic:
            return newton_seconds(rows, data.width)
        return fitting_seconds(rows, data.width, self.folds + 1)

    def affordable(self, data: Dataset) -> int:
        """Return how many replicates fit in the time.

        Where many were asked for, a handful would show no spread and cost minutes each.
        """
        seconds = self.seconds(data)
        count = int(60 * self.max_minutes / seconds)
        return 0 if self.many and count < HANDFUL and seconds > 60 else count


def replicates(
    data: Dataset,
    drawing: Drawing,
    first: int,
    last: int,
    thinned: list[Rows | None],
    criterion: Criterion = "loo",
    noise: float | str | None = None,
) -> Iterator[tuple[int, Regression]]:
    """Yield the affordable seeds among some, each with the regression on its data."""
    seeds = range(first, min(last + 1, drawing.affordable(data)))
    for seed, drawn in zip(seeds, _draws(data, drawing, seeds, thinned), strict=False):
        if drawn.family.is_quadratic or _leaves_its_bounds(drawn):
            regression = Regression(
                drawn,
                intercept=drawing.intercept,
                standardize=drawing.standardize,
                criterion=criterion,
                noise=noise,
                every_criterion=drawn.family.is_quadratic,  # otherwise K-fold costs ten paths
                is_trial=True,
            )
            yield seed, regression


def _draws(
    data: Dataset, drawing: Drawing, seeds: range, thinned: list[Rows | None]
) -> Iterator[Dataset]:
    if recipe := drawing.recipe:
        for seed in seeds:
            drawn = replace(recipe, seed=seed).draw(drawing.test_fraction, drawing.folds)
            again = Dataset.holding(*drawn)
            yield replace(again, design=replace(again.design, operator=data.design.operator))
        return
    pool = thinning.pool(data, drawing.max_rows, thinned)
    units = None if data.units.codes is None else data.units.codes[pool.places]
    for seed in seeds:
        yield data.like(resample.bootstrap(pool, seed, units))


def _leaves_its_bounds(data: Dataset) -> bool:
    """Say whether the target has a finite intercept, which one class or only zeros have not."""
    y = np.concatenate([block.training().values[:, -1] for block in data])
    return not any((y == bound).all() for bound in data.family.support)
