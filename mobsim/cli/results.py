"""Where `effect` and `report` get their results: from recordings, a store, or the tables of an earlier run."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Argument, Option

from mobsim.cli.progress import progress_bar
from mobsim.support.errors import InputError

if TYPE_CHECKING:
    from mobsim.model.frames import WeekFrame
    from mobsim.model.tables import Tables
    from mobsim.settings import Settings
    from mobsim.simulate import Scenario

Sources = Annotated[list[Path] | None, Argument(metavar="SOURCE...", help="Files, folders, archives or a scenario.")]
Store = Annotated[str | None, Option("--store", metavar="STORE", help="Use a store instead: a file or a database URL.")]
Saved = Annotated[Path | None, Option("--results", metavar="DIR", help="Use the tables of an earlier run instead.")]
People = Annotated[
    Path | None,
    Option("--people", metavar="FILE", help="A table of user_id, group, starts_on. Those with no start are controls."),
]


Detail = tuple["Tables", list["WeekFrame"]]
"""Tables that hold at least some people's rows, and those people's frames. Saved tables have no frames."""


class ResultSource(NamedTuple):
    """Results that are computed when asked for. The people are known at once, so a wrong name is refused early."""

    user_ids: list[str]
    tables: Callable[[], "Tables"]
    in_detail: Callable[[Collection[str]], Detail]
    scenario: "Scenario | None" = None


def open_results(
    sources: list[Path] | None,
    store: str | None,
    saved: Path | None,
    settings: "Settings",
    seed: int | None,
    jobs: int | None,
) -> ResultSource:
    """The one of `sources`, `store` and `saved` that was given. The other arguments apply to sources only."""
    from mobsim.settings import Settings

    if sum((bool(sources), store is not None, saved is not None)) != 1:
        raise InputError("Give one of SOURCE..., --store and --results.")
    if sources:
        return _replayed(sources, settings, seed, jobs)
    if seed is not None or settings != Settings():
        raise InputError("A store and saved results are used as they are. Leave out --seed and the engine's options.")
    return _saved(saved) if saved else _stored(store or "")


def _replayed(sources: list[Path], settings: "Settings", seed: int | None, jobs: int | None) -> ResultSource:
    from mobsim.model.frames.tabulate import tabulate
    from mobsim.study import open_study
    from mobsim.study.run import check_settings, replay_batch, run_study

    study = open_study(sources, settings, seed)

    def tables() -> "Tables":
        with progress_bar("Replaying people", len(study.user_ids)) as step:
            return run_study(study, jobs, step).tables

    def in_detail(user_ids: Collection[str]) -> Detail:
        check_settings(study.settings)
        frames = []
        with progress_bar("Replaying people", len(user_ids)) as step:
            for batch in study.source.batches:
                if own := set(batch.user_ids).intersection(user_ids):
                    frames += replay_batch(batch.of(own), study.settings).frames
                    step(len(own))
        return tabulate(frames), frames

    return ResultSource(study.user_ids, tables, in_detail, study.scenario)


def _stored(address: str) -> ResultSource:
    from mobsim.store import open_store

    store = open_store(address)

    def in_detail(user_ids: Collection[str]) -> Detail:
        return store.tables(), [frame for user_id in user_ids for frame in store.frames(user_id)]

    return ResultSource(list(store.weeks_by_person()), store.tables, in_detail)


def _saved(folder: Path) -> ResultSource:
    from mobsim.output.saved import load_tables

    tables = load_tables(folder)
    if "weeks" not in tables:
        raise InputError(f"{folder}: there is no table `weeks`. Name the folder that `mobsim run` wrote.")
    return ResultSource(
        tables["weeks"]["user_id"].unique(maintain_order=True).to_list(), lambda: tables, lambda _: (tables, [])
    )
