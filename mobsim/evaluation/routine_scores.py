"""Places and timeslots against the truth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.frames import WeekFrame
from mobsim.model.frames.spans import Place
from mobsim.model.geodesy import nearest_pairs, to_xyz
from mobsim.model.tables import Tables

MATCH_M = 300
ROUTINE_CHECKS = frozenset({"min_place_recall", "min_timeslot_recall"})


class Recovered(NamedTuple):
    """How many true things there are, and a description of each that was not found."""

    true: int = 0
    missed: tuple[str, ...] = ()


def match_places(true_places: pl.DataFrame, found: Sequence[Place]) -> dict[int, int]:
    """True ids to found ids: one to one, nearest first, within `MATCH_M`."""
    true_xyz = to_xyz(true_places["latitude"].to_numpy(), true_places["longitude"].to_numpy())
    found_xyz = to_xyz(np.array([place.latitude for place in found]), np.array([place.longitude for place in found]))
    return {true_places["id"][i]: found[j].id for i, j in nearest_pairs(true_xyz, found_xyz, MATCH_M).items()}


def recovered_routines(truth: Tables, last: WeekFrame | None) -> tuple[Recovered, Recovered]:
    """One person's routine places, and their timeslots with a regular time and place, as of the last week."""
    places = truth["places"].filter("is_routine")
    matches = match_places(places, last.diary.places if last else ())
    missed_places = tuple(name for true_id, name in places.select("id", "name").rows() if true_id not in matches)
    slots = truth["timeslots"].filter(pattern="RT-RL").select("place_id", "weekdays", "period_weeks", "name").rows()
    found = {(slot.place_id, slot.weekday_names, slot.period_weeks) for slot in last.routines.timeslots} if last else ()
    missed_slots = tuple(
        f"{name} on {weekdays} every {'week' if period == 1 else f'{period} weeks'}"
        for place_id, weekdays, period, name in slots
        if place_id not in matches or (matches[place_id], weekdays, period) not in found
    )
    return Recovered(places.height, missed_places), Recovered(len(slots), missed_slots)
