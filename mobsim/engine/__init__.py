"""The engine. The app, `run`, `test` and `ingest` all call `advance`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.detectors import load_detector
from mobsim.engine.diary.labels import labels_in
from mobsim.engine.diary.legs import find_legs
from mobsim.engine.diary.moves import Moves, joined
from mobsim.engine.diary.noise import RawFixes
from mobsim.engine.diary.segment import BatchFixes, Segments, segment
from mobsim.engine.judge import judge, rejudge
from mobsim.engine.measures.accumulate import accumulate
from mobsim.engine.routines import follow
from mobsim.engine.state import PersonState
from mobsim.model.frames import WeekFrame
from mobsim.model.geodesy import zone_at
from mobsim.model.weeks import week_at, week_from
from mobsim.settings import Settings
from mobsim.support.errors import InputError

__all__ = ["HAS_POSITION", "PersonState", "Progress", "advance", "find_paths", "first_state", "rejudge"]

# A receiver without a position reports (0, 0).
HAS_POSITION = (pl.col("latitude").abs() > 1e-4) | (pl.col("longitude").abs() > 1e-4)


class Progress(NamedTuple):
    states: dict[str, PersonState]
    frames: list[WeekFrame]  # person by person, in time order
    without_position: int  # fixes at (0, 0), which belong to no week


def advance(
    states: Mapping[str, PersonState], fixes: pl.DataFrame, settings: Settings, until: Mapping[str, float] | None = None
) -> Progress:
    """Process and close each person's weeks, from the first that is not yet processed to that of their last fix.

    `fixes` is laid out as in `sources.Loaded`. `until` closes a known person's empty weeks as well: all that
    end by that instant.
    """
    detector = load_detector(settings.detector)
    located = fixes if fixes.select(HAS_POSITION.all()).item() else fixes.filter(HAS_POSITION)
    states, segmented, moves = _segment_people(states, located, settings, until)
    for user_id in segmented:
        states[user_id] = replace(states[user_id], rides=dict(states[user_id].rides))
    memories = [states[user_id].rides for user_id, weeks in segmented.items() for _ in weeks]
    legs = iter(find_legs(moves, memories, labels_in(located, "mode"), settings))

    frames = []
    for user_id, weeks in segmented.items():
        state = states[user_id]
        with_legs = [(segments, next(legs)) for segments in weeks]
        diary_state, diaries, summaries = accumulate(state.diary, with_legs, state.weeks + 1, settings)
        judge_state, judged = judge(state.judge, user_id, summaries, detector, settings)
        routine_state, routines = follow(state.routines, summaries, settings)
        states[user_id] = replace(
            state, weeks=state.weeks + len(weeks), diary=diary_state, judge=judge_state, routines=routine_state
        )
        frames += [
            WeekFrame(user_id, state.zone, diary, week, verdict, its_routines)
            for diary, (week, verdict), its_routines in zip(diaries, judged, routines, strict=True)
        ]
    return Progress(states, frames, fixes.height - located.height)


def find_paths(fixes: pl.DataFrame, settings: Settings) -> Moves:
    """The movement that `advance` would cut into legs, for training on. Every fix must have a position."""
    return joined(_segment_people({}, fixes, settings, None)[2])


def _segment_people(
    states: Mapping[str, PersonState], located: pl.DataFrame, settings: Settings, until: Mapping[str, float] | None
) -> tuple[dict[str, PersonState], dict[str, list[Segments]], list[Moves]]:
    raw = RawFixes(
        located["tracked_at"].dt.epoch("us").to_numpy() / 1e6,
        located["latitude"].to_numpy(),
        located["longitude"].to_numpy(),
        located["accuracy_m"].fill_null(0).to_numpy(),
    )
    batch = BatchFixes(raw, labels_in(located, "purpose"), labels_in(located, "place_name"))
    people = dict(_rows_by_person(located))
    people |= {user_id: slice(0, 0) for user_id in until or () if user_id in states and user_id not in people}

    states = dict(states)
    segmented: dict[str, list[Segments]] = {}
    moves: list[Moves] = []
    for user_id, rows in people.items():
        if user_id not in states:
            first = rows.start
            states[user_id] = first_state(raw.time_s[first], raw.latitude[first], raw.longitude[first], settings)
        states[user_id], segmented[user_id], its_moves = _segment_weeks(
            user_id, states[user_id], batch, rows, (until or {}).get(user_id, -np.inf), settings
        )
        moves += its_moves
    return states, segmented, moves


def first_state(time_s: float, latitude: float, longitude: float, settings: Settings) -> PersonState:
    """A new person, from their first fix that has a position. Their zone never changes."""
    zone = settings.time.zone or zone_at(latitude, longitude)
    return PersonState(zone, week_at(time_s, zone).dates[0])


def _rows_by_person(fixes: pl.DataFrame) -> Iterator[tuple[str, slice]]:
    start = 0
    for count, user_id in fixes["user_id"].rle().struct.unnest().iter_rows():
        yield user_id, slice(start, start + count)
        start += count


def _segment_weeks(
    user_id: str, state: PersonState, batch: BatchFixes, rows: slice, until: float, settings: Settings
) -> tuple[PersonState, list[Segments], list[Moves]]:
    week, track, start = week_from(state.next_monday, state.zone), state.track, rows.start
    time_s = batch.raw.time_s[rows]
    if len(time_s) and time_s[0] < week.start:
        raise InputError(f"{user_id} has fixes from before {week.label}, in weeks that are already closed.")
    weeks, moves = [], []
    while start < rows.stop or week.end <= until:
        stop = rows.start + int(np.searchsorted(time_s, week.end))
        track, segments, its_moves = segment(track, batch, slice(start, stop), week, settings)
        weeks.append(segments)
        moves.append(its_moves)
        week, start = week.following(), stop
    return replace(state, track=track, next_monday=week.dates[0]), weeks, moves
