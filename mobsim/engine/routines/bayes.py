"""The default method: the posterior picks the timeslots, and a small model decides whether they are regular."""

import numpy as np

from mobsim.engine.routines.calendars import Calendars
from mobsim.engine.routines.candidates import TimeslotChoice, count_due_days, longest_period
from mobsim.engine.routines.masks import count
from mobsim.engine.routines.paper_features import c_dpw, cv_vpd, share
from mobsim.engine.routines.periods import SPANS, Posterior
from mobsim.settings.routines import RoutineSettings
from mobsim.support.compiled import Floats

FEATURES = (
    "posterior",
    "cv_vpd",
    "c_dpw",
    "weekdays",
    "period_weeks",
    "hits",
    "stray_rate",
    "misses",
    "changed",
    "earlier_days",
    "arrival_spread_s",
)
_PRIOR_HITS, _PRIOR_TRIES = 2.6, 3.0
_STOP_PROBABILITY = 0.015  # that a routine ends, per occurrence


def propose(calendars: Calendars, posterior: Posterior, rules: RoutineSettings) -> tuple[TimeslotChoice, Floats]:
    """The likeliest timeslots if each place is regular, and the rows of `FEATURES`."""
    span = SPANS[posterior.start.argmax(axis=0)]
    on = posterior.rhythm.sum(axis=0) > 0.5
    found = count_due_days(calendars, posterior.rhythm.argmax(axis=0), on, span, rules.min_occurrences)
    found = found._replace(chosen=found.chosen & (found.misses < rules.max_misses) & (found.hits > 0))

    _, chosen, hits, tries, misses = found
    weekdays, all_hits, all_tries = chosen.sum(axis=0), (hits * chosen).sum(axis=0), (tries * chosen).sum(axis=0)
    visits, days = (count(masks & span).sum(axis=0) for masks in (calendars.visited, calendars.counted))
    spread_s = np.fmax.reduce(np.where(chosen, calendars.spread_s, np.nan), axis=0)
    columns = (
        posterior.regular,
        cv_vpd(hits, tries, chosen),
        c_dpw(hits, tries, chosen),
        weekdays,
        longest_period(found),
        all_hits,
        share(visits - all_hits, days - all_tries),
        share((misses * chosen).sum(axis=0), weekdays),
        1 - posterior.start[0],
        count(calendars.evidence ^ calendars.counted).sum(axis=0),
        spread_s,
    )
    return found, np.stack(columns, axis=-1)


def probability_kept(found: TimeslotChoice) -> Floats:
    """The share of due days that were kept, lowered by the chance that the latest misses are the routine's end."""
    tries = np.maximum(found.tries - found.misses, found.hits)
    keep = (found.hits + _PRIOR_HITS) / (tries + _PRIOR_TRIES)
    by_chance = np.maximum(1 - keep, 0.1) ** found.misses
    overall = (found.hits + _PRIOR_HITS) / (found.tries + _PRIOR_TRIES)
    return overall * by_chance / (by_chance + _STOP_PROBABILITY * found.misses)  # type: ignore[no-any-return]
