"""A pass over a table's rows: made shard by shard, and then reduced by the step that wanted it.

Many shards have a job each. A single table is one shard, which that step reads itself.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ridgelab.data.dataset import Dataset
from ridgelab.numerics.rows import TEST

Result = TypeVar("Result")
Span = tuple[int, int]
"""The first of some shards, and the one after the last."""

MOST_HELD = 20_000_000
FEWEST_STREAMED = 100_000
MOST_UNKNOWNS = 3000


def is_streamed(data: Dataset) -> bool:
    """Say whether a table is too tall for Newton's method to hold its rows, and narrow enough."""
    if data.design.is_sparse:
        return False
    rows = len(data.parts)
    predictors = len(data.design.targets)
    is_large = rows * (data.width + 10 * predictors) > MOST_HELD and rows >= FEWEST_STREAMED
    return is_large and data.width * predictors <= MOST_UNKNOWNS


def on_shard(data: Dataset, span: Span, make: Callable[[Dataset], Result]) -> Result | None:
    """Make a pass in the job of one shard, unless it has no rows or cannot be taken alone."""
    shard = data.only(span)
    is_separable = data.family.is_quadratic and not (data.is_wide or data.design.is_sparse)
    return make(shard) if is_separable and (shard.parts >= TEST).any() else None


def over_shards(
    data: Dataset, made: Sequence[Result | None], make: Callable[[Dataset], Result]
) -> list[Result]:
    """Return a pass's result for each shard: what their jobs have `made`, or that of the whole."""
    return [result for result in made if result is not None] or [make(data)]
