"""Step 1: from fixes to the diary of stays, legs and gaps. Nothing after this step reads a fix."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.engine.diary.given import with_given_distances
from mobsim.engine.diary.labels import labels_in
from mobsim.engine.diary.legs import FoundLeg, find_legs
from mobsim.engine.diary.modes.memory import RideMemory
from mobsim.engine.diary.moves import Moves, joined
from mobsim.engine.diary.noise import RawFixes
from mobsim.engine.diary.segment import BatchFixes, Segments, segment
from mobsim.engine.diary.state import Habit, LastSeen, TrackState
from mobsim.model.diary import DIARY, HABITS, DiaryTables, to_wkb
from mobsim.model.geodesy import to_degrees, to_xyz, zone_at
from mobsim.model.tables import table_of
from mobsim.model.weeks import LocalWeek, week_at, week_from
from mobsim.settings import Settings
from mobsim.support.errors import InputError

# A receiver without a position reports (0, 0).
HAS_POSITION = (pl.col("latitude").abs() > 1e-4) | (pl.col("longitude").abs() > 1e-4)

_RIDE = "ride "


class Recorded(NamedTuple):
    diary: DiaryTables
    habits: pl.DataFrame  # laid out as `HABITS`
    without_position: int = 0  # fixes at (0, 0), which belong to no week


@dataclass
class _Person:
    next_week: LocalWeek
    track: TrackState = field(default_factory=TrackState)
    rides: RideMemory = field(default_factory=dict)
    weeks: list[tuple[Segments, LastSeen | None]] = field(default_factory=list)


def record_diary(
    fixes: pl.DataFrame, settings: Settings, earlier: Recorded | None = None, until: Mapping[str, float] | None = None
) -> Recorded:
    """Cut fixes into the diary of each person's weeks, up to the week of their last fix.

    Args:
        fixes: Laid out as in `sources.Loaded`.
        settings: The engine's settings.
        earlier: The diary and habits so far. A person in it goes on after their last week there.
        until: For people in `earlier`, an instant by which their weeks are closed even if they have no fix.

    Returns:
        The new weeks alone, and the habits after them.
    """
    located = fixes if fixes.select(HAS_POSITION.all()).item() else fixes.filter(HAS_POSITION)
    people, moves = _segment_people(_resume(earlier) if earlier else {}, located, settings, until or {})
    memories = [person.rides for person in people.values() for _ in person.weeks]
    legs = iter(find_legs(moves, memories, labels_in(located, "mode"), settings))
    rows = defaultdict(list)
    for user_id, person in people.items():
        for segments, last_seen in person.weeks:
            for name, its_rows in _week_rows(segments, last_seen, next(legs)).items():
                rows[name] += [(user_id, segments.week.label, *row) for row in its_rows]
    diary = DiaryTables(**{name: table_of(schema, rows[name]) for name, schema in DIARY.items()})
    habits = [(user_id, *habit) for user_id, person in people.items() for habit in _habits(person)]
    return Recorded(with_given_distances(diary, located), table_of(HABITS, habits), fixes.height - located.height)


def find_paths(fixes: pl.DataFrame, settings: Settings) -> Moves:
    """The movement that `record_diary` would cut into legs, for training on. Every fix must have a position."""
    return joined(_segment_people({}, fixes, settings, {})[1])


def first_week(time_s: float, latitude: float, longitude: float, settings: Settings) -> LocalWeek:
    """The week of a new person's first fix."""
    return week_at(time_s, settings.time.zone or zone_at(latitude, longitude))


def _segment_people(
    known: Mapping[str, _Person], located: pl.DataFrame, settings: Settings, until: Mapping[str, float]
) -> tuple[dict[str, _Person], list[Moves]]:
    raw = RawFixes(
        located["tracked_at"].dt.epoch("us").to_numpy() / 1e6,
        located["latitude"].to_numpy(),
        located["longitude"].to_numpy(),
        located["accuracy_m"].fill_null(0).to_numpy(),
    )
    batch = BatchFixes(raw, labels_in(located, "purpose"), labels_in(located, "place_name"))
    rows_of = dict(_rows_by_person(located))
    rows_of |= {user_id: slice(0, 0) for user_id in until if user_id in known and user_id not in rows_of}

    people, moves = {}, []
    for user_id, rows in rows_of.items():
        start, time_s = rows.start, raw.time_s[rows]
        people[user_id] = person = known.get(user_id) or _Person(
            first_week(raw.time_s[start], raw.latitude[start], raw.longitude[start], settings)
        )
        week = person.next_week
        if len(time_s) and time_s[0] < week.start:
            raise InputError(f"{user_id} has fixes from before {week.label}, in weeks that are already closed.")
        while start < rows.stop or week.end <= until.get(user_id, -np.inf):
            stop = rows.start + int(np.searchsorted(time_s, week.end))
            person.track, segments, its_moves = segment(person.track, batch, slice(start, stop), week, settings)
            person.weeks.append((segments, person.track.last_seen))
            if last := person.track.last_seen:  # as the diary keeps it, so that week by week gives the same digits
                x, y, z = to_xyz(*to_degrees(np.array([last.xyz])).T)[0].tolist()
                person.track = TrackState(person.track.habit, replace(last, xyz=(x, y, z)))
            moves.append(its_moves)
            week, start = week.following(), stop
    return people, moves


def _rows_by_person(fixes: pl.DataFrame) -> Iterator[tuple[str, slice]]:
    start = 0
    for count, user_id in fixes["user_id"].rle().struct.unnest().iter_rows():
        yield user_id, slice(start, start + count)
        start += count


def _week_rows(segments: Segments, last: LastSeen | None, legs: list[FoundLeg]) -> dict[str, list[tuple[object, ...]]]:
    week, limits, nowhere = segments.week, segments.limits, (None, None)
    ending = (None, *nowhere, 0.0, True)
    if last:
        ending = (last.time_s, *to_degrees(np.array([last.xyz]))[0].tolist(), last.stay_weight, last.in_gap)
    return {
        "weeks": [
            (week.start, week.end, week.dates[0], week.zone, segments.fixes, limits.still_s, limits.sleeps, *ending)
        ],
        "stays": [
            (s.started_at, s.finished_at, s.latitude, s.longitude, s.continues, s.purpose, s.place_name)
            for s in segments.stays
        ],
        "legs": [
            (
                max(leg.started_at, week.start),
                max(leg.finished_at, week.start),
                leg.mode,
                *leg.told,
                leg.distance_m,
                0.0,
                False,
                to_wkb(leg.geometry),
                None if leg.route is None else leg.route.ravel().tolist(),
            )
            for leg in legs
        ],
        "gaps": [(*gap[:4], *(gap.last_seen or nowhere), *(gap.next_seen or nowhere)) for gap in segments.gaps],
        "dropped": list(segments.dropped.items()),
    }


def _habits(person: _Person) -> Iterator[tuple[str, list[float]]]:
    for name in Habit.__slots__:
        yield name, np.atleast_1d(getattr(person.track.habit, name)).tolist()
    yield from ((_RIDE + pair, list(odds)) for pair, odds in person.rides.items())


def _resume(earlier: Recorded) -> dict[str, _Person]:
    people = {}
    for week in earlier.diary.weeks.unique("user_id", keep="last").iter_rows(named=True):
        learnt = dict(earlier.habits.filter(user_id=week["user_id"]).drop("user_id").rows())
        counts = {name: learnt[name] for name in Habit.__slots__ if name in learnt}
        habit = Habit(**{name: tuple(values) if len(values) > 1 else values[0] for name, values in counts.items()})
        last = None
        if week["last_seen_at"]:
            x, y, z = to_xyz(np.array([week["last_latitude"]]), np.array([week["last_longitude"]]))[0].tolist()
            last = LastSeen(week["last_seen_at"].timestamp(), (x, y, z), week["open_stay_weight"], week["ends_in_gap"])
        rides = {name.removeprefix(_RIDE): tuple(odds) for name, odds in learnt.items() if name.startswith(_RIDE)}
        people[week["user_id"]] = _Person(
            week_from(week["monday"], week["zone"]).following(), TrackState(habit, last), rides
        )
    return people
