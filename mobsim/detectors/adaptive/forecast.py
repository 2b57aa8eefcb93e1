"""When each place is expected to be visited. The workplaces together are one more place."""

import math
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import Anchors
from mobsim.detectors.adaptive.groups import sum_by
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.restarts import Memory
from mobsim.detectors.adaptive.rule import OnsetWindow, dispersion_of
from mobsim.support.compiled import Flags, Floats, Ints

_CYCLE = math.lcm(*(period for _, period, _ in c.CALENDARS))
_CHANCES = np.array(  # by calendar, of which a longer period has one for each phase, and week of the cycle
    [
        [chance if week % period == phase else c.OFF_WEEK_CHANCE for week in range(_CYCLE)]
        for chance, period, _ in c.CALENDARS
        for phase in range(period)
    ]
)
# Days are counted in a few sets of the cycle's weeks, the first of which is all. Any calendar's log likelihood is a
# weighted sum of those counts: of the days with a visit, and then of all days.
_PHASES = sorted({(period, phase) for _, period, _ in c.CALENDARS for phase in range(max(1, period - 1))})
_IN_PHASE = np.array([np.arange(_CYCLE) % period == phase for period, phase in _PHASES], float)
_LOG_LIKELIHOOD = np.hstack(
    [np.log(odds) @ np.linalg.pinv(_IN_PHASE) for odds in (_CHANCES / (1 - _CHANCES), 1 - _CHANCES)]
)
_TIMED_PRIORS = np.array([np.divide(priors, period) for _, period, priors in c.CALENDARS for _ in range(period)]).T
_PRIORS = np.column_stack([_TIMED_PRIORS, 1 - _TIMED_PRIORS.sum(axis=1)])  # by temperament and calendar


class Visits(NamedTuple):
    """Series of daily visits. The last axis of each array is the series."""

    history: Ints
    site: Ints  # the main one, if the series is of all workplaces
    done: Floats  # by weekday and week, as is `weight`
    weight: Floats
    chance: Floats  # the forecast, by weekday and week of the window
    usual: Floats  # the share of days with a visit before each onset, in the same shape
    dispersion: Floats  # by onset

    def part(self, series: slice) -> "Visits":
        return Visits._make(each[..., series] for each in self)


class Forecast(NamedTuple):
    places: Visits
    work: Visits
    laxity: Floats  # by onset and history: the chance that the person is of the lax temperament


def forecast_visits(
    record: Record, anchors: Anchors, places: Memory, workdays: Memory, window: OnsetWindow
) -> Forecast:
    """The sites that are visited often enough to test, with a forecast for each day of the window."""
    is_visit, workers = record.presence.is_visit, np.flatnonzero(anchors.has_work)
    sites = np.flatnonzero((record.sum_by_site(is_visit) >= c.FEWEST_VISITS) & ~record.next_to(anchors.home))
    history = np.append(record.sites.history[sites], workers)
    worked = record.days_with(is_visit & anchors.is_workplace[record.presence.site])[..., workers]
    done = np.concatenate([record.at_sites(is_visit, sites), worked.astype(float)], axis=2)
    weight = record.seen.take(history, axis=2)
    of_places, of_work = np.s_[..., : len(sites)], np.s_[..., len(sites) :]
    places.forget(
        done[of_places], weight[of_places], history[of_places], c.LEAST_VISIT_SD, record.sites.place_id[sites]
    )
    workdays.forget(done[of_work], weight[of_work], workers, c.LEAST_VISIT_SD)

    visited = done * weight
    is_pastime = np.append(~anchors.is_workplace[sites], np.zeros(len(workers), bool))
    chance, usual, laxity = _forecast(record, history, visited, weight, is_pastime, window)
    dispersion = dispersion_of(visited.sum(axis=0), weight.sum(axis=0), window)
    every = Visits(history, np.append(sites, anchors.work[workers]), done, weight, chance, usual, dispersion)
    return Forecast(every.part(of_places[-1]), every.part(of_work[-1]), laxity)


def _forecast(
    record: Record, history: Ints, visited: Floats, weight: Floats, is_pastime: Flags, window: OnsetWindow
) -> tuple[Floats, Floats, Floats]:
    """The chance of a visit, averaged over calendars by how well each fits earlier weeks; the plain share; laxity."""
    phases = (record.table.numbers % _CYCLE)[record.rows].take(history, axis=1)
    in_phase = _IN_PHASE[1:].take(phases, axis=1)
    counts = np.empty((2, len(_PHASES), 7, len(window.before), len(history)))
    for daily, its_counts in zip((visited, weight), counts, strict=True):
        np.matmul(window.before, daily, out=its_counts[0])
        for is_counted, phase_counts in zip(in_phase, its_counts[1:], strict=True):
            np.matmul(window.before, daily * is_counted, out=phase_counts)
    yes, days = counts[:, 0]
    usual = yes / np.maximum(days, 1)
    # The rate of visits on any day alike leaves out the weekdays that stand far above the place's others.
    is_plain = usual < usual.mean(axis=0) + c.SPARE_DAY
    any_day = ((yes * is_plain).sum(axis=0) + c.STRAY_DAYS) / ((days * is_plain).sum(axis=0) + 1)
    fit = np.empty((len(_CHANCES) + 1, *yes.shape))  # by calendar, weekday, onset and series
    np.matmul(_LOG_LIKELIHOOD, counts.reshape(2 * len(_PHASES), -1), out=fit[:-1].reshape(len(_CHANCES), -1))
    fit[-1] = yes * np.log(any_day) + (days - yes) * np.log1p(-any_day)
    np.exp(fit, out=fit)

    # A haunt's chance visits would pass for a laxly kept calendar, so only places that keep to weekdays tell.
    tells = is_pastime & (any_day < c.HAUNT_CHANCE)
    by_weekday = np.tensordot(_PRIORS, fit, 1)
    by_temperament = sum_by(history, np.log(by_weekday.prod(axis=1)) * tells, record.histories)
    temperament = np.exp(by_temperament - by_temperament.max(axis=0)) * np.reshape(c.TEMPERAMENTS, (-1, 1, 1))
    temperament /= temperament.sum(axis=0)
    own_temperament = temperament.take(history, axis=2)
    prior = np.tensordot(_PRIORS.T, own_temperament, 1)[:, None]
    belief = fit * prior
    belief *= 1 / (by_weekday * own_temperament[:, None]).sum(axis=0)
    # A place's weekdays tend to share a calendar, so the others' beliefs join each one's prior.
    np.subtract(belief.sum(axis=1, keepdims=True) + c.OWN_WEEKDAY * prior, belief, out=belief)
    belief *= fit
    timed = np.einsum("cdos,cos->dos", belief[:-1], _CHANCES.take(phases[window.first :], axis=1))
    return (timed + belief[-1] * any_day) / belief.sum(axis=0), usual, temperament[-1]
