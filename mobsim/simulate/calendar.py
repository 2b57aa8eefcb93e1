"""When a scenario plays: its local days and weeks."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

import numpy as np

from mobsim.model.weeks import week_label
from mobsim.support.compiled import Floats


@dataclass(frozen=True)
class ScenarioCalendar:
    """Days count from 0, the Monday of week 1. Instants are seconds since 1970."""

    monday: date
    weeks: int
    zone: str

    def date_of(self, day: int) -> date:
        return self.monday + timedelta(days=day)

    def instant(self, day: float) -> float:
        """When the local clock shows this day and fraction of a day."""
        return (datetime.combine(self.monday, time(), ZoneInfo(self.zone)) + timedelta(days=day)).timestamp()

    @cached_property
    def week_starts(self) -> Floats:
        """The start of each week, and the end of the last."""
        return np.array([self.instant(7 * week) for week in range(self.weeks + 1)])

    def label(self, week: int) -> str:
        """The ISO name of a week that counts from 1."""
        return week_label(self.date_of(7 * (week - 1)))
