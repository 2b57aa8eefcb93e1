"""How sequential kernels are compiled, and the arrays they take."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# A kernel that passes a bare literal to another makes numba compile the callee once more, for that one value.
if TYPE_CHECKING:
    whole = int
else:
    whole = np.int64

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use, and cache on disk if there is a place for it.

    The first launch pays for compiling, so kernels are plain loops: each numpy routine that one calls
    costs up to seconds. The cache only notices edits to a kernel's own file.
    """
    from mobsim.support.kernel_cache import compile_lazily  # numba is slow to import, and the app starts without it

    return cast(_Function, compile_lazily(function))


def inlined(function: _Function) -> _Function:
    """Plain Python that kernels may call, for their helpers and for formulas that serve arrays elsewhere.

    It compiles faster than a kernel, as it needs no entry from Python. In a kernel it must allocate nothing.
    """
    from numba.extending import register_jitable

    return cast(_Function, register_jitable(error_model="numpy", _nrt=False)(function))
