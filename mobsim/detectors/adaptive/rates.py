"""Has the rate of a habit changed? The evidence is a beta-binomial Bayes factor on days."""

import math
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive.habits import Habits
from mobsim.detectors.adaptive.shift import (
    ODD_WEEK,
    TINY,
    Shift,
    Topic,
    discount_odd_weeks,
    first_moving_week,
    lacking_weeks,
    splits,
)
from mobsim.detectors.protocol import HISTORY_WEEKS
from mobsim.support.compiled import Flags, Floats


class _Expectation(NamedTuple):
    """What is believed of a topic before any day is seen."""

    if_fell: float  # log odds added to a fall
    if_rose: float
    least_part: float  # a real change moves the rate by this part of the higher one
    least_step: float  # and by this share of all days


# A person has one workplace and few modes, but many places that could catch on by chance.
_EXPECTATIONS: dict[Topic, _Expectation] = {
    "work": _Expectation(2.1, -0.5, 0.35, 0),
    "commute": _Expectation(1.7, 1.9, 0, 0.38),
    "mode": _Expectation(1.0, 1.2, 0, 0.34),
    "ride": _Expectation(0.5, 0.5, 0, 0.5),
    "pace": _Expectation(0, 0, 0, 0.44),
    "hours": _Expectation(-1, 0, 0.5, 0.35),
    "place": _Expectation(-0.6, -1.3, 0.85, 0),
}
_TOO_SMALL = -3.0  # log odds added to a smaller move, however sure: it must last for longer
_WINDOWS = (2, 3, 4, 6, 8)
_KNOWN_WEEKS = 5  # each week that the baseline lacks costs one in log odds: it may itself have been the odd spell
_HASTE = np.array([1.5, 1, 1, 1, 1])  # by window: two weeks must show a larger step
_FLUKE_WEEKS = 1.5  # after a baseline of this length a step would have to be twice as large
_LOOKING_BACK = np.array([0, 0, -1.0, -1.5, -1.5])  # by window: what shows so late has had many chances already
_ODD_NOVELTY = 3.2  # takes the place of `ODD_WEEK`: chance seldom brings what the person never did
_NEVER, _NEVER_IN_DAYS = 0.01, 20  # the rate and the number of days that make something a novelty
_WEEKDAY_CHANGES = 0.4  # the chance that a change of weekdays touches a given one
_USED_WEEKDAY = 0.15  # a weekday with a lower rate is no part of the habit
_ALIKE_DAYS = 8  # how firmly a weekday is taken to be like the habit's other weekdays
_GIVEN_UP, _MOST_RELIABLE = 0.03, 0.9  # rates on a weekday
_INDEPENDENT_WEEKS = 4  # how firmly days are taken to be independent before the person is known

# The beta prior is U-shaped, since people mostly do a thing on a given day or do not. Counts go by eighths of a day.
_PRIOR, _STEPS = 0.4, 8
_LOG_RISING, _LOG_RISING_TOTAL = (
    np.array([math.lgamma(start + step / _STEPS) - math.lgamma(start) for step in range(7 * HISTORY_WEEKS * _STEPS)])
    for start in (_PRIOR, 2 * _PRIOR)
)


def shifts_of_habits(habits: Habits) -> list[Shift]:
    """The strongest shift of each topic that has one."""
    weeks, _, count = habits.done.shape
    onsets, sides = splits(weeks, _WINDOWS, least_before=3)
    if not (onsets and count):
        return []
    yes = habits.done * habits.weight
    days = np.array([yes, habits.weight - yes]).reshape(2, 1, weeks, -1)
    counts = (sides @ days).reshape(2, 2, len(onsets), 7, count)  # by outcome, side, onset, weekday and habit
    totals = counts.sum(axis=3)
    before, after = totals[0] / np.maximum(totals.sum(axis=0), TINY)
    if_fell, if_rose, least_part, least_step = np.array([_EXPECTATIONS[topic] for topic, _ in habits.names]).T
    doubt = _HASTE[: len(onsets), None] * (1 + _FLUKE_WEEKS / np.array(onsets)[:, None])
    is_small = np.abs(after - before) < least_step * doubt + least_part * np.maximum(before, after)
    prior = np.where(after > before, if_rose, if_fell) + _LOOKING_BACK[: len(onsets), None]
    prior -= lacking_weeks(weeks, onsets, _KNOWN_WEEKS)
    factors = _log_bayes_factors(counts, [i for i, (topic, _) in enumerate(habits.names) if topic == "work"])

    # Scrutiny only lowers evidence, so few candidates need it.
    best: dict[Topic, Shift] = {}
    hopes = factors + prior + _TOO_SMALL * is_small
    for hope, split, habit in sorted(
        ((hopes[at], *at) for at in zip(*np.nonzero(hopes > 1), strict=True)), reverse=True
    ):
        topic, subject = habits.names[habit]
        if hope > (leader := best[topic].evidence if topic in best else 0):
            dispersion, moves, odd_week = _scrutinise(yes[..., habit], habits.weight[..., habit], onsets[split])
            odd_week = ODD_WEEK if topic == "ride" else odd_week  # a ride never seen before may be a wrong label
            evidence = discount_odd_weeks(factors[split, habit] / dispersion + prior[split, habit], moves, odd_week)
            evidence += _TOO_SMALL * is_small[split, habit]
            if evidence > leader:
                best[topic] = Shift(float(evidence), onsets[split] + first_moving_week(moves), topic, subject)
    return list(best.values())


def _log_bayes_factors(counts: Floats, work: list[int]) -> Floats:
    """By onset and habit: the mean of three ways to change. Overall, on the habit's weekdays, or on some weekdays."""
    counts = np.concatenate([counts, counts.sum(axis=1, keepdims=True)], axis=1)  # a third side: both together
    is_used = counts[0, 2, 0] > _USED_WEEKDAY * counts[:, 2, 0].sum(axis=0)
    by_weekday = _log_marginal(counts)
    on_used = np.logaddexp(_log_marginal((counts * is_used).sum(axis=3)), (by_weekday * is_used).sum(axis=2))
    on_some = (1 - _WEEKDAY_CHANGES + _WEEKDAY_CHANGES * _factor(by_weekday)).prod(axis=1)
    overall = _factor(_log_marginal(counts.sum(axis=3)))
    factors = (overall + _factor(on_used - math.log(2)) + on_some) / 3
    for habit in work:  # only work is regular enough for this
        factors[:, habit] = 0.75 * factors[:, habit] + 0.25 * _weekdays_given_up(counts[..., habit], is_used[:, habit])
    return np.asarray(np.log(factors))


def _weekdays_given_up(counts: Floats, is_used: Flags) -> Floats:
    """The habit's weekdays tell of each other's rate, so a short baseline is enough to miss some of them."""
    (yes, new_yes, _), (no, new_no, _) = counts
    kept, skipped = ((days * is_used).sum(axis=1, keepdims=True) + 1 for days in (yes, no))
    rate = (yes + _ALIKE_DAYS * kept / (kept + skipped)) / (yes + no + _ALIKE_DAYS)
    rate = np.clip(rate, _GIVEN_UP, _MOST_RELIABLE)
    ratio = np.exp(new_yes * np.log(_GIVEN_UP / rate) + new_no * np.log((1 - _GIVEN_UP) / (1 - rate)))
    return np.asarray((1 + _WEEKDAY_CHANGES * is_used * (ratio - 1)).prod(axis=1))


def _log_marginal(counts: Floats) -> Floats:
    yes, no = (counts * _STEPS + 0.5).astype(np.intp)
    return np.asarray(_LOG_RISING.take(yes) + _LOG_RISING.take(no) - _LOG_RISING_TOTAL.take(yes + no))


def _factor(marginals: Floats) -> Floats:
    before, after, together = marginals
    return np.asarray(np.exp(before + after - together))


def _scrutinise(yes: Floats, weight: Floats, onset: int) -> tuple[float, Floats, float]:
    """How much more the person's weeks vary than their days explain, how far each new week moved, and its worth."""
    days, done = weight[:onset].sum(axis=0), yes[:onset].sum(axis=0)
    overall = done.sum() / max(days.sum(), TINY)
    rate = (done + overall / 10) / (days + 1 / 10)
    moves = yes.sum(axis=1) - weight @ rate
    squares = np.square(moves[:onset])
    expected = float(days @ (rate * (1 - rate)))
    prior = _INDEPENDENT_WEEKS * max(expected / onset, 0.25)
    dispersion = (squares.sum() - squares.max() + prior) / (expected * (1 - 1 / onset) + prior)  # one odd week is free
    return (
        max(1, dispersion),
        moves[onset:],
        _ODD_NOVELTY if overall < _NEVER and days.sum() >= _NEVER_IN_DAYS else ODD_WEEK,
    )
