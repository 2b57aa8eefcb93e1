"""Parquet and GeoParquet tables. A large one that is grouped by person is read in place, each batch its own rows."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePath
from typing import Any, NamedTuple

import polars as pl

from mobsim.readers import geometry
from mobsim.readers.base import File, Reader
from mobsim.readers.columns import TableLayout
from mobsim.readers.damage import DAMAGED, Damage
from mobsim.readers.names import file_person
from mobsim.readers.spool import Run, cut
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
        rows = ParquetRows(file, settings)
        for offset in range(0, rows.height, _CHUNK_ROWS):
            file.share_read = min(1, (offset + _CHUNK_ROWS) / rows.height)
            yield rows.chunk(offset, _CHUNK_ROWS)


class RunIndex(NamedTuple):
    sample: pl.DataFrame  # the first rows and the last
    runs: list[tuple[str | None, Run]]


class ParquetRows:
    """A `spool.RowTable` that is the user's own file."""

    def __init__(self, file: File, settings: Reading) -> None:
        self._file = replace(file, path=file.path.absolute(), head=b"")
        self._settings = settings
        with self._reading() as scan:
            header = scan.collect_schema().names()
            self.height: int = scan.select(pl.len()).collect().item()
            geo = pl.read_parquet_metadata(self._file.path).get("geo")
        primary, crs = geometry.geoparquet_column(file, geo) if geo else (None, None)
        self._crs: Any = crs  # PROJJSON
        self._layout = TableLayout(file, ["geometry" if name == primary else name for name in header], settings)

    @classmethod
    def index(cls, file: File, settings: Reading) -> RunIndex | None:
        """Where each person's rows are; None if the file is small, about to be removed, or not grouped."""
        if file.path != file.name or (rows := cls(file, settings)).height < _IN_PLACE_ROWS:
            return None
        runs = rows._runs()
        ends = (rows.chunk(max(0, offset), _SAMPLE_ROWS) for offset in (0, rows.height - _SAMPLE_ROWS))
        return RunIndex(pl.concat(ends), runs) if runs else None

    def _runs(self) -> list[tuple[str | None, Run]] | None:
        if "user" not in self._layout.positions or self._settings.person:
            return [(None, Run(self, 0, self.height))]
        with self._reading() as scan:
            user = pl.nth(self._layout.positions["user"])
            for height in (_IN_PLACE_ROWS, self.height):  # the start of an interleaved file gives it away
                runs = _grouped(scan.head(height).select(user.alias("user")))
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
            rows = self._layout.rows(scan.slice(offset, length).select(**columns).collect(), offset + 1)
        return geometry.in_wgs84(self._file, rows, self._crs) if self._crs and "geometry" in columns else rows

    def part(self, offset: int, length: int) -> "ParquetRows":
        return self

    def take(self, offset: int, sizes: list[int], dropped: Counter[str]) -> list[pl.DataFrame]:
        file = replace(self._file, damage=Damage())
        parser = Parser(file, Parquet(), self._settings)
        chunk = self.chunk(offset, sum(sizes), with_user=False)
        rows = parser.parse(chunk)
        file.damage.check(file.name, self.height, self._settings.strict)
        dropped += parser.dropped
        if file.damage.rows:  # the notes of the source are written by now, so the reason says where
            dropped[f"{DAMAGED} in {file.name}, from {file.damage.examples[0].place}"] += file.damage.rows
        # Rows that were dropped shift the others, so then each person is parsed alone.
        return cut(rows, sizes) if len(rows) == len(chunk) else [parser.parse(own) for own in cut(chunk, sizes)]

    @contextmanager
    def _reading(self) -> Iterator[pl.LazyFrame]:
        # Polars knows no zone such as +05:30. Only the instants are used, and they do not depend on it.
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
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
