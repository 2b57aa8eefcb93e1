"""What the diary step carries from one week to the next, and how it is kept in the `habits` table."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mobsim.engine.diary.habit import Habit
from mobsim.engine.diary.lists import list_column
from mobsim.engine.diary.modes.memory import RideMemory
from mobsim.engine.diary.stays import NO_STAYS, STAY
from mobsim.engine.diary.track import Records, positions
from mobsim.engine.diary.ways import KnownWays
from mobsim.model.diary import HABITS
from mobsim.model.geodesy import position_at
from mobsim.model.weeks import LocalWeek, week_from
from mobsim.support.compiled import Floats

_REST_FIELDS = ("x", "y", "z", "started_at", "finished_at", "silent_s", "longest_silence_s", "silent_from", "lag_s")


class LastSeen(NamedTuple):
    """The last fix so far, or the centre of the stay that it is in."""

    time_s: float
    position: tuple[float, float, float]
    stay_weight: float  # the evidence behind that centre; 0 outside a stay
    in_gap: bool
    # The diary's `weeks` holds the fields above, and `habits` those below and the position's last digits.
    heard_at: float  # the time of the last fix, even if it was dropped
    step_m: float = math.inf  # from the fix before
    scatter_m2: float = 0.0


@dataclass
class PersonState:
    """One person, after their last week."""

    week: LocalWeek | None = None
    last_seen: LastSeen | None = None
    open_rest: Records = field(default_factory=lambda: NO_STAYS)  # the rest that is still going on, if any
    habit: Habit = field(default_factory=Habit)
    rides: RideMemory = field(default_factory=RideMemory)
    ways: KnownWays = field(default_factory=KnownWays)

    def saved(self) -> Iterator[tuple[str, Floats | Sequence[float]]]:
        """The names and values of their rows in `habits`."""
        if last := self.last_seen:
            yield "last seen", [last.time_s, last.heard_at, last.step_m, last.scatter_m2]
            yield "last position", last.position
        yield "intervals", self.habit.intervals.ravel()
        yield "masts", positions(self.habit.masts).ravel()
        yield "masts: wavering", np.flatnonzero(self.habit.masts["wavers"]).astype(float)
        rests = self.habit.rests()
        for name in _REST_FIELDS:
            yield f"rests: {name}", rests[name]
        yield "open rest", [rest[name] for rest in self.open_rest for name in _REST_FIELDS]
        yield "ways", self.ways.xyz.ravel()
        yield "ways: ends", np.flatnonzero(~self.ways.goes_on).astype(float)
        if len(self.rides.latest):
            yield "ride latest", self.rides.latest


def habits_of(people: Mapping[str, PersonState]) -> pl.DataFrame:
    """The `habits` table, from which and from the diary `resume` restores the states."""
    rows = [(user_id, *habit) for user_id, person in people.items() for habit in person.saved()]
    user_ids, names, values = zip(*rows, strict=True) if rows else ((), (), ())
    lists = list_column(np.concatenate([[], *values]), [len(each) for each in values])
    return pl.DataFrame({"user_id": user_ids, "name": names, "values": lists}, HABITS)


def resume(weeks: pl.DataFrame, habits: pl.DataFrame, user_ids: Collection[str]) -> dict[str, PersonState]:
    """The states of those of `user_ids` who have a row in the diary's `weeks`, after their last one."""
    is_wanted = pl.col("user_id").is_in(list(user_ids))
    learnt: dict[str, dict[str, list[float]]] = {}
    for user_id, name, values in habits.filter(is_wanted).iter_rows():
        learnt.setdefault(user_id, {})[name] = values
    last_weeks = weeks.filter(is_wanted).unique("user_id", keep="last").iter_rows(named=True)
    return {week["user_id"]: _restored(week, learnt.get(week["user_id"], {})) for week in last_weeks}


def _restored(week: Mapping[str, Any], learnt: Mapping[str, list[float]]) -> PersonState:
    """The week's own row says where to take up, as the habits may be absent or from a later week."""
    state = PersonState(week_from(week["monday"], week["zone"], week["started_at"].timestamp()))
    state.rides = RideMemory(np.array(learnt.get("ride latest", [])))
    if "intervals" in learnt:
        state.habit.intervals.ravel()[:] = learnt["intervals"]
        masts = state.habit.masts
        masts["x"], masts["y"], masts["z"] = np.reshape(learnt["masts"], (-1, 3)).T
        masts["wavers"] = np.isin(np.arange(len(masts)), learnt.get("masts: wavering", []))
        rests = _rests([learnt[f"rests: {name}"] for name in _REST_FIELDS])
        state.habit.rest_parts = [rests[rests["finished_at"] < week["finished_at"].timestamp()]]
    if corners := learnt.get("ways"):
        state.ways = KnownWays(
            np.reshape(corners, (-1, 3)), ~np.isin(np.arange(len(corners) // 3), learnt["ways: ends"])
        )
    if week["last_seen_at"]:
        time_s = week["last_seen_at"].timestamp()
        saved_at, *more = learnt.get("last seen", [0.0])
        is_current = abs(saved_at - time_s) < 1e-3
        x, y, z = (is_current and learnt.get("last position")) or position_at(
            week["last_latitude"], week["last_longitude"]
        )
        known = time_s, (x, y, z), week["open_stay_weight"], week["ends_in_gap"]
        state.last_seen = LastSeen(*known, *(more if is_current else [time_s]))
        if is_current and learnt["open rest"]:
            state.open_rest = _rests([[value] for value in learnt["open rest"]])
    return state


def _rests(columns: list[list[float]]) -> Records:
    rests = np.zeros(len(columns[0]), STAY)
    for name, values in zip(_REST_FIELDS, columns, strict=True):
        rests[name] = values
    return rests
