"""What the inspector's cursor points at, and the stretch of time that is shown around it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

from mobsim.charts import wording
from mobsim.model.frames.spans import Gap, Interval, Leg, Place, Stay, Trip
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.model.weeks import DAY_S
from mobsim.tui.clock import calendar_week, day_and_clock
from mobsim.tui.inspection import Cut, TrueSpan
from mobsim.tui.scene import Scene

DiarySpan: TypeAlias = Stay | Leg | Gap
_MARGIN_SHARE, _LEAST_MARGIN_S = 0.12, 180  # around a trip, so that the cuts at its ends show
_PAGE_FIXES = 40
_ROUNDING_S = 1e-5  # so that a cursor that was put on a cut is never just before it


class CursorPosition:
    """The cursor of one scene, which must have weeks."""

    def __init__(self, scene: Scene) -> None:
        inspected = scene.inspected_week
        self.level = scene.cursor.level
        self.fixes = inspected.fixes if inspected else None
        self.problem = "" if self.fixes else inspected.problem if inspected else "Loading the fixes…"
        self.frame = (self.fixes.tried if self.fixes and scene.cursor.trial else None) or scene.frame
        self.diary = self.frame.diary
        self.week = calendar_week(self.frame)
        week_s = scene.cursor.week_s
        at = self.start_in(Interval(self.week.start, self.week.end)) if week_s is None else self.week.start + week_s
        self.at = min(max(at, self.week.start) + _ROUNDING_S, self.week.end - _ROUNDING_S)
        self.day = day_and_clock(self.frame, self.at)[0]
        self.day_span = Interval(*self.week.midnights[self.day : self.day + 2])
        self.truth: Sequence[TrueSpan] = self.fixes.truth if self.fixes and not scene.quiz else ()

    @cached_property
    def spans(self) -> Sequence[DiarySpan]:
        """The week's stays, legs and gaps in order."""
        spans: list[DiarySpan] = [*self.diary.stays, *self.diary.legs, *self.diary.gaps]
        return sorted(spans, key=lambda span: (span.started_at, span.finished_at))

    @cached_property
    def span(self) -> DiarySpan | None:
        return next((span for span in self.spans[::-1] if span.started_at <= self.at < span.finished_at), None)

    @cached_property
    def trip(self) -> Trip | None:
        return next((trip for trip in self.diary.trips if trip.started_at <= self.at < trip.finished_at), None)

    @cached_property
    def episode(self) -> Interval:
        """The trip at the cursor or, outside trips, this day's part of the stay or gap there."""
        bounds = Interval(self.week.start, self.week.end) if self.trip else self.day_span
        whole = self.trip or self.span or bounds
        return Interval(max(whole.started_at, bounds.started_at), min(whole.finished_at, bounds.finished_at))

    @cached_property
    def window(self) -> Interval:
        """What the chart and the map show: the day, the episode with its surroundings, or a page of fixes."""
        if self.level == "day":
            return self.day_span
        start, end = self.episode
        margin_s = max(_LEAST_MARGIN_S, _MARGIN_SHARE * (end - start))
        start, end = max(self.week.start, start - margin_s), min(self.week.end, end + margin_s)
        if self.level == "fix" and self.fixes and self.fix is not None:
            time_s, page = self.fixes.time_s, self.fix // _PAGE_FIXES * _PAGE_FIXES
            first, last = page - _PAGE_FIXES // 4, page + _PAGE_FIXES + _PAGE_FIXES // 4
            start = min(self.at, max(start, time_s[first])) if first >= 0 else start
            end = max(self.at + 1, min(end, time_s[last])) if last < len(time_s) else end
        return Interval(float(start), float(end))

    @cached_property
    def rows(self) -> slice:
        """Of the fixes in the window."""
        return self.rows_in(self.window)

    def rows_in(self, period: Interval) -> slice:
        return slice(*self.fixes.time_s.searchsorted(period).tolist()) if self.fixes else slice(0, 0)

    @cached_property
    def fix(self) -> int | None:
        """The row of the last fix up to the cursor."""
        row = int(self.fixes.time_s.searchsorted(self.at, "right")) - 1 if self.fixes else -1
        return row if row >= 0 else None

    @property
    def is_on_fix(self) -> bool:
        return bool(self.fixes and self.fix is not None and abs(self.fixes.time_s[self.fix] - self.at) < 1e-3)

    def start_in(self, period: Interval) -> float:
        """Where the cursor begins in a week, a day or a trip: at its first departure, or else at noon."""
        start, end = period
        departures = (max(trip.started_at, self.week.start) for trip in self.diary.trips)
        return next((at for at in departures if start <= at < end), min(start + DAY_S / 2, (start + end) / 2))

    def spans_in(self, period: Interval) -> list[DiarySpan]:
        return [span for span in self.spans if overlaps(span, period)]

    def cut_at(self, instant: float, *kinds: str) -> Cut | None:
        cuts = self.fixes.cuts if self.fixes else ()
        return next((cut for cut in cuts if cut.kind in kinds and cut.started_at <= instant < cut.finished_at), None)

    def place_of(self, stay: Stay) -> Place | None:
        return None if stay.place_id is None else self.diary.places[stay.place_id]

    def title_of(self, span: DiarySpan) -> str:
        if isinstance(span, Stay):
            return place.title if (place := self.place_of(span)) else "wait" if span.is_wait else "halt"
        return span.mode if isinstance(span, Leg) else "gap"

    def clock(self, instant: float, with_seconds: bool = False) -> str:
        """With the weekday, unless it is that of the cursor. The end of the day is 24:00."""
        if instant < self.week.start:
            return "last week"
        if instant == self.day_span.finished_at:
            return "24:00"
        day, clock_s = day_and_clock(self.frame, instant)
        seconds = f":{int(clock_s % 60):02}" * with_seconds
        return f"{WEEKDAYS[day]} " * (day != self.day) + wording.clock(clock_s) + seconds

    @property
    def trail(self) -> str:
        """From the day down to the level shown, such as `Tue 9 Jan › trip 08:02–08:31 › fix 08:10:05`."""
        steps = [f"{WEEKDAYS[self.day]} {wording.day(self.week.dates[self.day])}"]
        if self.level != "day":
            name = "trip" if self.trip else self.title_of(self.span) if self.span else "no record"
            steps.append(f"{name} {'–'.join(map(self.clock, self.episode))}")
        if self.level == "fix":
            steps.append(f"fix {self.clock(self.at, with_seconds=True)}")
        return " › ".join(steps)


def overlaps(span: DiarySpan | Interval | Cut | TrueSpan | Trip, period: DiarySpan | Interval) -> bool:
    return span.started_at < period.finished_at and span.finished_at > period.started_at
