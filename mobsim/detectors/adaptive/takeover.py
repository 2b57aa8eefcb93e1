"""Has another place taken over the nights, or the working days? Only days seen at the old or the new one count."""

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import Anchors
from mobsim.detectors.adaptive.record import TINY, Record
from mobsim.detectors.adaptive.rule import (
    Account,
    CandidateChanges,
    Difference,
    OnsetWindow,
    dispersion_of,
    means_around,
)
from mobsim.support.compiled import Flags


def moved(record: Record, anchors: Anchors, start: int, window: OnsetWindow) -> CandidateChanges | None:
    """A night counts for a new home only if the old one was not visited that day."""
    hours = record.hours.copy()
    hours[..., anchors.workplaces] *= hours[..., anchors.workplaces] > c.WORKING_DAY_H[1]
    slept = hours >= np.maximum(hours.max(axis=2, keepdims=True), c.NIGHT_H)
    at_home = (hours[..., anchors.home] > 0) | slept @ record.next_to(anchors.home)
    return _takeover(record, anchors.home, at_home, slept & ~at_home[..., None], start, window, "nights")


def new_workplace(record: Record, anchors: Anchors, start: int, window: OnsetWindow) -> CandidateChanges | None:
    """A long day counts for a new workplace only if the old one was not visited, and the night was spent elsewhere."""
    if not anchors.workplaces:
        return None
    hours, work = record.hours, anchors.workplaces[0]
    at_work = hours @ record.next_to(work) > 0
    usual_h = hours[..., work].sum() / np.count_nonzero(hours[..., work])
    worked = (hours >= usual_h / 2) & (hours <= c.FULL_SHIFT_H[1]) & ~at_work[..., None]
    worked[..., [anchors.home, *anchors.workplaces]] = False
    return _takeover(record, work, at_work, worked, start, window, "working days")


def other_places(record: Record, anchors: Anchors, start: int, window: OnsetWindow) -> CandidateChanges | None:
    """Visits are drawn from the places so far or go somewhere new. A new life forgets most of the old counts."""
    daily = np.sqrt(np.minimum(record.hours / c.LONG_VISIT_H, 1))
    daily[:start] = 0
    daily[..., anchors.home] *= record.seen  # a phone that is off by day sees nothing else
    visits = daily.sum(axis=1)
    before, now = window.before @ visits, visits[window.first :]
    total = before.sum(axis=1, keepdims=True)
    anywhere = 1 / len(record.site_ids)
    # As many visits will go to new places as went to places seen in one week only (Good and Turing).
    rare = (before * (window.before @ (visits > 0) == 1)).sum(axis=1, keepdims=True) + 1
    old = (before + rare * anywhere) / (total + rare)
    expected = c.KEPT_PLACES * old + (1 - c.KEPT_PLACES) * anywhere
    since = np.maximum(before - before[:, None], 0)  # by onset, week and site
    new = (since + c.NOVELTY * expected[:, None]) / (since.sum(axis=2, keepdims=True) + c.NOVELTY)
    ratio = np.log(new / old) / c.VISITS_ALIKE

    def account(onset: int, _: int) -> Account:
        is_usual = old[onset - window.first] > anywhere
        share = means_around(100 * (daily @ is_usual) / (daily.sum(axis=2) + TINY), daily.sum(axis=2), onset)
        says = np.einsum("wds,ws->wd", daily[window.first :], ratio[onset - window.first])
        return Account("other", [Difference("the usual places", *share, "% of visits")], says, start)

    return CandidateChanges(
        (ratio * now).sum(axis=2, keepdims=True), (total >= c.NOVELTY * c.SETTLING_WEEKS).astype(float), account
    )


def _takeover(
    record: Record, old: int, at_old: Flags, at_new: Flags, start: int, window: OnsetWindow, what: str
) -> CandidateChanges | None:
    """`at_old` is by week and weekday, and `at_new` also by site. Weeks before `start` are left out."""
    sites = np.flatnonzero(at_new[window.first :].any(axis=(0, 1)))
    if not len(sites):
        return None
    at_new = at_new[..., sites]
    at_old[:start] = at_new[:start] = False
    new_days, old_days = at_new.sum(axis=1), at_old.sum(axis=1, keepdims=True)
    new_before, old_before = window.before @ new_days, window.before @ old_days
    chance = (new_before + c.STRAY_DAYS) / (new_before + old_before + 2 * c.STRAY_DAYS)
    if_new, if_old = np.log(c.TAKEOVER / chance), np.log((1 - c.TAKEOVER) / (1 - chance))
    new_now, old_now = new_days[window.first :], old_days[window.first :]
    is_move = what == "nights"
    full_days = c.FULL_NIGHTS if is_move else c.FULL_WORKDAYS
    anywhere = old_days + at_new.any(axis=2).sum(axis=1, keepdims=True)
    has_majority = window.since @ new_now >= c.MAJORITY * (window.since @ anywhere[window.first :])

    def account(onset: int, best: int) -> Account:
        site, counted = int(sites[best]), at_old | at_new.any(axis=2)
        old_title, new_title = record.title(old, onset, not is_move), record.title(site, onset, not is_move)
        differences = [
            Difference(
                new_title, *means_around(100 * at_new[..., best].astype(float), counted, onset), f"% of {what}", site
            ),
            Difference(old_title, *means_around(100 * at_old.astype(float), counted, onset), f"% of {what}", old),
            Difference("distance apart", 0.0, float(record.km_from(old)[site]), "km", site),
        ]
        daily = at_new[window.first :, :, best] * if_new[:, [best]] + at_old[window.first :] * if_old[:, [best]]
        return Account("relocation" if is_move else "job_change", differences, daily, start)

    return CandidateChanges(
        weekly=new_now * if_new + old_now * if_old,
        prior=((chance < c.SPARE_DAY) & has_majority & (old_before >= 2 * full_days)).astype(float),
        account=account,
        dispersion=dispersion_of(old_days, anywhere, window).repeat(len(sites), axis=1),
        fullness=np.minimum(new_now / full_days, 1) + TINY,
    )
