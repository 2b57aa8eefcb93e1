"""What routines keep of a week. Sets of weekdays are bit masks, Monday lowest."""

from typing import NamedTuple

WINDOW_WEEKS = 26


class Visit(NamedTuple):
    """All of one day's activities at a place."""

    place_id: int
    weekday: int
    arrival_s: float | None  # None if the arrival was not seen
    dwell_s: float | None


class WeekRecord(NamedTuple):
    week: int  # see `week_index`
    observed: int
    visits: tuple[Visit, ...]
    away: int = 0  # observed days without any familiar place


class Sighting(NamedTuple):
    """A week with a visit to some place."""

    week: int
    weekdays: int
