"""The completeness gate."""

from mobsim.model.frames.week import Week
from mobsim.settings.engine import Completeness


def rejection(week: Week, limits: Completeness) -> str | None:
    """Why a week is too incomplete for weekly features, or None if it is accepted."""
    if week.gdur >= 1:
        return "nothing was recorded"
    reasons = []
    if week.gdur > limits.max_gdur:
        reasons.append(f"gaps cover {week.gdur:.1%} of the week (gdur above {limits.max_gdur:g})")
    missed_km = sum(day.missed_m for day in week.days) / 1000
    if week.gdist is None:
        reasons.append(f"gaps hide {missed_km:,.1f} km and no travel was recorded (gdist has no value)")
    elif week.gdist > limits.max_gdist:
        recorded_km = week.features["distance_m"] / 1000
        reasons.append(
            f"gaps hide {missed_km:,.1f} km against {recorded_km:,.1f} km recorded (gdist above {limits.max_gdist:g})"
        )
    return "; ".join(reasons) or None
