"""Where someone lives and works, read from their hours: a place's purpose follows a move only weeks later."""

from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive.record import Record

WORKING_DAY_H = 3
_LEAST_WORK_SHARE, _LEAST_BRANCH_SHARE = 1 / 5, 1 / 8  # of recorded days
_RIVAL_SHARE = 0.6  # of the most long days that any place has
_INSTEAD_OF_WORK = 0.8  # of a branch's long days are Mondays to Fridays without the main workplace


class Anchors(NamedTuple):
    home: int
    work: int | None
    workplaces: list[int]  # `work`, then the places where working days are spent instead


def find_anchors(record: Record, weeks: int) -> Anchors:
    """From the first `weeks`: home is where most time is spent, and work where most other long days are."""
    hours = record.hours[:weeks]
    home = int(hours.sum(axis=(0, 1)).argmax())
    is_long = hours >= WORKING_DAY_H
    long_days, recorded_days = is_long.sum(axis=(0, 1)), np.count_nonzero(hours.any(axis=2))
    long_days[home] = 0
    if long_days.max() < max(2, _LEAST_WORK_SHARE * recorded_days):
        return Anchors(home, None, [])
    # A second home can have as many long days as a workplace, but has them at weekends too.
    weekday_lead = long_days - 2 * is_long[:, 5:].sum(axis=(0, 1))
    work = int(np.where(long_days >= _RIVAL_SHARE * long_days.max(), weekday_lead, -np.inf).argmax())
    instead = (is_long[:, :5] & ~is_long[:, :5, [work]]).sum(axis=(0, 1))
    is_branch = (long_days >= max(2, _LEAST_BRANCH_SHARE * recorded_days)) & (instead >= _INSTEAD_OF_WORK * long_days)
    return Anchors(home, work, [work, *np.flatnonzero(is_branch).tolist()])
