"""One person's weeks as a strip: runs of accepted and rejected weeks, with marks on top."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from typing import Literal, NamedTuple

from mobsim.charts import wording
from mobsim.charts.marks import MarkKind
from mobsim.model.weeks import monday_of, week_label
from mobsim.support.phrases import counted


class Stretch(NamedTuple):
    state: str  # accepted, rejected, empty, or outside the recording
    weeks: int


class Mark(NamedTuple):
    column: float  # 0 is the middle of the first week
    kind: MarkKind | Literal["start"]
    text: str


class Strip(NamedTuple):
    name: str
    note: str
    stretches: list[Stretch]
    marks: list[Mark]


def calendar_of(weeks: Iterable[str]) -> dict[str, date]:
    """Every week from the first to the last of these, with its Monday."""
    if not (known := sorted(set(weeks))):
        return {}
    first, last = monday_of(known[0]), monday_of(known[-1])
    mondays = (first + timedelta(weeks=i) for i in range((last - first).days // 7 + 1))
    return {week_label(monday): monday for monday in mondays}


def period(mondays: Sequence[date]) -> str:
    if not mondays:
        return "Nothing was recorded"
    first, last = mondays[0], mondays[-1] + timedelta(days=6)
    return f"{wording.day(first)} {first.year} to {wording.day(last)} {last.year}, {counted(len(mondays), 'week')}"


def week_ticks(mondays: Sequence[date]) -> list[tuple[int, str]]:
    """Up to four weeks to label, by their place in `mondays`."""
    is_long = mondays[-1] - mondays[0] > timedelta(weeks=52)
    step = math.ceil(len(mondays) / 4)
    days = list(enumerate(mondays))[(step - 1) // 2 :: step]
    return [(i, f"{wording.day(day).split()[1]} {day.year}" if is_long else wording.day(day)) for i, day in days]


def stretches_of(states: Iterable[str]) -> list[Stretch]:
    return [Stretch(state, len(list(run))) for state, run in groupby(states)]


def strip_of(
    name: str,
    calendar: Mapping[str, date],
    weeks: Sequence[tuple[str, int, bool]],
    alarms: Sequence[tuple[str, str]],
    starts_on: date | None,
) -> Strip:
    """`weeks` are label, fixes and whether accepted; `alarms` are label and kind."""
    states = {week: "accepted" if accepted else "rejected" if fixes else "empty" for week, fixes, accepted in weeks}
    first = next(iter(calendar.values()))
    marks = [Mark((calendar[week] - first).days // 7, "alarm", f"{week}: {kind}") for week, kind in alarms]
    if starts_on and 0 <= (since := (starts_on - first).days / 7) <= len(calendar):
        marks.append(Mark(since - 0.5, "start", f"Starts on {starts_on}"))
    share = f"{sum(accepted for _, _, accepted in weeks) / len(weeks):.0%}" if weeks else "no fix"
    return Strip(name, share, stretches_of(states.get(week, "outside") for week in calendar), marks)
