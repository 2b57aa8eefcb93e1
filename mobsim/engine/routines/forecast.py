"""What the model of next week's visits sees: the posterior, faded rates, and how orderly the person is."""

import numpy as np

from mobsim.engine.routines.bayes import arrival_spread_s
from mobsim.engine.routines.calendars import AGE, Calendars, Sheet
from mobsim.engine.routines.candidates import Classification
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
_SLOW, _FAST = 0.5 ** (AGE / 4), 0.5 ** (AGE / 1.2)
# A weekday's rate is shrunk towards that of the weekend or the workdays, and that towards the place's.
_PRIOR_WEEKDAYS, _PRIOR_PART_DAYS = 3.5, 6.0
_DAILY_RATE = 0.8  # a place visited more often says nothing about the person


def features_of(sheet: Sheet, calendars: Calendars, posterior: Posterior, finding: Classification) -> Floats:
    """The inputs of the model of visits, by weekday, row and name in `FEATURES`."""
    slow_hits, slow_tries, fast_hits, fast_tries = (
        np.einsum("dnw,w->dn", flags, weights)
        for weights in (_SLOW, _FAST)
        for flags in (calendars.visited, calendars.evidence)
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

    days = calendars.seen.transpose(1, 2, 0).reshape(-1, 7 * len(AGE))
    weeks_seen = calendars.seen.any(axis=0)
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
        arrival_spread_s(calendars),
        np.arange(7)[:, None] >= 5,
        regular,
        stray_rate,
        slow_rate,
        fast_rate,
        days[:, ::-1].argmax(axis=1),
        weeks_seen.sum(axis=1),
        AGE[weeks_seen.argmax(axis=1)],
        per_person(posterior.regular, in_visits),
        per_person(kept_share, in_routines),
        per_person(stray_rate, in_routines),
        per_person(fast_rate / slow_rate, in_visits),
        sheet.away[4:, calendars.week, -1].sum(axis=0),  # from Friday on
    )
    features = np.empty((*expected.shape, len(FEATURES)))
    for index, column in enumerate(columns):
        features[..., index] = column
    return features


def plain_rate(features: Floats) -> Floats:
    """A forecast that assumes no routine: between the weekday's rate and the place's."""
    weekday_rate, slow_rate = (features[..., FEATURES.index(name)] for name in ("weekday_rate", "slow_rate"))
    return (2 * weekday_rate + slow_rate) / 3
