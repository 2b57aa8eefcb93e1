"""Where rows wait between opening a recording and loading a batch: in memory, or on disk if there are many."""

import os
import shutil
import tempfile
import weakref
from collections import Counter, defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from mobsim.support.errors import InputError

_HELD_ROWS = 2_000_000
_BLOCK_ROWS = 16_384

Owner = str | PurePath
"""A person's id, or the file or folder that they will be named after."""


class Store(Protocol):
    def part(self, offset: int, length: int) -> "Store":
        """As much of the store as another process needs to take these rows."""

    def take(self, offset: int, sizes: list[int], dropped: Counter[str]) -> list[pl.DataFrame]:
        """Neighbouring runs of parsed rows. Adds to `dropped`."""


class Run(NamedTuple):
    """Consecutive rows of one person."""

    store: Store
    offset: int
    length: int


def cut(rows: pl.DataFrame, sizes: list[int]) -> list[pl.DataFrame]:
    ends = np.cumsum(sizes).tolist()
    return [rows.slice(end - size, size) for end, size in zip(ends, sizes, strict=True)]


@dataclass(frozen=True, eq=False)
class _Held:
    rows: pl.DataFrame
    first: int = 0

    def part(self, offset: int, length: int) -> "_Held":
        return _Held(self.rows.slice(offset, length), offset)

    def take(self, offset: int, sizes: list[int], dropped: Counter[str]) -> list[pl.DataFrame]:
        return cut(self.rows.slice(offset - self.first), sizes)


@dataclass(frozen=True, eq=False)
class _Spilled:
    path: Path
    scratch: "Scratch"

    def part(self, offset: int, length: int) -> "_Spilled":
        return self

    def take(self, offset: int, sizes: list[int], dropped: Counter[str]) -> list[pl.DataFrame]:
        return cut(pl.scan_ipc(self.path, glob=False).slice(offset, sum(sizes)).collect(), sizes)


class Scratch:
    """An owner-only temporary folder, made on first use and removed with the last batch that needs it."""

    def __init__(self) -> None:
        self._path: Path | None = None

    def __call__(self) -> Path:
        if self._path is None:
            self._path = Path(tempfile.mkdtemp(prefix="mobsim-"))
            weakref.finalize(self, _remove, self._path, os.getpid())
        return self._path


def _remove(folder: Path, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # not in a forked worker
        shutil.rmtree(folder, ignore_errors=True)


class Shelf:
    """Groups rows by person as they come, a bounded number at a time."""

    def __init__(self, scratch: Scratch) -> None:
        self.runs: dict[Owner, list[Run]] = defaultdict(list)
        self._scratch = scratch
        self._waiting: dict[Owner, list[pl.DataFrame]] = defaultdict(list)
        self._waiting_rows = self._spills = 0
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def add(self, owner: Owner, rows: pl.DataFrame) -> None:
        self._waiting[owner].append(rows)
        self._waiting_rows += len(rows)

    def make_room(self) -> None:
        if self._waiting_rows >= _HELD_ROWS:
            self._flush(spill=True)

    def close(self) -> None:
        if self._waiting:
            self._flush(spill=self._spills > 0)
        self._writer.shutdown()
        self._finish_writing()

    def _flush(self, spill: bool) -> None:
        owners = sorted(self._waiting, key=str)  # as batches are ordered, so that each takes one stretch
        rows = pl.concat([chunk for owner in owners for chunk in self._waiting[owner]], how="diagonal", rechunk=True)
        store = self._spill(rows) if spill else _Held(rows)
        offset = 0
        for owner in owners:
            length = sum(map(len, self._waiting[owner]))
            self.runs[owner].append(Run(store, offset, length))
            offset += length
        self._waiting.clear()
        self._waiting_rows = 0

    def _spill(self, rows: pl.DataFrame) -> Store:
        """Written while the next rows are read."""
        self._finish_writing()
        self._spills += 1
        path = self._scratch() / f"{self._spills}.arrow"
        self._writing = self._writer.submit(rows.write_ipc, path, record_batch_size=_BLOCK_ROWS)
        return _Spilled(path, self._scratch)

    def _finish_writing(self) -> None:
        if self._writing and (error := self._writing.exception()):
            raise InputError(f"{self._scratch()}: cannot keep the recording there: {error}. Set TMPDIR to more room.")
