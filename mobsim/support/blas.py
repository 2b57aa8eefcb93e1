"""Keeping numpy's linear algebra on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # finding them takes milliseconds


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The engine's matrices are small. Further threads only spin, on a core that another process needs."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield
