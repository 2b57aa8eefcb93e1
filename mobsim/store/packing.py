"""The two things that a store keeps as bytes, as there are millions of them: waiting fixes, and the times of fixes."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from mobsim.support.compiled import Ints
from mobsim.support.errors import InputError


def pack_fixes(fixes: pl.DataFrame) -> bytes:
    """Fixes as the bytes of an Arrow file."""
    fixes.write_ipc(buffer := io.BytesIO(), compression="lz4")
    return buffer.getvalue()


def unpack_fixes(blob: bytes) -> pl.DataFrame:
    with undamaged():
        return pl.read_ipc(io.BytesIO(blob))


def pack_times(micros: Ints) -> bytes:
    """Compress rising times as steps in their common unit, with each step's like bytes together, as most are 0."""
    steps = np.diff(micros, prepend=0)
    unit = max(1, int(np.gcd.reduce(steps)))
    numbers = np.concatenate([[unit], steps // unit]).astype("<i8")
    return zlib.compress(numbers.view(np.uint8).reshape(-1, 8).T.tobytes(), 1)


def unpack_times(blob: bytes) -> Ints:
    with undamaged():
        numbers = np.frombuffer(zlib.decompress(blob), np.uint8).reshape(8, -1).T.copy().view("<i8").ravel()
    return np.cumsum(numbers[1:] * numbers[0])


@contextmanager
def undamaged() -> Iterator[None]:
    """Report a failure to decode what was stored as damage to the store."""
    try:
        yield
    except (zlib.error, ValueError, TypeError, OSError, pl.exceptions.PolarsError):
        raise InputError("The store is damaged: a saved record cannot be read. Restore it from a backup.") from None
