"""Work on some blocks while the next is read."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Block = TypeVar("Block")
Result = TypeVar("Result")


def overlapped(
    function: Callable[[Block], Result], blocks: Iterable[Block], threads: int = 2
) -> Iterator[Result]:
    """Map a function over blocks, in threads and in order, so that sums round alike in every run.

    `Executor.map` would read every block into memory first.
    """
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in blocks:
            pending.append(pool.submit(function, block))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
