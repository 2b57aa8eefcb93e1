"""Checking the files that a command is asked to write its reports to."""

from collections.abc import Sequence
from pathlib import Path

from mobsim.output import check_replaceable
from mobsim.output.ownership import Recogniser
from mobsim.support.errors import InputError


def check_reports(force: bool, sources: Sequence[Path] = (), **reports: tuple[Path | None, Recogniser]) -> None:
    """Refuse, before a long run, a report's file that cannot or must not be written.

    Args:
        force: Whether a file that is no earlier report of the same kind may be replaced.
        sources: Files that the command reads, which are never replaced.
        reports: By the name of the option, its value and what recognises such a report.
    """
    taken = set()
    for option, (path, is_ours) in reports.items():
        if path is None:
            continue
        # `--json suite/*.toml` would replace the first scenario.
        if path.suffix.lower() in (".toml", ".py"):
            raise InputError(f"--{option} {path}: this would replace a scenario or code. Name the report's file first.")
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise InputError(f"--{option} {path}: this is not a plain file. Name a file to write.")
        check_replaceable(path, is_ours, force, sources)
        if path.resolve() in taken:
            raise InputError(f"--{option} {path}: another report goes there. Give each its own file.")
        taken.add(path.resolve())
