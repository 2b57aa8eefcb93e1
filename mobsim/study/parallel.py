"""Spreading batches over processes."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def spread(function: Callable[[Item], Result], items: Sequence[Item], jobs: int | None) -> Iterator[Result]:
    """`function` of each item, in order. One job stays in this process; None uses every core."""
    if jobs == 1 or len(items) < 2:
        yield from map(function, items)
        return
    from joblib import Parallel, cpu_count, delayed

    workers = Parallel(min(jobs or cpu_count(), len(items)), return_as="generator", batch_size=1, max_nbytes=None)
    yield from workers(delayed(function)(item) for item in items)
