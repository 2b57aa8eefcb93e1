"""Tables as Parquet or CSV."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from mobsim.errors import InputError, suggest
from mobsim.output.staging import staged
from mobsim.tables import FIXES, FORMULA_START

FORMATS = ("parquet", "csv")
_ROW_GROUP = 131_072  # small, so that whoever reads one person decodes little of the next


def write_tables(tables: Mapping[str, pl.DataFrame], folder: Path, format: str) -> None:
    """Write each table as `folder/<name>.<format>`: all of them, or none."""
    if format not in FORMATS:
        raise InputError(f"No format is named {format!r}. {suggest(format, FORMATS)}")
    with staged(folder, [f"{name}.{format}" for name in tables]) as drafts:
        for table, draft in zip(tables.values(), drafts.values(), strict=True):
            write_table(table.lazy(), draft, format)


def write_file(chunks: Iterable[pl.DataFrame], path: Path) -> None:
    """Write one table of any size, holding one chunk at a time. A column that a chunk lacks is null there.

    No chunk at all gives an empty `fixes` table.
    """
    format = path.suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise InputError(f"{path}: cannot tell which format to write. End the name in .parquet or .csv.")
    with staged(path.parent, [path.name]) as drafts:
        draft = drafts[path.name]
        parts = []
        for number, chunk in enumerate(chunks):  # the columns are only known after the last one
            part = draft.with_name(f"{number}.arrow")
            chunk.write_ipc(part, compression="lz4")
            parts.append(pl.scan_ipc(part, glob=False))
        write_table(pl.concat(parts, how="diagonal") if parts else pl.LazyFrame(schema=FIXES), draft, format)


def write_table(table: pl.LazyFrame, path: Path, format: str, separator: str = ",") -> None:
    if format == "parquet":
        table.sink_parquet(path, row_group_size=_ROW_GROUP)
        return
    # A spreadsheet takes a leading apostrophe to mean text, and our CSV reader removes it again.
    inert = table.with_columns(pl.col(pl.String).str.replace(f"^({FORMULA_START})", "'$1"))
    inert.sink_csv(path, separator=separator, datetime_format="%Y-%m-%dT%H:%M:%S%.fZ", time_format="%H:%M:%S%.f")
