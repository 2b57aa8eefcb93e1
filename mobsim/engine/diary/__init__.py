"""From fixes to the diary of stays, legs and gaps. Nothing after this step reads a fix."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.engine.diary.given import with_given_distances
from mobsim.engine.diary.labels import labels_in
from mobsim.engine.diary.legs import find_legs, moves_in
from mobsim.engine.diary.moves import Moves
from mobsim.engine.diary.segment import Segmenter, Segments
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
    raw: RawFixes
    weeks: list[Segments]
    people: dict[str, PersonState]

    def diary(self, settings: Settings) -> DiaryTables:
        """Find the legs and make the tables. It brings each person's memories up to date, so call it once."""
        people = [self.people[week.user_id] for week in self.weeks]
        legs = find_legs(self.weeks, people, labels_in(self.fixes, "mode"), settings)
        return with_given_distances(diary_of(self.weeks, legs, self.fixes, self.raw, settings), self.fixes)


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
    return Recorded(diary, habits_of(batch.people), fixes.height - batch.fixes.height)


def find_paths(fixes: pl.DataFrame, settings: Settings) -> Moves:
    """The movement that `record_diary` would cut into legs, for training on. Every fix must have a position."""
    return moves_in(cut_batch(fixes, settings).weeks, settings)


def weeks_of(fixes: pl.DataFrame, settings: Settings, last: LocalWeek | None = None) -> Iterator[LocalWeek]:
    """The weeks into which `record_diary` would cut one person's fixes, without end.

    Args:
        fixes: In order of time. Without `last`, one at least must have a position.
        settings: The engine's settings.
        last: The person's last week so far, if they have one.
    """
    raw = _raw(fixes.filter(HAS_POSITION))
    return local_weeks(raw.time_s, raw.latitude, raw.longitude, settings.time.zone, last)


def cut_batch(
    fixes: pl.DataFrame, settings: Settings, earlier: Recorded | None = None, until: Mapping[str, float] | None = None
) -> CutBatch:
    """Cut each person's weeks into stays, paths and gaps. The arguments are those of `record_diary`."""
    located, until = fixes if fixes.select(HAS_POSITION.all()).item() else fixes.filter(HAS_POSITION), until or {}
    raw, rows_of = _raw(located), dict(_rows_by_person(located))
    known = resume(earlier.diary.weeks, earlier.habits, {*rows_of, *until}) if earlier else {}
    rows_of |= {user_id: slice(0, 0) for user_id in until if user_id in known and user_id not in rows_of}

    batch, segmenter = CutBatch(located, raw, [], {}), Segmenter(raw, settings)
    for user_id, rows in rows_of.items():
        batch.people[user_id] = person = known.get(user_id) or PersonState()
        start, time_s = rows.start, raw.time_s[rows]
        for week in local_weeks(time_s, raw.latitude[rows], raw.longitude[rows], settings.time.zone, person.week):
            if start == rows.stop and week.end > until.get(user_id, -np.inf):
                break
            if start < rows.stop and raw.time_s[start] < week.start:
                raise InputError(f"{user_id} has fixes from before {week.label}, in weeks that are already closed.")
            stop = rows.start + int(time_s.searchsorted(week.end))
            batch.weeks.append(segmenter.cut(user_id, person, week, slice(start, stop)))
            start = stop
    return batch


def _raw(fixes: pl.DataFrame) -> RawFixes:
    columns = [fixes[name].to_numpy() for name in ("latitude", "longitude")]
    columns.append(fixes["accuracy_m"].fill_null(0).to_numpy())
    for column in columns:
        column.flags.writeable = False  # else the kernels are compiled once for views and once for copies
    latitude, longitude, accuracy_m = columns
    time_s = fixes["tracked_at"].dt.epoch("us").to_numpy() / 1e6
    return RawFixes(time_s, latitude, longitude, accuracy_m, np.zeros(len(time_s), np.int8))


def _rows_by_person(fixes: pl.DataFrame) -> Iterator[tuple[str, slice]]:
    start = 0
    for count, user_id in fixes["user_id"].rle().struct.unnest().iter_rows():
        yield user_id, slice(start, start + count)
        start += count
