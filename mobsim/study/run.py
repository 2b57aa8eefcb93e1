"""Running the engine over a whole study."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import polars as pl

from mobsim.detectors import load_detector
from mobsim.engine import advance
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.tabulate import concatenate, tabulate
from mobsim.model.sources import Batch
from mobsim.model.tables import Tables
from mobsim.output import with_geometry
from mobsim.settings import Settings
from mobsim.study import Study
from mobsim.study.parallel import Workers, spread
from mobsim.support.gc_pause import without_cycle_search

_FEWEST_FIXES_FOR_WORKERS = 8_000_000  # fewer are done before new processes have paid for their start


@dataclass(frozen=True)
class Replayed:
    frames: list[WeekFrame]
    dropped: Counter[str]  # fixes, by reason


@dataclass(frozen=True)
class Results:
    tables: Tables
    dropped: Counter[str]


def replay_batch(batch: Batch, settings: Settings) -> Replayed:
    """Load a batch's fixes and run the engine on them."""
    loaded = batch.load()
    progress = advance(None, loaded.fixes, settings)
    dropped = Counter(loaded.dropped) + Counter({"at (0, 0)": progress.without_position})
    by_reason = progress.states.recorded.diary.dropped.group_by("reason", maintain_order=True).agg(pl.sum("fixes"))
    dropped.update(dict(by_reason.iter_rows()))
    return Replayed(progress.frames, dropped)


def frames_of(study: Study) -> Iterator[WeekFrame]:
    """Each person's frames in time order, computed a batch at a time as they are asked for."""
    for batch in study.source.batches:
        yield from replay_batch(batch, study.settings).frames


def run_study(study: Study, jobs: Workers = None, on_people: Callable[[int], None] | None = None) -> Results:
    """All tables, in memory. `on_people` hears how many more people are done."""
    parts = list(run_batches(study, jobs, on_people))
    return Results(concatenate([part.tables for part in parts]), sum((part.dropped for part in parts), Counter()))


def run_batches(
    study: Study, jobs: Workers = None, on_people: Callable[[int], None] | None = None, geometry: bool = False
) -> Iterator[Results]:
    """The tables of each batch in turn. `geometry` adds the shapes of legs."""
    check_settings(study.settings)
    batches, work = study.source.batches, partial(_run_batch, settings=study.settings.anchored(), geometry=geometry)
    for batch, results in zip(batches, spread(work, batches, jobs_for(study, jobs)), strict=True):
        yield results
        if on_people:
            on_people(len(batch.user_ids))


def check_settings(settings: Settings) -> None:
    """Refuse a wrong detector or a bad network before any work. Workers then find the network cached."""
    load_detector(settings.detector)
    if settings.roads.network:
        from mobsim.engine.diary.roads import load_network

        load_network(settings.roads.network)


def jobs_for(study: Study, asked: Workers) -> Workers:
    """`jobs_for_fixes` for a study. A person's weeks cost about as much as 100,000 fixes."""
    return jobs_for_fixes(study.source.estimated_fixes + 100_000 * len(study.user_ids), asked)


def jobs_for_fixes(fixes: int, asked: Workers) -> Workers:
    """What was asked for, else one process for few fixes and every core for many."""
    return asked or (1 if fixes < _FEWEST_FIXES_FOR_WORKERS else None)


@without_cycle_search()
def _run_batch(batch: Batch, settings: Settings, geometry: bool) -> Results:
    replayed = replay_batch(batch, settings)
    tables = tabulate(replayed.frames)
    return Results(with_geometry(tables, replayed.frames) if geometry else tables, replayed.dropped)
