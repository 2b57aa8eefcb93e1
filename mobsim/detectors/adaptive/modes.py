"""Is a mode used on more or fewer days, among working days or among all days out?"""

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.record import RECORD_MODES, TINY, Record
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
from mobsim.model.vocabulary import PUBLIC_MODES
from mobsim.support.compiled import Flags

_NAMES = (*RECORD_MODES, "public transport")
_IS_RIDE = np.array([mode in PUBLIC_MODES for mode in RECORD_MODES])
_GROUPS = np.column_stack([np.eye(len(RECORD_MODES)), _IS_RIDE])
_IS_ONE_RIDE = np.append(_IS_RIDE, False)
_PRIOR = np.where(_IS_ONE_RIDE, c.ONE_RIDE, 1)
_SHARES = np.array(c.MODE_SHARES)[:, None]
_UNITS = ("% of days out", "% of working days")


def mode(record: Record, at_work: Flags, memory: Memory, window: OnsetWindow) -> CandidateChanges | None:
    """A day weighs as much as the modes of its travel could be told."""
    told_km = record.mode_km.sum(axis=2)
    used = np.minimum(record.mode_km @ _GROUPS / (c.MAIN_MODE_SHARE * told_km + TINY)[..., None], 1)
    groups = np.flatnonzero(used.sum(axis=(0, 1)) >= c.FEWEST_VISITS)
    if (count := len(groups)) < 2:
        return None
    told = np.square(told_km / (record.km + TINY))
    # A way to work that was seen is evidence even on a day with gaps; any other day may be hiding its main trip.
    days = np.stack([told * np.maximum(record.seen, at_work), told * at_work], axis=2)
    done = np.tile(used[..., groups], 2)
    # A guess confuses one kind of ride with another first, so there its doubt counts twice.
    weight = days.repeat(count, axis=2) * np.where(np.tile(_IS_ONE_RIDE[groups], 2), told[..., None], 1)
    weight = memory.weigh(done, weight, c.LEAST_MODE_SD)

    yes, total = (done * weight).sum(axis=1), weight.sum(axis=1)
    known_days = window.before @ total
    chance = (window.before @ yes + c.STRAY_DAYS) / (known_days + 2 * c.STRAY_DAYS)
    share_now = yes[window.first :] / (total[window.first :] + TINY)
    weekly = log_ratio(share_now[:, None], total[window.first :, None], _SHARES, chance[:, None])
    of_series = np.outer([1 - c.ON_WORKING_DAYS, c.ON_WORKING_DAYS] if at_work.any() else [1, 0], _PRIOR[groups])
    prior = (np.abs(_SHARES - chance[:, None]) >= c.LEAST_MODE_STEP) * of_series.ravel() / len(_SHARES)
    prior *= known_days[:, None] >= c.FEWEST_MODE_DAYS

    def account(onset: int, best: int) -> Account:
        share, series = divmod(best, 2 * count)
        counted, unit = weight[..., series], _UNITS[series // count]
        totals, weights = np.einsum("wdg,wd->wg", used, counted), counted.sum(axis=1)
        before, after = (
            100 * totals[side].sum(axis=0) / (weights[side].sum() + TINY) for side in np.s_[:onset, onset:]
        )
        own = int(groups[series % count])
        gains = (after - before) * np.sign(after[own] - before[own])
        if own == len(RECORD_MODES):  # its own parts are no counterpart
            gains[:-1][_IS_RIDE] = 0
        moved = sorted(
            {own, int(gains.argmin())} if gains.min() < -gains[own] / 4 else {own}, key=lambda g: before[g] - after[g]
        )
        differences = [Difference(_NAMES[group], float(before[group]), float(after[group]), unit) for group in moved]
        recent = np.s_[window.first :, :, series]
        daily = log_ratio(done[recent], weight[recent], c.MODE_SHARES[share], chance[:, [series]])
        return Account("mode_shift", differences, daily, first_week(counted))

    onsets = len(prior)
    least = 1 + (c.MIXED_DISPERSION - 1) * 4 * chance * (1 - chance)
    dispersion = np.tile(np.maximum(dispersion_of(yes, total, window), least), len(_SHARES))
    return CandidateChanges(weekly.reshape(onsets, -1), prior.reshape(onsets, -1), account, dispersion)
