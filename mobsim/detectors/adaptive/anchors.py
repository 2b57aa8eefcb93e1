"""Where someone lives and works, read from their hours: a place's purpose follows a move only weeks later."""

from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.groups import argmax_by
from mobsim.detectors.adaptive.record import Record
from mobsim.support.compiled import Flags, Ints


class Anchors(NamedTuple):
    home: Ints  # by history, as are the next two
    has_work: Flags
    work: Ints  # the main workplace, if there is one
    is_workplace: Flags  # by site: the main one, and the sites where working days are spent instead

    def workplaces(self, record: Record, history: int) -> list[int]:
        """The main one first."""
        sites, main = record.sites_of(history), int(self.work[history])
        return sorted(sites[self.is_workplace[sites]].tolist(), key=lambda site: site != main)


def find_anchors(record: Record, weeks: Flags, home: Ints) -> Anchors:
    """Work is where most long days away from home are spent, in the weeks that are flagged for each history."""
    presence, owner, counts = record.presence, record.sites.history, record.on_days(weeks)
    is_long = counts & (presence.hours >= c.WORKING_DAY_H[0]) & (presence.hours <= c.WORKING_DAY_H[1])
    recorded_days = record.days_with(counts & (presence.hours > 0)).sum(axis=(0, 1))
    site, day, is_weekend = presence.site[is_long], presence.day[is_long], presence.weekday[is_long] >= 5
    long_days = np.bincount(site, minlength=len(owner))
    long_days[home] = 0
    most = long_days[argmax_by(owner, long_days)]
    has_work = most >= np.maximum(2, c.WORKPLACE_SHARE * recorded_days)
    # A second home can have as many long days as a workplace, but has them at weekends too.
    weekday_lead = long_days - 2 * np.bincount(site[is_weekend], minlength=len(owner))
    work = argmax_by(owner, np.where(long_days >= c.RIVAL_SHARE * most[owner], weekday_lead, -np.inf))

    is_main, at_main = np.zeros(len(owner), bool), np.zeros(record.seen.size, bool)
    is_main[work] = True
    at_main[day[is_main[site]]] = True
    instead = np.bincount(site[~is_weekend & ~at_main[day]], minlength=len(owner))
    is_frequent = long_days >= np.maximum(2, c.BRANCH_SHARE * recorded_days)[owner]
    is_branch = is_frequent & (instead >= c.INSTEAD_SHARE * long_days)
    return Anchors(home, has_work, work, (is_main | is_branch) & has_work[owner])
