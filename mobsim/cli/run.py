"""`mobsim run`."""

from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from mobsim.cli import options
from mobsim.cli.progress import progress_bar, reading_bar


class Format(StrEnum):
    parquet = "parquet"
    csv = "csv"
    geojson = "geojson"
    trackintel = "trackintel"


FormatOption = Annotated[Format, Option(case_sensitive=False, help="geojson and trackintel add their files to CSV.")]


@options.with_engine_options()
def run(
    engine: options.EngineOptions,
    sources: options.Sources,
    out: Annotated[Path, Option("--out", metavar="DIR", help="Folder for the tables.")],
    format: FormatOption = Format.parquet,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    seed: options.Seed = None,
    force: options.Force = False,
) -> None:
    """Run the engine without the app: write every table and print a summary."""
    from mobsim.cli.console import ResultConsole
    from mobsim.output import GEOMETRY_FORMATS, check_destination, check_results, write_tables
    from mobsim.readers.recording import Recording
    from mobsim.study import open_study
    from mobsim.study.run import run_batches
    from mobsim.study.spool import spooled
    from mobsim.study.summary import summarise_run

    settings = engine.settings()
    check_destination(out)
    with reading_bar() as watch:
        study = open_study(sources, settings, seed, watch)
    read = study.source.files if isinstance(study.source, Recording) else ()
    with ExitStack() as stack:
        with progress_bar("Replaying people", len(study.user_ids)) as step:
            batches = run_batches(study, options.workers_from(jobs, cluster), step, format in GEOMETRY_FORMATS)
            check_results(out, format.value, read, force)
            results = stack.enter_context(spooled(batches))
        write_tables(results.tables, out, format.value, read, force)
        console = ResultConsole()
        console.print(summarise_run(study, results))
    console.out(f"\nWrote {len(results.tables)} tables to {out}", highlight=False)
