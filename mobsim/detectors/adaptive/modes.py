"""Is a mode used on more or fewer days, among working days or among all days out?"""

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.restarts import Memory
from mobsim.detectors.adaptive.rule import (
    Account,
    CandidateChanges,
    Difference,
    OnsetWindow,
    dispersion_of,
    first_week,
    log_ratio,
)
from mobsim.detectors.adaptive.weeks import RECORD_MODES, TINY
from mobsim.model.vocabulary import PUBLIC_MODES
from mobsim.support.compiled import Flags

_NAMES = (*RECORD_MODES, "public transport")
_IS_RIDE = np.array([mode in PUBLIC_MODES for mode in RECORD_MODES])
_GROUPS = np.vstack([np.eye(len(RECORD_MODES)), _IS_RIDE])
_IS_ONE_RIDE = np.append(_IS_RIDE, False)
_PRIOR = np.where(_IS_ONE_RIDE, c.ONE_RIDE, 1)
_SHARES = np.array(c.MODE_SHARES)[:, None, None]
_UNITS = ("% of days out", "% of working days")


def mode(record: Record, at_work: Flags, memory: Memory, window: OnsetWindow) -> CandidateChanges:
    """A day weighs as much as the modes of its travel could be told."""
    table = record.table
    told_km = table.mode_km.sum(axis=0)
    used = np.minimum(np.tensordot(_GROUPS, table.mode_km, 1) / (c.MAIN_MODE_SHARE * told_km + TINY), 1)
    is_tested = record.of_table(used.sum(axis=1)).sum(axis=1) >= c.FEWEST_VISITS  # by group and history
    # A series is one group on all of a history's days out, or on its working days.
    on_working_days, group, history = np.nonzero(np.array([is_tested & (is_tested.sum(axis=0) >= 2)] * 2))
    told = record.of_table(np.square(told_km / (table.km + TINY)))
    # A way to work that was seen is evidence even on a day with gaps; any other day may be hiding its main trip.
    days = np.concatenate([told * np.maximum(record.seen, at_work), told * at_work], axis=2)
    weight = days.take(on_working_days * record.histories + history, axis=2)
    # A guess confuses one kind of ride with another first, so there its doubt counts twice.
    weight[..., _IS_ONE_RIDE[group]] *= told[..., history[_IS_ONE_RIDE[group]]]
    done = used.transpose(1, 0, 2).reshape(7, -1).take(group * used.shape[2] + record.rows[:, history], axis=1)
    memory.forget(done, weight, history, c.LEAST_MODE_SD)

    yes, total = (done * weight).sum(axis=0), weight.sum(axis=0)
    known_days = window.before @ total
    chance = (window.before @ yes + c.STRAY_DAYS) / (known_days + 2 * c.STRAY_DAYS)
    share_now = yes[window.first :] / (total[window.first :] + TINY)
    weekly = log_ratio(share_now, total[window.first :], _SHARES, chance)
    if_working = c.ON_WORKING_DAYS * (at_work.sum(axis=(0, 1)) > 0)[history]
    of_series = np.where(on_working_days, if_working, 1 - if_working) * _PRIOR[group] / len(_SHARES)
    prior = (np.abs(_SHARES - chance) >= c.LEAST_MODE_STEP) * (of_series * (known_days >= c.FEWEST_MODE_DAYS))

    def account(option: int, onset: int, series: int) -> Account:
        counted, unit, own = weight[..., series], _UNITS[on_working_days[series]], int(group[series])
        totals, weights = (used[..., record.rows[:, history[series]]] * counted).sum(axis=1).T, counted.sum(axis=0)
        before, after = (
            100 * totals[side].sum(axis=0) / (weights[side].sum() + TINY) for side in np.s_[:onset, onset:]
        )
        gains = (after - before) * np.sign(after[own] - before[own])
        if own == len(RECORD_MODES):  # its own parts are no counterpart
            gains[:-1][_IS_RIDE] = 0
        moved = sorted(
            {own, int(gains.argmin())} if gains.min() < -gains[own] / 4 else {own}, key=lambda g: before[g] - after[g]
        )
        differences = [Difference(_NAMES[one], float(before[one]), float(after[one]), unit) for one in moved]
        recent = np.s_[:, window.first :, series]
        daily = log_ratio(done[recent], weight[recent], c.MODE_SHARES[option], chance[:, series])
        return Account("mode_shift", differences, daily, first_week(counted))

    least = 1 + (c.MIXED_DISPERSION - 1) * 4 * chance * (1 - chance)
    return CandidateChanges(history, weekly, prior, account, np.maximum(dispersion_of(yes, total, window), least)[None])
