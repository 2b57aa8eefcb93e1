"""Telling mobsim's earlier outputs from other people's files, which no command replaces unless forced."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import polars as pl

from mobsim.output.staging import check_destination, staged
from mobsim.support.errors import InputError

Recogniser = Callable[[Path], bool]
"""Whether a file is an earlier output of one kind."""

MARK_KEY = "mobsim"  # in a Parquet file's metadata
_SAMPLE_BYTES = 65_536
# Columns that tables have gained since 0.1.0. An output that lacks them is still ours.
_LATER_COLUMNS = {"inferred_s", "inferred_m", "mode_probability", "zone", "review", "co2_factor"}


def replacing(
    folder: Path, files: Mapping[str, Recogniser], unwanted: Collection[str], force: bool, sources: Sequence[Path] = ()
) -> AbstractContextManager[dict[str, Path]]:
    """`staged` for a command's set of files: it replaces and removes only earlier outputs of that command.

    Args:
        folder: Where the files go.
        files: Every file that the command can write, with what recognises it.
        unwanted: Those that it does not write this time. An earlier output of such a name is removed.
        force: Whether any other file may be replaced too.
        sources: What the command reads, which is never replaced or removed.
    """
    names, stale = [name for name in files if name not in unwanted], []
    for name, is_ours in files.items():
        if name in names:
            check_replaceable(folder / name, is_ours, force, sources)
        elif recognised(folder / name, is_ours) and not is_among(folder / name, sources):
            stale += [name, mark_file(name)]
    return staged(folder, names, stale)


def check_replaceable(path: Path, is_ours: Recogniser, force: bool, sources: Iterable[Path] = ()) -> None:
    """Refuse a file that cannot be written, or whose loss could matter.

    Args:
        path: The file to write.
        is_ours: Recognises an earlier output of the same kind.
        force: Whether any other file may be replaced too.
        sources: What the command reads, which is never replaced.
    """
    check_destination(path.parent)
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path}: this is not a plain file. Move it, or name another to write.")
    if is_among(path, sources):
        raise InputError(f"{path}: this is among the files to read. Choose another --out, or move it away first.")
    if not (force or path.stat().st_size == 0 or recognised(path, is_ours)):
        raise InputError(
            f"{path}: this is not an earlier output of this command, and may be someone's only copy."
            " Nothing was written. Write elsewhere, or replace it with --force."
        )


def is_among(path: Path, sources: Iterable[Path]) -> bool:
    """Whether a path is one of the sources, or lies in one."""
    return any(path.resolve().is_relative_to(os.path.realpath(source)) for source in sources)


def recognised(path: Path, is_ours: Recogniser) -> bool:
    """Whether the file is an earlier output. One that is missing or cannot be read is not."""
    try:
        return path.is_file() and is_ours(path)
    except (OSError, pl.exceptions.PolarsError):
        return False


def opening_with(pattern: str) -> Recogniser:
    """Recognises text whose start matches a regular expression."""
    return lambda path: bool(re.match(pattern, _head(path).decode(errors="replace"), re.DOTALL))


def with_columns(columns: Iterable[str]) -> Recogniser:
    """Recognises a Parquet or CSV table by its columns."""
    expected = [name for name in columns if name not in _LATER_COLUMNS]

    def is_ours(path: Path) -> bool:
        if path.suffix == ".parquet":
            found = pl.scan_parquet(path, glob=False).collect_schema().names()
        else:
            found = _head(path).partition(b"\n")[0].decode(errors="replace").split(",")
        return [name for name in found if name not in _LATER_COLUMNS] == expected

    return is_ours


def marked(command: str) -> Recogniser:
    """Recognises a table by the mark that `command` wrote. Columns alone cannot tell our fixes from a user's."""

    def is_ours(path: Path) -> bool:
        if path.suffix.lower() == ".parquet":
            with path.open("rb") as file:
                return pl.read_parquet_metadata(file).get(MARK_KEY) == command
        return path.with_name(mark_file(path.name)).read_bytes() == csv_mark(path, command)

    return is_ours


def mark_file(name: str) -> str:
    """CSV has no room for a mark, so a hidden file of this name holds it."""
    return f".{name}.mobsim"


def csv_mark(path: Path, command: str) -> bytes:
    """The content of a mark file: the command, and the size and a hash of the CSV file, so that it fits no other."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(0, size - _SAMPLE_BYTES))
        return f"{command} {size} {hashlib.sha256(_head(path) + file.read()).hexdigest()}\n".encode()


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_SAMPLE_BYTES)


JUNIT = opening_with(r'<\?xml[^>]*>\s*<testsuites[^>]*>\s*<testsuite name="mobsim"')
TEST_JSON = opening_with(r'\{\s*"format": \d+,\s*"version": "[^"]*",\s*"options": ')
COMPARE_JSON = opening_with(r'\{\s*"scenarios": \[.*"seeds": \d+,')
COMPARE_MARKDOWN = opening_with(r"# Detectors compared\s+Scenarios: ")
POWER_JSON = opening_with(r'\{\s*"title": .*"planned_people": \d+,')
HTML_REPORT = opening_with(r'(?i)<!doctype html>.{0,2000}<meta name="generator" content="mobsim')
MODEL = opening_with(r'\{"learner":\{"attributes":\{"classes":')
GEOJSON = opening_with(  # a long line may push its properties out of the sample
    r'\{"type": "FeatureCollection", "features": \[\n'
    r'(\]|\{"type": "Feature", "id": 0, "geometry": ([^\n]{60000}|[^\n]*"properties": \{"user_id": ".*?", "id": \d))'
)
