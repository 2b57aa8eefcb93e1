"""`mobsim scenarios`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def scenarios(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The scenario to copy out.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Where to copy it; NAME.toml by default.")] = None,
) -> None:
    """List the bundled scenarios, or copy one out to edit."""
    from rich.table import Table
    from rich.text import Text

    from mobsim.cli.console import ResultConsole, say
    from mobsim.settings import read_toml
    from mobsim.support.bundled import bundled_scenarios, copy_scenario

    if name:
        say(f"Wrote {copy_scenario(name, out)}")
    else:
        table = Table("Name", "What it teaches", box=None, pad_edge=False)
        table.columns[0].no_wrap = True
        for known, path in bundled_scenarios().items():
            table.add_row(Text(known, "bold"), Text(read_toml(path)["description"]))
        ResultConsole().print(table, "\nPlay one with `mobsim replay NAME`; copy one with `mobsim scenarios NAME`.")
