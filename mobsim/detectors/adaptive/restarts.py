"""Which weeks a stream still learns from, after earlier alarms and changes of phone."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.weeks import TINY
from mobsim.model.frames.verdict import Change
from mobsim.support.compiled import Flags, Floats, Ints

_ANY_PLACE = -1


class Restart(NamedTuple):
    """An event that may have moved a stream. Weeks are indices into the record."""

    onset: int
    settled: int  # the first week after those that tell whether it did
    start: int  # the first week of the new baseline of a series that it moved
    is_sure: bool
    place_id: int = _ANY_PLACE  # the only place that it concerns
    is_phone: bool = False


_NO_RESTART = Restart(0, 1, 0, True)


class Memory(NamedTuple):
    """A stream's restarts."""

    first: Ints  # by history: its first week
    restarts: dict[int, list[Restart]]  # of the histories that have any, in order

    @property
    def earliest_onset(self) -> Ints:
        """By history."""
        earliest = self.first.copy()
        for history, its in self.restarts.items():
            earliest[history] = max([0] + [one.onset + c.SETTLING_WEEKS for one in its if one.place_id == _ANY_PLACE])
        return earliest

    @property
    def start(self) -> Ints:
        """By history: the first week of the baseline of a series that every restart moved."""
        start = self.first.copy()
        for history, its in self.restarts.items():
            start[history] = max([one.start for one in its])
        return start

    def without_phones(self) -> "Memory":
        left = {history: [one for one in its if not one.is_phone] for history, its in self.restarts.items()}
        return Memory(self.first, {history: its for history, its in left.items() if its})

    def forget(
        self, values: Floats, weight: Floats, history: Ints, least_sd: float, place_ids: Ints | None = None
    ) -> None:
        """Set each series' `weight` to zero in the weeks before the latest restart that moved it.

        Args:
            values: By weekday, week and series.
            weight: Likewise.
            history: By series.
            least_sd: The least deviation of a series' weekly mean.
            place_ids: By series, if they are places.
        """
        if not self.restarts:
            return
        slots = np.full(len(self.first), -1)
        slots[list(self.restarts)] = np.arange(len(self.restarts))
        series = np.flatnonzero(slots[history] >= 0)
        own_weight, week = weight[..., series], np.arange(weight.shape[1])[:, None]
        days, totals = own_weight.sum(axis=0), (values[..., series] * own_weight).sum(axis=0)
        is_kept = np.ones(days.shape, bool)
        for restarts in zip_longest(*self.restarts.values(), fillvalue=_NO_RESTART):
            onset, settled, start, is_sure, place_id, _ = np.array(restarts)[slots[history[series]]].T
            moved = is_sure > 0
            if not moved.all():
                moved |= _has_moved(totals * is_kept, days * is_kept, least_sd, onset, settled)
            if place_ids is not None:
                moved &= (place_id == _ANY_PLACE) | (place_id == place_ids[series])
            is_kept &= week >= start * moved
        weight[..., series] = own_weight * is_kept


def memories(record: Record, alarms: Sequence[Sequence[Change]]) -> dict[str, Memory]:
    """Each stream's restarts, given the alarms of each history."""
    restarts = {stream: defaultdict[int, list[Restart]](list) for stream in c.STREAMS}
    for history, its_alarms in enumerate(alarms):
        for alarm in its_alarms:
            if alarm.kind != "holiday" and alarm.week >= record.weeks[history][0].label:
                for stream, restart in _restarts(record, history, alarm):
                    restarts[stream][history].append(restart)
    for week, history in _phone_changes(record):
        for stream, is_sure in c.PHONE_EFFECTS.items():
            restarts[stream][history].append(Restart(week, week + c.SETTLING_WEEKS, week, is_sure, is_phone=True))
    return {
        stream: Memory(record.first, {history: sorted(its, key=lambda one: one.onset) for history, its in own.items()})
        for stream, own in restarts.items()
    }


def _restarts(record: Record, history: int, alarm: Change) -> Iterator[tuple[str, Restart]]:
    """The streams that an alarm may have moved."""
    weeks = record.weeks[history]
    onset, raised = (
        record.length - len(weeks) + bisect_left(weeks, label, key=lambda week: week.label)
        for label in (alarm.onset_week, alarm.week)
    )
    settled = max(raised + 1, onset + c.SETTLING_WEEKS)
    # As weeks accrue, the first of the new life are let go: the change may still have been under way.
    later = max(onset, min(raised + c.RAMP_WEEKS, record.length - c.ONSET_WEEKS - c.BASELINE_WEEKS))
    # An alarm from before there was evidence may have been about any stream.
    own = {row.test for row in alarm.evidence[:1]} or set(c.STREAMS)
    own |= {"nights"} if alarm.kind == "relocation" else set()
    is_routine = alarm.kind in ("new_routine", "dropped_routine") and own == {"places"}
    place_id = alarm.evidence[0].place_id if is_routine else None
    shown = {row.test for row in alarm.evidence}
    for stream in c.STREAMS:
        if stream in own:
            yield stream, Restart(onset, settled, later, True, _ANY_PLACE if place_id is None else place_id)
        elif stream in c.SIDE_EFFECTS[alarm.kind]:
            yield stream, Restart(onset, settled, onset, stream in shown)


def _phone_changes(record: Record) -> list[tuple[int, int]]:
    """Week and history where a phone first leaves much more or less to be inferred than it did two weeks before.

    The week between may have had both phones, so it is the last of the old.
    """
    phone = record.of_table(record.table.phone)
    changes: list[tuple[int, int]] = []
    for earlier, history in np.argwhere((np.abs(phone[:, 2:] - phone[:, :-2]) > c.PHONE_STEP).any(axis=0)).tolist():
        if (earlier + 1, history) not in changes:
            changes.append((earlier + 2, history))
    return changes


def _has_moved(totals: Floats, days: Floats, least_sd: float, onset: Ints, settled: Ints) -> Flags:
    """By series: whether the settling weeks differ from those before, or could not tell. Both arrays are by week."""
    week, means = np.arange(len(days))[:, None], totals / (days + TINY)
    old, new = days * (week < onset), days * ((week >= onset) & (week < settled))
    old_days, new_days = old.sum(axis=0) + TINY, new.sum(axis=0) + TINY
    before, after = (means * old).sum(axis=0) / old_days, (means * new).sum(axis=0) / new_days
    variance = (np.square(means - before) * old).sum(axis=0) / old_days + least_sd**2
    is_apart = np.square(after - before) > c.MOVED_SD**2 * variance / (settled - onset)
    return np.asarray(is_apart | (new_days < c.SETTLING_WEEKS))
