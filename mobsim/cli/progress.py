"""A progress bar on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mobsim.readers.recording import ReadProgress


@contextmanager
def progress_bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function that moves the bar on. Without a terminal, nothing is drawn."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns,
        console=Console(stderr=True),
        auto_refresh=False,  # a timer would draw over a debugger's prompt
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.update(task, advance=steps, refresh=True)


@contextmanager
def reading_bar() -> Iterator["Callable[[ReadProgress], None] | None"]:
    """Gives what `open_study` takes as `watch`, or None without a terminal."""
    percent = 0

    def watch(progress: "ReadProgress") -> None:
        nonlocal percent
        before, percent = percent, int(100 * progress.share)
        step(percent - before)

    with progress_bar("Reading", 100) as step:
        yield watch if sys.stderr.isatty() else None
