"""`mobsim new` and `mobsim check`: starting a detector, and checking one."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Typer

new = Typer(help="Write a working file to start from.", no_args_is_help=True)
check = Typer(help="Check that a plug-in keeps its protocol.", no_args_is_help=True)


@new.command("detector")
def new_detector(
    file: Annotated[Path, Argument(metavar="FILE", help="The class is named after it.")] = Path("my_detector.py"),
) -> None:
    """Write a small detector that works as it is."""
    from mobsim.cli.console import say
    from mobsim.detectors.scaffold import write_detector

    spelling = write_detector(file)
    name = shlex.quote(spelling)
    say(f"Wrote {spelling.rpartition(':')[0]}. Next:")
    say(f"  mobsim check detector {name}")
    say(f"  mobsim compare demo --detector {name} --detector adaptive")
    say(f"  mobsim replay demo --detector {name}")


@check.command("detector")
def check_detector(
    name: Annotated[str, Argument(metavar="NAME", help="A name or FILE.py:Class, then any ,key=value.")],
) -> None:
    """Run a detector through awkward lives. Exits 1 if it breaks a rule."""
    from mobsim.cli.console import say
    from mobsim.evaluation.detector_check import run_checks

    results = run_checks(name)
    for rule, problem in results.items():
        say(f"FAIL  {rule}\n{problem}\n" if problem else f"PASS  {rule}")
    raise Exit(1 if any(results.values()) else 0)
