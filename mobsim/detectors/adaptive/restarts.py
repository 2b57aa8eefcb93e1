"""Which weeks a stream still learns from, after earlier alarms and changes of phone."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.record import TINY, Record
from mobsim.model.frames.verdict import Change
from mobsim.support.compiled import Floats, Ints


class Restart(NamedTuple):
    """An event that may have moved a stream. Weeks are indices into the record."""

    onset: int
    settled: int  # the first week after those that tell whether it did
    start: int  # the first week of the new baseline of a series that it moved
    is_sure: bool
    place_id: int | None = None  # the only place that it concerns
    is_phone: bool = False


class Memory(NamedTuple):
    """A stream's restarts, in order."""

    restarts: Sequence[Restart]

    @property
    def earliest_onset(self) -> int:
        return max((one.onset + c.SETTLING_WEEKS for one in self.restarts if one.place_id is None), default=0)

    @property
    def start(self) -> int:
        """The first week of the baseline of a series that every restart moved."""
        return max((one.start for one in self.restarts), default=0)

    def without_phones(self) -> "Memory":
        return Memory([one for one in self.restarts if not one.is_phone])

    def weigh(self, values: Floats, weight: Floats, least_sd: float, place_ids: Ints | None = None) -> Floats:
        """`weight` by week, weekday and series, with each series' weeks before its latest restart at zero.

        `least_sd` is the least deviation of a series' weekly mean, and `place_ids` are the series' places.
        """
        weight = weight + np.zeros(values.shape)
        for restart in self.restarts:
            if restart.place_id is not None:
                moved = np.asarray(place_ids == restart.place_id)
            else:
                moved = np.asarray(restart.is_sure or _has_moved(values, weight, least_sd, restart))
            weight[: restart.start] *= ~moved
        return weight

    def weigh_one(self, values: Floats, weight: Floats) -> Floats:
        """The same for one series, by week and weekday."""
        return self.weigh(values[..., None], weight[..., None], 0)[..., 0] if self.restarts else weight


def memories(record: Record, alarms: Sequence[Change]) -> dict[str, Memory]:
    """Each stream's restarts."""
    restarts: dict[str, list[Restart]] = {stream: [] for stream in c.STREAMS}
    for alarm in alarms:
        onset, raised = bisect_left(record.labels, alarm.onset_week), bisect_left(record.labels, alarm.week)
        if alarm.kind == "holiday" or (not onset and alarm.week < record.labels[0]):
            continue
        settled = max(raised + 1, onset + c.SETTLING_WEEKS)
        # As weeks accrue, the first of the new life are let go: the change may still have been under way.
        later = max(onset, min(raised + c.RAMP_WEEKS, len(record.labels) - c.ONSET_WEEKS - c.BASELINE_WEEKS))
        # An alarm from before there was evidence may have been about any stream.
        own = {row.test for row in alarm.evidence[:1]} or set(restarts)
        own |= {"nights"} if alarm.kind == "relocation" else set()
        is_routine = alarm.kind in ("new_routine", "dropped_routine") and own == {"places"}
        for stream, its in restarts.items():
            if stream in own:
                its.append(Restart(onset, settled, later, True, alarm.evidence[0].place_id if is_routine else None))
            elif stream in c.SIDE_EFFECTS[alarm.kind]:
                its.append(Restart(onset, settled, onset, any(row.test == stream for row in alarm.evidence)))
    for week in _phone_changes(record):
        for stream, is_sure in c.PHONE_EFFECTS.items():
            restarts[stream].append(Restart(week, week + c.SETTLING_WEEKS, week, is_sure, is_phone=True))
    return {stream: Memory(sorted(its, key=lambda one: one.onset)) for stream, its in restarts.items()}


def _phone_changes(record: Record) -> list[int]:
    """The first weeks of a phone that leaves much more or less to be inferred than it did two weeks before.

    The week between may have had both phones, so it is the last of the old.
    """
    changes: list[int] = []
    for week, (old, new) in enumerate(zip(record.phone, record.phone[2:], strict=False), 2):
        if (abs(new[0] - old[0]) > c.PHONE_STEP or abs(new[1] - old[1]) > c.PHONE_STEP) and week - 1 not in changes:
            changes.append(week)
    return changes


def _has_moved(values: Floats, weight: Floats, least_sd: float, restart: Restart) -> Floats:
    """By series: whether the settling weeks differ from those before, or could not tell."""
    days = weight.sum(axis=1)
    means = (values * weight).sum(axis=1) / (days + TINY)
    old, new = slice(restart.onset), slice(restart.onset, restart.settled)
    old_days, new_days = days[old].sum(axis=0) + TINY, days[new].sum(axis=0) + TINY
    before, after = (means * days)[old].sum(axis=0) / old_days, (means * days)[new].sum(axis=0) / new_days
    variance = (np.square(means - before) * days)[old].sum(axis=0) / old_days + least_sd**2
    weeks = restart.settled - restart.onset
    return np.asarray((np.square(after - before) > c.MOVED_SD**2 * variance / weeks) | (new_days < c.SETTLING_WEEKS))
