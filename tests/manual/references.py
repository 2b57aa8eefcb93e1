"""Writes the manual's generated files: `python -m tests.manual.references`."""

import subprocess
import sys
from pathlib import Path

from mobsim.tui.commands.table import COMMANDS
from mobsim.tui.views import every_panel

DOCS = Path(__file__).parents[2] / "docs"
PRINTED_BY = {"settings.md": ["settings"], "tables.md": ["tables"], "scenario.schema.json": ["simulate", "--schema"]}


def keys_file() -> str:
    """Every default key as a keys file. A key that several panels share is listed under the first."""
    groups = {name: {each.id: (each.keys, each.title) for each in commands} for name, commands in COMMANDS.items()}
    for panel in every_panel():
        listed = {name for group in groups.values() for name in group}
        bindings = (each for each in panel.own_bindings() if each.id and each.id not in listed)
        if own := {each.id: (each.key, each.description) for each in bindings}:
            groups[f"In {panel.heading} and panels like it"] = own
    lines = ["# The app's default keys. Copy the lines that you change into your own keys.toml; commas separate keys."]
    for heading, group in groups.items():
        lines += ["", f"# {heading}"]
        lines += [f'{name} = "{keys}"'.ljust(42) + f"# {title}" for name, (keys, title) in group.items()]
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    (DOCS / "keys.toml").write_text(keys_file(), encoding="utf-8")
    for name, arguments in PRINTED_BY.items():
        (DOCS / name).write_bytes(subprocess.check_output([sys.executable, "-m", "mobsim", *arguments]))
