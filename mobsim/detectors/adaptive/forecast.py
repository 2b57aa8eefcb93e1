"""When each place is expected to be visited. The workplaces together are one more place."""

import math
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import Anchors
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.restarts import Memory
from mobsim.detectors.adaptive.rule import OnsetWindow, dispersion_of
from mobsim.support.compiled import Floats, Ints

_CYCLE = math.lcm(*(period for _, period, _ in c.CALENDARS))
_CHANCES = np.array(  # by calendar, of which a longer period has one for each phase, and week of the cycle
    [
        [chance if week % period == phase else c.OFF_WEEK_CHANCE for week in range(_CYCLE)]
        for chance, period, _ in c.CALENDARS
        for phase in range(period)
    ]
)
_LOG_CHANCES = np.log([_CHANCES, 1 - _CHANCES])
_TIMED_PRIORS = np.array([np.divide(priors, period) for _, period, priors in c.CALENDARS for _ in range(period)]).T
_PRIORS = np.column_stack([_TIMED_PRIORS, 1 - _TIMED_PRIORS.sum(axis=1)])  # by temperament and calendar


class Visits(NamedTuple):
    """The last series is the workplaces, if there are any."""

    sites: Ints  # of the series before it
    done: Floats  # by week, weekday and series, as is `weight`
    weight: Floats
    chance: Floats  # the forecast, by week of the window, weekday and series
    usual: Floats  # the share of days with a visit before each onset, in the same shape
    dispersion: Floats  # by onset and series
    laxity: Floats  # by onset: the chance that the person is of the lax temperament


def read_visits(record: Record, anchors: Anchors, places: Memory, workdays: Memory, window: OnsetWindow) -> Visits:
    """The sites that are visited often enough to test, with a forecast for each day of the window."""
    is_visited = record.visited
    days = is_visited.sum(axis=(0, 1))
    days[record.next_to(anchors.home)] = 0
    sites = np.flatnonzero(days >= c.FEWEST_VISITS)
    done, seen = is_visited[..., sites].astype(float), record.seen[..., None]
    weight = places.weigh(done, seen, c.LEAST_VISIT_SD, record.site_ids[sites])
    if anchors.workplaces:
        worked = is_visited[..., anchors.workplaces].any(axis=2, keepdims=True).astype(float)
        done = np.concatenate([done, worked], axis=2)
        weight = np.concatenate([weight, workdays.weigh(worked, seen, c.LEAST_VISIT_SD)], axis=2)
    visited = done * weight
    is_pastime = np.zeros(done.shape[2])
    is_pastime[: len(sites)] = [site not in anchors.workplaces for site in sites.tolist()]
    chance, usual, laxity = _forecast(visited, weight, is_pastime, record.numbers, window)
    dispersion = dispersion_of(visited.sum(axis=1), weight.sum(axis=1), window)
    return Visits(sites, done, weight, chance, usual, dispersion, laxity)


def _forecast(
    visited: Floats, weight: Floats, is_pastime: Floats, numbers: Ints, window: OnsetWindow
) -> tuple[Floats, Floats, Floats]:
    """The chance of a visit, averaged over calendars by how well each fits earlier weeks; the plain share; laxity."""
    weeks, _, count = visited.shape
    onsets = len(window.before)
    outcomes = np.array([visited, weight - visited]).reshape(2, weeks, -1)
    yes, no = (window.before @ outcomes).reshape(2, onsets, 7, count)
    days = yes + no
    usual = yes / np.maximum(days, 1)
    # The rate of visits on any day alike leaves out the weekdays that stand far above the place's others.
    is_plain = usual < usual.mean(axis=1, keepdims=True) + c.SPARE_DAY
    any_day = ((yes * is_plain).sum(1, keepdims=True) + c.STRAY_DAYS) / ((days * is_plain).sum(1, keepdims=True) + 1)
    phases = numbers % _CYCLE
    by_outcome = window.before[:, None, None] * _LOG_CHANCES[..., phases].transpose(1, 0, 2)
    fit = np.empty((onsets, len(_CHANCES) + 1, 7, count))
    fit[:, :-1] = (by_outcome.reshape(-1, 2 * weeks) @ outcomes.reshape(2 * weeks, -1)).reshape(fit[:, :-1].shape)
    fit[:, -1] = yes * np.log(any_day) + no * np.log1p(-any_day)
    np.exp(fit, out=fit)
    # A haunt's chance visits would pass for a laxly kept calendar, so only places that keep to weekdays tell.
    tells = np.tile(is_pastime * (any_day < c.HAUNT_CHANCE), 7)
    by_temperament = (np.log(_PRIORS @ fit.reshape(*fit.shape[:2], 7 * count)) * tells).sum(axis=2)
    temperament = np.exp(by_temperament - by_temperament.max(axis=1, keepdims=True)) * c.TEMPERAMENTS
    temperament /= temperament.sum(axis=1, keepdims=True)
    prior = (temperament @ _PRIORS)[..., None, None]
    belief = fit * prior
    belief /= belief.sum(axis=1, keepdims=True)
    # A place's weekdays tend to share a calendar, so the others' beliefs join each one's prior.
    belief = fit * (belief.sum(axis=2, keepdims=True) - belief + c.OWN_WEEKDAY * prior)
    timed = _CHANCES.T[phases[window.first :], None] @ belief[:, :-1].reshape(onsets, len(_CHANCES), -1)
    chance = (timed.reshape(yes.shape) + belief[:, -1] * any_day) / belief.sum(axis=1)
    return chance, usual, temperament[:, -1]
