"""Has a habit changed: the share of days at one place, or by one mode?

The evidence is a beta-binomial Bayes factor for a new rate, on all days, on working days, or on some weekdays.
"""

import math
from typing import NamedTuple

import numpy as np

from mobsim.compiled import Floats
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.shift import Shift, discount_odd_weeks, splits
from mobsim.detectors.protocol import HISTORY_WEEKS

P = dict(odd=2.4, novel=3.4, minor=2.0, other=1.0, nu=4)
_WINDOWS = (2, 3, 4, 6, 8)
_MOST_PLACES = 10
_FEWEST_VISITS = 4
_MAIN_MODE_SHARE = 0.4  # of a day's distance; a mode with less counts in part
_WEEKDAY_CHANGES = 0.4  # the chance that a change of weekdays touches a given one

# The beta prior is U-shaped, since people mostly do a thing on a given day or do not. Counts go by eighths of a day.
_PRIOR, _STEPS = 0.4, 8
_LOG_RISING = np.array(
    [
        [math.lgamma(start + step / _STEPS) - math.lgamma(start) for step in range(7 * HISTORY_WEEKS * _STEPS + 3)]
        for start in (_PRIOR, 2 * _PRIOR)
    ]
)
_DAY_GROUPS = np.vstack([np.eye(7), [1] * 5 + [0] * 2, [1] * 7])


class Habits(NamedTuple):
    """Arrays are by week, weekday and habit."""

    names: list[tuple[str, int]]  # a shift's topic and subject
    done: Floats  # from 0 to 1
    weight: Floats  # how well the day could have shown it
    handicap: Floats  # by habit: the less likely a change is beforehand, the more evidence it needs


def read_habits(record: Record, home: int, work: int | None) -> Habits:
    visits = np.count_nonzero(record.hours, axis=(0, 1))
    visits[home] = 0
    places = np.argsort(-visits, kind="stable")[: min(_MOST_PLACES, np.count_nonzero(visits >= _FEWEST_VISITS))]
    hours, unseen_h = record.hours[..., places], record.unseen_h[..., None]
    usual_h = hours.sum(axis=(0, 1)) / visits[places]
    there = np.minimum(hours / (usual_h / 3), 1)
    # A gap as long as the usual visit could hide one. Days with and without a visit lose weight alike.
    recorded = (record.observed_h > 0)[..., None]
    could_see = np.maximum(1 - unseen_h / np.maximum(usual_h, 1), 0) * recorded

    known_km = record.mode_km.sum(axis=2, keepdims=True)
    by_mode = np.minimum(record.mode_km / np.maximum(_MAIN_MODE_SHARE * known_km, 1e-9), 1)
    modes = np.flatnonzero((by_mode * recorded).sum(axis=(0, 1)) >= 2)
    by_mode = by_mode[..., modes]
    could_tell = np.minimum(1.5 * known_km / np.maximum(record.km[..., None], 1), 1) * recorded
    # A trip to work that was seen is evidence even on a day with gaps; a day without one may be hiding it.
    at_work = 0.0 if work is None else record.hours[..., work, None] > 0
    each = np.ones(len(modes))
    weights = (could_tell * at_work * each, could_tell * (1 - at_work) * np.maximum(1 - unseen_h / 8, 0) * each)

    names = [("place", place) for place in places.tolist()]
    names += [(topic, mode) for topic in ("commute", "mode") for mode in modes.tolist()]
    handicap = [0 if place == work else P["minor"] for place in places.tolist()]
    handicap += [0] * len(modes) + [P["other"] * (work is not None)] * len(modes)
    return Habits(
        names,
        np.concatenate([there, by_mode, by_mode], axis=2),
        np.concatenate([could_see, *weights], axis=2),
        np.array(handicap),
    )


def test_habits(habits: Habits) -> list[Shift]:
    """The strongest shift at a place, and the strongest of mode."""
    weeks, _, count = habits.done.shape
    onsets, sides = splits(weeks, _WINDOWS)
    if not (onsets and count):
        return []
    yes = habits.done * habits.weight
    days = np.array([yes, habits.weight - yes]).reshape(2, 1, weeks, -1)
    counts = _DAY_GROUPS @ (sides @ days).reshape(2, 2, len(onsets), 7, count)  # by outcome, side, onset, group, habit
    steps = (counts * _STEPS + 0.5).astype(np.intp)
    apart, together = _log_marginal(steps), _log_marginal(steps[:, 0] + steps[:, 1])
    factors = np.exp(apart[0] + apart[1] - together)
    by_weekday = (1 - _WEEKDAY_CHANGES + _WEEKDAY_CHANGES * factors[:, :7]).prod(axis=1)
    evidence = np.log(0.4 * by_weekday + 0.4 * factors[:, 7] + 0.2 * factors[:, 8]) - habits.handicap

    # Scrutiny only lowers evidence, so few candidates need it.
    best: dict[bool, Shift] = {}
    for split, habit in sorted(np.argwhere(evidence > 0).tolist(), key=lambda pair: -evidence[pair[0], pair[1]]):
        topic, subject = habits.names[habit]
        leader = best.get(topic == "place")
        if leader is None or evidence[split, habit] > leader.evidence:
            raw = evidence[split, habit] + habits.handicap[habit]
            left = _scrutinise(raw, yes[..., habit], habits.weight[..., habit], onsets[split]) - habits.handicap[habit]
            if leader is None or left > leader.evidence:
                best[topic == "place"] = Shift(float(left), onsets[split], topic, subject)
    return list(best.values())


def _log_marginal(steps):
    yes, no = steps
    return _LOG_RISING[0].take(yes) + _LOG_RISING[0].take(no) - _LOG_RISING[1].take(yes + no)


def _scrutinise(evidence: float, yes: Floats, weight: Floats, onset: int) -> float:
    """Days are not independent: scale by how much more this person's weeks vary than their days explain."""
    days, done = weight[:onset].sum(axis=0), yes[:onset].sum(axis=0)
    overall = done.sum() / max(days.sum(), 1e-9)
    rate = (done + overall / 10) / (days + 1 / 10)
    moves = yes.sum(axis=1) - weight @ rate
    squares = np.square(moves[:onset])
    expected = float(days @ (rate * (1 - rate)))
    prior = P["nu"] * max(expected / onset, 0.25)
    dispersion = max(1, (squares.sum() - squares.max() + prior) / (expected * (1 - 1 / onset) + prior))
    is_novel = overall < 0.02
    return discount_odd_weeks(evidence / dispersion, moves[onset:], P["novel"] if is_novel else P["odd"])
