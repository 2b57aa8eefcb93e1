"""Where rows wait between opening a recording and loading a batch: in memory, or on disk if there are many."""

import os
import shutil
import tempfile
import weakref
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from mobsim.support.compiled import Ints
from mobsim.support.errors import InputError

_HELD_ROWS = 2_000_000
_BLOCK_ROWS = 16_384

Owner = str | PurePath
"""A person's id, or the file or folder that they will be named after."""


class RowOrigin(NamedTuple):
    """Whose some rows seem to be, and the file or export that they come from."""

    owner: Owner
    recorder: PurePath


class RowTable(Protocol):
    """Parsed rows, in memory or in a file."""

    def part(self, offset: int, length: int) -> "RowTable":
        """As much of the table as another process needs to take these rows."""

    def take(self, offset: int, sizes: list[int], dropped: Counter[str]) -> list[pl.DataFrame]:
        """Neighbouring runs of these `sizes`, from `offset` on. Counts unusable rows in `dropped`."""


class Run(NamedTuple):
    """Consecutive rows of one person. `device` is for those that name none."""

    table: RowTable
    offset: int
    length: int
    device: str | None = None


def cut(rows: pl.DataFrame, sizes: list[int]) -> list[pl.DataFrame]:
    """Consecutive slices of these sizes."""
    ends = np.cumsum(sizes).tolist()
    return [rows.slice(end - size, size) for end, size in zip(ends, sizes, strict=True)]


@dataclass(frozen=True, eq=False)
class HeldRows:
    rows: pl.DataFrame
    first: int = 0

    def part(self, offset: int, length: int) -> "HeldRows":
        return HeldRows(self.rows.slice(offset - self.first, length), offset)

    def take(self, offset: int, sizes: list[int], dropped: Counter[str]) -> list[pl.DataFrame]:
        return cut(self.rows.slice(offset - self.first), sizes)


@dataclass(frozen=True, eq=False)
class _SpilledRows:
    path: Path
    scratch: "Scratch"

    def part(self, offset: int, length: int) -> "_SpilledRows":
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


class Spool:
    """Groups rows by person as they come, a bounded number at a time."""

    def __init__(self, scratch: Scratch) -> None:
        self.runs: dict[RowOrigin, list[Run]] = defaultdict(list)
        self._scratch = scratch
        self._chunks: list[pl.DataFrame] = []
        self._indices: dict[RowOrigin, list[Ints]] = defaultdict(list)  # rows, in all chunks end to end
        self._waiting_rows = self._spills = 0
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def add(self, rows: pl.DataFrame, origins: Sequence[RowOrigin], order: Ints, sizes: Sequence[int]) -> None:
        """Keeps a chunk. `order` lists the rows of each origin in turn, and `sizes` how many each has."""
        shifted, start = order + self._waiting_rows, 0
        for origin, size in zip(origins, sizes, strict=True):
            self._indices[origin].append(shifted[start : start + size])
            start += size
        self._chunks.append(rows)
        self._waiting_rows += len(rows)

    def make_room(self) -> None:
        """Moves the waiting rows to disk if they are many."""
        if self._waiting_rows >= _HELD_ROWS:
            self._flush(spill=True)

    def close(self) -> None:
        """Completes `runs`."""
        if self._indices:
            self._flush(spill=self._spills > 0)
        self._writer.shutdown()
        self._finish_writing()

    def _flush(self, spill: bool) -> None:
        origins = sorted(self._indices.items(), key=lambda item: str(item[0].owner))  # as batches are ordered
        order = np.concatenate([part for _, parts in origins for part in parts])
        rows = pl.concat(self._chunks, how="diagonal", rechunk=True)
        self._chunks, self._indices, self._waiting_rows = [], defaultdict(list), 0
        if len(order) < len(rows) or (order[1:] < order[:-1]).any():
            rows = rows[order]
        table, offset = self._spill(rows) if spill else HeldRows(rows), 0
        for origin, parts in origins:
            length = sum(map(len, parts))
            self.runs[origin].append(Run(table, offset, length))
            offset += length

    def _spill(self, rows: pl.DataFrame) -> RowTable:
        """Written while the next rows are read."""
        self._finish_writing()
        self._spills += 1
        path = self._scratch() / f"{self._spills}.arrow"
        self._writing = self._writer.submit(rows.write_ipc, path, record_batch_size=_BLOCK_ROWS)
        return _SpilledRows(path, self._scratch)

    def _finish_writing(self) -> None:
        if self._writing and (error := self._writing.exception()):
            raise InputError(f"{self._scratch()}: cannot keep the recording there: {error}. Set TMPDIR to more room.")
