"""The processes that compute a large study, so that the work does not hold up the keys."""

import os
import pickle
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import redirect_stderr
from itertools import islice
from typing import TYPE_CHECKING

from mobsim.support.memory import tune_memory, without_cycle_search
from mobsim.tui.loading.people import Arrival

if TYPE_CHECKING:
    from joblib.externals.loky import ProcessPoolExecutor

_POLL_S = 0.05
_IDLE_WORKER_S = 10  # so that none outlives an app that was killed
_MOST_WORKERS = 4  # unless more are asked for: each takes up to 0.5 GB

Work = Callable[[], Arrival]


class WorkerPool:
    """Its processes start with the first work. Any thread may close it."""

    def __init__(self) -> None:
        self._executor: ProcessPoolExecutor | None = None

    def arrivals(self, works: Iterator[Work], jobs: int | None) -> Iterator[Arrival]:
        """The people who are done, twenty times a second even if there are none. One job stays in this process."""
        if jobs == 1:
            yield from (work() for work in works)
            return
        from joblib import cpu_count

        workers, running = jobs or max(1, min(cpu_count() - 1, _MOST_WORKERS)), set[Future[bytes]]()
        while running := running | {self._submit(work, workers) for work in islice(works, workers + 1 - len(running))}:
            done, running = wait(running, _POLL_S, FIRST_COMPLETED)
            yield {user_id: person for future in done for user_id, person in pickle.loads(future.result()).items()}

    def close(self) -> None:
        executor, self._executor = self._executor, None
        if executor:
            executor.shutdown(wait=True, kill_workers=True)

    def _submit(self, work: Work, workers: int) -> Future[bytes]:
        from joblib.externals.loky import ProcessPoolExecutor

        with redirect_stderr(sys.__stderr__):  # a new process needs a real file, and Textual's stand-in is none
            self._executor = self._executor or ProcessPoolExecutor(workers, initializer=_begin, timeout=_IDLE_WORKER_S)
            future: Future[bytes] = self._executor.submit(_pickled, work)
        return future


def _begin() -> None:
    tune_memory()
    if hasattr(os, "nice"):
        os.nice(10)


@without_cycle_search()
def _pickled(work: Work) -> bytes:
    """The loading thread unpickles it, as that one gives way to keys and the executor's own does not."""
    return pickle.dumps(work())
