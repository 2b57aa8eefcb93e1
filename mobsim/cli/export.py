"""`mobsim export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mobsim.cli import options
from mobsim.cli.run import Format, FormatOption


def export(
    store: options.Store,
    out: Annotated[Path, Option("--out", metavar="DIR", help="Folder for the tables.")],
    format: FormatOption = Format.parquet,
    fixes: Annotated[bool, Option("--fixes", help="Also write the raw fixes that came late or were kept.")] = False,
    force: options.Force = False,
) -> None:
    """Write a store's tables as `run` does."""
    from mobsim.cli.console import say
    from mobsim.output import GEOMETRY_FORMATS, check_destination, write_tables
    from mobsim.store import open_store

    check_destination(out)
    tables = open_store(store).tables(fixes, geometry=format in GEOMETRY_FORMATS)
    write_tables(tables, out, format.value, force=force, command="export")
    say(f"Wrote {len(tables)} tables to {out}")
