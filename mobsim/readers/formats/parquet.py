"""Parquet tables. A large one that is grouped by person is read in place, each batch its own rows."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import polars as pl

from mobsim.readers.base import File, Reader
from mobsim.readers.columns import Layout
from mobsim.readers.names import file_person
from mobsim.readers.shelf import Run, cut
from mobsim.readers.values import Parser, as_names
from mobsim.settings.reading import Reading

_CHUNK_ROWS = 2**20
_IN_PLACE_ROWS = 100_000
_SAMPLE_ROWS = 1_000
_MAX_RUNS = 1_000_000


class Parquet(Reader):
    title = "Parquet"
    position_unit = "row"

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return head.startswith(b"PAR1")

    def person(self, name: PurePath) -> PurePath:
        return file_person(name)

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        store = ParquetStore(file, settings)
        for offset in range(0, store.height, _CHUNK_ROWS):
            yield store.chunk(offset, _CHUNK_ROWS)


class Index(NamedTuple):
    sample: pl.DataFrame
    runs: list[tuple[str | None, Run]]


class ParquetStore:
    def __init__(self, file: File, settings: Reading) -> None:
        self._file = replace(file, path=file.path.absolute(), head=b"")
        self._settings = settings
        with self._reading() as scan:
            header = scan.collect_schema().names()
            self.height: int = scan.select(pl.len()).collect().item()
        self._layout = Layout(file, header, settings)

    @classmethod
    def index(cls, file: File, settings: Reading) -> Index | None:
        """Where each person's rows are; None if the file is small, about to be removed, or not grouped."""
        if file.path != file.name or (store := cls(file, settings)).height < _IN_PLACE_ROWS:
            return None
        runs = store._runs()
        return Index(store.chunk(0, _SAMPLE_ROWS), runs) if runs else None

    def _runs(self) -> list[tuple[str | None, Run]] | None:
        if "user" not in self._layout.positions or self._settings.person:
            return [(None, Run(self, 0, self.height))]
        with self._reading() as scan:
            user = pl.nth(self._layout.positions["user"])
            for rows in (_IN_PLACE_ROWS, self.height):  # the start of an interleaved file gives it away
                runs = _grouped(scan.head(rows).select(user.alias("user")))
                if runs is None:
                    return None
        assert runs is not None
        offsets = runs["len"].cum_sum() - runs["len"]
        return [
            (user_id, Run(self, offset, length))
            for user_id, offset, length in zip(as_names(runs["value"]), offsets, runs["len"], strict=True)
        ]

    def chunk(self, offset: int, length: int, with_user: bool = True) -> pl.DataFrame:
        columns = {role: pl.nth(i) for role, i in self._layout.positions.items() if with_user or role != "user"}
        with self._reading() as scan:
            return self._layout.rows(scan.slice(offset, length).select(**columns).collect(), offset + 1)

    def part(self, offset: int, length: int) -> "ParquetStore":
        return self

    def take(self, offset: int, sizes: list[int], dropped: Counter[str]) -> list[pl.DataFrame]:
        parser = Parser(self._file, Parquet(), self._settings)
        chunk = self.chunk(offset, sum(sizes), with_user=False)
        rows = parser.parse(chunk)
        # Rows that were dropped shift the others, so then each person is parsed alone.
        dropped += parser.dropped
        return cut(rows, sizes) if len(rows) == len(chunk) else [parser.parse(own) for own in cut(chunk, sizes)]

    @contextmanager
    def _reading(self) -> Iterator[pl.LazyFrame]:
        try:
            yield pl.scan_parquet(self._file.path, glob=False, hive_partitioning=False)
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).partition("\n")[0]
            raise self._file.error(None, f"damaged or cut short: {cause}. Write or copy it again.") from None


def _grouped(users: pl.LazyFrame) -> pl.DataFrame | None:
    """The runs of equal ids, if most people have only one."""
    runs = users.select(pl.col("user").rle()).unnest("user").head(_MAX_RUNS).collect(engine="streaming")
    ids = runs["value"]
    if ids.dtype.is_nested() or ids.has_nulls() or len(runs) >= min(_MAX_RUNS, 3 * ids.n_unique()):
        return None
    return None if (as_names(ids) == "").any() else runs
