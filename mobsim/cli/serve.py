"""`mobsim serve`."""

import os
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from mobsim.cli import options
from mobsim.cli.replay import app_settings, check_source, replay
from mobsim.support.errors import InputError


def serve(
    context: typer.Context,
    host: Annotated[str, Option("--host", metavar="HOST", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option("--port", metavar="PORT", min=0, max=65535, help="0 takes a free one.")] = 8000,
) -> None:
    """Show the app in a browser. Sources and other options are those of `replay`; with none, it plays the demo."""
    if not find_spec("textual_serve"):
        raise InputError("`mobsim serve` needs the extra `serve`. Install it.")
    from mobsim.support.bundled import bundled_scenarios, scenario_or_path
    from mobsim.tui.keys import read_keys
    from mobsim.tui.launch import check
    from mobsim.tui.request import Request, Spot
    from mobsim.tui.views import view_named
    from mobsim.tui.web import serve as serve_app

    parser = typer.Typer(add_completion=False)
    parser.command()(replay)
    given = typer.main.get_command(parser).make_context("mobsim serve", list(context.args)).params
    sources, store, bundled = [Path(source) for source in given["sources"] or ()], given["store"], bundled_scenarios()
    demo = [] if sources or store else [str(bundled["demo"]), "--play"]
    sources = [bundled["demo"]] if demo else sources
    check_source(sources, store, given["seed"])
    config, network, people, keys, corrections = (
        given[name] and Path(given[name]) for name in ("config", "network", "people", "keys", "corrections")
    )
    engine = options.EngineOptions(
        given["detector"], given["tz"], network, config, given["assignments"], given["strict"], corrections
    )
    settings, rival = app_settings(engine, given["versus"])
    request = Request(tuple(sources), store, given["seed"], 1, settings, rival, people)
    check(request, Spot(given["person"], given["week"]))  # so that a mistake is told now, and not in a browser tab
    read_keys(keys)
    if given["view"]:
        view_named(given["view"], "--view")
    words = [sys.executable, "-m", "mobsim", "replay", *demo, *context.args]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    is_private = bool(store or people or corrections) or any(
        scenario_or_path(source) not in bundled.values() for source in sources
    )
    serve_app(command, host, port, is_private, lambda url: print(f"Serving on {url} (Ctrl+C stops)", flush=True))
    raise typer.Exit(130)  # it only ever ends by being interrupted
