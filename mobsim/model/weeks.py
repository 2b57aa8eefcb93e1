"""ISO weeks in local time."""

from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

HOUR_S, DAY_S = 3600, 86_400
DAY_US = DAY_S * 10**6


class LocalWeek(NamedTuple):
    zone: str
    label: str
    dates: tuple[date, ...]
    midnights: tuple[float, ...]  # eight instants, so 167 or 169 hours apart around a clock change

    @property
    def start(self) -> float:
        return self.midnights[0]

    @property
    def end(self) -> float:
        return self.midnights[7]

    def following(self) -> "LocalWeek":
        return week_from(self.dates[0] + timedelta(weeks=1), self.zone)

    def clock_s(self, day: int, instant: float) -> float:
        """The time on the wall clock at an instant of the given day, in seconds."""
        if self.midnights[day + 1] - self.midnights[day] == DAY_S:
            return instant - self.midnights[day]
        local = datetime.fromtimestamp(instant, ZoneInfo(self.zone))
        return local.hour * 3600 + local.minute * 60 + local.second


@lru_cache(maxsize=4096)
def week_from(monday: date, zone: str, start: float | None = None) -> LocalWeek:
    """The week of a Monday. With `start`, where the week before finished in another zone, its first day begins then."""
    dates = [monday + timedelta(days=day) for day in range(8)]
    midnights = tuple(datetime.combine(day, time(), ZoneInfo(zone)).timestamp() for day in dates)
    if start is not None:
        midnights = (start, *(max(start, midnight) for midnight in midnights[1:]))
    return LocalWeek(zone, week_label(monday), tuple(dates[:7]), midnights)


def week_at(instant: float, zone: str) -> LocalWeek:
    """The week that holds an instant, given in seconds since 1970."""
    return week_from(monday_of_day(datetime.fromtimestamp(instant, ZoneInfo(zone)).date()), zone)


def monday_of_day(day: date) -> date:
    return day - timedelta(days=day.weekday())


def monday_of(label: str) -> date:
    """The first day of a week such as `2024-W07`."""
    return date.fromisoformat(label)


def week_label(day: date) -> str:
    """The ISO week of a day, such as `2024-W07`."""
    year, number, _ = day.isocalendar()
    return f"{year}-W{number:02}"
