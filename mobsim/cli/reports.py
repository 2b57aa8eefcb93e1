"""Where the reports of `test` and `compare` go."""

import os
from pathlib import Path

from rich.console import Console

from mobsim.output import check_destination
from mobsim.support.errors import InputError


class LastingConsole(Console):
    """Goes on in silence once its reader has left, as `head` does, so that reports and the exit code stay true."""

    def on_broken_pipe(self) -> None:
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())  # or Python's last flush would fail


def check_reports(**paths: Path | None) -> None:
    """Refuse, before a long run, the value of an option that cannot be a report's file."""
    taken = set()
    for option, path in paths.items():
        if path is None:
            continue
        # `--json suite/*.toml` would replace the first scenario.
        if path.suffix.lower() in (".toml", ".py"):
            raise InputError(f"--{option} {path}: this would replace a scenario or code. Name the report's file first.")
        check_destination(path.parent)
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise InputError(f"--{option} {path}: this is not a plain file. Name a file to write.")
        if path.resolve() in taken:
            raise InputError(f"--{option} {path}: another report goes there. Give each its own file.")
        taken.add(path.resolve())
