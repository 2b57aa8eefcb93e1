"""`mobsim compare`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mobsim.cli import options
from mobsim.cli.progress import progress_bar


class Breakdown(StrEnum):
    kind = "kind"
    population = "population"


def compare(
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
    sweep: Annotated[bool, Option("--sweep", help="Also vary each detector's sensitivity, and draw it.")] = False,
    by: Annotated[Breakdown, Option(case_sensitive=False, help="What the second table splits by.")] = Breakdown.kind,
    show: Annotated[int, Option(metavar="N", min=0, help="Misses and the like to list, of each sort.")] = 5,
    json: Annotated[Path | None, Option(metavar="FILE", help="Write everything as JSON.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write what is printed as Markdown.")] = None,
    tz: options.Zone = None,
    network: options.Network = None,
    config: options.Config = None,
    assignments: options.Assignments = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    seed: options.Seed = None,
) -> None:
    """Score detectors side by side on the same scenarios."""
    from mobsim.cli.reports import LastingConsole, check_reports
    from mobsim.evaluation import compare_text
    from mobsim.evaluation.cases import find_cases
    from mobsim.evaluation.compare import Comparison, entrants_of
    from mobsim.evaluation.compare_report import report_of
    from mobsim.output import write_text

    check_reports(json=json, markdown=markdown)
    settings = options.settings_from(config, assignments, None, tz, network)
    entrants = entrants_of(detectors or ["adaptive", "zscore"], settings, sweep)
    comparison = Comparison(find_cases(paths, seed), entrants, settings, seeds)
    with progress_bar("Replaying people", comparison.people) as step:
        runs = list(comparison.runs(options.workers_from(jobs, cluster), step))

    # A replay command spells out its own detector's settings.
    others = [one for one in assignments or () if not one.strip().startswith("detector.")]
    report = report_of(runs, entrants, seeds, options.as_typed(config, others, None, tz, network))
    console = LastingConsole()
    console.width = console.width if console.is_terminal else 200
    compare_text.print_comparison(report, console, by is Breakdown.population, show)
    if json:
        write_text(report.model_dump_json(indent=2) + "\n", json)
    if markdown:
        write_text(compare_text.markdown(report, by is Breakdown.population, show), markdown)
