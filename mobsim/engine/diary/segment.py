"""Cutting one person's week of fixes into stays, paths and gaps."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mobsim.engine.diary import noise
from mobsim.engine.diary.habit import Rhythm, rhythm_of, tolerated_s
from mobsim.engine.diary.moves import Travel, trace
from mobsim.engine.diary.poi import find_visits
from mobsim.engine.diary.silences import NOT_BEGUN, Silences, explain, longest_unheard_s, silent_rows
from mobsim.engine.diary.state import LastSeen, PersonState
from mobsim.engine.diary.stays import STAY, find_stays, rules_for
from mobsim.engine.diary.track import FIX, GAP, RESTING, SEEN, RawFixes, Records, joined_records
from mobsim.model.weeks import LocalWeek
from mobsim.settings import Settings


class Silence(NamedTuple):
    """A silence that was explained, with the fixes at its ends where there are any."""

    started_at: float  # it may lie before the week
    finished_at: float
    explanation: int  # an index into `silences.EXPLANATIONS`
    is_gap: bool
    is_inferred: bool
    asleep_s: float  # the first part of a gap, which counts as a stay
    before: tuple[float, float, float] | None
    after: tuple[float, float, float] | None


class Segments(NamedTuple):
    """One person's week."""

    user_id: str
    week: LocalWeek
    rows: slice  # of the batch
    fixes: int  # that were kept
    stays: Records  # `first` and `last` are rows of the batch
    continues: bool  # the first stay goes on from the week before
    bridges: bool  # the first path bridges the gap that the week before ended in
    travel: Travel
    silences: list[Silence]
    limit_s: float
    sleeps: bool
    last_seen: LastSeen | None


class Segmenter:
    """Cuts the weeks of a batch, one after another, in arrays that it uses again for each."""

    def __init__(self, dropped: NDArray[np.int8], settings: Settings) -> None:
        """`dropped` takes the reason for which each of the batch's fixes is dropped."""
        self._dropped, self._settings = dropped, settings
        self._scan, self._stay_rules = noise.scan_for(settings.filter), rules_for(settings.stays)
        self._track, self._stays = np.zeros(0, FIX), np.zeros(0, STAY)

    def cut(self, user_id: str, state: PersonState, week: LocalWeek, fixes: RawFixes) -> Segments:
        """Cut a person's next week, which has these fixes, and bring their state up to date."""
        settings, before = self._settings, state.last_seen
        track, longest_wait_s, rhythm = self._believed(state, week, fixes)
        in_gap = bool(before and before.in_gap)

        # First every silence is taken for a stay. The rests that this gives show the phone's habit, which then decides.
        silent = silent_rows(track, longest_wait_s, rhythm, in_gap, settings)
        if len(silent):
            track["after"][silent] = np.maximum(track["after"][silent], RESTING)
            track["asleep_s"][-1] = track["wait_s"][-1] * (silent[-1] == len(track) - 1)
        stays = self._find_stays(track, before)
        rests = _joined_to(state, stays)
        verdicts, limit_s = None, tolerated_s(rhythm.still_s, settings.gaps)
        if len(silent):
            unheard_s = longest_unheard_s(track, silent, fixes, before.heard_at if before else 0.0)
            verdicts = explain(track, silent, rests, unheard_s, in_gap, state.habit, rhythm, settings)
            limit_s = verdicts.limit_s
            if (track["after"][silent] != RESTING).any():
                stays = self._find_stays(track, before)
        is_open = len(rests) > 0 and rests[-1].last == len(track) - 1
        state.habit.rest_parts.append(rests[: len(rests) - is_open])
        state.open_rest = rests[len(rests) - is_open :]

        if settings.places.method == "poi":
            stays = find_visits(track, week, settings)
        travel = trace(track, stays)
        state.week, state.last_seen = week, _last_seen(track, stays, before, fixes)
        stays = joined_records([stays])
        continues = bool(before and before.stay_weight and len(stays) and stays[0].first == 0)
        stays["first"], stays["last"] = track["row"][stays["first"]], track["row"][stays["last"]]
        return Segments(
            user_id,
            week,
            slice(fixes.first_row, fixes.first_row + len(fixes.time_s)),
            len(track) - (before is not None),
            stays,
            continues,
            in_gap and track[0].after != GAP,
            travel,
            _listed(track, verdicts, week, limit_s),
            limit_s,
            bool(verdicts and verdicts.sleeps),
            state.last_seen,
        )

    def _believed(self, state: PersonState, week: LocalWeek, fixes: RawFixes) -> tuple[Records, float, Rhythm]:
        """The week's track without its false positions, a time that no wait in it exceeds, and the phone's rhythm."""
        before, habit = state.last_seen, state.habit
        if (room := len(fixes.time_s) + 2) > len(self._track):
            self._track, self._stays = np.zeros(2 * room, FIX), np.zeros(2 * room, STAY)
        if self._settings.filter.method == "isolation_forest":
            noise.drop_isolated(fixes, self._settings.filter)
        if before:
            self._track[0] = (*before.position, before.time_s, 0.0, -1, before.step_m, 0.0, SEEN, 0.0)
        if len(fixes.time_s):
            habit.fade()
        track, repeats = noise.read_track(fixes, self._track, int(bool(before)), habit.intervals)
        rhythm = rhythm_of(habit)
        kept, longest_wait_s = noise.drop_false(
            track,
            habit.masts,
            self._dropped,
            self._scan,
            rhythm.moving_s or math.inf,
            rhythm.still_s,
            repeats,
            week.end,
        )
        return track[:kept], longest_wait_s, rhythm

    def _find_stays(self, track: Records, before: LastSeen | None) -> Records:
        weight, scatter_m2 = (before.stay_weight, before.scatter_m2) if before else (0.0, 0.0)
        return self._stays[: find_stays(track, weight, scatter_m2, self._stay_rules, self._stays)]


def _last_seen(track: Records, stays: Records, before: LastSeen | None, fixes: RawFixes) -> LastSeen | None:
    if not len(track):
        return None
    fix = track[-1]
    in_gap = bool(fix.after == GAP)
    heard_at = before.heard_at if before else 0.0
    if len(fixes.time_s):
        heard_at = fix.time_s if fixes.dropped[-1] == noise.OUTSIDE else fixes.time_s[-1]
    spot, weight, scatter_m2 = fix, 0.0, 0.0
    if len(stays) and (stay := stays[-1]).last == len(track) - 1 and not in_gap:
        spot, weight, scatter_m2 = stay, stay.weight, stay.scatter_m2
    return LastSeen(fix.time_s, (spot.x, spot.y, spot.z), weight, in_gap, heard_at, fix.step_m, scatter_m2)


def _joined_to(state: PersonState, stays: Records) -> Records:
    """A copy of a week's stays as rests, of which the first goes on from the state's open rest if it can."""
    rests = joined_records([stays])
    if len(state.open_rest):
        if len(rests) and rests[0].first == 0:
            first, before = rests[0], state.open_rest[0]
            for name in ("started_at", "silent_s", "longest_silence_s", "silent_from"):
                first[name] = before[name]
        else:
            state.habit.rest_parts.append(state.open_rest)
    return rests


def _listed(track: Records, verdicts: Silences | None, week: LocalWeek, limit_s: float) -> list[Silence]:
    """The week's silences, with the one before a person's first fix."""
    silences = []
    first = track[0].time_s if len(track) else week.end
    if first - week.start > limit_s or not len(track):
        after = track[0].item()[:3] if len(track) else None
        silences.append(Silence(week.start, float(first), NOT_BEGUN, True, False, 0.0, None, after))
    if verdicts:
        fixes, following = track.take(verdicts.rows), track.take(verdicts.rows + 1, mode="clip")
        columns = (
            fixes["time_s"],
            np.where(verdicts.rows + 1 < len(track), following["time_s"], week.end),
            verdicts.explanation,
            fixes["after"] == GAP,
            verdicts.is_inferred,
            fixes["asleep_s"],
        )
        ends = (zip(*(each[axis].tolist() for axis in "xyz"), strict=True) for each in (fixes, following))
        silences += map(Silence, *(column.tolist() for column in columns), *ends)
        if verdicts.rows[-1] == len(track) - 1:
            silences[-1] = silences[-1]._replace(after=None)
    return silences
