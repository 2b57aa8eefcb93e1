"""Running the engine over a whole study."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from mobsim.detectors import load_detector
from mobsim.engine import interpret
from mobsim.engine.diary import cut_batch
from mobsim.model.diary import DiaryTables
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.tabulate import concatenate, tabulate
from mobsim.model.sources import Batch
from mobsim.model.tables import Tables
from mobsim.output import with_geometry
from mobsim.settings import Settings
from mobsim.study import Study
from mobsim.study.parallel import Cluster, Workers, spread
from mobsim.study.spool import PackedResults, packed
from mobsim.support.memory import without_cycle_search

_FEWEST_FIXES_FOR_WORKERS = 8_000_000  # fewer are done before new processes have paid for their start
# All that follows the diary costs some 0.1 s a call however few the weeks, so the diaries of large people are pooled.
_POOLED_BATCHES, _POOLED_PEOPLE, _POOLED_WEEKS = 8, 50, 1000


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
    return next(_replay_pooled([batch], settings))


def _replay_pooled(batches: Sequence[Batch], settings: Settings) -> Iterator[Replayed]:
    """Record one batch's diary after another, and interpret them whenever there are enough weeks."""
    diaries, dropped = list[DiaryTables](), Counter[str]()
    for number, batch in enumerate(batches, 1):
        diaries.append(_diary_of(batch, settings, dropped))
        if number == len(batches) or sum(len(diary.weeks) for diary in diaries) >= _POOLED_WEEKS:
            yield Replayed(interpret(DiaryTables.joined(diaries), settings), +dropped)
            diaries, dropped = [], Counter()


def _diary_of(batch: Batch, settings: Settings, dropped: Counter[str]) -> DiaryTables:
    """Adds to `dropped`. The fixes are let go of when it returns."""
    loaded = batch.load()
    cut = cut_batch(loaded.fixes, settings)
    diary = cut.diary(settings)  # as `record_diary` makes it, but a run that never goes on needs no habits
    by_reason = diary.dropped.group_by("reason", maintain_order=True).agg(pl.sum("fixes"))
    for counts in (loaded.dropped, {"at (0, 0)": cut.without_position}, dict(by_reason.iter_rows())):
        dropped.update(counts)
    return diary


def frames_of(study: Study) -> Iterator[WeekFrame]:
    """Each person's frames in time order, computed a batch at a time as they are asked for."""
    for batch in study.source.batches:
        yield from replay_batch(batch, study.settings).frames


def run_study(study: Study, jobs: Workers = None, on_people: Callable[[int], None] | None = None) -> Results:
    """All tables, in memory. `on_people` hears how many more people are done."""
    parts = list(run_batches(study, jobs, on_people))
    tables = [{name: pl.read_ipc(content) for name, content in part.files.items()} for part in parts]
    return Results(concatenate(tables), sum((part.dropped for part in parts), Counter()))


def run_batches(
    study: Study, jobs: Workers = None, on_people: Callable[[int], None] | None = None, geometry: bool = False
) -> Iterator[PackedResults]:
    """The tables of one part of the study after another. `geometry` adds the shapes of legs.

    Wrong settings are refused at once, and the work begins when the first part is asked for.
    """
    check_settings(study.settings)
    return _run_pools(study, jobs_for(study, jobs), on_people, geometry)


def _run_pools(
    study: Study, jobs: Workers, on_people: Callable[[int], None] | None, geometry: bool
) -> Iterator[PackedResults]:
    pools = list(_pools(study.source.batches, jobs))
    work = partial(_run_pool, settings=study.settings.anchored(), geometry=geometry)
    for pool, results in zip(pools, spread(work, pools, jobs), strict=True):
        yield from results
        if on_people:
            on_people(sum(len(batch.user_ids) for batch in pool))


def _pools(batches: Sequence[Batch], jobs: Workers) -> Iterator[list[Batch]]:
    """Neighbouring batches for one process to do together. They get fewer, so that all processes end at once."""
    processes = len(batches) if isinstance(jobs, Cluster) else jobs or os.cpu_count() or 1
    pool: list[Batch] = []
    for number, batch in enumerate(batches, 1):
        pool.append(batch)
        is_full = len(pool) == _POOLED_BATCHES or sum(len(each.user_ids) for each in pool) >= _POOLED_PEOPLE
        if is_full or len(batches) - number <= 2 * (processes - 1) * len(pool):
            yield pool
            pool = []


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
def _run_pool(batches: Sequence[Batch], settings: Settings, geometry: bool) -> list[PackedResults]:
    results = []
    for replayed in _replay_pooled(batches, settings):
        tables = tabulate(replayed.frames)
        results.append(packed(with_geometry(tables, replayed.frames) if geometry else tables, replayed.dropped))
    return results
