"""A few thousand of a table's rows, on which trials and replicates are cheap."""

from collections.abc import Sequence

from ridgelab.data.dataset import Dataset
from ridgelab.data.shards.passes import Span, on_shard, over_shards
from ridgelab.numerics import resample
from ridgelab.numerics.rows import Rows, stack


def stride_for(data: Dataset, most: int | None) -> int:
    """Return k, such that one training row in k leaves at most so many."""
    training_rows = int((data.parts >= 0).sum())
    return -(-training_rows // most) if most else 1


def of_shard(data: Dataset, span: Span, most: int) -> Rows | None:
    """Keep one shard's share of the pool."""
    stride = stride_for(data, most)
    return on_shard(data, span, lambda shard: resample.thin(shard, stride, seed=span[0]))


def pool(data: Dataset, most: int | None, shards: Sequence[Rows | None] = ()) -> Rows:
    """Return about `most` training rows, with test rows at the same rate."""
    stride = stride_for(data, most)
    return stack(over_shards(data, shards, lambda whole: resample.thin(whole, stride)))
