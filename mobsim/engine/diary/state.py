"""What the diary step carries from one week to the next, and how it is kept in the `habits` table."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mobsim.engine.diary.habit import Habit
from mobsim.engine.diary.modes.memory import RideMemory
from mobsim.engine.diary.stays import STAY
from mobsim.engine.diary.track import Records, positions
from mobsim.model.geodesy import to_xyz
from mobsim.model.weeks import LocalWeek, week_from

_RIDE = "ride "
_REST_FIELDS = ("x", "y", "z", "started_at", "finished_at", "silent_s", "longest_silence_s", "silent_from", "lag_s")


class LastSeen(NamedTuple):
    """The last fix so far, or the centre of the stay that it is in."""

    time_s: float
    x: float
    y: float
    z: float
    step_m: float  # from the fix before
    stay_weight: float  # the evidence behind that centre; 0 outside a stay
    scatter_m2: float
    in_gap: float  # 1 if the week ended in a gap
    heard_at: float  # the time of the last fix, even if it was dropped


@dataclass
class PersonState:
    """One person, after their last week."""

    week: LocalWeek | None = None
    last_seen: LastSeen | None = None
    open_rest: Records = field(default_factory=lambda: np.zeros(0, STAY))  # the rest that is still going on, if any
    habit: Habit = field(default_factory=Habit)
    rides: RideMemory = field(default_factory=dict)

    def saved(self) -> Iterator[tuple[str, list[float]]]:
        """The rows of `habits`: names and values."""
        yield "as of", [self.week.end] if self.week else []
        yield "last seen", list(self.last_seen or ())
        yield "intervals", self.habit.intervals.ravel().tolist()
        yield "masts", positions(self.habit.masts).ravel().tolist()
        rests = self.habit.rests()
        for name in _REST_FIELDS:
            yield f"rests: {name}", rests[name].tolist()
        yield "open rest", [self.open_rest[name].item() for name in _REST_FIELDS if len(self.open_rest)]
        yield from ((_RIDE + pair, list(odds)) for pair, odds in self.rides.items())


def resume(weeks: pl.DataFrame, habits: pl.DataFrame, user_ids: Collection[str]) -> dict[str, PersonState]:
    """The states of those of `user_ids` who have a row in the diary's `weeks`, after their last one."""
    is_wanted = pl.col("user_id").is_in(list(user_ids))
    learnt: dict[str, dict[str, list[float]]] = {}
    for user_id, name, values in habits.filter(is_wanted).iter_rows():
        learnt.setdefault(user_id, {})[name] = values
    last_weeks = weeks.filter(is_wanted).unique("user_id", keep="last").iter_rows(named=True)
    return {week["user_id"]: _restored(week, learnt.get(week["user_id"], {})) for week in last_weeks}


def _restored(week: Mapping[str, Any], learnt: Mapping[str, list[float]]) -> PersonState:
    """Habits may be absent, or from a later week. Then the week's own row says where to take up."""
    state = PersonState(week_from(week["monday"], week["zone"], week["started_at"].timestamp()))
    state.rides = {name.removeprefix(_RIDE): tuple(odds) for name, odds in learnt.items() if name.startswith(_RIDE)}
    end = week["finished_at"].timestamp()
    if learnt.get("as of"):
        state.habit.intervals.ravel()[:] = learnt["intervals"]
        masts = state.habit.masts
        masts["x"], masts["y"], masts["z"] = np.reshape(learnt["masts"], (-1, 3)).T
        rests = _rests([learnt[f"rests: {name}"] for name in _REST_FIELDS])
        state.habit.rest_parts = [rests[rests["finished_at"] < end]]
    if learnt.get("as of") == [end]:
        state.last_seen = LastSeen(*learnt["last seen"]) if learnt["last seen"] else None
        if learnt["open rest"]:
            state.open_rest = _rests([[value] for value in learnt["open rest"]])
    elif week["last_seen_at"]:
        time_s = week["last_seen_at"].timestamp()
        x, y, z = to_xyz(np.array([week["last_latitude"]]), np.array([week["last_longitude"]]))[0].tolist()
        state.last_seen = LastSeen(time_s, x, y, z, np.inf, week["open_stay_weight"], 0.0, week["ends_in_gap"], time_s)
    return state


def _rests(columns: list[list[float]]) -> Records:
    rests = np.zeros(len(columns[0]), STAY)
    for name, values in zip(_REST_FIELDS, columns, strict=True):
        rests[name] = values
    return rests
