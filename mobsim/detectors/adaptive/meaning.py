"""Naming a change, and putting its evidence into a sentence."""

from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive.anchors import WORKING_DAY_H, Anchors, find_anchors
from mobsim.detectors.adaptive.away import Spell
from mobsim.detectors.adaptive.record import KNOWN_MODES, Record
from mobsim.detectors.adaptive.shift import TINY, Shift
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.support.compiled import Floats, Ints

_WELL_OBSERVED_H = 6  # the most that a day may lack, to be counted in a sentence
_GONE = 0.35  # a place that keeps less of its time has been left
_NEXT_DOOR_KM = 0.15
_CLEAR_GAIN = 0.25  # in the share of days by one mode
_LEAST_OFFICE_DAYS = 2.3  # a week; a place that is visited less is a routine, not a job
_FULL_DAY_H, _LONGEST_SHIFT_H, _NIGHT_AND_DAY_H = 6, 12, 14
_VERBS = {
    "walk": "Walked",
    "bike": "Cycled",
    "ebike": "Rode an e-bike",
    "car": "Drove",
    "ecar": "Drove an electric car",
}


class Meaning(NamedTuple):
    kind: str
    explanation: str
    trend: str = ""  # tells a further step of a gradual change from a new change of the same kind


class _Life:
    """The well-observed days on one side of the onset."""

    def __init__(self, record: Record, weeks: slice) -> None:
        seen = np.zeros(record.observed_h.shape, bool)
        seen[weeks] = record.observed_h[weeks] > 0
        well_seen = seen & (record.unseen_h <= _WELL_OBSERVED_H)
        days = well_seen if 3 * well_seen.sum() >= seen.sum() else seen
        self.weekdays = np.nonzero(days)[1]
        self.hours, self.mode_km = record.hours[days], record.mode_km[days]
        self._log_speed, self._departure_h = record.log_speed[days], record.departure_h[days]
        recorded_days = max(float(days.sum() - record.unseen_h[days].sum() / 24), TINY)
        self.daily_h: Floats = self.hours.sum(axis=0) / recorded_days
        self.trips_a_week, self.km_a_week = (7 * sums[days].sum() / recorded_days for sums in (record.trips, record.km))

    def visits(self, place: int | list[int], least_h: float = 0) -> int:
        """Days with more than `least_h` at the place, or at these places together."""
        return int(np.count_nonzero(self.hours[:, np.atleast_1d(place)].sum(axis=1) > least_h))

    def days_a_week(self, place: int | list[int], least_h: float = 0) -> float:
        return 7 * self.visits(place, least_h) / max(1, len(self.hours))

    def stay_h(self, place: int) -> float:
        return float(self.hours[:, place].sum()) / max(1, self.visits(place))

    def main_modes(self, place: int | None) -> Ints:
        """How many days had each mode as their main one, among those with a visit to the place."""
        counted = self.mode_km.any(axis=1) & (True if place is None else self.hours[:, place] > 0)
        return np.bincount(self.mode_km[counted].argmax(axis=1), minlength=len(KNOWN_MODES))

    def departure(self, place: int) -> str:
        clock_h = self._departure_h[(self.hours[:, place] > 0) & (self._departure_h > 0)]
        minutes = round(12 * float(np.median(clock_h))) * 5 if len(clock_h) else 0
        return f"{minutes // 60:02}:{minutes % 60:02}"

    def speed_kmh(self, place: int) -> float:
        counted = self.mode_km.any(axis=1) & (self.hours[:, place] > 0)
        return 3.6 * float(np.exp(self._log_speed[counted].sum() / max(1, counted.sum())))


def interpret(record: Record, shift: Shift) -> Meaning:
    """A move or a new job also changes modes and distances, so the weightiest cause that fits is named."""
    before, after = _Life(record, slice(shift.onset)), _Life(record, slice(shift.onset, None))
    home, work, _ = anchors = find_anchors(record, shift.onset)
    meaning = _new_home(record, before, after, home) or _new_work(record, before, after, anchors, shift)
    if not after.km_a_week:
        sentence = f"Made no trip in {len(after.hours)} days, against {before.trips_a_week:.0f} a week before"
        return Meaning(meaning.kind if meaning else "travel_volume", f"{sentence}, or left the phone behind.")
    if meaning:
        return meaning
    if shift.topic in ("commute", "mode", "ride", "pace"):
        return _new_mode(record, before, after, work, shift)
    if shift.topic == "hours" and work is not None:
        old, new = (life.departure(work) for life in (before, after))
        sentence = f"Set out at about {new} on days at {record.places[work].title}, against {old} before."
        return Meaning("other", sentence, "earlier" if new < old else "later")
    if shift.topic == "volume":
        return _new_volume(before, after)
    if shift.topic in ("work", "place"):
        return _new_routine(record, before, after, shift.subject, work)
    gains = np.sqrt(after.daily_h) - np.sqrt(before.daily_h)
    moved = sorted((int(gains.argmax()), int(gains.argmin())), key=lambda place: -abs(gains[place]))
    titles = [record.places[place].title if before.visits(place) else _new_title(record, place) for place in moved]
    titles[1] = "another place" if titles[0] == titles[1] else titles[1]
    first, second = (_hours(title, place, before, after) for title, place in zip(titles, moved, strict=True))
    return Meaning("other", f"Spent time differently: {first}; {second}.")


def interpret_spell(record: Record, spell: Spell, settled_weeks: int, stays_on: bool) -> Meaning | None:
    """A long spell away is a holiday, unless it is a working life or goes on and on. None: next week will tell."""
    home, work, _ = find_anchors(record, settled_weeks)
    hours, km = record.hours.reshape(-1, len(record.places))[spell.first : spell.last + 1], record.km_from(home)
    base = int(np.where(np.arange(len(km)) == home, 0, hours.sum(axis=0)).argmax())
    days, away = len(hours), f"{km[base]:,.0f} km from {record.places[home].title}"
    if stays_on:
        return Meaning("relocation", f"Has not come back for {days} days, and lives {away}.")
    if work is not None and not spell.is_over:
        # A workplace takes full days, and unlike a second hotel it is left for the same bed each time.
        full_days = ((hours >= _FULL_DAY_H) & (hours <= _LONGEST_SHIFT_H) & (hours[:, [base]] > 0)).sum(axis=0)
        full_days[[base, home]] = 0
        if (worked := int(full_days.max())) >= max(4, 0.4 * days):
            return Meaning("relocation", f"Lived {away} for {days} days, {worked} of them working days at one place.")
        if worked >= 2 and spell.onset == len(record.labels) - 1:
            return None
    so_far, name = "" if spell.is_over else " so far", record.places[base].name
    return Meaning("holiday", f"Away for {days} days{so_far}, mostly {f'at {name}, ' if name else ''}{away}.")


def _new_home(record: Record, before: _Life, after: _Life, home: int) -> Meaning | None:
    old_h, new_h = before.daily_h, after.daily_h
    new = int((new_h - old_h).argmax())
    km = record.km_from(home)[new]
    if new_h[home] > _GONE * old_h[home] or old_h[new] > _GONE * new_h[new] or km < _NEXT_DOOR_KM:
        return None
    return Meaning(
        "relocation",
        f"Spent {new_h[new]:.0f} h a day at {_new_title(record, new)}, {km:.1f} km from {record.places[home].title}, "
        f"where time fell from {old_h[home]:.0f} to {new_h[home]:.0f} h a day.",
    )


def _new_work(record: Record, before: _Life, after: _Life, anchors: Anchors, shift: Shift) -> Meaning | None:
    home, work, workplaces = anchors
    gains = after.daily_h - before.daily_h
    home_gain, gains[home] = gains[home], 0
    new = int(gains.argmax())
    is_new = before.days_a_week(new) < _GONE * after.days_a_week(new)
    is_job = is_new and WORKING_DAY_H <= after.stay_h(new) <= _NIGHT_AND_DAY_H
    if work is None:
        if is_job and after.days_a_week(new, _FULL_DAY_H) >= _LEAST_OFFICE_DAYS:
            return Meaning("job_change", f"{_visits(record, new, before, after)}, for {after.stay_h(new):.0f} h each.")
        return None
    old_days, new_days = before.days_a_week(work, 1), after.days_a_week(work, 1)
    if is_job and gains[new] > -gains[work] / 2 and new_days < old_days / 2:
        return Meaning(
            "job_change",
            f"Spent {after.stay_h(new):.0f} h at {_new_title(record, new)} on {after.visits(new)} of "
            f"{len(after.hours)} days, {record.km_from(work)[new]:.1f} km from {record.places[work].title}, "
            f"where days fell from {old_days:.1f} to {new_days:.1f} a week.",
        )
    # Where the alarm came from elsewhere, a few days off must not take the credit.
    kept = 0.9 if shift.topic == "work" else 0.3 if shift.topic in ("commute", "pace", "hours") else 0.65
    if shift.topic in ("mode", "ride") and _mode_gains(before, after, work).max() >= 2 * _CLEAR_GAIN:
        return None
    old_days, new_days = (life.days_a_week(workplaces, 1) for life in (before, after))
    freed_h = -gains[workplaces].sum()
    went_elsewhere = gains[new] > freed_h / 2 and after.days_a_week(new) > 0.7 * (old_days - new_days)
    went_home = home_gain > freed_h / 3 or (shift.topic == "work" and not went_elsewhere)
    if new_days < kept * old_days and went_home and old_days >= _LEAST_OFFICE_DAYS:
        where = " or ".join(record.places[place].title for place in workplaces)
        at_home = f"; {_hours(record.places[home].title, home, before, after)}" if 7 * home_gain > 1 else ""
        sentence = f"Went to {where} on {new_days:.1f} days a week, down from {old_days:.1f}{at_home}."
        return Meaning("remote_work", sentence, "fewer days")
    return None


def _mode_gains(before: _Life, after: _Life, place: int | None) -> Floats:
    old, new = before.main_modes(place), after.main_modes(place)
    return np.asarray(new / max(1, new.sum()) - old / max(1, old.sum()))


def _new_mode(record: Record, before: _Life, after: _Life, work: int | None, shift: Shift) -> Meaning:
    old_km, new_km = (7 * life.mode_km.mean(axis=0) for life in (before, after))
    for place in dict.fromkeys((work, None)):  # the way to work if it shows the change, or else all travel
        old, new = before.main_modes(place), after.main_modes(place)
        gains = _mode_gains(before, after, place)
        if gains.max() >= _CLEAR_GAIN:
            rose, fell = int(gains.argmax()), int(gains.argmin())
            verb = _VERBS.get(KNOWN_MODES[rose], f"Took the {KNOWN_MODES[rose]}")
            where, days = ("", "days out") if place is None else (f" to {record.places[place].title}", "days")
            lead = f"{verb}{where} on {new[rose]} of {new.sum()} {days}, up from {old[rose]} in {old.sum()}"
            break
    else:
        if shift.topic == "pace" and work is not None:
            old_kmh, new_kmh = before.speed_kmh(work), after.speed_kmh(work)
            text = (
                f"Travelled at {new_kmh:.0f} km/h on days at {record.places[work].title}, against {old_kmh:.0f} before."
            )
            return Meaning("mode_shift", text, "faster" if new_kmh > old_kmh else "slower")
        rose, fell = int((new_km - old_km).argmax()), int((new_km - old_km).argmin())
        lead = f"{KNOWN_MODES[rose].title()} distance went from {old_km[rose]:.0f} to {new_km[rose]:.0f} km a week"
    if new_km[fell] < 0.9 * old_km[fell] - 1:
        lead += f"; {KNOWN_MODES[fell]} distance fell from {old_km[fell]:.0f} to {new_km[fell]:.0f} km a week"
    trend = f"less {KNOWN_MODES[fell]}" if old_km[fell] else f"more {KNOWN_MODES[rose]}"
    return Meaning("mode_shift", f"{lead}.", trend)


def _new_volume(before: _Life, after: _Life) -> Meaning:
    trips, km = np.log1p([after.trips_a_week, after.km_a_week]) - np.log1p([before.trips_a_week, before.km_a_week])
    if abs(km) > 2 * abs(trips):
        lead, trend = ("Travelled farther", "more") if km > 0 else ("Travelled less far", "less")
    else:
        lead, trend = ("Made more trips", "more") if trips > 0 else ("Made fewer trips", "less")
    new, old = (f"{life.trips_a_week:.0f} trips and {life.km_a_week:.0f} km" for life in (after, before))
    return Meaning("travel_volume", f"{lead}: {new} a week, against {old} before.", trend)


def _new_routine(record: Record, before: _Life, after: _Life, place: int, work: int | None) -> Meaning:
    rose = after.days_a_week(place) > before.days_a_week(place)
    life = after if rose else before
    visits, chances = (
        np.bincount(days, minlength=7) for days in (life.weekdays[life.hours[:, place] > 0], life.weekdays)
    )
    usual = " ".join(day for day, is_usual in zip(WEEKDAYS, 2 * visits > chances, strict=True) if is_usual)
    when = f"; {'mostly' if rose else 'it used to be'} on {usual}" if 0 < len(usual.split()) < 6 else ""
    kind = "dropped_routine" if not rose else "other" if place == work else "new_routine"
    return Meaning(kind, f"{_visits(record, place, before, after)}{when}.")


def _visits(record: Record, place: int, before: _Life, after: _Life) -> str:
    way = "up" if after.days_a_week(place) > before.days_a_week(place) else "down"
    return (
        f"Went to {record.places[place].title} on {after.visits(place)} of {len(after.hours)} days, "
        f"{way} from {before.visits(place)} in {len(before.hours)}"
    )


def _hours(title: str, place: int, before: _Life, after: _Life) -> str:
    old, new = 7 * before.daily_h[place], 7 * after.daily_h[place]
    return f"time at {title} {'rose' if new > old else 'fell'} from {old:.0f} to {new:.0f} h a week"


def _new_title(record: Record, place: int) -> str:
    """The place that it replaces is still called Home or Work, and this one may be already."""
    new = record.places[place]
    return "a new place" if not new.name and new.purpose in ("home", "work") else new.title
