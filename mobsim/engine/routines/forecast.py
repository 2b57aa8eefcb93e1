"""What the model of next week's visits sees: the posterior, faded rates, and how orderly the person is."""

import numpy as np

from mobsim.engine.routines.calendars import Calendars, Sheet
from mobsim.engine.routines.candidates import Classification
from mobsim.engine.routines.masks import WEEKDAYS, after_last, count, faded, from_first, on_any_weekday
from mobsim.engine.routines.paper_features import share
from mobsim.engine.routines.periods import WAIT, Posterior
from mobsim.support.compiled import Floats

FEATURES = (
    "expected",
    "due",
    "misses",
    "weekday_rate",
    "part_of_week_rate",
    "arrival_spread_s",
    "is_weekend",
    "regularity",
    "stray_rate",
    "slow_rate",
    "fast_rate",
    "days_since_visit",
    "weeks_visited",
    "weeks_known",
    "orderliness",
    "faithfulness",
    "distraction",
    "activity_trend",
    "days_away",
)
_HALF_LIVES_WEEKS = 4, 1.2  # of the slow and the fast rates
# A weekday's rate is shrunk towards that of the weekend or the workdays, and that towards the place's.
_PRIOR_WEEKDAYS, _PRIOR_PART_DAYS = 3.5, 6.0
_DAILY_RATE = 0.8  # a place visited more often says nothing about the person


def features_of(sheet: Sheet, calendars: Calendars, posterior: Posterior, finding: Classification) -> Floats:
    """The inputs of the model of visits, by weekday, row and name in `FEATURES`."""
    slow_hits, slow_tries, fast_hits, fast_tries = (
        faded(masks, weeks) for weeks in _HALF_LIVES_WEEKS for masks in (calendars.visited, calendars.evidence)
    )
    slow_rate = (slow_hits.sum(axis=0) + 0.1) / (slow_tries.sum(axis=0) + 1)
    fast_rate = (fast_hits.sum(axis=0) + slow_rate) / (fast_tries.sum(axis=0) + 1)
    part_hits, part_tries = (np.repeat(np.add.reduceat(x, [0, 5]), [5, 2], axis=0) for x in (slow_hits, slow_tries))
    part_rate = (part_hits + _PRIOR_PART_DAYS * slow_rate) / (part_tries + _PRIOR_PART_DAYS)
    weekday_rate = (slow_hits + _PRIOR_WEEKDAYS * part_rate) / (slow_tries + _PRIOR_WEEKDAYS)

    found = finding.candidates
    regular = np.where(found.chosen.any(axis=0), finding.regularity, posterior.regular / 2)
    due = posterior.rhythm[WAIT == 0].sum(axis=0)
    is_off = 1 - posterior.rhythm.sum(axis=0)
    stray_rate = ((is_off * slow_hits).sum(axis=0) + 0.02) / ((is_off * slow_tries).sum(axis=0) + 1)
    expected = regular * (due * finding.kept + (1 - due) * stray_rate) + (1 - regular) * weekday_rate

    weeks_seen = on_any_weekday(calendars.seen)
    in_visits = slow_rate * (slow_rate < _DAILY_RATE)

    due_tries = (found.tries * found.chosen).sum(axis=0)
    kept_share = share((found.hits * found.chosen).sum(axis=0), due_tries)
    in_routines = due_tries * regular * (slow_rate < _DAILY_RATE)

    def per_person(values: Floats, weight: Floats) -> Floats:
        return share(np.bincount(calendars.week, weight * values), np.bincount(calendars.week, weight))[calendars.week]

    columns = (
        expected,
        due * regular,
        found.misses,
        weekday_rate,
        part_rate,
        calendars.spread_s,
        WEEKDAYS >= 5,
        regular,
        stray_rate,
        slow_rate,
        fast_rate,
        (7 * count(after_last(calendars.seen)) + 6 - WEEKDAYS).min(axis=0),
        count(weeks_seen),
        count(from_first(weeks_seen)) - 1,
        per_person(posterior.regular, in_visits),
        per_person(kept_share, in_routines),
        per_person(stray_rate, in_routines),
        per_person(fast_rate / slow_rate, in_visits),
        (sheet.away[4:, calendars.week] & 1).sum(axis=0),  # from Friday on
    )
    features = np.empty((len(FEATURES), *expected.shape))
    for index, column in enumerate(columns):
        features[index] = column
    return np.moveaxis(features, 0, -1)


def plain_rate(features: Floats) -> Floats:
    """A forecast that assumes no routine: between the weekday's rate and the place's."""
    weekday_rate, slow_rate = (features[..., FEATURES.index(name)] for name in ("weekday_rate", "slow_rate"))
    return (2 * weekday_rate + slow_rate) / 3
