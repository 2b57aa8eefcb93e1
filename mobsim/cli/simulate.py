"""`mobsim simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mobsim.cli import options
from mobsim.cli.progress import progress_bar
from mobsim.support.phrases import counted


def _show_schema(asked: bool) -> None:
    if asked:
        import json

        from mobsim.simulate import json_schema

        print(json.dumps(json_schema(), indent=1))
        raise Exit


def simulate(
    path: Annotated[Path, Argument(metavar="SCENARIO", help="A scenario file, or the name of a bundled one.")],
    out: Annotated[Path, Option("--out", metavar="DIR", help="Folder for fixes.parquet and truth/.")],
    truth: Annotated[bool, Option(help="Write the truth too. Leave it out for homework.")] = True,
    schema: Annotated[
        bool, Option("--schema", callback=_show_schema, is_eager=True, help="Print the JSON Schema of scenario files.")
    ] = False,
    jobs: options.Jobs = None,
    seed: options.Seed = None,
    force: options.Force = False,
) -> None:
    """Write a scenario's fixes and its ground truth."""
    from mobsim.simulate import load_scenario
    from mobsim.study.simulation import write_simulation
    from mobsim.support.bundled import scenario_or_path

    scenario = load_scenario(scenario_or_path(path), seed)
    people = len(scenario.names)
    with progress_bar("Simulating people", people) as step:
        fixes = write_simulation(scenario, out, truth, jobs, step, force)
    print(f"Wrote {fixes:,} fixes of {counted(people, 'person', 'people')} to {out / 'fixes.parquet'}")
    if scenario.is_study:
        print(f"Wrote the groups and starts to {out / 'people.csv'}")
    if truth:
        print(f"Wrote the truth to {out / 'truth'}")
