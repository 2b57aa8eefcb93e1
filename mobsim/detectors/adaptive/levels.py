"""Has a weekly level shifted, by more than this person's weeks scatter? Arrival at work, pace and amount of travel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import Anchors
from mobsim.detectors.adaptive.groups import argmax_by
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.restarts import Memory
from mobsim.detectors.adaptive.rule import Account, CandidateChanges, Difference, OnsetWindow, first_week, means_around
from mobsim.detectors.adaptive.weeks import TINY
from mobsim.support.compiled import Flags, Floats, Ints

_STEPS = np.array([*c.STEPS, *(-step for step in c.STEPS)])  # the options: rises, then falls
_BLANK_WEEK = 1e-30  # its weight: too little to count however many there are, and enough to divide by


class _Measure(NamedTuple):
    """One daily measure of some histories."""

    subject: str
    unit: str
    level: c.Level
    history: Ints
    values: Floats  # by weekday, week and entry of `history`, in `unit`
    weight: Floats
    sites: Ints | None = None  # by history: the workplace that it concerns


def amount(record: Record, anchors: Anchors, memory: Memory, window: OnsetWindow) -> CandidateChanges:
    """More or fewer outings, or kilometres."""
    is_outing, seen, km = ~anchors.is_workplace, record.seen, record.of_table(record.table.km)
    is_outing[anchors.home] = False
    outings = record.sum_by_day(record.presence.is_visit & is_outing[record.presence.site])
    amounts = 7 * np.array([outings, np.minimum(km, record.quantile(km, c.LONG_DAY))])
    # Less each weekday's usual excess, so that it does not matter which days of a week were seen.
    usual = (amounts * seen).sum(axis=2, keepdims=True) / (seen.sum(axis=1, keepdims=True) + TINY)
    outings, km = amounts - (usual - usual.mean(axis=1, keepdims=True))
    everyone = np.arange(record.histories)
    measures = [
        _Measure("outings", "visits a week", c.OUTINGS, everyone, outings, seen),
        _Measure("distance", "km a week", c.DISTANCE, everyone, km, seen),
    ]
    return _candidates(record, measures, "travel_volume", memory, window)


def pace(record: Record, anchors: Anchors, at_work: Flags, memory: Memory, window: OnsetWindow) -> CandidateChanges:
    """Speed shows a new way to work even where both ways are given the same mode."""
    table, workers = record.table, np.flatnonzero(anchors.has_work)
    kmh = (3.6 * table.speed_mps * table.mode_km.any(axis=0)).take(record.rows[:, workers], axis=1)
    weight = (record.seen * at_work)[..., workers] * (kmh > 0)
    measure = _Measure("speed on working days", "km/h", c.PACE, workers, kmh, weight)
    return _candidates(record, [measure], "mode_shift", memory, window)


def hours(record: Record, anchors: Anchors, memory: Memory, window: OnsetWindow) -> CandidateChanges | None:
    """Unlike departure, arrival depends neither on the way to work nor on when the phone wakes.

    For someone on shifts, a second series holds how late they came for each.
    """
    presence = record.presence
    rows, _ = record.rows_at(anchors.work[anchors.has_work])
    if not len(rows := rows[presence.arrival_h[rows] >= 0]):
        return None
    history, series = np.unique(record.sites.history[presence.site[rows]], return_inverse=True)
    clock, in_commonest, has_shifts = _shifts(presence.arrival_h[rows], series)
    spread = np.zeros((3, 7 * record.length, len(history)))
    spread[:, presence.day[rows] // record.histories, series] = (
        clock,
        in_commonest,
        record.seen.ravel()[presence.day[rows]],
    )
    clock, in_commonest, weight = spread.reshape(3, 7, record.length, -1)
    plain = _Measure("arrival at", "hour of day", c.ARRIVAL, history, clock, weight, anchors.work)
    by_shift = plain._replace(
        history=history[has_shifts], values=in_commonest[..., has_shifts], weight=weight[..., has_shifts]
    )
    return _candidates(record, [plain, by_shift], "other", memory, window)


def _shifts(arrival_h: Floats, series: Ints) -> tuple[Floats, Floats, Flags]:
    """Arrivals on a clock that is cut where nobody arrives; the same moved to their series' commonest shift; and by
    series, whether it has several shifts. `series` rises from 0.
    """
    order = (72 * series + arrival_h).argsort()
    ordered, sizes = arrival_h[order], np.bincount(series)
    pauses, ends = ordered - np.roll(ordered, 1), sizes.cumsum()
    pauses[ends - sizes] = ordered[ends - sizes] - ordered[ends - 1] + 24
    cut, begins_shift = argmax_by(series, pauses), pauses >= c.SHIFT_GAP_H
    begins_shift[cut] = True
    ordered += 24 * (np.arange(len(series)) < cut[series])
    from_cut = (72 * series + ordered).argsort(kind="stable")
    order, ordered, begins = order[from_cut], ordered[from_cut], np.flatnonzero(begins_shift[from_cut])
    counts = np.diff(begins, append=len(series))
    middles, owner = ordered[begins + counts // 2], series[begins]
    clock, in_commonest = np.empty((2, len(series)))
    clock[order] = ordered
    in_commonest[order] = ordered + (middles[argmax_by(owner, counts)][owner] - middles).repeat(counts)
    return clock, in_commonest, np.bincount(owner) > 1


def _candidates(
    record: Record, measures: Sequence[_Measure], kind: str, memory: Memory, window: OnsetWindow
) -> CandidateChanges:
    """Weeks are normal around their level, with a variance that is learnt on both sides of the onset."""
    history = np.concatenate([one.history for one in measures])
    measure = np.arange(len(measures)).repeat([len(one.history) for one in measures])
    step, scatter, if_rose, if_fell, added = np.array([one.level for one in measures]).T.take(measure, axis=1)
    values = np.concatenate([one.values for one in measures], axis=2)
    weight = np.concatenate([one.weight for one in measures], axis=2)
    memory.forget(values, weight, history, 0)
    days = weight.sum(axis=0)  # by week and series
    level = (values * weight).sum(axis=0) / (days + TINY)
    np.log(np.maximum(level, 0) + added, out=level, where=added > 0)
    weeks = days / (days.max(axis=0) + TINY) + _BLANK_WEEK  # how much of a full week each one is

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
    left = np.minimum(weeks_before[:, None] / weeks_before, 1) * step  # by onset, week and series
    gain = precision * left
    weekly = np.tensordot(np.column_stack([_STEPS, -(_STEPS**2) / 2]), np.array([gain * surprise, gain * left]), 1)
    # The variance is itself uncertain, which gives the sum the tails of Student's law.
    total = np.maximum(weekly.sum(axis=2, keepdims=True) / (freedom + 1) * 2, TINY)
    weekly *= np.log1p(total) / total
    prior = (
        np.repeat([[if_rose], [if_fell]], len(c.STEPS), axis=0)
        / len(c.STEPS)
        * (weeks_before >= c.SETTLING_WEEKS - 0.5)
    )

    def account(option: int, onset: int, series: int) -> Account:
        one, counted = measures[measure[series]], weight[..., series]
        before, after = (max(0.0, mean) for mean in means_around(values[..., series], counted, onset))
        site = None if one.sites is None else int(one.sites[history[series]])
        subject = one.subject if site is None else f"{one.subject} {record.title(site, onset, as_workplace=True)}"
        shares = counted[:, window.first :] / (days[window.first :, series] + TINY)
        daily = shares * weekly[option, onset - window.first, :, series]
        outings = after - before if one.level is c.OUTINGS else 0
        return Account(kind, [Difference(subject, before, after, one.unit, site)], daily, first_week(counted), outings)

    return CandidateChanges(history, weekly, prior, account)
