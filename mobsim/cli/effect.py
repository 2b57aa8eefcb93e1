"""`mobsim effect`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from mobsim.cli import options, results


class TableFormat(StrEnum):
    parquet = "parquet"
    csv = "csv"


@options.with_engine_options()
def effect(
    engine: options.EngineOptions,
    out: Annotated[Path, Option("--out", metavar="DIR", help="Folder for the tables.")],
    sources: results.Sources = None,
    people_file: results.People = None,
    store: results.Store = None,
    saved: results.Saved = None,
    feature: Annotated[
        str | None, Option(metavar="NAME", help="The feature to print week by week; co2_kg if left out.")
    ] = None,
    format: Annotated[TableFormat, Option(case_sensitive=False)] = TableFormat.parquet,
    jobs: options.Jobs = None,
    seed: options.Seed = None,
    force: options.Force = False,
) -> None:
    """Estimate what an intervention did to each group, against the controls."""
    from mobsim.cli.console import ResultConsole
    from mobsim.evaluation.effects import check_feature, chosen_feature, effect_tables, required_people
    from mobsim.evaluation.effects.summary import summarise_effects
    from mobsim.output import check_destination, write_tables

    settings = engine.settings()
    check_destination(out)
    check_feature(feature)
    origin = results.open_results(sources, store, saved, settings, seed, jobs)
    people = required_people(people_file, origin.user_ids, origin.scenario)
    tables = origin.tables()
    feature = chosen_feature(feature, tables["features"])
    effects = effect_tables(tables, people)
    write_tables(effects, out, format.value, [people_file] if people_file else (), force, "effect")
    console = ResultConsole()
    console.width = console.width if console.is_terminal else 120
    console.print(summarise_effects(effects, len(origin.user_ids) - people.height, feature))
    console.out(f"\nWrote {', '.join(effects)} to {out}, with every feature.", highlight=False)
