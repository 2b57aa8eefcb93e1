"""The command line: wiring only. Commands import what they need when they run, so `--help` is quick."""

import re
import sys
from io import TextIOWrapper
from itertools import pairwise
from typing import Any

import typer

from mobsim.cli import train_changes, train_modes, train_timeslots
from mobsim.cli.compare import compare
from mobsim.cli.convert import convert
from mobsim.cli.effect import effect
from mobsim.cli.exits import exit_codes
from mobsim.cli.export import export
from mobsim.cli.forget import forget
from mobsim.cli.ingest import ingest
from mobsim.cli.new import check, new
from mobsim.cli.power import power
from mobsim.cli.references import settings, tables
from mobsim.cli.replay import play_demo, replay
from mobsim.cli.report import report
from mobsim.cli.run import run
from mobsim.cli.scenarios import scenarios
from mobsim.cli.score import score
from mobsim.cli.serve import serve
from mobsim.cli.simulate import simulate
from mobsim.cli.test import test
from mobsim.support.errors import InputError
from mobsim.support.memory import tune_memory
from mobsim.support.version import __version__

app = typer.Typer(
    help="Replay GPS trajectories week by week. With no command, plays the demo.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


app.command()(replay)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(serve)
app.command()(run)
app.command()(simulate)
app.command()(test)
app.command()(compare)
app.command()(effect)
app.command()(power)
app.command()(report)
app.command()(scenarios)
app.command()(score)
app.command()(settings)
app.command()(tables)
app.command()(convert)
app.command()(ingest)
app.command()(export)
app.command()(forget)

train = typer.Typer(help="Fit a model on your labelled data, or rebuild a shipped one.", no_args_is_help=True)
train.command()(train_changes.changes)
train.command()(train_modes.modes)
train.command()(train_timeslots.timeslots)
app.add_typer(train, name="train")
app.add_typer(new, name="new")
app.add_typer(check, name="check")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"mobsim {__version__}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    if context.invoked_subcommand is None:
        play_demo()


def _refuse_stray_urls(words: list[str]) -> None:
    """Any other message about a misplaced argument would quote it, password and all."""
    if any(before != "--store" and re.match(r"(?i)postgres[\w+]*:/", word) for before, word in pairwise(words)):
        raise InputError("A database URL must follow --store.")


def _hide_flag_types(command: Any) -> None:
    """Typer would show `<bool>` after each flag, as if it took a value."""
    for parameter in command.get_params(command.context_class(command, **app.info.context_settings or {})):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _hide_flag_types(subcommand)


def main() -> None:
    tune_memory()
    if isinstance(sys.stdout, TextIOWrapper):  # a Windows log's encoding lacks many letters of people's names
        sys.stdout.reconfigure(errors="backslashreplace")
    with exit_codes():
        _refuse_stray_urls(sys.argv)
        command = typer.main.get_command(app)
        _hide_flag_types(command)
        command(prog_name="mobsim")
