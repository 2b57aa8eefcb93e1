"""`mobsim train timeslots`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mobsim.cli import options
from mobsim.support.errors import InputError

SHIPPED_PEOPLE = 1500


@options.with_engine_options(without=["detector", "network", "strict", "corrections"])
def timeslots(
    engine: options.EngineOptions,
    out: Annotated[Path, Option("--out", metavar="DIR", help="Folder for the models; the setting routines.models.")],
    sources: Annotated[
        list[Path] | None,
        Argument(metavar="[SOURCE...]", help="Recordings that --labels describes. Without them, simulated people."),
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="CSV of user_id, latitude, longitude and pattern (RT-RL or IT-RL).")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Seed of the simulated people.")] = 0,
    people: Annotated[
        int, Option(metavar="N", min=10, max=10_000, help="How many people to simulate.")
    ] = SHIPPED_PEOPLE,
    paper_size: Annotated[
        bool, Option("--paper-size", help="The paper's classifier: 1,000 trees, depth 100, lambda 5.")
    ] = False,
    force: options.Force = False,
) -> None:
    """Rebuild the shipped models of routines, or fit the classifiers of regularity on your labels."""
    from mobsim.cli.console import say
    from mobsim.output import check_destination, check_replaceable, ownership
    from mobsim.output.staging import staged
    from mobsim.study import open_study
    from mobsim.training.timeslots import PAPER_SIZE, fit_simulated
    from mobsim.training.timeslots_labels import fit_labelled

    if bool(sources) != bool(labels):
        raise InputError("Recordings and --labels go together. Give both, or neither to rebuild the shipped models.")
    settings, size = engine.settings(), PAPER_SIZE if paper_size else None
    check_destination(out)
    if sources and labels:
        files, note = fit_labelled(open_study(sources, settings), labels, size)
    else:
        files = fit_simulated(seed, people, settings.routines, size)
        note = f"Simulated {people} people with seed {seed}."
    for name in files:
        check_replaceable(out / name, ownership.MODEL, force)
    with staged(out, list(files)) as drafts:
        for name, content in files.items():
            drafts[name].write_bytes(content)
    say(f"{note}\nWrote {len(files)} models. Use them with --set routines.models={out}")
