"""Step 3: the gate and the detector, over a person's history. It can be rerun alone with other settings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from mobsim.detectors import HISTORY_WEEKS, Detector, History, ask, load_detector
from mobsim.detectors.sigma import count_place_anomalies
from mobsim.engine.measures.gate import rejection
from mobsim.engine.state import JudgeState
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.verdict import Verdict
from mobsim.model.frames.week import Week
from mobsim.settings import Settings


def judge(
    state: JudgeState, user_id: str, weeks: Iterable[Week], detector: Detector, settings: Settings
) -> tuple[JudgeState, list[tuple[Week, Verdict]]]:
    earlier, alarms, judged = state.weeks, state.alarms, []
    for observed in weeks:
        week = _gate(observed, earlier, settings)
        history = History((*earlier, week), alarms)
        verdict = ask(detector, history, user_id)
        earlier = _worth_keeping(history.weeks)
        if verdict.change:
            alarms = (*alarms, verdict.change)[-HISTORY_WEEKS:]
        judged.append((week, verdict))
    return JudgeState(earlier, alarms), judged


def rejudge(frames: Sequence[WeekFrame], settings: Settings) -> list[WeekFrame]:
    """One person's frames, from their first week, under another detector or other completeness limits."""
    if not frames:
        return []
    weeks = (frame.week for frame in frames)
    _, judged = judge(JudgeState(), frames[0].user_id, weeks, load_detector(settings.detector), settings)
    return [replace(frame, week=week, verdict=verdict) for frame, (week, verdict) in zip(frames, judged, strict=True)]


def _gate(week: Week, earlier: Sequence[Week], settings: Settings) -> Week:
    reason = rejection(week, settings.completeness)
    features = dict(week.features)
    features.pop("place_anomalies", None)
    accepted = [week for week in earlier if week.accepted][-settings.places.anomaly_window_weeks :]
    if accepted and not reason:
        features["place_anomalies"] = count_place_anomalies(week, accepted, settings.places.anomaly_threshold_sd)
    return replace(week, features=features, accepted=not reason, reason=reason)


def _worth_keeping(weeks: tuple[Week, ...]) -> tuple[Week, ...]:
    """The latest weeks, and older accepted ones if a long outage would otherwise leave no baseline."""
    if len(weeks) < HISTORY_WEEKS:
        return weeks
    accepted = sum(week.accepted for week in weeks)
    drop = 0 if accepted > HISTORY_WEEKS // 2 else next(i for i, week in enumerate(weeks) if not week.accepted)
    return weeks[:drop] + weeks[drop + 1 :]
