"""`mobsim export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mobsim.cli import options
from mobsim.cli.exits import warn
from mobsim.cli.run import Format, FormatOption


def export(
    store: options.Store,
    out: Annotated[Path, Option("--out", metavar="DIR", help="Folder for the tables.")],
    format: FormatOption = Format.parquet,
    fixes: Annotated[bool, Option("--fixes", help="Also write the raw fixes that were kept or held back.")] = False,
    corrections: options.CorrectionsFile = None,
    detector: options.Detector = None,
    force: options.Force = False,
) -> None:
    """Write a store's tables as `run` does."""
    from mobsim.cli.console import say
    from mobsim.model.sources import as_recorded
    from mobsim.output import GEOMETRY_FORMATS, check_destination, other_fixes, write_tables
    from mobsim.store import open_store
    from mobsim.support.phrases import listed

    check_destination(out)
    opened, given = open_store(store), options.EngineOptions(detector, corrections=corrections).settings()
    settings = opened.settings_with(given) if corrections or detector else None
    if strangers := opened.strangers_in(given.corrections):
        warn(f"Corrections are unused, as these people are not in the store: {listed(strangers)}.")
    stored = opened.tables(fixes, format in GEOMETRY_FORMATS, settings)
    tables = {name: as_recorded(table) for name, table in stored.items()}
    write_tables(tables, out, format.value, force=force, command="export")
    if left := other_fixes(out, tables, format.value):
        warn(f"Left as they are, though they may hold the fixes of forgotten people: {listed(left)}.")
    say(f"Wrote {len(tables)} tables to {out}")
