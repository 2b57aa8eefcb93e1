"""What a place is for, from time of day, dwell and regularity so far."""

from collections.abc import Sequence
from dataclasses import replace

from mobsim.engine.diary.segment import FoundStay
from mobsim.engine.state import KnownPlace
from mobsim.model.weeks import DAY_S, LocalWeek
from mobsim.settings.engine import Purposes

_HOUR_S = 3600
_NIGHT_END_S = 6 * _HOUR_S
_OFFICE_HOURS_S = (5 * _HOUR_S, 17 * _HOUR_S)  # when a working day begins
_SHIFT_S = 6 * _HOUR_S
_OFF_HOURS_WEIGHT = 0.3


def weigh(known: KnownPlace, stays: Sequence[FoundStay], week: LocalWeek, number: int, rules: Purposes) -> KnownPlace:
    """Add a week's activities at a place to its evidence."""
    fade = _fade(known, number, rules)
    home_s, work_s = known.home_s * fade, known.work_s * fade
    off_hours_visits, given = known.off_hours_visits, known.given_purpose
    for stay in stays:
        start_s, end_s = stay.started_at - week.start, stay.finished_at - week.start
        duration_s = end_s - start_s
        # All time counts, not only nights: a night worker sleeps by day.
        home_s += duration_s + _night_until(end_s) - _night_until(start_s)
        in_office_hours = start_s < 5 * DAY_S and _OFFICE_HOURS_S[0] <= start_s % DAY_S < _OFFICE_HOURS_S[1]
        off_hours_visits += not in_office_hours
        if rules.min_work_visit_s <= duration_s <= rules.max_work_visit_s and not stay.continues:
            weight = 1 if in_office_hours else _OFF_HOURS_WEIGHT * (1 + (duration_s >= _SHIFT_S))
            work_s += duration_s * weight
        given = stay.purpose or given
    return replace(
        known, seen_in=number, home_s=home_s, work_s=work_s, off_hours_visits=off_hours_visits, given_purpose=given
    )


def home_and_work(rivals: Sequence[KnownPlace], number: int, rules: Purposes) -> tuple[int, int | None]:
    """The ids of home and work. A place that the source gave a purpose is ranked by that first."""

    def rank(known: KnownPlace, purpose: str, evidence_s: float) -> tuple[bool, float]:
        return known.given_purpose == purpose, evidence_s * _fade(known, number, rules)

    home = max(rivals, key=lambda known: rank(known, "home", known.home_s))
    workplaces = [
        known
        for known in rivals
        if known is not home
        and (
            known.given_purpose == "work"
            or known.place.purpose == "work"
            or (known.work_s >= rules.min_work_s and known.visits > 1)
        )
    ]
    work = max(workplaces, key=lambda known: rank(known, "work", known.work_s), default=None)
    return home.place.id, work.place.id if work else None


def purpose_of(known: KnownPlace, home_id: int | None, work_id: int | None, rules: Purposes) -> str:
    if known.given_purpose:
        return known.given_purpose
    if known.place.id == home_id:
        return "home"
    if known.place.id == work_id:
        return "work"
    dwell_s = known.total_s / known.visits
    if dwell_s < rules.max_errand_s:
        return "errand"
    mostly_off_hours = 2 * known.off_hours_visits >= known.visits
    return "leisure" if dwell_s < (_SHIFT_S if mostly_off_hours else _SHIFT_S / 2) else "other"


def _fade(known: KnownPlace, number: int, rules: Purposes) -> float:
    return float(0.5 ** ((number - known.seen_in) / rules.half_life_weeks))


def _night_until(week_s: float) -> float:
    days, clock_s = divmod(week_s, DAY_S)
    return days * _NIGHT_END_S + min(clock_s, _NIGHT_END_S)
