"""Replacing a set of files together, so that a failed or interrupted write leaves the earlier ones intact."""

import os
import signal
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from mobsim.support.errors import ENDING_SIGNALS, InputError


def check_destination(folder: Path) -> None:
    """Refuse now a folder that could not be written after a long run. Leaves nothing behind."""
    with _blaming(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()


@contextmanager
def staged(folder: Path, names: Sequence[str], stale: Sequence[str] = ()) -> Iterator[dict[str, Path]]:
    """An empty, owner-only draft for each name. They take those names in `folder` if the block succeeds.

    The `stale` files are removed at the same moment. Whether a file may be replaced is for `ownership` to say.
    """
    check_destination(folder)
    for name in names:
        if (folder / name).exists() and not (folder / name).is_file():
            raise InputError(f"{folder / name}: this is not a plain file. Move it, or choose another --out.")
    with _blaming(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".mobsim-", dir=folder) as scratch:
            drafts = {name: Path(scratch, name) for name in names}
            for draft in drafts.values():
                draft.touch(mode=0o600)
            yield drafts
            finished = [*drafts.values(), *Path(scratch).glob(".*.mobsim")]  # with the marks of CSV files
            for draft in finished:
                draft.chmod(0o600)  # a writer may have made the file anew
                with draft.open("r+b") as written:
                    os.fsync(written.fileno())
            with _uninterrupted():
                for draft in finished:
                    draft.replace(folder / draft.name)
                for name in stale:
                    (folder / name).unlink(missing_ok=True)


@contextmanager
def _blaming(folder: Path) -> Iterator[None]:
    """Turn a failure to write into an `InputError` that names the folder."""
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as error:
        if not isinstance(error, OSError) and "os error" not in str(error):
            raise
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{folder}: cannot write there: {cause}. Choose another --out.") from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and termination back until the block ends."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    numbers = signal.SIGINT, *ENDING_SIGNALS
    handlers = {number: signal.signal(number, lambda caught, _: held.append(caught)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


def write_text(text: str, path: Path) -> None:
    """Replace a file whole or not at all, readable by its owner alone."""
    with staged(path.parent, [path.name]) as drafts:
        drafts[path.name].write_text(text, encoding="utf-8")
