"""One simulated person: the diary, the gaps in it, and the fixes that remain."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.tables import FIXES, INSTANT
from mobsim.simulate.cast import Character
from mobsim.simulate.chance import array_stream
from mobsim.simulate.diary import Diary, Stay, live
from mobsim.simulate.gaps import Gap, Movements, Span
from mobsim.simulate.ground import on_earth
from mobsim.simulate.loggers import Fixes, record
from mobsim.simulate.motion import EAST, NORTH, TIME
from mobsim.support.compiled import Flags, Floats


class Outage(NamedTuple):
    started_at: float
    finished_at: float
    gap: Gap


def outages_of(character: Character, movements: Movements) -> list[Outage]:
    start, end = character.calendar.week_starts[[0, -1]].tolist()
    outages = []
    for index, gap in enumerate(character.gaps):
        twins = character.gaps[:index].count(gap)  # a table that is written twice draws twice
        spans = gap.draw_spans(character.calendar, movements, *character.key, *range(twins))
        outages += [Outage(max(start, first), min(end, last), gap) for first, last in spans]
    return sorted((one for one in outages if one.started_at < one.finished_at), key=lambda one: one[:2])


def during(time_s: Floats, outages: list[Outage]) -> Flags:
    flags = np.zeros(len(time_s), bool)
    for first, last in np.searchsorted(time_s, [outage[:2] for outage in outages]).reshape(-1, 2).tolist():
        flags[first:last] = True
    return flags


def instants(time_s: Floats) -> pl.Series:
    return pl.Series(np.rint(time_s * 1e6).astype(np.int64)).cast(INSTANT)


def fixes_table(name: str, fixes: Fixes) -> pl.DataFrame:
    user_id = pl.repeat(name, len(fixes.time_s), eager=True)
    columns = [user_id, instants(fixes.time_s), *map(pl.Series, fixes[1:3]), pl.Series(fixes[3], nan_to_null=True)]
    return pl.DataFrame(dict(zip(FIXES, columns, strict=True)))


class Simulated:
    def __init__(self, character: Character) -> None:
        self.character = character
        self.profile, first_life, self.sizes = character.biography()
        self.lives = character.lives(first_life)
        self.diary: Diary = live(self.lives, character.calendar, *character.key)

    @cached_property
    def outages(self) -> list[Outage]:
        if not self.character.gaps:
            return []
        diary, beds = self.diary, {life.home for life in self.lives}
        absences: list[Span] = []
        left_at = 0.0
        for trip in diary.trips:
            left_at = trip.started_at if trip.origin in beds else left_at
            if trip.destination in beds:
                absences.append((left_at, trip.finished_at))
        movements = Movements(
            trips=[trip[:2] for trip in diary.trips],
            rides=[leg[:2] for leg in diary.legs if leg.mode not in ("walk", "bike", "plane")],
            flights=[leg[:2] for leg in diary.legs if leg.mode == "plane"],
            absences=absences,
        )
        return outages_of(self.character, movements)

    def _on_map(self, time_s: Floats) -> tuple[Floats, Floats]:
        track = self.diary.track
        return np.interp(time_s, track[:, TIME], track[:, EAST]), np.interp(time_s, track[:, TIME], track[:, NORTH])

    def position(self, time_s: Floats) -> Floats:
        """Rows of latitude and longitude."""
        return on_earth(self.character.centre, *self._on_map(time_s))

    def fixes(self) -> Fixes:
        """Gaps are cut out of the whole recording, so the fixes around them are the same as without them."""
        who = self.character
        end = who.calendar.week_starts[-1]
        fixes = record(
            who.logger, self.diary.track, self.diary.activities, end, who.centre, array_stream(*who.key, "logger")
        )
        if left := [outage for outage in self.outages if not outage.gap.is_silent]:
            fixes = fixes.take(~during(fixes.time_s, left))
            if who.logger.sleep_after_s is None:
                spots = np.column_stack(self._on_map(np.array([outage.started_at for outage in left])))
                fixes = fixes.joined(*(self._lying(one, *spot) for one, spot in zip(left, spots.tolist(), strict=True)))
        if silent := [outage for outage in self.outages if outage.gap.is_silent]:
            fixes = fixes.take(~during(fixes.time_s, silent))
        return fixes

    def _lying(self, outage: Outage, east_m: float, north_m: float) -> Fixes:
        who, (start, end, _) = self.character, outage
        track = np.array([[start, east_m, north_m, 0], [end, east_m, north_m, 0]])
        stay = Stay(start, end, east_m, north_m, None)
        return record(who.logger, track, [stay], end, who.centre, array_stream(*who.key, "left", int(start)))
