"""`mobsim compare`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mobsim.cli import options
from mobsim.cli.progress import progress_bar
from mobsim.cli.test import Train
from mobsim.support.errors import InputError


class Breakdown(StrEnum):
    kind = "kind"
    population = "population"


class Swept(StrEnum):
    sensitivity = "sensitivity"
    size = "size"


@options.with_engine_options(without=["detector", "strict"])
def compare(
    engine: options.EngineOptions,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Scenario files, or folders of them.")],
    detectors: Annotated[
        list[str] | None,
        Option(
            "--detector",
            metavar="NAME",
            help="A name or FILE.py:Class, then any ,key=value. Repeat it; adaptive and zscore if left out.",
        ),
    ] = None,
    seeds: Annotated[int, Option(metavar="N", min=1, max=1000, help="Run each scenario at N seeds.")] = 3,
    sweep: Annotated[bool, Option("--sweep", help="Also vary what --over names.")] = False,
    over: Annotated[
        Swept | None,
        Option(case_sensitive=False, help="Sweep each detector's sensitivity (the default), or each change's size."),
    ] = None,
    sizes: Annotated[
        str | None, Option(metavar="A,B,...", help="The sizes to sweep over, from the smallest change up.")
    ] = None,
    window: Annotated[
        int | None, Option(metavar="WEEKS", min=0, max=530, help="An alarm this long after an onset still finds it.")
    ] = None,
    train: Train = None,
    by: Annotated[Breakdown, Option(case_sensitive=False, help="What the second table splits by.")] = Breakdown.kind,
    show: Annotated[int, Option(metavar="N", min=0, help="Misses and the like to list, of each sort.")] = 5,
    json: Annotated[Path | None, Option(metavar="FILE", help="Write everything as JSON.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write what is printed as Markdown.")] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a page with charts.")] = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    seed: options.Seed = None,
    force: options.Force = False,
) -> None:
    """Score detectors side by side on the same scenarios."""
    from mobsim.cli.console import ResultConsole
    from mobsim.cli.report_files import check_reports
    from mobsim.evaluation import compare_text
    from mobsim.evaluation.cases import find_cases
    from mobsim.evaluation.compare import Comparison, compared_detectors
    from mobsim.evaluation.compare_report import comparison_report
    from mobsim.evaluation.compare_sizes import resized_cases
    from mobsim.output import ownership, write_text

    check_reports(
        force,
        json=(json, ownership.COMPARE_JSON),
        markdown=(markdown, ownership.COMPARE_MARKDOWN),
        html=(html, ownership.HTML_REPORT),
    )
    settings = engine.settings()
    steps = _numbers(sizes) if sizes is not None else []
    is_over_size = over is Swept.size or bool(steps)
    is_over_sensitivity = over is Swept.sensitivity or (sweep and not is_over_size)
    entrants = compared_detectors(detectors or ["adaptive", "zscore"], settings, is_over_sensitivity)
    cases, training = find_cases(paths, seed), find_cases(train) if train else []
    resized = resized_cases(cases, seeds, steps) if is_over_size else []
    comparison = Comparison(cases, entrants, settings, seeds, options.workers_from(jobs, cluster), training, resized)
    with progress_bar("Replaying people", comparison.people) as step:
        runs = list(comparison.runs(window, step))

    # A replay command spells out its own detector's settings.
    others = [one for one in engine.assignments or () if not one.strip().startswith("detector.")]
    typed = replace(engine, assignments=others).as_typed()
    report = comparison_report(runs, entrants, seeds, typed, comparison.training_people)
    console = ResultConsole()
    console.width = console.width if console.is_terminal else 200
    compare_text.print_comparison(report, console, by is Breakdown.population, show)
    if json:
        write_text(report.model_dump_json(indent=2) + "\n", json)
    if markdown:
        write_text(compare_text.markdown(report, by is Breakdown.population, show), markdown)
    if html:
        from mobsim.report.alarms import with_named_places
        from mobsim.report.comparison import comparison_page

        private = with_named_places([case.scenario for case in cases], settings)
        write_text(comparison_page(report, private, by is Breakdown.population, show), html)


def _numbers(sizes: str) -> list[float]:
    try:
        return [float(size) for size in sizes.split(",")]
    except ValueError:
        raise InputError(f"--sizes {sizes!r}: write numbers with commas between them, such as 0.2,0.5,1.") from None
