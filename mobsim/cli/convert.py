"""`mobsim convert`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mobsim.cli import options
from mobsim.cli.progress import progress_bar, reading_bar


@options.with_engine_options(without=["detector", "network", "corrections"])
def convert(
    engine: options.EngineOptions,
    sources: options.Sources,
    out: Annotated[Path, Option("--out", metavar="FILE", help="A .parquet or .csv file.")],
    seed: options.Seed = None,
    force: options.Force = False,
) -> None:
    """Write the fixes of any source as one table, before noise filtering."""
    from mobsim.cli.console import say
    from mobsim.output import check_file
    from mobsim.settings import Settings
    from mobsim.study import open_study
    from mobsim.study.convert import convert_source

    settings = engine.settings()
    check_file(out, sources, force)
    settings = Settings().updated({"reading": {"keep_lone_fixes": True}}).under(settings)  # they may be true
    with reading_bar() as watch:
        study = open_study(sources, settings, seed, watch)
    with progress_bar("Converting people", len(study.user_ids)) as step:
        summary = convert_source(study.source, out, step, force)
    say(*summary)
