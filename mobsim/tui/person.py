"""One person's weeks, with what the detectors and the truth say of them."""

import datetime
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from mobsim.charts.features import Point, headline_first, point_of
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.verdict import Verdict
from mobsim.model.weeks import week_label
from mobsim.settings.engine import DetectorChoice

_DAYS_VISITED = [Point(days or None) for days in range(8)]
_NO_ALARM = Verdict()


class MarkedChange(NamedTuple):
    """Weeks are indices into the person's frames, here and in the rest of the app."""

    week: int
    kind: str
    deadline: int  # the last week in which an alarm finds it
    found: int | None  # the week of the alarm that did
    is_after_last_fix: bool = False  # then it stands in the last week, and counts as missed, as in `mobsim test`


@dataclass(frozen=True)
class Judgement:
    """What one detector made of one person."""

    detector: DetectorChoice
    verdicts: tuple[Verdict, ...]
    truth: tuple[MarkedChange, ...] | None = None  # None if it is unknown or hidden
    unjudged: frozenset[int] = frozenset()  # a recording's alarms in weeks of which nothing is known

    @cached_property
    def alarms(self) -> list[int]:
        return [week for week, verdict in enumerate(self.verdicts) if verdict.change]

    @cached_property
    def scores(self) -> Mapping[str, Sequence[Point]]:
        """Each score week by week, with its threshold as the top of the band."""
        series: dict[str, list[Point]] = {}
        for week, verdict in enumerate(self.verdicts):
            for name, (value, threshold) in verdict.scores.items():
                points = series.get(name) or series.setdefault(name, [Point(None)] * len(self.verdicts))
                points[week] = Point(value, (-math.inf, threshold), "↑" * (value > threshold))
        return series

    def blind(self, weeks: int) -> "Judgement":
        return Judgement(self.detector, self.verdicts[:weeks])

    def found_by(self, week: int) -> MarkedChange | None:
        return next((change for change in self.truth or () if change.found == week), None)

    def is_false(self, week: int) -> bool:
        is_refuted = self.truth is not None and week not in self.unjudged and not self.found_by(week)
        return is_refuted or self.verdicts[week].review == "dismissed"

    def tally(self, week: int) -> tuple[int, int, int]:
        """Found, missed and false, as they stood after that week."""
        found = sum(change.found is not None and change.found <= week for change in self.truth or ())
        missed = sum(change.found is None and change.deadline <= week for change in self.truth or ())
        return found, missed, sum(alarm <= week and alarm not in self.unjudged for alarm in self.alarms) - found


@dataclass(frozen=True, slots=True)
class PersonOutline:
    """What a list of people shows of someone. It is kept for everyone, and frames for only some."""

    monday: datetime.date  # the first day of the first week
    accepted: Sequence[bool]  # empty if no fix was usable
    judgement: Judgement  # of its verdicts, only the alarms

    @property
    def labels(self) -> list[str]:
        return [week_label(self.monday_of(week)) for week in range(len(self.accepted))]

    def monday_of(self, week: int) -> datetime.date:
        return self.monday + datetime.timedelta(weeks=week)

    def week_from(self, day: datetime.date) -> int:
        """The index of the week with that day. The person need not have it."""
        return (day - self.monday).days // 7

    def blind(self, weeks: int) -> "PersonOutline":
        """The first weeks only, and nothing of the truth."""
        return PersonOutline(self.monday, self.accepted[:weeks], self.judgement.blind(weeks))


@dataclass(frozen=True)
class ShownPerson:
    frames: tuple[WeekFrame, ...]  # empty if no fix was usable
    judgements: tuple[Judgement, ...]  # the detector's, then the rival's
    true_gaps: Mapping[int, str] = field(default_factory=dict)  # the cause, by week
    whole: "ShownPerson | None" = None  # if these are only the first weeks; what is worked out for it is cut to them
    _series: dict[str, Sequence[Point]] = field(default_factory=dict, init=False, compare=False, repr=False)

    @cached_property
    def accepted(self) -> Sequence[bool]:
        return [frame.week.accepted for frame in self.frames]

    @cached_property
    def outline(self) -> PersonOutline:
        judgement = self.judgements[0]
        alarms = (Verdict(each.change, review=each.review) if each.change else _NO_ALARM for each in judgement.verdicts)
        monday = self.frames[0].week.days[0].date if self.frames else datetime.date.min
        return PersonOutline(monday, self.accepted, replace(judgement, verdicts=tuple(alarms)))

    @cached_property
    def feature_names(self) -> Sequence[str]:
        """Those that are ever above zero or stand out."""
        first_weeks = (self.whole or self)._first_weeks
        return headline_first(name for name, week in first_weeks.items() if week < len(self.frames))

    @cached_property
    def _first_weeks(self) -> Mapping[str, int]:
        """For each feature, the first week in which it was above zero or stood out."""
        weeks: dict[str, int] = {}
        for week, frame in enumerate(self.frames):
            names = [anomaly.feature for anomaly in frame.verdict.anomalies]
            if frame.week.accepted:
                names += ["trips", "distance_m", *(name for name, value in frame.week.features.items() if value)]
            weeks = dict.fromkeys(names, week) | weeks
        return weeks

    @cached_property
    def place_days(self) -> Sequence[Sequence[int | None]]:
        """For each week, a place's id once for each day with a visit. None is a day at a rarely visited place."""
        if self.whole:
            return self.whole.place_days[: len(self.frames)]
        return [
            [
                *(place for day in frame.week.days for place in day.place_s),
                *[None] * frame.routines.marks(None).count("visited"),
            ]
            for frame in self.frames
        ]

    def prepare(self) -> None:
        """Work out ahead, off the UI thread, what all views need."""
        for name in ("place_anomalies", *self.feature_names):
            self.series(name)
        _ = self.outline, self.place_days, [judgement.scores for judgement in self.judgements]

    def visits(self, place_id: int | None) -> Sequence[Point]:
        """The days with a visit, week by week."""
        return [_DAYS_VISITED[week.count(place_id)] for week in self.place_days]

    def series(self, feature: str) -> Sequence[Point]:
        """A feature week by week."""
        if self.whole:
            return self.whole.series(feature)[: len(self.frames)]
        if feature not in self._series:
            self._series[feature] = [point_of(frame, feature) for frame in self.frames]
        return self._series[feature]

    def blind(self, weeks: int) -> "ShownPerson":
        """The first weeks only, and nothing of the truth."""
        return ShownPerson(self.frames[:weeks], tuple(each.blind(weeks) for each in self.judgements), whole=self)

    def week_of(self, label: str) -> int | None:
        return next((index for index, frame in enumerate(self.frames) if frame.week.label == label), None)
