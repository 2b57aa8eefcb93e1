"""Instants of a week on the person's own clock."""

from mobsim.charts import wording
from mobsim.model.frames import WeekFrame
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.model.weeks import DAY_S, LocalWeek, week_from


def calendar_week(frame: WeekFrame) -> LocalWeek:
    return week_from(frame.week.days[0].date, frame.zone, frame.diary.started_at)


def day_and_clock(frame: WeekFrame, instant: float) -> tuple[int, float]:
    """The weekday and time on the clock. An instant before the week counts as its start."""
    week = calendar_week(frame)
    if instant >= week.end:
        return 6, DAY_S
    day = sum(midnight <= instant for midnight in week.midnights[1:7])
    return day, week.clock_s(day, max(week.start, instant))


def when_in(frame: WeekFrame, instant: float) -> str:
    day, clock_s = day_and_clock(frame, instant)
    return f"{WEEKDAYS[day]} {wording.clock(clock_s)}"
