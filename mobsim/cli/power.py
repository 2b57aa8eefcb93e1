"""`mobsim power`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mobsim.cli import options
from mobsim.cli.progress import progress_bar
from mobsim.support.errors import InputError

_MOST_VALUES, _LARGEST = 12, 10_000


@options.with_engine_options(without=["strict"])
def power(
    engine: options.EngineOptions,
    scenario: Annotated[Path, Argument(metavar="SCENARIO", help="A scenario with an intervention.")],
    feature: Annotated[str | None, Option(metavar="NAME", help="The effect to see; co2_kg if left out.")] = None,
    sizes: Annotated[str | None, Option(metavar="N,N,...", help="Numbers of people to try, in all groups.")] = None,
    weeks: Annotated[str | None, Option(metavar="N,N,...", help="Lengths of the whole study to try.")] = None,
    target: Annotated[float, Option(metavar="SHARE", min=0.1, max=0.99, help="The power that is wanted.")] = 0.8,
    pool: Annotated[
        int | None, Option(metavar="N", min=10, max=_LARGEST, help="People to simulate; at least 200 if left out.")
    ] = None,
    json: Annotated[Path | None, Option(metavar="FILE", help="Write everything as JSON.")] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Write a page with the curves.")] = None,
    jobs: options.Jobs = None,
    seed: options.Seed = None,
    force: options.Force = False,
) -> None:
    """Find how many people and weeks it takes to see a scenario's effect, with its phones and gaps."""
    from mobsim.cli.console import ResultConsole
    from mobsim.cli.report_files import check_reports
    from mobsim.evaluation.effects.power import PowerPlan
    from mobsim.evaluation.effects.power_text import summarise_power
    from mobsim.output import ownership, write_text
    from mobsim.simulate import load_scenario
    from mobsim.support.bundled import scenario_or_path

    check_reports(force, json=(json, ownership.POWER_JSON), html=(html, ownership.HTML_REPORT))
    settings = engine.settings()
    planned = load_scenario(scenario_or_path(scenario), seed)
    plan = PowerPlan(planned, settings, feature, _numbers(sizes, "--sizes"), _numbers(weeks, "--weeks"), pool)
    with progress_bar("Replaying lives", plan.lives) as step:
        replayed = plan.replay(jobs, step)
    with progress_bar("Drawing studies", len(plan.sizes) * len(plan.lengths)) as step:
        report = plan.report(replayed, target, step)
    ResultConsole().print(summarise_power(report))
    if json:
        write_text(report.model_dump_json(indent=2) + "\n", json)
    if html:
        from mobsim.report.power import power_page

        write_text(power_page(report), html)


def _numbers(text: str | None, option: str) -> list[int]:
    words = (text or "").replace(",", " ").split()
    if len(words) > _MOST_VALUES or not all(word.isdecimal() and 2 <= float(word) <= _LARGEST for word in words):
        raise InputError(
            f"{option} {text}: give up to {_MOST_VALUES} whole numbers from 2 to {_LARGEST:,}, as in 20,40."
        )
    return list(map(int, words))
