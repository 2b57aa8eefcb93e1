"""numba, with a disk cache whose failure costs only time."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any
from zlib import crc32

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache lets a full disk or a damaged file end the program."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # unpickling can fail in any way
            rtsys.initialize(context)  # numba's own method also imports all that only compiling needs: 0.3 s
            return self._load_overload(signature, context)
        return None

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """numba notices edits to a kernel's own file only, and would go on using the old code of what it calls."""
        files = sorted({each.__code__.co_filename for each in _with_callees(self._py_func, set())})
        return super()._index_key(signature, codegen), tuple(crc32(Path(file).read_bytes()) for file in files)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # it reads the index too
            super().save_overload(signature, compiled)


def _with_callees(function: FunctionType, found: set[FunctionType]) -> set[FunctionType]:
    found.add(function)
    for name in function.__code__.co_names:
        named = function.__globals__.get(name)
        if isinstance(callee := getattr(named, "py_func", named), FunctionType) and callee not in found:
            _with_callees(callee, found)
    return found


def compile_lazily(function: Callable[..., Any]) -> Any:
    """`numba.njit(cache=True)`, but it also runs where nothing can be written."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    with suppress(RuntimeError):  # no folder is writable
        dispatcher._cache = _OptionalCache(function)
    return dispatcher


class CompiledWhenHot:
    """Calls a function in Python until `budget_s` of CPU is spent, and its kernel after that or if it is on disk."""

    budget_s = 0.5  # compiling takes a few times as long

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._kernel = function, compile_lazily(function)
        self._spent_s: float | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._spent_s is None and self._is_on_disk(arguments):
            self._spent_s = self.budget_s
        if (self._spent_s or 0) >= self.budget_s:
            return self._kernel(*arguments)
        started_s = time.thread_time()
        with np.errstate(all="ignore"):  # a kernel divides by zero without a word
            result = self._function(*arguments)
        # The first call does not count, as it compiles the kernels that the function calls.
        self._spent_s = 0.0 if self._spent_s is None else self._spent_s + time.thread_time() - started_s
        return result

    def _is_on_disk(self, arguments: tuple[Any, ...]) -> bool:
        with global_compiler_lock:
            signature = tuple(map(numba.typeof, arguments))
            return self._kernel._cache.load_overload(signature, self._kernel.targetctx) is not None
