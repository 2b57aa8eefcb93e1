"""`mobsim ingest`."""

from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mobsim.cli import options
from mobsim.cli.exits import warn
from mobsim.cli.progress import progress_bar
from mobsim.support.errors import InputError


@options.with_engine_options()
def ingest(
    engine: options.EngineOptions,
    store: options.Store,
    sources: Annotated[
        list[Path] | None,
        Argument(metavar="SOURCE...", help="Files, folders or archives. With none, the store only catches up."),
    ] = None,
    flush: Annotated[bool, Option("--flush", help="Close every week, unfinished ones too: the study's end.")] = False,
    as_of: Annotated[
        str | None,
        Option("--as-of", metavar="TIME", help="Close everyone's weeks that ended by then: 2024-03-04T06:00, or now."),
    ] = None,
    jobs: options.Jobs = None,
    seed: options.Seed = None,
) -> None:
    """Add fixes to a store, process each week that has closed, and react to it."""
    from mobsim.cli.console import say
    from mobsim.store import ingest as ingesting
    from mobsim.store import report

    done = ingesting.ingest(
        store,
        sources or [],
        engine.settings(),
        as_of=None if as_of is None else _instant(as_of),
        flush=flush,
        jobs=jobs,
        seed=seed,
        watch=partial(progress_bar, "Ingesting people"),
    )
    say(*report.summary(done))
    for warning in report.warnings(done):
        warn(warning)


def _instant(text: str) -> datetime:
    spelling = text.strip().upper()
    try:
        return datetime.now(UTC) if spelling == "NOW" else datetime.fromisoformat(spelling)
    except ValueError:
        raise InputError(f"--as-of {text}: write 2024-03-04, 2024-03-04T06:00, 2024-03-04T06:00Z or now.") from None
