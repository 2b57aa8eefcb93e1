"""Has a weekly level shifted, by more than this person's weeks scatter? Arrival at work, pace and amount of travel."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import Anchors
from mobsim.detectors.adaptive.record import TINY, Record, quantile
from mobsim.detectors.adaptive.restarts import Memory
from mobsim.detectors.adaptive.rule import Account, CandidateChanges, Difference, OnsetWindow, first_week, means_around
from mobsim.support.compiled import Flags, Floats

_STEPS = np.array([*c.STEPS, *(-step for step in c.STEPS)])
_KINDS = {"hours": "other", "pace": "mode_shift", "amount": "travel_volume"}


class _Series(NamedTuple):
    question: str
    subject: str
    unit: str
    level: c.Level
    values: Floats  # by week and weekday, in `unit`
    weight: Floats
    site: int | None = None


def shifts(
    record: Record, anchors: Anchors, at_work: Flags, memory: Mapping[str, Memory], window: OnsetWindow
) -> dict[str, CandidateChanges]:
    """The candidates of the questions `amount`, `pace` and `hours`."""
    is_outing = np.ones(len(record.site_ids))
    is_outing[[anchors.home, *anchors.workplaces]] = 0
    amounts = 7 * np.array([record.visited @ is_outing, np.minimum(record.km, quantile(record.km, c.LONG_DAY))])
    # Less each weekday's usual excess, so that it does not matter which days of a week were seen.
    usual = (amounts * record.seen).sum(axis=1, keepdims=True) / (record.seen.sum(axis=0) + TINY)
    outings, km = amounts - usual + usual.sum(axis=2, keepdims=True) / 7
    series = [
        _Series("amount", "outings", "visits a week", c.OUTINGS, outings, record.seen),
        _Series("amount", "distance", "km a week", c.DISTANCE, km, record.seen),
    ]
    if anchors.workplaces:
        # Speed shows a new way to work even where both ways are given the same mode.
        on_time = record.seen * at_work * (record.mode_km.any(axis=2) & (record.speed_mps > 0))
        series.append(_Series("pace", "speed on working days", "km/h", c.PACE, 3.6 * record.speed_mps, on_time))
        series += _arrivals(record, anchors.workplaces[0])
    return _candidates(record, series, memory, window)


def _arrivals(record: Record, work: int) -> list[_Series]:
    """Unlike departure, arrival depends neither on the way to work nor on when the phone wakes.

    For someone on shifts, a second series holds how late they came for each.
    """
    is_seen = record.arrival_h[..., work] >= 0
    arrivals = record.arrival_h[..., work][is_seen]
    if not len(ordered := np.sort(arrivals)):
        return []
    pauses = ordered - ordered[np.arange(-1, len(ordered) - 1)]
    pauses[0] += 24
    cut = ordered[pauses.argmax()]  # the day is cut where nobody arrives
    clock = np.zeros(is_seen.shape)
    clock[is_seen] = arrivals = (arrivals - cut) % 24 + cut
    series = [_Series("hours", "arrival at", "hour of day", c.ARRIVAL, clock, record.seen * is_seen, work)]
    if len(starts := np.sort((ordered[pauses >= c.SHIFT_GAP_H] - cut) % 24 + cut)) > 1:
        shift = np.searchsorted(starts, arrivals, "right") - 1
        sizes = np.bincount(shift)
        middles = np.sort(arrivals)[sizes.cumsum() - (sizes + 1) // 2]
        in_commonest = np.zeros(is_seen.shape)
        in_commonest[is_seen] = middles[sizes.argmax()] + arrivals - middles[shift]
        series.append(series[0]._replace(values=in_commonest))
    return series


def _candidates(
    record: Record, series: Sequence[_Series], memory: Mapping[str, Memory], window: OnsetWindow
) -> dict[str, CandidateChanges]:
    """Weeks are normal around their level, with a variance that is learnt on both sides of the onset."""
    step, scatter, if_rose, if_fell, added = np.array([one.level for one in series]).T
    values = np.array([one.values for one in series])
    weight = np.array([memory[c.QUESTIONS[one.question].stream].weigh_one(one.values, one.weight) for one in series])
    days = weight.sum(axis=2).T  # by week and series
    level = (values * weight).sum(axis=2).T / (days + TINY)
    np.log(np.maximum(level, 0) + added, out=level, where=added > 0)
    weeks = days / (days.max(axis=0) + TINY) + TINY  # how much of a full week each one is

    weighted = level * weeks
    weeks_before, sum_before = window.before @ weeks, window.before @ weighted
    weeks_after, sum_after = window.since @ weeks[window.first :], window.since @ weighted[window.first :]
    mean_before = sum_before / weeks_before
    squares = (level * weighted).sum(axis=0) - sum_before * mean_before - sum_after**2 / weeks_after
    freedom = np.maximum((days > 0).sum(axis=0) - 2, 0) + c.SCATTER_WEEKS
    variance = (squares + c.SCATTER_WEEKS * scatter**2) / freedom

    # The forecast is the mean of all earlier weeks, so it catches up with a shift and leaves less of it to show.
    surprise = level[window.first :] - mean_before
    precision = window.since[..., None] / (1 / weeks[window.first :] + 1 / weeks_before) / variance[:, None]
    left = (np.minimum(weeks_before[:, None] / weeks_before, 1) * step)[..., None] * _STEPS
    weekly = precision[..., None] * left * (surprise[..., None] - left / 2)  # by onset, week, series and step
    # The variance is itself uncertain, which gives the sum the tails of Student's law.
    total = np.maximum(weekly.sum(axis=1, keepdims=True) / (freedom[:, None] + 1) * 2, TINY)
    weekly *= np.log1p(total) / total
    prior = (
        np.where(_STEPS > 0, if_rose[:, None], if_fell[:, None])
        / len(c.STEPS)
        * (weeks_before >= c.SETTLING_WEEKS - 0.5)[..., None]
    )

    def account(first: int, onset: int, best: int) -> Account:
        row, which = divmod(first * len(_STEPS) + best, len(_STEPS))
        one, counted = series[row], weight[row]
        before, after = (max(0.0, mean) for mean in means_around(one.values, counted, onset))
        subject = (
            one.subject if one.site is None else f"{one.subject} {record.title(one.site, onset, as_workplace=True)}"
        )
        shares = counted[window.first :] / (days[window.first :, [row]] + TINY)
        daily = shares * weekly[onset - window.first, :, row, which, None]
        difference = Difference(subject, before, after, one.unit, one.site)
        outings = after - before if one.level is c.OUTINGS else 0
        return Account(_KINDS[one.question], [difference], daily, first_week(counted), outings)

    candidates, first, onsets = {}, 0, len(prior)
    for question, its in groupby(series, lambda one: one.question):
        rows = slice(first, first + len(list(its)))
        flat = weekly[:, :, rows].reshape(onsets, onsets, -1), prior[:, rows].reshape(onsets, -1)
        candidates[question], first = CandidateChanges(*flat, partial(account, first)), rows.stop
    return candidates
