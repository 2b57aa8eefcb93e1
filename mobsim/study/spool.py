"""Holding a large study's results on disk until they are written, so that memory does not grow with the people."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import polars as pl

from mobsim.model.frames.tabulate import tabulate
from mobsim.model.tables import Tables

_MOST_BYTES_IN_MEMORY = 16_000_000


class PackedResults(NamedTuple):
    """Some people's tables as compressed Arrow files, which are a sixth of the size and quick to pass on."""

    files: dict[str, bytes]
    dropped: Counter[str]


def packed(tables: Tables, dropped: Counter[str]) -> PackedResults:
    files = {name: table.write_ipc(None, compression="lz4").getvalue() for name, table in tables.items()}
    return PackedResults(files, dropped)


class SpooledResults(NamedTuple):
    tables: dict[str, pl.LazyFrame]
    dropped: Counter[str]


@contextmanager
def spooled(batches: Iterable[PackedResults]) -> Iterator[SpooledResults]:
    """The results of all batches as one, which can be read until the block ends."""
    parts: dict[str, list[pl.LazyFrame]] = {}
    dropped, size, folder = Counter[str](), 0, None
    with ExitStack() as stack:
        for number, batch in enumerate(batches):
            dropped += batch.dropped
            size += sum(map(len, batch.files.values()))
            if size > _MOST_BYTES_IN_MEMORY:
                folder = folder or stack.enter_context(tempfile.TemporaryDirectory(prefix="mobsim-"))
            for name, content in batch.files.items():
                if path := folder and Path(folder, f"{name}-{number}.arrow"):
                    path.write_bytes(content)
                parts.setdefault(name, []).append(pl.scan_ipc(path or content, glob=False))
        empty = {} if parts else {name: table.lazy() for name, table in tabulate(()).items()}
        yield SpooledResults(empty | {name: pl.concat(its_parts) for name, its_parts in parts.items()}, dropped)
