"""Naming a change, and putting its evidence into a sentence."""

from typing import NamedTuple

import numpy as np

from mobsim.compiled import Floats
from mobsim.detectors.adaptive.away import Spell
from mobsim.detectors.adaptive.record import KNOWN_MODES, Record, home_and_work
from mobsim.detectors.adaptive.shift import Shift
from mobsim.vocabulary import WEEKDAYS

_WELL_OBSERVED_H = 6  # the most that a day may lack, to be counted in a sentence
_GONE = 0.35  # a place that keeps less of its time has been left
_NEXT_DOOR_KM = 0.15
_WORKING_DAY_H, _FULL_DAY_H = 3, 6
_VERBS = {"walk": "Walked", "bike": "Cycled", "ebike": "Rode an e-bike", "car": "Drove", "ecar": "Drove an electric car"}


class Meaning(NamedTuple):
    kind: str
    explanation: str


class _Life(NamedTuple):
    """The well-observed days on one side of the onset."""

    weekdays: Floats
    hours: Floats  # by day and place
    mode_km: Floats
    trips_a_week: float
    km_a_week: float

    def daily_h(self) -> Floats:
        return np.asarray(self.hours.mean(axis=0))

    def visits(self, place: int, least_h: float = 0) -> int:
        return int(np.count_nonzero(self.hours[:, place] > least_h))

    def days_a_week(self, place: int, least_h: float = 0) -> float:
        return 7 * self.visits(place, least_h) / len(self.hours)

    def stay_h(self, place: int) -> float:
        return float(self.hours[:, place].sum()) / max(1, self.visits(place))


def _life(record: Record, weeks: slice) -> _Life:
    seen = record.observed_h[weeks] > 0
    well_seen = seen & (record.unseen_h[weeks] <= _WELL_OBSERVED_H)
    days = well_seen if 3 * well_seen.sum() >= seen.sum() else seen
    trips, km = (7 * float(values[weeks][days].mean()) for values in (record.trips, record.km))
    return _Life(np.nonzero(days)[1], record.hours[weeks][days], record.mode_km[weeks][days], trips, km)


def interpret(record: Record, shift: Shift) -> Meaning:
    """A move or a new job also changes modes and distances, so the weightiest cause that fits is named."""
    before, after = _life(record, slice(shift.onset)), _life(record, slice(shift.onset, None))
    home, work = home_and_work(record.hours[: shift.onset])
    if meaning := _new_home(record, before, after, home) or _new_work(record, before, after, home, work, shift):
        return meaning
    if shift.topic in ("commute", "mode"):
        return _new_mode(record, before, after, work, shift.topic == "commute")
    if shift.topic == "volume":
        more = (after.trips_a_week > before.trips_a_week, after.km_a_week > before.km_a_week)[shift.subject]
        return Meaning(
            "travel_volume",
            f"Travelled {'more' if more else 'less'}: {after.trips_a_week:.0f} trips and {after.km_a_week:.0f} km "
            f"a week, against {before.trips_a_week:.0f} trips and {before.km_a_week:.0f} km before.",
        )
    if shift.topic == "place":
        return _new_routine(record, before, after, shift.subject, work)
    gains = after.daily_h() - before.daily_h()
    rose, fell = int(gains.argmax()), int(gains.argmin())
    return Meaning(
        "other",
        f"Time moved between places: {_hours(record, rose, before, after)}; {_hours(record, fell, before, after)}.",
    )


def interpret_spell(record: Record, spell: Spell, settled_weeks: int, stays_on: bool) -> Meaning:
    """A long spell away is a holiday, unless it has the shape of a working life or goes on and on."""
    home, work = home_and_work(record.hours[:settled_weeks])
    days = np.arange(spell.first, spell.last + 1)
    hours, km = record.hours.reshape(-1, len(record.places))[days], record.km_from(home)
    base = int((hours.sum(axis=0) * (km > km.min())).argmax())
    full_days = hours >= _FULL_DAY_H
    full_days[:, [base, home]] = False
    on_weekdays = full_days[days % 7 < 5].sum(axis=0) * ~full_days[days % 7 >= 5].any(axis=0)
    away = f"{km[base]:,.0f} km from {record.places[home].title}"
    if stays_on:
        return Meaning("relocation", f"Has not come back: {len(days)} days by now, {away}.")
    if work is not None and not spell.is_over and on_weekdays.max() >= 4:
        job = _title(record, int(on_weekdays.argmax()), work)
        return Meaning("relocation", f"Lived {away} for {len(days)} days, with {on_weekdays.max()} full days at {job}.")
    so_far, lodging = "" if spell.is_over else " so far", _title(record, base, home)
    return Meaning("holiday", f"Away for {len(days)} days{so_far}, mostly at {lodging}, {away}.")


def _new_home(record: Record, before: _Life, after: _Life, home: int) -> Meaning | None:
    old_h, new_h = before.daily_h(), after.daily_h()
    new = int((new_h - old_h).argmax())
    km = record.km_from(home)[new]
    if new_h[home] > _GONE * old_h[home] or old_h[new] > _GONE * new_h[new] or km < _NEXT_DOOR_KM:
        return None
    return Meaning(
        "relocation",
        f"Spent {new_h[new]:.0f} h a day at {_title(record, new, home)}, {km:.1f} km from {record.places[home].title}, "
        f"where time fell from {old_h[home]:.0f} to {new_h[home]:.0f} h a day.",
    )


def _new_work(record: Record, before: _Life, after: _Life, home: int, work: int | None, shift: Shift) -> Meaning | None:
    gains = after.daily_h() - before.daily_h()
    home_gain, gains[home] = gains[home], 0
    new = int(gains.argmax())
    is_job = after.stay_h(new) >= _WORKING_DAY_H and before.days_a_week(new) < _GONE * after.days_a_week(new)
    if work is None:
        if is_job and after.days_a_week(new, _FULL_DAY_H) >= 2.5:
            return Meaning("job_change", f"{_visits(record, new, before, after)}, for {after.stay_h(new):.0f} h each.")
        return None
    old_days, new_days = before.days_a_week(work, 1), after.days_a_week(work, 1)
    if is_job and gains[new] > -gains[work] / 2 and new_days < old_days / 2:
        return Meaning(
            "job_change",
            f"Spent {after.stay_h(new):.0f} h at {_title(record, new, work)} on {after.visits(new)} of "
            f"{len(after.hours)} days, {record.km_from(work)[new]:.1f} km from {record.places[work].title}, "
            f"where days fell from {old_days:.1f} to {new_days:.1f} a week.",
        )
    # Where the alarm came from elsewhere, a few days off must not take the credit.
    kept = 0.9 if (shift.topic, shift.subject) == ("place", work) else 0.3 if shift.topic == "commute" else 0.65
    if new_days < kept * old_days and home_gain > -gains[work] / 3 and old_days >= 2.3:
        return Meaning(
            "remote_work",
            f"Went to {record.places[work].title} on {new_days:.1f} days a week, down from {old_days:.1f}; "
            f"{_hours(record, home, before, after)}.",
        )
    return None


def _new_mode(record: Record, before: _Life, after: _Life, work: int | None, commuting: bool) -> Meaning:
    days = []
    for life in (before, after):
        counted = life.mode_km.any(axis=1)
        if work is not None:
            counted &= (life.hours[:, work] > 0) == commuting
        days.append(np.bincount(life.mode_km[counted].argmax(axis=1), minlength=len(KNOWN_MODES)))
    old_km, new_km = (7 * life.mode_km.mean(axis=0) for life in (before, after))
    gains = days[1] / max(1, days[1].sum()) - days[0] / max(1, days[0].sum())
    if gains.max() < 0.2:  # the day's main mode is the same; a part of the way changed
        rose, fell = int((new_km - old_km).argmax()), int((new_km - old_km).argmin())
        lead = f"{KNOWN_MODES[rose].title()} distance went from {old_km[rose]:.0f} to {new_km[rose]:.0f} km a week"
    else:
        rose, fell = int(gains.argmax()), int(gains.argmin())
        verb = _VERBS.get(KNOWN_MODES[rose], f"Took the {KNOWN_MODES[rose]}")
        where = f" to {record.places[work].title}" if commuting and work is not None else ""
        which = "days" if commuting else "days with travel" if work is None else "days off"
        lead = f"{verb}{where} on {days[1][rose]} of {days[1].sum()} {which}, up from {days[0][rose]} in {days[0].sum()}"
    moved = "fell" if new_km[fell] < old_km[fell] else "went"
    return Meaning(
        "mode_shift",
        f"{lead}; {KNOWN_MODES[fell]} distance {moved} from {old_km[fell]:.0f} to {new_km[fell]:.0f} km a week.",
    )


def _new_routine(record: Record, before: _Life, after: _Life, place: int, work: int | None) -> Meaning:
    rose = after.days_a_week(place) > before.days_a_week(place)
    life = after if rose else before
    visits, chances = (np.bincount(days, minlength=7) for days in (life.weekdays[life.hours[:, place] > 0], life.weekdays))
    usual = " ".join(day for day, is_usual in zip(WEEKDAYS, 2 * visits > chances, strict=True) if is_usual)
    when = f"; {'mostly' if rose else 'it used to be'} on {usual}" if usual else ""
    kind = "dropped_routine" if not rose else "other" if place == work else "new_routine"
    return Meaning(kind, f"{_visits(record, place, before, after)}{when}.")


def _visits(record: Record, place: int, before: _Life, after: _Life) -> str:
    way = "up" if after.days_a_week(place) > before.days_a_week(place) else "down"
    return (
        f"Went to {record.places[place].title} on {after.visits(place)} of {len(after.hours)} days, "
        f"{way} from {before.visits(place)} in {len(before.hours)}"
    )


def _hours(record: Record, place: int, before: _Life, after: _Life) -> str:
    old, new = 7 * before.daily_h()[place], 7 * after.daily_h()[place]
    return f"time at {record.places[place].title} {'rose' if new > old else 'fell'} from {old:.0f} to {new:.0f} h a week"


def _title(record: Record, place: int, former: int) -> str:
    """A place's title, told apart from the one it replaces: both may have been called Home."""
    title = record.places[place].title
    return f"a new {title}" if title == record.places[former].title else title
