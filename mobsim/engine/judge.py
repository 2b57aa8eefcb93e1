"""The gate and the detector, over a person's history. It can be rerun alone with other settings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from mobsim.detectors import HISTORY_WEEKS, Detector, History, ask, load_detector
from mobsim.detectors.sigma import count_place_anomalies
from mobsim.engine.gate import rejection
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.routines import Blend
from mobsim.model.frames.verdict import Change, Verdict
from mobsim.model.frames.week import Week
from mobsim.settings import Settings
from mobsim.settings.corrections import AlarmReview

_REVIEW_REACH = timedelta(weeks=2, days=3)


class Judged(NamedTuple):
    """How many of a person's first weeks the detector was already asked about, and the alarms that it raised."""

    weeks: int = 0
    alarms: tuple[Change, ...] = ()
    blend: Blend | None = None  # `routines.blend` of the last of these weeks. With it, their routines are skipped


def judge(
    frames: Iterable[WeekFrame], detector: Detector, settings: Settings, before: Judged | None = None
) -> list[WeekFrame]:
    """Accept or reject each of one person's weeks, and ask the detector about it.

    Args:
        frames: From the person's first week on.
        detector: It sees no later week than the one it is asked about.
        settings: The limits of completeness, and those for anomalies of places.
        before: Weeks that are not to be asked about again. Their verdicts hold only their alarm.
    """
    judged_weeks, known_alarms, _ = before or Judged()
    known = {alarm.week: alarm for alarm in known_alarms}
    judged: list[WeekFrame] = []
    earlier: list[WeekFrame] = []
    alarms: tuple[Change, ...] = ()
    for frame in frames:
        weeks = [each.week for each in earlier]
        week = _gate(frame.week, weeks, settings)
        if len(judged) < judged_weeks:
            verdict = Verdict(known.get(week.label))
        else:
            diaries = (*[each.diary for each in earlier], frame.diary)
            verdict = ask(detector, History((*weeks, week), alarms, frame.user_id, diaries), frame.user_id)
        if verdict.change and (review := _review(verdict.change, frame, settings.corrections.alarms)):
            verdict = replace(verdict, review=review)
        judged.append(WeekFrame(frame.user_id, frame.zone, frame.diary, week, verdict, frame.routines))
        earlier = _worth_keeping([*earlier, judged[-1]])
        if verdict.change:
            alarms = (*alarms, verdict.change)[-HISTORY_WEEKS:]
    return judged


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


def _gate(week: Week, earlier: Sequence[Week], settings: Settings) -> Week:
    reason = rejection(week, settings.completeness)
    features = dict(week.features)
    features.pop("place_anomalies", None)
    accepted = [week for week in earlier if week.accepted][-settings.places.anomaly_window_weeks :]
    if accepted and not reason:
        features["place_anomalies"] = count_place_anomalies(week, accepted, settings.places.anomaly_threshold_sd)
    return replace(week, features=features, accepted=not reason, reason=reason)


def _worth_keeping(frames: list[WeekFrame]) -> list[WeekFrame]:
    """The latest weeks, and older accepted ones if a long outage would otherwise leave no baseline."""
    if len(frames) < HISTORY_WEEKS:
        return frames
    accepted = [frame.week.accepted for frame in frames]
    drop = 0 if sum(accepted) > HISTORY_WEEKS // 2 else accepted.index(False)
    return frames[:drop] + frames[drop + 1 :]
