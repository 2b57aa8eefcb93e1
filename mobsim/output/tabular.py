"""Tables as Parquet or CSV."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import polars as pl

from mobsim.model.tables import FIXES, FORMULA_START
from mobsim.output.ownership import MARK_KEY, check_replaceable, csv_mark, mark_file, marked
from mobsim.output.staging import staged
from mobsim.support.errors import InputError

INSTANT_FORMAT = "%Y-%m-%dT%H:%M:%S%.6fZ"  # always six decimals: pandas refuses a column that mixes spellings
TABLE_FORMATS = ("parquet", "csv")
_FILE_MARK = "convert"
_ROW_GROUP = 131_072  # small, so that whoever reads one person decodes little of the next


def check_file(path: Path, sources: Iterable[Path] = (), force: bool = False, mark: str = _FILE_MARK) -> str:
    """The format that `path` asks for. Refuses a file that `write_file` cannot write, or must not replace."""
    format = path.suffix.lower().removeprefix(".")
    if format not in TABLE_FORMATS:
        raise InputError(f"{path}: cannot tell which format to write. End the name in .parquet or .csv.")
    check_replaceable(path, marked(mark), force, sources)
    return format


def write_file(chunks: Iterable[pl.DataFrame], path: Path, force: bool = False) -> None:
    """Write one table of any size, holding one chunk at a time. A column that a chunk lacks is null there.

    No chunk at all gives an empty `fixes` table.
    """
    format = check_file(path, force=force)
    with staged(path.parent, [path.name]) as drafts:
        draft = drafts[path.name]
        parts = []
        for number, chunk in enumerate(chunks):  # the columns are only known after the last one
            part = draft.with_name(f"{number}.arrow")
            chunk.write_ipc(part, compression="lz4")
            parts.append(pl.scan_ipc(part, glob=False))
        table = pl.concat(parts, how="diagonal") if parts else pl.LazyFrame(schema=FIXES)
        write_table(table, format, draft, mark=_FILE_MARK)


def write_table(
    table: pl.LazyFrame, format: str, path: Path, codec: Literal["zstd", "snappy"] = "zstd", mark: str | None = None
) -> None:
    """Write a table to a draft of `staged`. With a `mark`, `ownership.marked` will know the file again."""
    if format == "parquet":
        table.sink_parquet(
            path,
            compression=codec,
            compression_level=1 if codec == "zstd" else None,
            row_group_size=_ROW_GROUP,
            metadata={MARK_KEY: mark} if mark else None,
        )
        return
    # A spreadsheet takes a leading apostrophe to mean text, and our CSV reader removes it again.
    inert = table.with_columns(pl.col(pl.String).str.replace(f"^({FORMULA_START})", "'$1"))
    inert.sink_csv(path, datetime_format=INSTANT_FORMAT, time_format="%H:%M:%S%.f")
    if mark:
        path.with_name(mark_file(path.name)).write_bytes(csv_mark(path, mark))
