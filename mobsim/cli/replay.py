"""`mobsim replay`, and the demo that bare `mobsim` plays."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mobsim.cli import options
from mobsim.cli.results import People
from mobsim.support.errors import InputError

if TYPE_CHECKING:
    from mobsim.settings import Settings
    from mobsim.settings.engine import DetectorChoice

_APP = "App"


@options.with_engine_options()
def replay(
    engine: options.EngineOptions,
    sources: Annotated[
        list[Path] | None,
        Argument(metavar="SOURCE...", help="Files, folders, archives, a scenario or a bundled scenario's name."),
    ] = None,
    store: Annotated[
        str | None, Option("--store", metavar="STORE", help="Follow a store instead: a file or a database URL.")
    ] = None,
    person: Annotated[str | None, Option("--person", metavar="NAME", help="Open at this person.")] = None,
    week: Annotated[str | None, Option("--week", metavar="WEEK", help="Open at this week: 7 or 2024-W07.")] = None,
    people: People = None,
    view: Annotated[
        str | None, Option("--view", metavar="NAME", help="Open in this view.", rich_help_panel=_APP)
    ] = None,
    play: Annotated[bool, Option("--play", help="Start playing.", rich_help_panel=_APP)] = False,
    quiz: Annotated[
        bool, Option("--quiz", help="Hide the truth, title, notes and later weeks.", rich_help_panel=_APP)
    ] = False,
    versus: Annotated[
        str | None, Option("--versus", metavar="NAME", help="A second detector to show.", rich_help_panel=_APP)
    ] = None,
    light: Annotated[bool, Option("--light", help="Start in the light theme.", rich_help_panel=_APP)] = False,
    keys: Annotated[
        Path | None, Option("--keys", metavar="FILE", help="Your own keys, in TOML.", rich_help_panel=_APP)
    ] = None,
    jobs: options.Jobs = None,
    seed: options.Seed = None,
) -> None:
    """Open the app on recordings, a scenario or a store."""
    check_source(sources, store, seed)
    settings, rival = app_settings(engine, versus)
    if not _has_screen():
        raise InputError("The app needs a terminal. Without one, use `mobsim run SOURCE... --out DIR`.")

    os.environ.setdefault("TEXTUAL_FPS", "240")  # Textual waits up to one frame before each redraw; read on import
    from mobsim.tui.app import Mobsim
    from mobsim.tui.keys import read_keys
    from mobsim.tui.request import Request, Spot
    from mobsim.tui.scene import Scene
    from mobsim.tui.views import view_named

    view = view and view_named(view, "--view")
    request = Request(tuple(sources or ()), store, seed, jobs, settings, rival, people, engine.corrections)
    scene = Scene(view=view or Scene.view, quiz=quiz, playing=play)
    Mobsim(request, Spot(person, week, view), scene, read_keys(keys), light).launch()


def check_source(sources: list[Path] | None, store: str | None, seed: int | None) -> None:
    if bool(sources) == (store is not None):
        raise InputError("Give either SOURCE... or --store. `mobsim scenarios` lists what is bundled.")
    if store is not None and seed is not None:
        raise InputError("--seed applies to a scenario, not to a store. Leave it out.")


def app_settings(engine: options.EngineOptions, versus: str | None) -> tuple["Settings", "DetectorChoice | None"]:
    """The settings, and the detector of `--versus`. A corrections file may be new: the app makes it when needed."""
    if engine.corrections and not os.path.lexists(engine.corrections):
        if not (folder := engine.corrections.parent).is_dir():
            raise InputError(f"--corrections {engine.corrections}: there is no folder {folder}. Check the path.")
        engine = replace(engine, corrections=None)
    return engine.settings(), options.EngineOptions(versus).settings().detector if versus else None


def play_demo() -> None:
    from mobsim.support.bundled import bundled_scenarios

    replay(sources=[bundled_scenarios()["demo"]], play=True)


def _has_screen() -> bool:
    """Textual draws on stderr. `mobsim serve` names a driver that draws in a browser."""
    streams = sys.stdin, sys.stdout, sys.stderr
    return "TEXTUAL_DRIVER" in os.environ or all(stream and stream.isatty() for stream in streams)
