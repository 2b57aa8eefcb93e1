"""One week's fixes, loaded when the inspector asks for them. Those of no other week are kept."""

import datetime
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from mobsim.engine.diary import Recorded, record_diary
from mobsim.engine.diary.inspection import inspect_fixes
from mobsim.engine.measures import measure
from mobsim.model.diary import DiaryTables
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.summarise import summarise
from mobsim.model.geodesy import to_xyz
from mobsim.model.sources import as_recorded
from mobsim.model.tables import Tables
from mobsim.settings import Settings
from mobsim.simulate import simulate_person
from mobsim.study import Study
from mobsim.support.compiled import Flags, Floats
from mobsim.support.errors import InputError
from mobsim.tui.inspection import Cut, LoadedWeek, TrueSpan, WeekFixes

if TYPE_CHECKING:
    from mobsim.store import Store

_SPEED_OVER_S = 10  # between fixes closer in time than this, the scatter would pass for speed
_TRUE_KINDS = (("staypoints", "stay", "purpose"), ("triplegs", "leg", "mode"), ("gaps", "outage", "cause"))


def week_of_study(study: Study, frame: WeekFrame, settings: Settings) -> LoadedWeek:
    """The person is read or simulated again, and their earlier weeks cut again for the phone's habits."""
    truth: tuple[TrueSpan, ...] = ()
    if study.scenario:
        fixes, tables = simulate_person(study.scenario, frame.user_id)
        truth = tuple(sorted(_true_spans(tables, frame), key=lambda span: span.started_at))
    else:
        batch = next(batch for batch in study.source.batches if frame.user_id in batch.user_ids)
        fixes = batch.of([frame.user_id]).load().fixes
    start, end = _bounds(frame)
    before, earlier = fixes.filter(pl.col("tracked_at") < start), None
    if frame.week.number > 1:
        earlier = record_diary(before, settings)
        silent = record_diary(before.clear(), settings, earlier, {frame.user_id: frame.diary.started_at})
        earlier = Recorded(DiaryTables.joined([earlier.diary, silent.diary]), silent.habits)
    week = fixes.filter(pl.col("tracked_at").is_between(start, end, "left"))
    week = week[np.arange(len(week))]  # a copy, as a slice would keep all weeks
    return LoadedWeek(frame.week.label, week, earlier, truth)


def week_of_store(store: "Store", frame: WeekFrame, settings: Settings) -> LoadedWeek:
    """The earlier weeks stay as the store has cut them, whatever the settings."""
    if (fixes := store.fixes(frame.user_id, frame.diary.started_at, frame.diary.finished_at)) is None:
        raise InputError("The store has deleted this week's fixes; see store.keep_fixes.")
    diary, habits, _ = store.recorded(frame.user_id)
    return LoadedWeek(frame.week.label, fixes, Recorded(diary.filter(pl.col("week") < frame.week.label), habits))


def examine(week: LoadedWeek, settings: Settings, is_trial: bool) -> WeekFixes:
    """What the engine makes of the week's fixes. For a trial of other settings, that includes the week's frame."""
    if week.fixes.is_empty():
        nothing = np.empty(0)
        return WeekFixes(nothing, np.empty((0, 2)), nothing, np.empty(0, bool), nothing, {}, (), week.truth)
    fixes, cuts, diary = inspect_fixes(week.fixes, settings, week.earlier)
    fixes, tried = as_recorded(fixes), None
    if is_trial and len(diary.weeks):
        whole = DiaryTables.joined([week.earlier.diary, diary] if week.earlier else [diary])
        tried = next((each for each in summarise(measure(whole, settings)) if each.week.label == week.label), None)
    time_s = fixes["tracked_at"].dt.epoch("us").to_numpy() / 1e6
    degrees, is_kept = fixes["latitude", "longitude"].to_numpy(), fixes["kept"].to_numpy()
    return WeekFixes(
        time_s,
        degrees,
        fixes["accuracy_m"].cast(pl.Float64).to_numpy(),
        is_kept,
        _speeds(time_s, degrees, is_kept),
        dict(fixes.with_row_index().filter(~pl.col("kept"))["index", "reason"].iter_rows()),
        [Cut(start.timestamp(), end.timestamp(), kind, reason) for start, end, kind, reason in cuts.iter_rows()],
        week.truth,
        tried,
    )


def _speeds(time_s: Floats, degrees: Floats, is_kept: Flags) -> Floats:
    """In a straight line from an earlier kept fix."""
    kept_s, xyz = time_s[is_kept], to_xyz(*np.ascontiguousarray(degrees[is_kept].T))
    earlier = np.searchsorted(kept_s, kept_s - _SPEED_OVER_S, "right") - 1
    earlier = np.maximum(earlier, np.maximum.accumulate(np.arange(len(kept_s)) * _follows_silence(kept_s)))
    earlier = np.minimum(earlier, np.arange(len(kept_s)) - 1)[1:]
    speeds = np.full(len(time_s), np.nan)
    speeds[np.flatnonzero(is_kept)[1:]] = np.linalg.norm(xyz[1:] - xyz[earlier], axis=1) / (
        kept_s[1:] - kept_s[earlier]
    )
    return speeds


def _follows_silence(time_s: Floats) -> Flags:
    return np.diff(time_s, prepend=-np.inf) > _SPEED_OVER_S


def _bounds(frame: WeekFrame) -> list[datetime.datetime]:
    return [
        datetime.datetime.fromtimestamp(at, datetime.UTC) for at in (frame.diary.started_at, frame.diary.finished_at)
    ]


def _true_spans(truth: Tables, frame: WeekFrame) -> Iterator[TrueSpan]:
    """A stay without a purpose is a wait."""
    start, end = _bounds(frame)
    for table, kind, name in _TRUE_KINDS:
        for span in (
            truth[table].filter(pl.col("finished_at") > start, pl.col("started_at") < end).iter_rows(named=True)
        ):
            times = span["started_at"].timestamp(), span["finished_at"].timestamp()
            yield TrueSpan(*times, kind, span[name] or "wait", span["distance_m"] if kind == "leg" else None)
