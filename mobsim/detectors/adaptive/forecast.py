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

_CYCLE = math.lcm(*(period for *_, period in c.CALENDARS))
_CHANCES = np.array(  # by calendar, of which a longer period has one for each phase, and week of the cycle
    [
        [chance if week % period == phase else c.OFF_WEEK_CHANCE for week in range(_CYCLE)]
        for _, chance, period in c.CALENDARS
        for phase in range(period)
    ]
)
_LOG_CHANCES = np.log([_CHANCES, 1 - _CHANCES])
_TIMED_PRIOR = [prior / period for prior, _, period in c.CALENDARS for _ in range(period)]
_PRIOR = np.array([*_TIMED_PRIOR, 1 - sum(_TIMED_PRIOR)])[:, None, None]


class Visits(NamedTuple):
    """The last series is the workplaces, if there are any."""

    sites: Ints  # of the series before it
    done: Floats  # by week, weekday and series, as is `weight`
    weight: Floats
    chance: Floats  # the forecast, by week of the window, weekday and series
    usual: Floats  # the share of days with a visit before each onset, in the same shape
    dispersion: Floats  # by onset and series

    @property
    def lapses(self) -> float:
        """The share of routine days that the person missed before the window."""
        usual, days = self.usual[0], self.weight[: -len(self.usual)].sum(axis=0)
        due = days * (usual >= c.USUAL_DAY)
        missed = float((due * (1 - usual)).sum())
        return (missed + c.USUAL_LAPSES * c.LAPSE_DAYS) / (float(due.sum()) + c.LAPSE_DAYS)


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
    chance, usual = _forecast(visited, weight, record.numbers, window)
    return Visits(sites, done, weight, chance, usual, dispersion_of(visited.sum(axis=1), weight.sum(axis=1), window))


def _forecast(visited: Floats, weight: Floats, numbers: Ints, window: OnsetWindow) -> tuple[Floats, Floats]:
    """The chance of a visit, averaged over calendars by how well each fits the earlier weeks; and the plain share."""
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
    fit = np.empty((onsets, len(_PRIOR), 7, count))
    fit[:, :-1] = (by_outcome.reshape(-1, 2 * weeks) @ outcomes.reshape(2 * weeks, -1)).reshape(fit[:, :-1].shape)
    fit[:, -1] = yes * np.log(any_day) + no * np.log1p(-any_day)
    np.exp(fit, out=fit)
    belief = fit * _PRIOR
    belief /= belief.sum(axis=1, keepdims=True)
    # A place's weekdays tend to share a calendar, so the others' beliefs join each one's prior.
    belief = fit * (belief.sum(axis=2, keepdims=True) - belief + c.OWN_WEEKDAY * _PRIOR)
    timed = _CHANCES.T[phases[window.first :], None] @ belief[:, :-1].reshape(onsets, len(_CHANCES), -1)
    chance = (timed.reshape(yes.shape) + belief[:, -1] * any_day) / belief.sum(axis=1)
    return chance, usual
