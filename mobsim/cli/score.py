"""`mobsim score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mobsim.cli import options
from mobsim.support.errors import InputError


def score(
    alarms: Annotated[
        Path,
        Argument(metavar="ALARMS", help="A CSV file with user_id, week and, if wanted, kind; or a folder of them."),
    ],
    scenario: Annotated[Path, Argument(metavar="SCENARIO", help="The scenario that the fixes were simulated from.")],
    out: Annotated[
        Path | None, Option("--out", metavar="FILE", help="Also write a folder's marks: .csv or .parquet.")
    ] = None,
    seed: options.Seed = None,
    force: options.Force = False,
) -> None:
    """Mark a list of alarms, or a folder of students' lists, against a scenario's truth."""
    from mobsim.cli.console import say
    from mobsim.evaluation.homework import mark, mark_folder, marks_as_table, marks_in_words
    from mobsim.output import staged
    from mobsim.output.tabular import check_file, write_table
    from mobsim.simulate import load_scenario
    from mobsim.support.bundled import scenario_or_path

    truth = load_scenario(scenario_or_path(scenario), seed)
    if not alarms.is_dir():
        if out:
            raise InputError(f"--out is for the marks of a folder, and {alarms} is none. Leave it out.")
        say(*marks_in_words(mark(alarms, truth)))
        return
    if out and out.resolve().is_relative_to(alarms.resolve()):
        raise InputError(f"--out {out} is among the hand-ins, and would be marked as one. Choose another folder.")
    format = check_file(out, force=force, mark="score") if out else ""
    marks = mark_folder(alarms, truth)
    say(*marks_as_table(marks))
    if out:
        with staged(out.parent, [out.name]) as drafts:
            write_table(marks.lazy(), format, drafts[out.name], mark="score")
    if unread := marks["problem"].count():
        raise InputError(f"{unread} of {marks.height} hand-ins could not be read, and have no marks.")
