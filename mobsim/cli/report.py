"""`mobsim report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from mobsim.cli import options, results


@options.with_engine_options()
def report(
    engine: options.EngineOptions,
    out: Annotated[Path, Option("--out", metavar="FILE", help="The page to write, such as report.html.")],
    sources: results.Sources = None,
    people_file: results.People = None,
    store: results.Store = None,
    saved: results.Saved = None,
    person: Annotated[
        list[str] | None, Option(metavar="NAME", help="A page about this person alone; may be repeated.")
    ] = None,
    places: Annotated[bool, Option("--places", help="Name places, and show each person's on a map.")] = False,
    title: Annotated[str | None, Option(metavar="TEXT", help="The page's heading.")] = None,
    jobs: options.Jobs = None,
    seed: options.Seed = None,
    force: options.Force = False,
) -> None:
    """Write one HTML page to pass on. It works offline, and holds no coordinates or place names unless asked."""
    from mobsim.cli.console import say
    from mobsim.cli.report_files import check_reports
    from mobsim.evaluation.effects import people_of
    from mobsim.output import ownership, write_text
    from mobsim.report.study import people_in_detail, people_page, study_page

    settings = engine.settings()
    read = [*(sources or ()), *(Path(each) for each in (store, people_file, engine.corrections, engine.config) if each)]
    check_reports(force, [path for path in read if path.is_file()], out=(out, ownership.HTML_REPORT))
    origin = results.open_results(sources, store, saved, settings, seed, jobs)
    people = people_of(people_file, origin.user_ids, origin.scenario)
    detailed = people_in_detail(origin.user_ids, person or ())
    tables, frames = origin.in_detail(detailed) if detailed else (origin.tables(), [])
    if person or len(origin.user_ids) == 1:
        page = people_page(title, tables, frames, detailed, people, places)
    else:
        title = title or (origin.scenario.title if origin.scenario else None)
        page = study_page(title, tables, frames, origin.user_ids, people, places)
    write_text(page, out)
    say(f"Wrote {out}")
