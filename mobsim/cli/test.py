"""`mobsim test`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mobsim.cli import options

Train = Annotated[
    list[Path] | None,
    Option("--train", metavar="PATH", help="Scenarios for a detector's fit step; by default, other seeds."),
]


@options.with_engine_options(without=["strict"])
def test(
    engine: options.EngineOptions,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Scenario files, or folders of them.")],
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write a JUnit XML report.")] = None,
    json: Annotated[Path | None, Option(metavar="FILE", help="Write a JSON report.")] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a page that shows each failure.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", min=1, max=1000, help="Run each scenario at N seeds.")] = None,
    tag: Annotated[list[str] | None, Option("--tag", metavar="TAG", help="Only scenarios with any of these.")] = None,
    name: Annotated[
        str | None, Option("--name", "-k", metavar="TEXT", help="Only scenarios with this in their name or title.")
    ] = None,
    baseline: Annotated[Path | None, Option(metavar="FILE", help="List what moved since this JSON report.")] = None,
    train: Train = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    seed: options.Seed = None,
    force: options.Force = False,
) -> None:
    """Run scenarios against their expectations. Exits 1 if one is not met."""
    from mobsim.cli.console import ResultConsole
    from mobsim.cli.report_files import check_reports
    from mobsim.evaluation.baseline import read_baseline, what_moved
    from mobsim.evaluation.cases import find_cases
    from mobsim.evaluation.junit import junit_xml
    from mobsim.evaluation.suite import run_suite
    from mobsim.evaluation.suite_report import case_report, suite_report
    from mobsim.evaluation.suite_text import closing, headline
    from mobsim.output import ownership, write_text

    check_reports(
        force, junit=(junit, ownership.JUNIT), json=(json, ownership.TEST_JSON), html=(html, ownership.HTML_REPORT)
    )
    settings = engine.settings()
    typed = engine.as_typed()
    cases = find_cases(paths, seed, tag or (), name)
    training = find_cases(train) if train else []
    earlier = read_baseline(baseline) if baseline else None

    console, results, reports = ResultConsole(soft_wrap=True), [], []  # a wrapped command could not be pasted
    for result in run_suite(cases, settings, seeds, options.workers_from(jobs, cluster), training):
        results.append(result)
        reports.append(case_report(result, typed))
        console.print(headline(reports[-1], max(len(case.name) for case in cases)))
    report = suite_report(reports, typed)
    if earlier:
        report.moved = what_moved(earlier, report)
    console.print(*closing(report), sep="\n")
    if junit:
        write_text(junit_xml(report), junit)
    if json:
        write_text(report.model_dump_json(indent=2) + "\n", json)
    if html:
        from mobsim.report.suite import suite_page

        write_text(suite_page(report, results), html)
    raise Exit(0 if report.passed else 1)
