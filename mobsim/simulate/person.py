"""One simulated person: the diary, the gaps in it, and the fixes that remain."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.tables import FIXES, INSTANT
from mobsim.simulate.diary import LivedDiary, LivedStay, live
from mobsim.simulate.fields import LABELLED_MODES
from mobsim.simulate.fix_times import spans_of, within
from mobsim.simulate.fixes import Fixes, take_fixes
from mobsim.simulate.gaps import GapSpec, Movements, TimeSpan
from mobsim.simulate.geography import on_earth
from mobsim.simulate.loggers import Logger
from mobsim.simulate.motion import EAST, NORTH, TIME
from mobsim.simulate.participants import Participant
from mobsim.simulate.randomness import array_stream
from mobsim.support.compiled import Flags, Floats


class Outage(NamedTuple):
    started_at: float
    finished_at: float
    gap: GapSpec


def outages_of(participant: Participant, movements: Movements) -> list[Outage]:
    """Draw the times of a person's gaps, in order. Some kinds are cut out of their `movements`."""
    start, end = participant.calendar.week_starts[[0, -1]].tolist()
    outages = []
    for index, gap in enumerate(participant.gaps):
        twins = participant.gaps[:index].count(gap)  # a table that is written twice draws twice
        spans = gap.draw_spans(participant.calendar, movements, *participant.key, *range(twins))
        outages += [Outage(max(start, first), min(end, last), gap) for first, last in spans]
    return sorted(
        (one for one in outages if one.started_at < one.finished_at), key=lambda one: (one.started_at, one.finished_at)
    )


def during(time_s: Floats, outages: list[Outage]) -> Flags:
    return within(time_s, np.array([(outage.started_at, outage.finished_at) for outage in outages]))


def instants(time_s: Floats) -> pl.Series:
    return pl.Series(np.rint(time_s * 1e6).astype(np.int64)).cast(INSTANT)


def fixes_table(name: str, fixes: Fixes) -> pl.DataFrame:
    user_id = pl.repeat(name, len(fixes.time_s), eager=True)
    columns = [
        user_id,
        instants(fixes.time_s),
        pl.Series(fixes.latitude),
        pl.Series(fixes.longitude),
        pl.Series(fixes.accuracy_m, nan_to_null=True),
    ]
    return pl.DataFrame(dict(zip(FIXES, columns, strict=True)))


class SimulatedPerson:
    def __init__(self, participant: Participant) -> None:
        self.participant = participant
        self.profile, first_life, self.sizes = participant.biography()
        self.lives = participant.lives(first_life)
        self.diary: LivedDiary = live(self.lives, participant.calendar, *participant.key)

    @cached_property
    def outages(self) -> list[Outage]:
        if not self.participant.gaps:
            return []
        diary, beds = self.diary, {life.home for life in self.lives}
        absences: list[TimeSpan] = []
        left_at = 0.0
        for trip in diary.trips:
            left_at = trip.started_at if trip.origin in beds else left_at
            if trip.destination in beds:
                absences.append((left_at, trip.finished_at))
        movements = Movements(
            trips=[(trip.started_at, trip.finished_at) for trip in diary.trips],
            rides=[(leg.started_at, leg.finished_at) for leg in diary.legs if leg.is_ride],
            flights=[(leg.started_at, leg.finished_at) for leg in diary.legs if leg.mode == "plane"],
            absences=absences,
        )
        return outages_of(self.participant, movements)

    def _on_map(self, time_s: Floats) -> tuple[Floats, Floats]:
        track = self.diary.track
        return np.interp(time_s, track[:, TIME], track[:, EAST]), np.interp(time_s, track[:, TIME], track[:, NORTH])

    def position(self, time_s: Floats) -> Floats:
        """Rows of latitude and longitude."""
        return on_earth(self.participant.centre, *self._on_map(time_s))

    def fixes(self) -> Fixes:
        """What each of the person's phones records while it is carried."""
        phones = self.participant.phones
        ends = [*(phone.started_at for phone in phones[1:]), float(self.participant.calendar.week_starts[-1])]
        parts = []
        for number, (phone, end) in enumerate(zip(phones, ends, strict=True)):
            fixes = self._recording(phone.logger, end, array_stream(*self.participant.key, "logger", *range(number)))
            parts.append(fixes.take(slice(*np.searchsorted(fixes.time_s, (phone.started_at, end)))))
        return Fixes(*map(np.concatenate, zip(*parts, strict=True))) if len(parts) > 1 else parts[0]

    def mode_labels(self, time_s: Floats) -> pl.Series:
        """For each time, the mode of the leg under way if it is one of `LABELLED_MODES`."""
        legs = [leg for leg in self.diary.legs if leg.mode in LABELLED_MODES]
        words = pl.Series("mode", [None, *(word for leg in legs for word in (leg.mode, None))], pl.String)
        return words.gather(np.searchsorted(spans_of(legs).ravel(), time_s, "right"))

    def _recording(self, logger: Logger, end: float, rng: np.random.Generator) -> Fixes:
        """Gaps are cut out of the whole recording, so the fixes around them are the same as without them."""
        diary = self.diary
        fixes = take_fixes(logger, diary.track, diary.activities, diary.legs, end, self.participant.centre, rng)
        if left := [outage for outage in self.outages if not outage.gap.is_silent]:
            fixes = fixes.take(~during(fixes.time_s, left))
            if logger.sleep_after_s is None or logger.doze_interval_s:
                fixes = fixes.joined(*(self._left_behind(logger, outage) for outage in left))
        if silent := [outage for outage in self.outages if outage.gap.is_silent]:
            fixes = fixes.take(~during(fixes.time_s, silent))
        return fixes

    def _left_behind(self, logger: Logger, outage: Outage) -> Fixes:
        who, (start, end, _) = self.participant, outage
        east_m, north_m = (axis.item() for axis in self._on_map(np.array([start])))
        track = np.array([[start, east_m, north_m, 0], [end, east_m, north_m, 0]])
        stay = LivedStay(start, end, east_m, north_m, None)
        return take_fixes(logger, track, [stay], [], end, who.centre, array_stream(*who.key, "left", int(start)))
