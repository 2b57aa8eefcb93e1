"""What the model of next week's visits sees: the posterior, faded rates, and how orderly the person is."""

import numpy as np

from mobsim.compiled import Floats
from mobsim.routines.bayes import arrival_spread_s
from mobsim.routines.calendars import AGE, Calendars, Sheet, windows
from mobsim.routines.candidates import Finding
from mobsim.routines.measures import share
from mobsim.routines.periods import WAIT, Posterior

FEATURES = (
    "expected",
    "due",
    "misses",
    "weekday_rate",
    "part_of_week_rate",
    "arrival_spread_s",
    "is_weekend",
    "regularity",
    "slow_rate",
    "fast_rate",
    "days_since_visit",
    "weeks_visited",
    "weeks_known",
    "orderliness",
    "activity_trend",
    "days_away",
)
_SLOW, _FAST = 0.5 ** (AGE / 5), 0.5 ** (AGE / 1.2)
_PLACE_RATE_WEEKS = 3.0  # the weight of a place's rate in that of one weekday
_DAILY_RATE = 0.8  # a place visited more often says nothing about the person


def features_of(sheet: Sheet, calendars: Calendars, posterior: Posterior, finding: Finding) -> Floats:
    """By weekday, row and feature."""
    visited, counted = calendars.visited, calendars.counted
    slow_hits, slow_tries, fast_hits, fast_tries = (
        np.einsum("dnw,w->dn", flags, weights) for weights in (_SLOW, _FAST) for flags in (visited, counted)
    )
    slow_rate = (slow_hits.sum(axis=0) + 0.1) / (slow_tries.sum(axis=0) + 1)
    fast_rate = (fast_hits.sum(axis=0) + slow_rate) / (fast_tries.sum(axis=0) + 1)
    part_hits, part_tries = (np.repeat(np.add.reduceat(x, [0, 5]), [5, 2], axis=0) for x in (slow_hits, slow_tries))
    part_rate = (part_hits + _PLACE_RATE_WEEKS * slow_rate) / (part_tries + _PLACE_RATE_WEEKS)
    weekday_rate = (slow_hits + _PLACE_RATE_WEEKS * part_rate) / (slow_tries + _PLACE_RATE_WEEKS)

    found = finding.candidates
    regular = np.where(found.chosen.any(axis=0), finding.regularity, posterior.regular / 2)
    due = posterior.rhythm[WAIT == 0].sum(axis=0)
    stray_rate = share(((1 - posterior.rhythm.sum(axis=0)) * weekday_rate).sum(axis=0), np.array(7.0)) * (1 - regular)
    expected = regular * (due * finding.kept + (1 - due) * stray_rate) + (1 - regular) * weekday_rate

    days = calendars.seen.transpose(1, 2, 0).reshape(-1, 7 * len(AGE))
    weeks_seen = calendars.seen.any(axis=0)
    weight = slow_rate * (slow_rate < _DAILY_RATE)

    def per_person(values: Floats) -> Floats:
        return share(np.bincount(calendars.week, weight * values), np.bincount(calendars.week, weight))[calendars.week]

    columns = (
        expected,
        due * regular,
        found.misses,
        weekday_rate,
        part_rate,
        arrival_spread_s(calendars),
        np.arange(7)[:, None] >= 5,
        regular,
        slow_rate,
        fast_rate,
        days[:, ::-1].argmax(axis=1),
        weeks_seen.sum(axis=1),
        AGE[weeks_seen.argmax(axis=1)],
        per_person(posterior.regular),
        per_person(fast_rate / slow_rate),
        windows(sheet.away)[4:, calendars.week, -1].sum(axis=0),  # from Friday on
    )
    features = np.empty((*expected.shape, len(FEATURES)))
    for index, column in enumerate(columns):
        features[..., index] = column
    return features
