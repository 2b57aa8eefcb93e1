"""The completeness gate."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from mobsim.detectors.sigma import count_place_anomalies
from mobsim.model.frames.week import Week
from mobsim.settings import Settings
from mobsim.settings.engine import Completeness


def gate(weeks: Sequence[Week], settings: Settings) -> list[Week]:
    """One person's weeks, each accepted or rejected. Accepted ones gain the feature that needs earlier weeks."""
    gated, frequent = [], deque[frozenset[int]](maxlen=settings.places.anomaly_window_weeks)
    for week in weeks:
        reason, features = rejection(week, settings.completeness), dict(week.features)
        features.pop("place_anomalies", None)
        if not reason:
            now = week.frequent_places
            if frequent:
                features["place_anomalies"] = count_place_anomalies(now, frequent, settings.places.anomaly_threshold_sd)
            frequent.append(now)
        gated.append(replace(week, features=features, accepted=not reason, reason=reason))
    return gated


def rejection(week: Week, limits: Completeness) -> str | None:
    """Why a week is too incomplete for weekly features, or None if it is accepted."""
    if week.gdur >= 1:
        return "nothing was recorded"
    reasons = []
    if week.gdur > limits.max_gdur:
        reasons.append(f"gaps cover {week.gdur:.1%} of the week (gdur above {limits.max_gdur:g})")
    if week.gdist is None:
        reasons.append(f"gaps hide {_missed_km(week):,.1f} km and no travel was recorded (gdist has no value)")
    elif week.gdist > limits.max_gdist:
        missed_km, recorded_km = _missed_km(week), week.features["distance_m"] / 1000
        reasons.append(
            f"gaps hide {missed_km:,.1f} km against {recorded_km:,.1f} km recorded (gdist above {limits.max_gdist:g})"
        )
    return "; ".join(reasons) or None


def _missed_km(week: Week) -> float:
    return sum(day.missed_m for day in week.days) / 1000
