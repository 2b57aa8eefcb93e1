"""Has another place taken over the nights, or the working days? Only days seen at the old or the new one count."""

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import Anchors
from mobsim.detectors.adaptive.groups import sum_by
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.rule import (
    Account,
    CandidateChanges,
    Difference,
    OnsetWindow,
    dispersion_of,
    means_around,
)
from mobsim.detectors.adaptive.weeks import TINY
from mobsim.support.compiled import Flags, Floats, Ints


def moved(record: Record, anchors: Anchors, start: Ints, window: OnsetWindow) -> CandidateChanges:
    """A night counts for a new home only if the old one was not visited that day."""
    site, day, hours = record.presence.site, record.presence.day, record.presence.hours
    hours = hours * (~anchors.is_workplace[site] | (hours > c.WORKING_DAY_H[1]))
    most_h = np.full(record.seen.size, float(c.NIGHT_H))
    np.maximum.at(most_h, day, hours)
    slept, is_home = hours >= most_h[day], np.zeros(len(anchors.is_workplace), bool)
    is_home[anchors.home] = True
    at_home = record.days_with((is_home[site] & (hours > 0)) | (slept & record.next_to(anchors.home)[site]))
    return _takeover(record, anchors.home, at_home, slept, start, window, "nights")


def new_workplace(record: Record, anchors: Anchors, start: Ints, window: OnsetWindow) -> CandidateChanges:
    """A long day counts for a new workplace only if the old one was not visited, and the night was spent elsewhere."""
    site, hours, owner = record.presence.site, record.presence.hours, record.sites.history
    at_work = record.days_with(record.next_to(anchors.work)[site] & (hours > 0))
    work_h = record.at_sites(hours, anchors.work)
    usual_h = work_h.sum(axis=(0, 1)) / np.maximum((work_h > 0).sum(axis=(0, 1)), 1)
    least_h = np.where(anchors.has_work[owner] & ~anchors.is_workplace, usual_h[owner] / 2, np.inf)
    least_h[anchors.home] = np.inf
    worked = (hours >= least_h[site]) & (hours <= c.FULL_SHIFT_H[1])
    return _takeover(record, anchors.work, at_work, worked, start, window, "working days")


def other_places(record: Record, anchors: Anchors, start: Ints, window: OnsetWindow) -> CandidateChanges:
    """Visits are drawn from the places so far or go somewhere new. A new life forgets most of the old counts."""
    owner, histories, is_kept = record.sites.history, record.histories, record.weeks_from(start)
    daily = np.sqrt(np.minimum(record.presence.hours / c.LONG_VISIT_H, 1)) * record.on_days(is_kept)
    at_home, _ = record.rows_at(anchors.home)
    daily[at_home] *= record.seen.ravel()[record.presence.day[at_home]]  # a phone that is off by day sees nothing else
    visits = record.sum_by_week_and_site(daily)
    before = window.before @ visits
    total, anywhere = sum_by(owner, before, histories), 1 / np.bincount(owner)
    # As many visits will go to new places as went to places seen in one week only (Good and Turing).
    rare = sum_by(owner, before * (window.before @ (visits > 0) == 1), histories) + 1
    usual = (before + (rare * anywhere).take(owner, axis=1)) / (total + rare).take(owner, axis=1)

    def ratio_of(week: Ints, site: Ints) -> Floats:
        """By onset: what a visit to each site, in each week of the window, says for a new life."""
        own, onsets = owner[site], np.arange(len(before))[:, None]
        expected = c.KEPT_PLACES * usual.take(site, axis=1) + (1 - c.KEPT_PLACES) * anywhere[own]
        since = np.maximum(before[week, site] - before.take(site, axis=1), 0)
        all_since = np.maximum(total[week, own] - total.take(own, axis=1), 0)
        new = (since + c.NOVELTY * expected) / (all_since + c.NOVELTY)
        return np.asarray(np.log(new / usual[week, site]) / c.VISITS_ALIKE * (week >= onsets))

    week, site = np.nonzero(visits[window.first :] > 0)
    says = ratio_of(week, site) * visits[window.first + week, site]
    weekly = sum_by(week * histories + owner[site], says, total.size).reshape(1, len(total), *total.shape)

    def account(_: int, onset: int, history: int) -> Account:
        sites = record.sites_of(history)
        by_day, is_usual = record.at_sites(daily, sites), usual[onset - window.first, sites] > anywhere[history]
        share = means_around(100 * (by_day @ is_usual) / (by_day.sum(axis=2) + TINY), by_day.sum(axis=2), onset)
        ratio = ratio_of(np.arange(len(total)).repeat(len(sites)), np.tile(sites, len(total)))[onset - window.first]
        says = (by_day[:, window.first :] * ratio.reshape(len(total), -1)).sum(axis=2)
        return Account("other", [Difference("the usual places", *share, "% of visits")], says, int(start[history]))

    prior = (total >= c.NOVELTY * c.SETTLING_WEEKS).astype(float)
    return CandidateChanges(np.arange(histories), weekly, prior[None], account)


def _takeover(
    record: Record, old: Ints, at_old: Flags, is_new: Flags, start: Ints, window: OnsetWindow, what: str
) -> CandidateChanges:
    """`old` and `start` are by history, `at_old` is by day, and `is_new` by row of the record's `presence`.

    Weeks before `start` are left out.
    """
    presence, is_kept = record.presence, record.weeks_from(start)
    at_old, is_new = at_old & is_kept, is_new & record.on_days(~at_old & is_kept)
    rows = np.flatnonzero(is_new & (presence.week >= window.first))
    may_be_onset = window.prior[presence.week[rows] - window.first, record.sites.history[presence.site[rows]]] > 0
    sites = np.unique(presence.site[rows[may_be_onset]])
    history, is_candidate = record.sites.history[sites], np.zeros(len(record.sites.history), bool)
    is_candidate[sites] = True
    at_new, counted = record.at_sites(is_new, sites), at_old | record.days_with(is_new & is_candidate[presence.site])
    new_days = at_new.sum(axis=0)
    old_days, anywhere = (days[..., history].sum(axis=0, dtype=float) for days in (at_old, counted))
    new_before, old_before = window.before @ new_days, window.before @ old_days
    chance = (new_before + c.STRAY_DAYS) / (new_before + old_before + 2 * c.STRAY_DAYS)
    if_new, if_old = np.log(c.TAKEOVER / chance), np.log((1 - c.TAKEOVER) / (1 - chance))
    new_now, old_now = new_days[window.first :], old_days[window.first :]
    is_move = what == "nights"
    full_days = c.FULL_NIGHTS if is_move else c.FULL_WORKDAYS
    has_majority = window.since @ new_now >= c.MAJORITY * (window.since @ anywhere[window.first :])
    # Two long outings in a week of leave are the majority of its working days, and no new workplace.
    seen = (record.seen * is_kept).sum(axis=0)[:, history]
    expected_days = (
        old_before / np.maximum(window.before @ seen, old_before + TINY) * (window.since @ seen[window.first :])
    )
    has_majority &= window.since @ new_now >= c.LEAST_ATTENDANCE * expected_days

    def account(_: int, onset: int, series: int) -> Account:
        own, site = int(history[series]), int(sites[series])
        left, there, here = int(old[own]), at_new[..., series], at_old[..., own].astype(float)
        differences = [
            Difference(title, *means_around(100 * days, counted[..., own], onset), f"% of {what}", place)
            for place, days in ((site, there), (left, here))
            for title in [record.title(place, onset, as_workplace=not is_move)]
        ]
        differences.append(Difference("distance apart", 0.0, record.km_between(left, site), "km", site))
        daily = there[:, window.first :] * if_new[:, series] + here[:, window.first :] * if_old[:, series]
        return Account("relocation" if is_move else "job_change", differences, daily, int(start[own]))

    return CandidateChanges(
        history=history,
        weekly=(new_now * if_new + old_now * if_old)[None],
        prior=((chance < c.SPARE_DAY) & has_majority & (old_before >= 2 * full_days)).astype(float)[None],
        account=account,
        dispersion=dispersion_of(old_days, anywhere, window)[None],
        fullness=np.minimum(new_now / full_days, 1) + TINY,
    )
