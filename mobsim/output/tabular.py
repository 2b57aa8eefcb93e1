"""Tables as Parquet or CSV."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import polars as pl

from mobsim.model.tables import FIXES, FORMULA_START
from mobsim.output.staging import check_destination, staged
from mobsim.support.errors import InputError

INSTANT_FORMAT = "%Y-%m-%dT%H:%M:%S%.6fZ"  # always six decimals: pandas refuses a column that mixes spellings
TABLE_FORMATS = ("parquet", "csv")
_ROW_GROUP = 131_072  # small, so that whoever reads one person decodes little of the next


def check_file(path: Path, sources: Iterable[Path] = ()) -> str:
    """The format that `path` asks for. Refuses one that cannot be written, or that is among `sources`."""
    format = path.suffix.lower().removeprefix(".")
    if format not in TABLE_FORMATS:
        raise InputError(f"{path}: cannot tell which format to write. End the name in .parquet or .csv.")
    check_target(path, sources)
    return format


def check_target(path: Path, sources: Iterable[Path]) -> None:
    """Refuses a file that cannot be written, or that is among `sources`."""
    check_destination(path.parent)
    if path.exists() and any(path.resolve().is_relative_to(os.path.realpath(source)) for source in sources):
        raise InputError(f"{path}: this is among the files to read. Choose another --out, or move it away first.")


def write_file(chunks: Iterable[pl.DataFrame], path: Path) -> None:
    """Write one table of any size, holding one chunk at a time. A column that a chunk lacks is null there.

    No chunk at all gives an empty `fixes` table.
    """
    format = check_file(path)
    with staged(path.parent, [path.name]) as drafts:
        draft = drafts[path.name]
        parts = []
        for number, chunk in enumerate(chunks):  # the columns are only known after the last one
            part = draft.with_name(f"{number}.arrow")
            chunk.write_ipc(part, compression="lz4")
            parts.append(pl.scan_ipc(part, glob=False))
        write_table(pl.concat(parts, how="diagonal") if parts else pl.LazyFrame(schema=FIXES), format, draft)


def write_table(table: pl.LazyFrame, format: str, path: Path, codec: Literal["zstd", "snappy"] = "zstd") -> None:
    if format == "parquet":
        table.sink_parquet(path, compression=codec, row_group_size=_ROW_GROUP)
        return
    # A spreadsheet takes a leading apostrophe to mean text, and our CSV reader removes it again.
    inert = table.with_columns(pl.col(pl.String).str.replace(f"^({FORMULA_START})", "'$1"))
    inert.sink_csv(path, datetime_format=INSTANT_FORMAT, time_format="%H:%M:%S%.f")
