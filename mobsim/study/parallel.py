"""Spreading batches over processes, or over a Dask cluster."""

import logging
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple, TypeVar

from mobsim.support.errors import InputError
from mobsim.support.memory import tune_memory

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREAD_COUNTS = ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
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
        from joblib import cpu_count

        yield from _on_this_machine(function, items, min(jobs or cpu_count(), len(items)))


def _on_this_machine(function: Callable[[Item], Result], items: Sequence[Item], processes: int) -> Iterator[Result]:
    """This process works too. It is ready a second sooner than a new one, and would otherwise only hold memory."""
    from joblib.externals.loky import ProcessPoolExecutor

    # loky replaces a worker whose memory has grown, which a batch always makes it do. Nothing is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    results, waiting = [Future[Result]() for _ in items], deque(range(len(items)))

    def take_next(work: Callable[[Item], Result]) -> bool:
        try:
            index = waiting.popleft()
        except IndexError:
            return False
        try:
            results[index].set_result(work(items[index]))
        except BaseException as error:
            waiting.clear()
            results[index].set_exception(error)  # it is raised in its turn, unless it is an interruption
            if isinstance(error, KeyboardInterrupt | SystemExit):
                raise
        return True

    def feed_a_worker() -> None:
        while take_next(lambda item: pool.submit(function, item).result()):
            pass

    pool = ProcessPoolExecutor(max(1, processes - 1), initializer=tune_memory, env=dict.fromkeys(_THREAD_COUNTS, "1"))
    try:
        for _ in range(processes - 1):
            threading.Thread(target=feed_a_worker, daemon=True).start()
        for index in range(len(items)):
            while not results[index].done() and take_next(function):
                pass
            yield results[index].result()
            results[index] = Future()  # lets go of the result
    finally:
        waiting.clear()
        pool.shutdown(kill_workers=True)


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
