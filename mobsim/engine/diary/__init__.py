"""From fixes to the diary of stays, legs and gaps. Nothing after this step reads a fix."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mobsim.engine.diary.given import with_given_distances
from mobsim.engine.diary.labels import labels_in
from mobsim.engine.diary.legs import find_legs
from mobsim.engine.diary.moves import Moves
from mobsim.engine.diary.noise import drop_unfit
from mobsim.engine.diary.segment import OpenWeek, Segments, cut_weeks
from mobsim.engine.diary.state import PersonState, habits_of, resume
from mobsim.engine.diary.tables import diary_of
from mobsim.engine.diary.track import RawFixes
from mobsim.engine.diary.zones import local_weeks
from mobsim.model.diary import DiaryTables
from mobsim.model.tables import HAS_POSITION
from mobsim.model.weeks import LocalWeek
from mobsim.settings import Settings
from mobsim.support.errors import InputError


class Recorded(NamedTuple):
    diary: DiaryTables
    habits: pl.DataFrame  # laid out as `HABITS`
    without_position: int = 0  # fixes at (0, 0), which belong to no week


class CutBatch(NamedTuple):
    """A batch whose weeks are cut, before the legs get their modes."""

    fixes: pl.DataFrame  # those with a position
    dropped: NDArray[np.int8]  # why each is, as an index into `noise.REASONS`
    segments: Segments
    people: dict[str, PersonState]
    without_position: int  # how many fixes were at (0, 0)

    def diary(self, settings: Settings) -> DiaryTables:
        """Find the legs and make the tables. It brings each person's memories up to date, so call it once."""
        people = [self.people[week.user_id] for week in self.segments.weeks]
        legs = find_legs(self.segments, people, labels_in(self.fixes, "mode"), settings)
        return with_given_distances(diary_of(self.segments, legs, self.fixes, self.dropped, settings), self.fixes)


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
    batch = cut_batch(fixes, settings, earlier, until)
    diary = batch.diary(settings)
    return Recorded(diary, habits_of(batch.people), batch.without_position)


def find_paths(fixes: pl.DataFrame, settings: Settings) -> Moves:
    """The movement that `record_diary` would cut into legs, for training on. Every fix must have a position."""
    return cut_batch(fixes, settings).segments.moves


def weeks_of(fixes: pl.DataFrame, settings: Settings, last: LocalWeek | None = None) -> Iterator[LocalWeek]:
    """The weeks into which `record_diary` would cut one person's fixes, without end.

    Args:
        fixes: In order of time. Without `last`, one at least must have a position.
        settings: The engine's settings.
        last: The person's last week so far, if they have one.
    """
    located = _with_position(fixes)
    raw = _raw(located, slice(0, located.height), np.zeros(located.height, np.int8))
    return local_weeks(raw.time_s, raw.latitude, raw.longitude, settings.time.zone, last)


def cut_batch(
    fixes: pl.DataFrame, settings: Settings, earlier: Recorded | None = None, until: Mapping[str, float] | None = None
) -> CutBatch:
    """Cut each person's weeks into stays, paths and gaps. The arguments are those of `record_diary`."""
    located, until = _with_position(fixes), until or {}
    rows_of = dict(_rows_by_person(located))
    known = resume(earlier.diary.weeks, earlier.habits, {*rows_of, *until}) if earlier else {}
    rows_of |= {user_id: slice(0, 0) for user_id in until if user_id in known and user_id not in rows_of}

    dropped = np.zeros(located.height, np.int8)
    people = {user_id: known.get(user_id) or PersonState() for user_id in rows_of}
    weeks = (
        _open_weeks(user_id, people[user_id], _raw(located, rows, dropped), until.get(user_id, -np.inf), settings)
        for user_id, rows in rows_of.items()
    )
    return CutBatch(located, dropped, cut_weeks(weeks, dropped, settings), people, fixes.height - located.height)


def _open_weeks(user_id: str, person: PersonState, raw: RawFixes, until: float, settings: Settings) -> list[OpenWeek]:
    """A person's next weeks, up to that of their last fix and any that are over by `until`."""
    drop_unfit(raw, settings.filter)
    weeks, start, time_s = [], 0, raw.time_s
    for week in local_weeks(time_s, raw.latitude, raw.longitude, settings.time.zone, person.week):
        if start == len(time_s) and week.end > until:
            break
        if start < len(time_s) and time_s[start] < week.start:
            raise InputError(f"{user_id} has fixes from before {week.label}, in weeks that are already closed.")
        stop = int(time_s.searchsorted(week.end))
        weeks.append(OpenWeek(user_id, person, week, raw.between(start, stop)))
        start = stop
    return weeks


def _with_position(fixes: pl.DataFrame) -> pl.DataFrame:
    """It is quick to see that all have one: the box around them does not reach (0, 0)."""
    nearest = {name: pl.lit(0.0).clip(pl.min(name), pl.max(name)) for name in ("latitude", "longitude")}
    return fixes if fixes.select(**nearest).select(HAS_POSITION).item() else fixes.filter(HAS_POSITION)


def _raw(fixes: pl.DataFrame, rows: slice, dropped: NDArray[np.int8]) -> RawFixes:
    """One person's rows as arrays. They usually lie in one piece, and then need no copy as the whole batch would."""
    times, latitude, longitude, accuracy_m = (
        fixes.get_column(name).slice(rows.start, rows.stop - rows.start)
        for name in ("tracked_at", "latitude", "longitude", "accuracy_m")
    )
    accuracies = (accuracy_m.fill_null(0) if accuracy_m.has_nulls() else accuracy_m).to_numpy()
    accuracies.flags.writeable = False  # else the kernel is compiled once for views and once for copies
    time_s = np.asarray(times.to_numpy(), "datetime64[us]").view(np.int64) / 1e6
    return RawFixes(rows.start, time_s, latitude.to_numpy(), longitude.to_numpy(), accuracies, dropped[rows])


def _rows_by_person(fixes: pl.DataFrame) -> Iterator[tuple[str, slice]]:
    start, user_ids = 0, fixes["user_id"]
    while start < fixes.height:
        user_id = user_ids.item(start)
        stop = bisect_left(range(fixes.height), True, start, key=lambda row: user_ids.item(row) != user_id)
        yield user_id, slice(start, stop)
        start = stop
