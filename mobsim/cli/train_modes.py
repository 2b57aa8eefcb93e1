"""`mobsim train modes`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mobsim.cli import options
from mobsim.cli.progress import progress_bar
from mobsim.support.errors import InputError


class HeldOut(StrEnum):
    person = "person"
    day = "day"


@options.with_engine_options(without=["detector", "network", "strict"])
def modes(
    engine: options.EngineOptions,
    sources: Annotated[
        list[Path] | None,
        Argument(metavar="SOURCE", help="Recordings with GeoLife labels, a mode column or corrections."),
    ] = None,
    out: Annotated[Path, Option("--out", metavar="FILE", help="The model, as JSON.")] = Path("modes.json"),
    seed: Annotated[int, Option(metavar="N", min=0, help="The same seed and recordings give the same model.")] = 0,
    trips: Annotated[int, Option(metavar="N", min=100, max=500_000, help="Trips to generate and learn from.")] = 40_000,
    recorded_share: Annotated[
        float, Option(metavar="SHARE", min=0.01, max=0.99, help="Weight of the recordings beside the generated trips.")
    ] = 0.5,
    split: Annotated[
        HeldOut, Option(case_sensitive=False, help="What is left out to measure accuracy.")
    ] = HeldOut.person,
    folds: Annotated[int, Option(metavar="N", min=0, max=100, help="Groups left out in turn; 0 skips the test.")] = 4,
    force: options.Force = False,
) -> None:
    """Fit the transport mode classifier, and report its accuracy on people it has not seen."""
    from mobsim.cli.console import ResultConsole
    from mobsim.output import check_replaceable, ownership, write_text
    from mobsim.study import open_study
    from mobsim.training.modes import Recipe, train_modes
    from mobsim.training.modes_report import training_summary

    settings = engine.settings()
    if engine.corrections and not sources:
        raise InputError("--corrections needs the recordings that they correct. Give them as SOURCE.")
    check_replaceable(out, ownership.MODEL, force, sources or ())
    source = open_study(sources, settings).source if sources else None
    recipe = Recipe(seed, trips, recorded_share, split.value, folds)
    with progress_bar("Training", 3 + (folds if source else 0)) as step:
        trained = train_modes(source, recipe, settings, step)
    write_text(trained.model.decode(), out)
    console = ResultConsole()
    console.print(training_summary(trained, recipe))
    console.out(f"Wrote {out}. Select it with --set modes.model={out}", highlight=False)
