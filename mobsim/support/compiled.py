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
    """Compile on first use and cache on disk.

    The first launch pays for compiling, so kernels are plain loops: each numpy routine that one calls
    costs up to seconds. The cache only notices edits to a kernel's own file.
    """
    import numba  # slow to import, and the app needs the array types above before its first frame

    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function))
