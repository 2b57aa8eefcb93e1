"""`mobsim score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from mobsim.cli import options


def score(
    alarms: Annotated[Path, Argument(metavar="ALARMS", help="A CSV file with user_id, week and, if wanted, kind.")],
    scenario: Annotated[Path, Argument(metavar="SCENARIO", help="The scenario that the fixes were simulated from.")],
    seed: options.Seed = None,
) -> None:
    """Mark a list of alarms against a scenario's truth."""
    from mobsim.cli.console import say
    from mobsim.evaluation.homework import mark, marks_in_words
    from mobsim.simulate import load_scenario
    from mobsim.support.bundled import scenario_or_path

    say(*marks_in_words(mark(alarms, load_scenario(scenario_or_path(scenario), seed))))
