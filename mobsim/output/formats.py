"""The results of a run, in each format."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path, PurePath

import polars as pl

from mobsim.output import geojson, trackintel
from mobsim.output.staging import staged
from mobsim.output.tabular import TABLE_FORMATS, check_target, write_table
from mobsim.support.errors import InputError, suggest

GEOMETRY_FORMATS = ("geojson", "trackintel")


def write_tables(
    tables: Mapping[str, pl.DataFrame], folder: Path, format: str, sources: Iterable[PurePath] = ()
) -> None:
    """Write each table as `folder/<name>.<format>`: all of them, or none. None replaces one of `sources`.

    `GEOMETRY_FORMATS` need tables from `with_geometry`, and write their own files beside the tables in CSV.
    """
    if format not in (known := (*TABLE_FORMATS, *GEOMETRY_FORMATS)):
        raise InputError(f"No format is named {format!r}. {suggest(format, known)}")
    writers: dict[str, Callable[[Path], None]] = {}
    if format == "geojson":
        writers |= {f"{name}.geojson": partial(geojson.write, tables[name]) for name in geojson.LAYERS}
    elif format == "trackintel":
        for name, table in trackintel.tables(tables).items():
            writers[f"trackintel_{name}.csv"] = partial(write_table, table.lazy(), "csv")
    suffix = format if format in TABLE_FORMATS else "csv"
    for name, table in tables.items():
        writers[f"{name}.{suffix}"] = partial(write_table, table.lazy().drop("geometry", strict=False), suffix)
    recordings = [Path(source) for source in sources if source.name.lower() in writers]
    for name in writers:
        check_target(folder / name, recordings)
    with staged(folder, list(writers)) as drafts:
        for name, write in writers.items():
            write(drafts[name])
