"""Cutting weeks of fixes into stays, paths and gaps.

A week starts from what the week before left, so a person's weeks are cut in turn. But those of different people are
cut side by side, in rounds, so that each numpy call serves many.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.diary import noise
from mobsim.engine.diary.habit import Rhythm, faded, rhythm_of
from mobsim.engine.diary.moves import Moves, Travel, moves_of, trace
from mobsim.engine.diary.poi import find_visits
from mobsim.engine.diary.silences import SILENCE, explain, longest_unheard_s, silent_rows, unrecorded
from mobsim.engine.diary.state import LastSeen, PersonState
from mobsim.engine.diary.stays import NO_STAYS, STAY, find_stays, rules_for
from mobsim.engine.diary.track import FIX, GAP, RESTING, SEEN, RawFixes, Records, Tracks, joined_records, positions
from mobsim.model.weeks import LocalWeek
from mobsim.settings import Settings
from mobsim.support.compiled import Flags, Floats, Ints

_ROUND_FIXES = 70_000  # a hundred sparse phones, or three dense ones; more would outgrow the processor's cache
_SPARE_ROWS = 8  # so that a look at a fix's neighbours needs no check of the bounds


class OpenWeek(NamedTuple):
    """One person's week, before it is cut."""

    user_id: str
    state: PersonState
    week: LocalWeek
    fixes: RawFixes


class CutWeek(NamedTuple):
    """One person's week, after it is cut."""

    user_id: str
    week: LocalWeek
    rows: slice  # of the batch
    fixes: int  # that were kept
    continues: bool  # the week before ended in a stay
    bridges: bool  # the first path bridges the gap that the week before ended in
    limit_s: float  # the longest silence at one spot that needs no explanation
    sleeps: bool
    last_seen: LastSeen | None


@dataclass
class Segments:
    """What was found in a batch. All is in the order of `weeks`, into which each `week` is an index."""

    weeks: list[CutWeek]
    stays: Records  # `first` and `last` are rows of the batch
    silences: Records  # of the type `SILENCE`
    moves: Moves

    def add_gaps(self, gaps: Records) -> None:
        """Put these gaps in the place of the silences that they overlap."""
        is_kept, weeks = np.ones(len(self.silences), bool), self.silences["week"].copy()
        for gap in gaps:
            rows = slice(*weeks.searchsorted([gap["week"], gap["week"] + 1]))
            own = self.silences[rows]
            is_kept[rows] &= (own["finished_at"] <= gap["started_at"]) | (own["started_at"] >= gap["finished_at"])
        silences = joined_records([self.silences.compress(is_kept), gaps])
        self.silences = silences.take(np.lexsort((silences["started_at"], silences["week"])))


class _CutRound(NamedTuple):
    """As in `Segments`, but each `week` is an index into the round."""

    weeks: list[CutWeek]
    stays: Records
    silences: Records
    travel: Travel


def cut_weeks(people: Iterable[Sequence[OpenWeek]], dropped: NDArray[np.int8], settings: Settings) -> Segments:
    """Cut each person's next weeks, and bring their states up to date.

    Args:
        people: The weeks of each, in order.
        dropped: Takes the reason for which each of the batch's fixes is dropped.
        settings: The engine's settings.
    """
    segmenter, weeks = _Segmenter(dropped, settings), dict[int, CutWeek]()
    stays, silences, travels = [NO_STAYS], [np.zeros(0, SILENCE)], []
    for numbered in _rounds(people):
        numbers, cut = list(numbered), segmenter.cut(list(numbered.values()))
        for week in (cut.stays["week"], cut.silences["week"], cut.travel.week):
            week[:] = np.take(numbers, week)
        weeks.update(zip(numbers, cut.weeks, strict=True))
        stays.append(cut.stays)
        silences.append(cut.silences)
        travels.append(cut.travel)
    del segmenter  # with its arrays
    moves = moves_of(travels)
    return Segments([weeks[number] for number in range(len(weeks))], _by_week(stays), _by_week(silences), moves)


def _rounds(people: Iterable[Sequence[OpenWeek]]) -> Iterator[dict[int, OpenWeek]]:
    """The first weeks of a group of people, then their second weeks, and so on, by their numbers in the batch."""
    numbers = count()
    for group in _groups(people):
        for side_by_side in zip_longest(*([(next(numbers), week) for week in own] for own in group)):
            yield dict(filter(None, side_by_side))


def _groups(people: Iterable[Sequence[OpenWeek]]) -> Iterator[list[Sequence[OpenWeek]]]:
    """Consecutive people whose fullest weeks together just fill a round."""
    group, fixes = [], 0
    for own in people:
        group.append(own)
        fixes += max([len(week.fixes.time_s) for week in own], default=0)
        if fixes >= _ROUND_FIXES:
            yield group
            group, fixes = [], 0
    yield group


def _by_week(parts: list[Records]) -> Records:
    records = joined_records(parts)
    return records.take(records["week"].argsort(kind="stable"))


class _Segmenter:
    """Cuts rounds, in arrays that it uses again for each."""

    def __init__(self, dropped: NDArray[np.int8], settings: Settings) -> None:
        self._dropped, self._settings = dropped, settings
        self._scan, self._stay_rules = noise.scan_for(settings.filter), rules_for(settings.stays)
        self._track, self._stays = np.zeros(0, FIX), np.zeros(0, STAY)

    def cut(self, weeks: Sequence[OpenWeek]) -> _CutRound:
        """Cut the next week of each of some people."""
        settings, states = self._settings, [each.state for each in weeks]
        befores = [state.last_seen for state in states]
        tracks, longest_wait_s, rhythm = self._believed(weeks)
        track = tracks.fixes

        # First every silence is taken for a stay. The rests that this gives show the phone's habit, which then decides.
        silent = silent_rows(tracks, longest_wait_s, rhythm, settings)
        track["after"][silent.rows] = np.maximum(track["after"][silent.rows], RESTING)
        track["asleep_s"][silent.rows] = track["wait_s"][silent.rows] * silent.is_last
        stays = self._find_stays(tracks, befores, range(len(weeks)))
        rests = _joined_to(states, stays, tracks)
        silences, sleeps = np.zeros(0, SILENCE), np.zeros(len(weeks), bool)
        if len(silent.rows):
            heard_at = np.array([before.heard_at if before else 0.0 for before in befores])
            unheard_s = longest_unheard_s(tracks, silent, [each.fixes for each in weeks], heard_at)
            habits = [state.habit for state in states]
            silences, sleeps = explain(tracks, silent, rests, unheard_s, habits, rhythm, settings)
            is_wrong = np.bincount(silent.week, track["after"][silent.rows] != RESTING, len(weeks)) > 0
            if wrong := is_wrong.nonzero()[0].tolist():
                stays = _by_week([stays.compress(~is_wrong[stays["week"]]), self._find_stays(tracks, befores, wrong)])
        _remember(states, rests, tracks)

        if settings.places.method == "poi":
            visits = [find_visits(tracks.of(number), each.week, settings) for number, each in enumerate(weeks)]
            stays = _placed([own.tobytes() for own in visits], tracks, range(len(weeks)))
        travel, last_seen = trace(tracks, stays, settings.stays.radius_m), _last_seen(weeks, tracks, stays)
        stays["first"], stays["last"] = track["row"][stays["first"]], track["row"][stays["last"]]
        limit_s = rhythm.limit_s(sleeps, settings.gaps)
        silences = joined_records([unrecorded(tracks, limit_s), silences])
        return _CutRound(_closed(weeks, tracks, limit_s, sleeps, last_seen), stays, silences, travel)

    def _believed(self, weeks: Sequence[OpenWeek]) -> tuple[Tracks, Floats, Rhythm]:
        """The tracks without their false positions, a time that no wait in each exceeds, and the phones' rhythms."""
        sizes = np.array([len(each.fixes.time_s) for each in weeks])
        if (room := sizes.sum() + len(weeks) + _SPARE_ROWS) > len(self._track):
            self._track = np.zeros(room + room // 4, FIX)
        if (room := sizes.max() + _SPARE_ROWS) > len(self._stays):
            self._stays = np.zeros(room + room // 4, STAY)
        intervals = faded(np.array([each.state.habit.intervals for each in weeks]), sizes > 0)
        read, start = [], 0
        for (_, state, _, fixes), counts in zip(weeks, intervals, strict=True):
            if self._settings.filter.method == "isolation_forest":
                noise.drop_isolated(fixes, self._settings.filter)
            if before := state.last_seen:
                self._track[start] = (*before.position, before.time_s, 0.0, -1, before.step_m, 0.0, SEEN, 0.0)
            track, repeats = noise.read_track(fixes, self._track[start:], int(bool(before)), counts)
            read.append((start, track, repeats))
            state.habit.intervals, start = counts, start + len(track)

        rhythm, bounds, times = rhythm_of(intervals), [], []
        for (_, state, week, _), (start, track, repeats), still_s, moving_s in zip(
            weeks, read, rhythm.still_s.tolist(), rhythm.moving_s.tolist(), strict=True
        ):
            kept, wait_s = noise.drop_false(
                track, state.habit.masts, self._dropped, self._scan, moving_s or math.inf, still_s, repeats, week.end
            )
            bounds.append((start, start + kept))
            times.append((week.start, week.end, wait_s))
        (first, stop), (started_at, finished_at, longest_wait_s) = np.array(bounds).T, np.array(times).T
        in_gap = np.array([bool(each.state.last_seen and each.state.last_seen.in_gap) for each in weeks])
        return Tracks(self._track, first, stop, started_at, finished_at, in_gap), longest_wait_s, rhythm

    def _find_stays(self, tracks: Tracks, befores: Sequence[LastSeen | None], weeks: Sequence[int]) -> Records:
        """The stays of some weeks of a round."""
        found = []
        for week in weeks:
            weight, scatter_m2 = (before.stay_weight, before.scatter_m2) if (before := befores[week]) else (0.0, 0.0)
            size = find_stays(tracks.of(week), weight, scatter_m2, self._stay_rules, self._stays)
            found.append(self._stays[:size].tobytes())
        return _placed(found, tracks, weeks)


def _placed(found: list[bytes], tracks: Tracks, weeks: Sequence[int]) -> Records:
    """Join the stays of these weeks, given as bytes, and count their rows from the start of the round."""
    stays = np.frombuffer(bytearray().join(found), STAY)
    stays["week"] = week = np.repeat(weeks, [len(own) // STAY.itemsize for own in found])
    stays["first"] += tracks.start[week]
    stays["last"] += tracks.start[week]
    return stays


def _joined_to(states: Sequence[PersonState], stays: Records, tracks: Tracks) -> Records:
    """A copy of a round's stays as rests, of which each week's first goes on from the open rest if it can."""
    rests, before = joined_records([stays]), joined_records([state.open_rest for state in states])
    week = np.flatnonzero([len(state.open_rest) for state in states])
    first = rests["first"].searchsorted(tracks.start[week])
    goes_on: Flags = np.append(rests["first"], -1)[first] == tracks.start[week]
    for name in ("started_at", "silent_s", "longest_silence_s", "silent_from"):
        rests[name][first[goes_on]] = before[name][goes_on]
    for number in week[~goes_on].tolist():
        states[number].habit.rest_parts.append(states[number].open_rest)
    return rests


def _remember(states: Sequence[PersonState], rests: Records, tracks: Tracks) -> None:
    """Add the rests that are over to each habit, and keep the one that is still going on."""
    bounds: Ints = rests["week"].searchsorted(np.arange(len(states) + 1))
    closed = bounds[1:].copy()
    closed[rests["week"][rests["last"] == tracks.stop[rests["week"]] - 1]] -= 1
    for state, start, middle, stop in zip(states, bounds.tolist(), closed.tolist(), bounds[1:].tolist(), strict=False):
        state.habit.rest_parts.append(rests[start:middle])
        state.open_rest = rests[middle:stop]


def _last_seen(weeks: Sequence[OpenWeek], tracks: Tracks, stays: Records) -> list[LastSeen | None]:
    """How each week ends; None before a person's first fix."""
    fixes = tracks.fixes.take(tracks.stop - 1)
    xyz, in_gap, (weight, scatter_m2) = positions(fixes), fixes["after"] == GAP, np.zeros((2, len(weeks)))
    going_on = stays.compress((stays["last"] == tracks.stop[stays["week"]] - 1) & ~in_gap[stays["week"]])
    week = going_on["week"]
    xyz[week], weight[week], scatter_m2[week] = positions(going_on), going_on["weight"], going_on["scatter_m2"]
    time_s = fixes["time_s"].tolist()
    heard_at = map(_heard_at, weeks, time_s)
    more = weight.tolist(), in_gap.tolist(), heard_at, fixes["step_m"].tolist(), scatter_m2.tolist()
    ends = map(LastSeen, time_s, map(tuple, xyz.tolist()), *more)
    return [end if is_seen else None for end, is_seen in zip(ends, (tracks.stop > tracks.start).tolist(), strict=True)]


def _heard_at(week: OpenWeek, believed_at: float) -> float:
    if not len(week.fixes.time_s):
        return week.state.last_seen.heard_at if week.state.last_seen else 0.0
    return believed_at if week.fixes.dropped.item(-1) == noise.OUTSIDE else week.fixes.time_s.item(-1)


def _closed(
    weeks: Sequence[OpenWeek], tracks: Tracks, limit_s: Floats, sleeps: Flags, last_seen: Sequence[LastSeen | None]
) -> list[CutWeek]:
    """The weeks as they were cut. Each state moves on to the end of its week."""
    bridges = tracks.in_gap & (tracks.fixes["after"][tracks.start] != GAP)
    columns = (column.tolist() for column in (tracks.stop - tracks.start, bridges, limit_s, sleeps))
    closed = []
    for (user_id, state, week, fixes), last, size, bridge, limit, sleep in zip(weeks, last_seen, *columns, strict=True):
        before, state.week, state.last_seen = state.last_seen, week, last
        kept, continues = (size - 1, bool(before.stay_weight)) if before else (size, False)
        closed.append(CutWeek(user_id, week, fixes.rows, kept, continues, bridge, limit, sleep, last))
    return closed
