"""A polars frame, checked and ordered like any file's table."""

from collections.abc import Iterator
from pathlib import Path, PurePath

import polars as pl

from mobsim.readers.base import File, Reader
from mobsim.readers.columns import TableLayout
from mobsim.settings.reading import Reading


def no_file() -> File:
    """A placeholder `File` for a frame in memory, named `fixes` in messages."""
    return File(Path(), PurePath("fixes"), b"")


class InMemory(Reader):
    title = "in-memory"
    position_unit = "row"

    def __init__(self, table: pl.DataFrame) -> None:
        self._table = table

    def recognises(self, name: PurePath, head: bytes) -> bool:
        return False

    def person(self, name: PurePath) -> PurePath:
        return name

    def read(self, file: File, settings: Reading) -> Iterator[pl.DataFrame]:
        layout = TableLayout(file, self._table.columns, settings)
        yield layout.rows(self._table.select(**{role: pl.nth(i) for role, i in layout.positions.items()}), 1)
