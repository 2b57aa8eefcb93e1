"""Holding a large study's results on disk until they are written, so that memory does not grow with the people."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import polars as pl

from mobsim.model.frames.tabulate import tabulate
from mobsim.study.run import Results

_MOST_ROWS_IN_MEMORY = 300_000


class SpooledResults(NamedTuple):
    tables: dict[str, pl.LazyFrame]
    dropped: Counter[str]


@contextmanager
def spooled(batches: Iterable[Results]) -> Iterator[SpooledResults]:
    """The results of all batches as one, which can be read until the block ends."""
    parts: dict[str, list[pl.LazyFrame]] = {}
    dropped, rows, folder = Counter[str](), 0, None
    with ExitStack() as stack:
        for number, batch in enumerate(batches):
            dropped += batch.dropped
            rows += sum(map(len, batch.tables.values()))
            if rows > _MOST_ROWS_IN_MEMORY:
                folder = folder or stack.enter_context(tempfile.TemporaryDirectory(prefix="mobsim-"))
            for name, table in batch.tables.items():
                part = table.lazy()
                if folder:
                    table.write_ipc(path := Path(folder, f"{name}-{number}.arrow"), compression="lz4")
                    part = pl.scan_ipc(path, glob=False)
                parts.setdefault(name, []).append(part)
            batch.tables.clear()  # the generators that it came through would hold it during the next batch
        empty = {} if parts else {name: table.lazy() for name, table in tabulate(()).items()}
        yield SpooledResults(empty | {name: pl.concat(its_parts) for name, its_parts in parts.items()}, dropped)
