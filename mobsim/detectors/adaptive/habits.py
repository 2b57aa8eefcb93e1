"""A person's habits as things done or not done each day: going to a place, or going by a mode."""

from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive.anchors import Anchors
from mobsim.detectors.adaptive.record import KNOWN_MODES, Record
from mobsim.detectors.adaptive.shift import TINY, Topic
from mobsim.model.vocabulary import PUBLIC_MODES
from mobsim.support.compiled import Flags, Floats

_MOST_PLACES = 10
_FEWEST_DAYS = 4
_MAIN_MODE_SHARE = 0.4  # of a day's distance; a mode with less counts in part
_HIDES_OUTINGS_H = 8
_OTHER_PACE = float(np.log(1.4))
_OTHER_HOURS_H = 2
# Each mode, and public transport as one: a ride is often taken for another kind of ride.
_IS_RIDE = np.array([*(mode in PUBLIC_MODES for mode in KNOWN_MODES), False])
_MODE_GROUPS = np.column_stack([np.eye(len(KNOWN_MODES)), _IS_RIDE[:-1]])


class Habits(NamedTuple):
    """Arrays are by week, weekday and habit."""

    names: list[tuple[Topic, int]]
    done: Floats  # from 0 to 1
    weight: Floats  # how well the day could have shown it; the same whether it was done or not


def read_habits(record: Record, anchors: Anchors) -> Habits:
    work_h = record.hours[..., anchors.workplaces].sum(axis=2)
    parts = [_places(record, anchors, work_h), *_modes(record, work_h > 0), *_hours(record, anchors.work)]
    return Habits(
        [name for part in parts for name in part.names],
        np.concatenate([part.done for part in parts], axis=2),
        np.concatenate([part.weight for part in parts], axis=2) * (record.observed_h > 0)[..., None],
    )


def _places(record: Record, anchors: Anchors, work_h: Floats) -> Habits:
    """A gap as long as the usual visit could hide one. A day at any workplace is a day at work."""
    days, work = (record.hours > 0).sum(axis=(0, 1)), anchors.work
    days[anchors.home] = 0
    places = np.argsort(-days, kind="stable")[: min(_MOST_PLACES, np.count_nonzero(days >= _FEWEST_DAYS))]
    hours = np.where(places == work, work_h[..., None], record.hours[..., places])
    usual_h = hours.sum(axis=(0, 1)) / np.count_nonzero(hours, axis=(0, 1))
    # A day with no trip may be a phone left at home. Only for work is staying in the very thing to look for.
    went_out = (record.km[..., None] > 0) | (places == work)
    return Habits(
        [("work" if place == work else "place", place) for place in places.tolist()],
        np.minimum(hours / (usual_h / 3), 1),
        np.maximum(1 - record.unseen_h[..., None] / np.maximum(usual_h, 1), 0) * went_out,
    )


def _modes(record: Record, at_work: Flags) -> list[Habits]:
    known_km = record.mode_km.sum(axis=2)
    done = np.minimum(record.mode_km @ _MODE_GROUPS / np.maximum(_MAIN_MODE_SHARE * known_km, TINY)[..., None], 1)
    is_used = done.sum(axis=(0, 1)) >= _FEWEST_DAYS / 2
    if not is_used.any():
        return []
    could_tell = np.minimum(1.5 * known_km / np.maximum(record.km, 1), 1)
    # A trip to work that was seen is evidence even on a day with gaps; a day without one may be hiding it.
    any_day = could_tell * np.maximum(1 - record.unseen_h / _HIDES_OUTINGS_H, at_work)
    commute = could_tell * at_work

    def by_mode(topic: Topic, weight: Floats) -> Habits:
        names: list[tuple[Topic, int]] = [("ride" if is_ride else topic, 0) for is_ride in _IS_RIDE[is_used]]
        return Habits(names, done[..., is_used], weight[..., None].repeat(len(names), 2))

    habits = [by_mode("mode", any_day), *([by_mode("commute", commute)] if at_work.any() else [])]
    # Speed shows a new way to work even where both ways are given the same mode.
    return habits + _unusual("pace", record.log_speed, commute, _OTHER_PACE)


def _hours(record: Record, work: int | None) -> list[Habits]:
    if work is None:
        return []
    could_see = (record.hours[..., work] > 0) & (record.departure_h > 0) & (record.unseen_h < _OTHER_HOURS_H)
    return _unusual("hours", record.departure_h, could_see.astype(float), _OTHER_HOURS_H)


def _unusual(topic: Topic, values: Floats, weight: Floats, step: float) -> list[Habits]:
    """Two habits: being `step` below the person's median, and being as far above it."""
    if not len(known := np.sort(values[weight > 0.9])):
        return []
    done = np.clip((values - known[len(known) // 2])[..., None] * [-2 / step, 2 / step] - 1, 0, 1)
    return [Habits([(topic, 0)] * 2, done, weight[..., None].repeat(2, 2))]
