"""How sequential kernels are compiled, and the arrays they take."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_unregistered: list[Callable[..., Any]] = []


def kernel(function: _Function) -> _Function:
    """Compile on first use, and cache on disk if there is a place for it.

    The first launch pays for compiling, so kernels are plain loops: each numpy routine that one calls
    costs up to seconds. They allocate nothing, and so count no references.
    """
    from mobsim.support.kernel_cache import compile_lazily  # numba is slow to import, and the app starts without it

    _register_inlined()
    return cast(_Function, compile_lazily(function))


def kernel_when_hot(function: _Function) -> _Function:
    """A kernel that runs as plain Python until that has cost half a second, and is compiled only then.

    It suits long code that runs once an event, and leaves the loop over all rows to a short `kernel`. A small job on a
    fresh machine then never waits for it to compile. Only Python may call it.
    """
    from mobsim.support.kernel_cache import CompiledWhenHot

    _register_inlined()
    return cast(_Function, CompiledWhenHot(function))


def inlined(function: _Function) -> _Function:
    """Plain Python that kernels may call, for their helpers and for formulas that serve arrays elsewhere.

    It compiles faster than a kernel, as it needs no entry from Python.
    """
    _unregistered.append(function)
    if "numba" in sys.modules:  # else the first kernel does it, and a program without any never imports numba
        _register_inlined()
    return function


def _register_inlined() -> None:
    from numba.extending import register_jitable

    while _unregistered:
        register_jitable(error_model="numpy", _nrt=False)(_unregistered.pop())
