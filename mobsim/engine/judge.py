"""The gate and the detector, over people's histories. It can be rerun alone with other settings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import repeat
from typing import NamedTuple

from mobsim.detectors import HISTORY_WEEKS, Detector, History, load_detector
from mobsim.detectors.guard import ask_until_alarm
from mobsim.engine.gate import gate
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.diary import WeekDiary
from mobsim.model.frames.routines import Blend
from mobsim.model.frames.verdict import Change, Verdict
from mobsim.model.frames.week import Week
from mobsim.settings import Settings
from mobsim.settings.corrections import AlarmReview

_REVIEW_REACH = timedelta(weeks=2, days=3)
_WEEKS_AT_ONCE = 16  # the detector is asked about these as if no alarm came; after one, the rest are asked again


class Judged(NamedTuple):
    """How many of a person's first weeks the detector was already asked about, and the alarms that it raised."""

    weeks: int = 0
    alarms: tuple[Change, ...] = ()
    blend: Blend | None = None  # `routines.blend` of the last of these weeks. With it, their routines are skipped


class _Person:
    """One person's gated weeks, and the verdicts on the first of them."""

    def __init__(self, frames: Sequence[WeekFrame], settings: Settings, before: Judged) -> None:
        self.frames, self.weeks = frames, gate([frame.week for frame in frames], settings)
        self.verdicts, self.alarms = list[Verdict](), tuple[Change, ...]()
        self._shown = list(_shown_each_week(self.weeks, frames))
        known = {alarm.week: alarm for alarm in before.alarms}
        self.add([Verdict(known.get(week.label)) for week in self.weeks[: before.weeks]])

    def next_histories(self) -> list[History]:
        shown = self._shown[len(self.verdicts) : len(self.verdicts) + _WEEKS_AT_ONCE]
        return [History(weeks, self.alarms, self.frames[0].user_id, diaries) for weeks, diaries in shown]

    def add(self, verdicts: Sequence[Verdict]) -> None:
        self.verdicts += verdicts
        self.alarms = (*self.alarms, *[verdict.change for verdict in verdicts if verdict.change])[-HISTORY_WEEKS:]

    def judged(self, reviews: Sequence[AlarmReview]) -> list[WeekFrame]:
        frames = []
        for frame, week, verdict in zip(self.frames, self.weeks, self.verdicts, strict=True):
            if verdict.change and (review := _review(verdict.change, frame, reviews)):
                verdict = replace(verdict, review=review)
            frames.append(WeekFrame(frame.user_id, frame.zone, frame.diary, week, verdict, frame.routines))
        return frames


def judge_all(
    people: Sequence[Sequence[WeekFrame]], detector: Detector, settings: Settings, before: Sequence[Judged] = ()
) -> list[list[WeekFrame]]:
    """Accept or reject each of these people's weeks, and ask the detector about it.

    Args:
        people: Each one's frames, from their first week on.
        detector: A verdict rests on no later week than its own, and on no other person.
        settings: The limits of completeness, and those for anomalies of places.
        before: By person, weeks that are not to be asked about again. Their verdicts hold only their alarm.
    """
    everyone = [_Person(own, settings, done) for own, done in zip(people, before or repeat(Judged()), strict=False)]
    while waiting := [person for person in everyone if len(person.verdicts) < len(person.weeks)]:
        answers = ask_until_alarm(detector, [person.next_histories() for person in waiting])
        for person, verdicts in zip(waiting, answers, strict=True):
            person.add(verdicts)
    return [person.judged(settings.corrections.alarms) for person in everyone]


def judge(frames: Sequence[WeekFrame], detector: Detector, settings: Settings) -> list[WeekFrame]:
    """`judge_all` for one person."""
    return judge_all([frames], detector, settings)[0]


def rejudge(frames: Sequence[WeekFrame], settings: Settings) -> list[WeekFrame]:
    """One person's frames, from their first week, under another detector or other completeness limits."""
    return judge(frames, load_detector(settings.detector), settings)


def _review(alarm: Change, frame: WeekFrame, reviews: Sequence[AlarmReview]) -> str | None:
    """What the person said of this alarm. Other settings may raise it a little earlier or later than they saw it."""
    thursday = frame.week.days[3].date
    for review in reversed(reviews):
        is_near = abs(review.raised_on - thursday) <= _REVIEW_REACH
        if review.person == frame.user_id and is_near and review.kind in (None, alarm.kind):
            return review.verdict
    return None


def _shown_each_week(
    weeks: Sequence[Week], frames: Sequence[WeekFrame]
) -> Iterator[tuple[tuple[Week, ...], tuple[WeekDiary, ...]]]:
    """The latest weeks with their diaries, and older accepted ones if a long outage would leave no baseline."""
    shown, diaries, accepted = list[Week](), list[WeekDiary](), list[bool]()
    for week, frame in zip(weeks, frames, strict=True):
        if len(shown) == HISTORY_WEEKS:
            drop = 0 if sum(accepted) > HISTORY_WEEKS // 2 else accepted.index(False)
            del shown[drop], diaries[drop], accepted[drop]
        shown.append(week)
        diaries.append(frame.diary)
        accepted.append(week.accepted)
        yield tuple(shown), tuple(diaries)
