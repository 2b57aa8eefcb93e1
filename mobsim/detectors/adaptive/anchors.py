"""Where someone lives and works, read from their hours: a place's purpose follows a move only weeks later."""

from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.support.compiled import Floats


class Anchors(NamedTuple):
    home: int
    workplaces: list[int]  # the main one, then the sites where working days are spent instead


def find_workplaces(hours: Floats, home: int) -> list[int]:
    """Work is where most long days away from home are spent."""
    is_long = (hours >= c.WORKING_DAY_H[0]) & (hours <= c.WORKING_DAY_H[1])
    by_weekday, recorded_days = is_long.sum(axis=0), np.count_nonzero(hours.any(axis=2))
    by_weekday[:, home] = 0
    long_days = by_weekday.sum(axis=0)
    most = long_days.max()
    if most < max(2, c.WORKPLACE_SHARE * recorded_days):
        return []
    # A second home can have as many long days as a workplace, but has them at weekends too.
    weekday_lead = long_days - 2 * by_weekday[5:].sum(axis=0)
    work = int(np.where(long_days >= c.RIVAL_SHARE * most, weekday_lead, -np.inf).argmax())
    branches = [
        site
        for site in np.flatnonzero(long_days >= max(2, c.BRANCH_SHARE * recorded_days)).tolist()
        if site != work
        and np.count_nonzero(is_long[:, :5, site] > is_long[:, :5, work]) >= c.INSTEAD_SHARE * long_days[site]
    ]
    return [work, *branches]
