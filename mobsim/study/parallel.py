"""Spreading batches over processes, or over a Dask cluster."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from mobsim.support.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_S = 10
_FIRST_WORKER_S = 120  # an adaptive cluster starts its workers only when there is work


class Cluster(NamedTuple):
    """A Dask scheduler, such as `tcp://host:8786`. Its workers need this mobsim, and the input at the same paths."""

    address: str


Workers = int | Cluster | None
"""A number of local processes, a cluster, or None for every core."""


def spread(function: Callable[[Item], Result], items: Sequence[Item], jobs: Workers) -> Iterator[Result]:
    """`function` of each item, in order. One job stays in this process."""
    if isinstance(jobs, Cluster):
        yield from _on_cluster([partial(function, item) for item in items], jobs.address)
    elif jobs == 1 or len(items) < 2:
        yield from map(function, items)
    else:
        from joblib import Parallel, cpu_count, delayed

        # joblib replaces a worker whose memory has grown, which a batch always makes it do. Nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        workers = Parallel(min(jobs or cpu_count(), len(items)), return_as="generator", batch_size=1, max_nbytes=None)
        yield from workers(delayed(function)(item) for item in items)


def _on_cluster(tasks: Sequence[Callable[[], Result]], address: str) -> Iterator[Result]:
    """The scheduler keeps each task until its result is taken, and gives it to another worker if one dies."""
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError:
        raise InputError("--cluster needs the extra `cluster`. Install it.") from None
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # they log tracebacks of what is reported below
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"--cluster {address}: no Dask scheduler answers there: {error}.") from None
    with client:
        try:
            with warnings.catch_warnings():
                # Data that was scattered instead would be lost with the worker that held it.
                warnings.filterwarnings("ignore", "Sending large graph")
                futures = deque(client.submit(task, pure=False) for task in tasks)
            client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
            while futures:
                yield futures.popleft().result()
        except FutureCancelledError:
            raise InputError(f"--cluster {address}: the scheduler was lost, or cancelled the work. Retry.") from None
        except (KilledWorker, OSError, ImportError) as error:
            raise InputError(
                f"--cluster {address}: the work failed: {str(error).rstrip('.')}."
                " Workers need this version of mobsim, enough memory, and the input and TMPDIR at the same paths."
            ) from None
