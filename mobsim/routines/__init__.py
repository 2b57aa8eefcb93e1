"""Routines: each person's timeslots, and predictions for the coming week."""

from collections.abc import Sequence

from mobsim.frames.routines import Routines
from mobsim.frames.week import Week
from mobsim.routines.state import RoutineState
from mobsim.settings import Settings


def follow(state: RoutineState, weeks: Sequence[Week], settings: Settings) -> tuple[RoutineState, list[Routines]]:
    """One person's routines after each of their next weeks."""
    found = []
    for week in weeks:
        visited: dict[int | None, int] = {}
        observed = 0
        for weekday, day in enumerate(week.days):
            observed |= (day.observed_s >= settings.routines.min_observed_s) << weekday
            for place_id in day.place_s:
                visited[place_id] = visited.get(place_id, 0) | 1 << weekday
        found.append(Routines(observed=observed, visited=visited))
    return state, found
