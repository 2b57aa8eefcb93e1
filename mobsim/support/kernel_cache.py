"""numba, with a disk cache whose failure costs only time."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache lets a full disk or a damaged file end the program."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # unpickling can fail in any way
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # it reads the index too
            super().save_overload(signature, compiled)


def compile_lazily(function: Callable[..., Any]) -> Any:
    """`numba.njit(cache=True)`, but it also runs where nothing can be written."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder is writable
        dispatcher._cache = _OptionalCache(function)
    return dispatcher
