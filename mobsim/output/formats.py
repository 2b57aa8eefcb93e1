"""A folder of tables, in each format."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

import polars as pl

from mobsim.model.tables import RESULTS
from mobsim.output import geojson, trackintel
from mobsim.output.ownership import GEOJSON, Recogniser, check_replaceable, marked, replacing, with_columns
from mobsim.output.tabular import TABLE_FORMATS, write_table
from mobsim.support.errors import InputError, suggest

GEOMETRY_FORMATS = ("geojson", "trackintel")
_FORMATS = (*TABLE_FORMATS, *GEOMETRY_FORMATS)
_RAW_TABLES = ("fixes", "late_fixes")
_RAW_FILES = [f"{name}.{suffix}" for name in _RAW_TABLES for suffix in TABLE_FORMATS]


class _File(NamedTuple):
    is_ours: Recogniser
    write: Callable[[Path], None]


def write_tables(
    tables: Mapping[str, pl.DataFrame | pl.LazyFrame],
    folder: Path,
    format: str,
    sources: Iterable[PurePath] = (),
    force: bool = False,
    command: str = "run",
) -> None:
    """Write each table as `folder/<name>.<format>`: all of them, or none.

    What the same command left there in another format, and its raw fixes, are removed, so that the folder holds one
    state of the data.

    Args:
        tables: By name. `GEOMETRY_FORMATS` need those of `with_geometry`, and write their own files beside CSV.
        folder: It is made if need be.
        format: One of `TABLE_FORMATS` or `GEOMETRY_FORMATS`.
        sources: The files that were read. None is replaced or removed.
        force: Whether to replace files that are no earlier output.
        command: The mark of any tables of raw fixes.
    """
    lazy = {name: table.lazy() for name, table in tables.items()}
    files, empty = _files(lazy, format, command), _emptied(lazy)
    possible = {name: marked(command) for name in _RAW_FILES}
    for each in _FORMATS if "triplegs" in tables else TABLE_FORMATS:
        own = files if each == format else _files(empty, each, command)
        possible |= {name: file.is_ours for name, file in own.items()}
    with replacing(folder, possible, possible.keys() - files.keys(), force, _namesakes(sources, tables)) as drafts:
        for name, file in files.items():
            file.write(drafts[name])


def check_results(folder: Path, format: str, sources: Iterable[PurePath], force: bool) -> None:
    """Refuse before a long run what `write_tables` would refuse after it."""
    empty = _emptied({name: pl.LazyFrame(schema=schema) for name, schema in RESULTS.items()})
    recordings = _namesakes(sources, empty)
    for name, file in _files(empty, format, "run").items():
        check_replaceable(folder / name, file.is_ours, force, recordings)


def other_fixes(folder: Path, tables: Collection[str], format: str) -> list[Path]:
    """The files of raw fixes in a folder, besides any among the `tables` just written in that format."""
    written = {f"{name}.{_suffix(format)}" for name in tables}
    return [folder / name for name in _RAW_FILES if name not in written and (folder / name).is_file()]


def _suffix(format: str) -> str:
    """That of the plain tables."""
    return format if format in TABLE_FORMATS else "csv"


def _namesakes(sources: Iterable[PurePath], tables: Iterable[str]) -> list[Path]:
    """The sources that bear a table's name. There may be thousands of others."""
    names = {*tables, *_RAW_TABLES}
    return [Path(source) for source in sources if source.stem.lower().removeprefix("trackintel_") in names]


def _emptied(tables: Mapping[str, pl.LazyFrame]) -> dict[str, pl.LazyFrame]:
    """The tables without rows, and ready for any format."""
    empty = {name: table.clear() for name, table in tables.items()}
    if "triplegs" in empty:
        empty["triplegs"] = empty["triplegs"].with_columns(geometry=pl.lit(None, pl.List(pl.List(pl.Float64))))
    return empty


def _files(tables: Mapping[str, pl.LazyFrame], format: str, command: str) -> dict[str, _File]:
    if format not in _FORMATS:
        raise InputError(f"No format is named {format!r}. {suggest(format, _FORMATS)}")
    files, suffix = {}, _suffix(format)
    plain = {name: table.drop("geometry", strict=False) for name, table in tables.items()}
    if format == "geojson":
        files = {f"{name}.geojson": _File(GEOJSON, partial(geojson.write, tables[name])) for name in geojson.LAYERS}
    elif format == "trackintel":
        plain |= {f"trackintel_{name}": table for name, table in trackintel.tables(tables).items()}
    for name, table in plain.items():
        mark = command if name in _RAW_TABLES else None
        is_ours = marked(mark) if mark else with_columns(table.collect_schema())
        files[f"{name}.{suffix}"] = _File(is_ours, partial(write_table, table, suffix, mark=mark))
    return files
