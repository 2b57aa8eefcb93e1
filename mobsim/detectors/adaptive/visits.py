"""Has a place gained or lost weekdays, or has work?"""

import math
from itertools import combinations

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import Anchors
from mobsim.detectors.adaptive.forecast import Visits
from mobsim.detectors.adaptive.groups import sum_by
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.rule import (
    Account,
    CandidateChanges,
    Difference,
    OnsetWindow,
    first_week,
    log_ratio,
    means_around,
)
from mobsim.detectors.adaptive.weeks import TINY
from mobsim.support.compiled import Flags, Floats, Ints

_DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MOST_NAMED_DAYS = 3
# Every set of weekdays as a row of ones and zeros: the single days first, and the whole week last.
_SETS = np.array([np.isin(range(7), days) for size in range(1, 8) for days in combinations(range(7), size)], float)
_SIZES = _SETS.sum(axis=1).astype(int)
_HOME_DAYS_PRIOR = np.array(  # by the number of working weekdays, and set
    [
        [
            (c.ALL_HOME_DAYS if size == days else c.HOME_DAYS[size - 1]) / max(1, math.comb(days, size))
            for size in _SIZES
        ]
        for days in range(8)
    ]
)
_IS_ROUTINE = (_SIZES <= 3) | ((_SIZES == 5) & ~_SETS[:, 5:].any(axis=1))
_ROUTINE_PRIOR = [c.NEW_ROUTINE_DAYS[size] / sum(_SIZES[_IS_ROUTINE] == size) for size in _SIZES[_IS_ROUTINE]]
_NEW_SETS = np.vstack([_SETS[_IS_ROUTINE], _SETS[-1]])  # the last is a haunt's
_NEW_PRIOR = np.array([*_ROUTINE_PRIOR, 1 - sum(_ROUTINE_PRIOR)])
# Priors by set and by the weekdays that are open to it, given as a number with a bit for each.
_BITS = 2 ** np.arange(7)
_OPEN_DAYS = np.arange(128)
_NEW_PRIOR_WITHIN = _NEW_PRIOR[:, None] * ((_NEW_SETS @ _BITS).astype(int)[:, None] & ~_OPEN_DAYS == 0)
_HOME_DAYS_WITHIN = _HOME_DAYS_PRIOR[np.bitwise_count(_OPEN_DAYS)].T * (
    (_SETS @ _BITS).astype(int)[:, None] & ~_OPEN_DAYS == 0
)


def begun(record: Record, anchors: Anchors, visits: Visits, window: OnsetWindow) -> CandidateChanges:
    """A place is visited on new weekdays, or has become a haunt."""
    history, chance = visits.history, visits.chance
    done, weight = visits.done[:, window.first :], visits.weight[:, window.first :]
    on_weekday, on_any_day = (log_ratio(done, weight, new, chance) for new in (c.NEW_ROUTINE, c.NEW_HAUNT))
    weekly = np.tensordot(_NEW_SETS, on_weekday, 1)
    weekly[-1] = on_any_day.sum(axis=0)

    # A first visit is no surprise: the person goes somewhere new all the time, and any such place could be the one.
    is_new = window.before @ visits.done.sum(axis=0) == 0
    new_places = np.maximum(c.LEAST_NEW_PLACES, np.bincount(record.sites.history) / (record.seen.sum(axis=(0, 1)) + 1))
    weekly += np.log(chance[0] / new_places[history]) * is_new * (done * weight).max(axis=0)

    known = np.maximum(sum_by(history, ~is_new, record.histories), 1)[:, history]
    of_site = np.where(is_new, 1 - c.AT_KNOWN_PLACE, c.AT_KNOWN_PLACE / known)
    of_site *= window.before @ visits.weight.sum(axis=0) >= 7 * c.SETTLING_WEEKS
    prior = _NEW_PRIOR_WITHIN.take(_as_bits(visits.usual < c.SPARE_DAY), axis=1)
    prior[-1] = _NEW_PRIOR[-1] * is_new
    prior *= of_site

    def account(option: int, onset: int, series: int) -> Account:
        days, daily = _NEW_SETS[option], on_weekday if option < len(_NEW_SETS) - 1 else on_any_day
        site = int(visits.site[series])
        difference = _difference(record.title(site, onset), visits, series, days, onset)
        hours, (shortest, longest) = record.at_sites(record.presence.hours, np.array([site]))[:, onset:], c.FULL_SHIFT_H
        long_days = np.count_nonzero((hours >= shortest) & (hours <= longest)) / (record.length - onset)
        kind = "new_routine"
        if anchors.is_workplace[site] or long_days >= c.OFFICE_DAYS:
            kind = "job_change" if is_new[onset - window.first, series] else "other"
        baseline = first_week(visits.weight[..., series])
        return Account(kind, [difference], daily[..., series] * days[:, None], baseline, _gain(difference, days))

    return CandidateChanges(history, weekly, prior, account)


def dropped(record: Record, anchors: Anchors, visits: Visits, window: OnsetWindow) -> CandidateChanges:
    """A place is given up, or one of its weekdays is."""
    history, chance = visits.history, np.minimum(visits.chance, c.MOST_RELIABLE)
    daily = log_ratio(visits.done[:, window.first :], visits.weight[:, window.first :], c.DROPPED * chance, chance)
    weekly = np.concatenate([daily, daily.sum(axis=0, keepdims=True)])
    is_usual = chance >= c.USUAL_DAY
    is_routine = 2 * (chance * is_usual).sum(axis=0) > chance.sum(axis=0)
    whole = np.where(is_routine, 1, c.DROPPED_HAUNT * (visits.usual.sum(axis=0) >= c.SPARE_DAY))
    prior = np.concatenate([c.DROPPED_WEEKDAY * is_usual, whole[None]])
    prior *= ~anchors.is_workplace[visits.site]
    prior /= np.maximum(sum_by(history, prior.sum(axis=0), record.histories), 1)[:, history]
    prior *= np.where(visits.usual.sum(axis=0) < c.RARE_ROUTINE, c.DROPPED_RARE, 1)

    def account(option: int, onset: int, series: int) -> Account:
        days = _SETS[option if option < 7 else -1]
        difference = _difference(record.title(int(visits.site[series]), onset), visits, series, days, onset)
        says, baseline = daily[..., series] * days[:, None], first_week(visits.weight[..., series])
        return Account("dropped_routine", [difference], says, baseline, _gain(difference, days))

    dispersion = np.ones(prior.shape)
    dispersion[-1] = np.maximum(visits.dispersion, np.where(is_routine, 1, c.HAUNT_DISPERSION))
    return CandidateChanges(history, weekly, prior, account, dispersion)


def fewer_workdays(record: Record, anchors: Anchors, visits: Visits, window: OnsetWindow) -> CandidateChanges:
    """Work is given up on some weekdays, or on a share of all."""
    done, weight, usual = visits.done[:, window.first :], visits.weight[:, window.first :], visits.usual
    is_workday, days = usual >= c.SPARE_DAY, window.before @ visits.weight
    # One contract governs all working days, so a few absences on one of them hardly lower its forecast.
    attendance = ((usual * days * is_workday).sum(axis=0) + 1) / ((days * is_workday).sum(axis=0) + 2)
    shared = (usual * days + c.SHARED_ATTENDANCE * attendance) / (days + c.SHARED_ATTENDANCE)
    chance = np.maximum(visits.chance, shared * (is_workday & (visits.chance >= c.SPARE_DAY)))
    fixed, *loose = (log_ratio(done, weight, kept * chance, chance) for kept in (c.DROPPED, *c.FEWER_WORKDAYS))
    odds = np.exp(np.concatenate([np.tensordot(_SETS, fixed, 1), [daily.sum(axis=0) for daily in loose]]))
    # Illness explains lost days as well, unless they are the same weekdays again and again.
    if_sick = c.SICK_WEEK / (1 - c.SICK_WEEK) * odds[len(_SETS) - 1 :].mean(axis=0)
    weekly = np.log((odds + if_sick) / (1 + if_sick))

    of_loose = np.multiply.outer(list(c.FEWER_WORKDAYS.values()), is_workday.any(axis=0))
    prior = np.concatenate([_HOME_DAYS_WITHIN.take(_as_bits(is_workday), axis=1), of_loose])

    def account(option: int, onset: int, series: int) -> Account:
        is_fixed, workplaces = option < len(_SETS), anchors.workplaces(record, int(visits.history[series]))
        daily = fixed[..., series] * _SETS[option, :, None] if is_fixed else loose[option - len(_SETS)][..., series]
        title = " or ".join(record.title(site, onset, as_workplace=True) for site in workplaces)
        differences = [_difference(title, visits, series, _SETS[-1], onset)]
        _, before, after, *_ = differences[0]
        kind = "remote_work" if before >= c.OFFICE_DAYS else "dropped_routine"
        if not after and kind == "remote_work" and _out_by_day(record, anchors, visits, series, onset) > c.OUT_BY_DAY:
            kind = "other"
        if is_fixed and _SIZES[option] <= _MOST_NAMED_DAYS:
            differences.append(_difference(title, visits, series, _SETS[option], onset))
        if before - after < c.SPARE_DAY:  # other weekdays took their place
            kind, differences = "other", differences[-1:]
        return Account(kind, differences, daily, first_week(visits.weight[..., series]))

    return CandidateChanges(visits.history, weekly, prior, account, visits.dispersion[None])


def _out_by_day(record: Record, anchors: Anchors, work: Visits, series: int, onset: int) -> float:
    """The share of former working days since the onset on which the person went somewhere in their working hours."""
    presence, history, site = record.presence, int(work.history[series]), work.site[[series]]
    at_work, _ = record.rows_at(site)
    if not len(at_work := at_work[presence.arrival_h[at_work] >= 0]):
        return 0
    begins_h, lasts_h = np.median(presence.arrival_h[at_work]), np.median(presence.hours[at_work])
    sites = record.sites_of(history)
    in_hours = presence.is_visit & (presence.arrival_h >= begins_h) & (presence.arrival_h < begins_h + lasts_h)
    is_out = record.at_sites(in_hours, sites[~record.next_to(anchors.home)[sites]]).sum(axis=2) > 0
    weight = work.weight[..., series] * work.done[:, :onset, series].mean(axis=1, keepdims=True)
    return means_around(is_out, weight, onset)[1]


def _as_bits(is_chosen: Flags) -> Ints:
    """The first axis, of weekdays, as a number with a bit for each."""
    return np.asarray((is_chosen * _BITS[:, None, None]).sum(axis=0))


def _gain(difference: Difference, days: Floats) -> float:
    """In visits a week."""
    return (difference.after - difference.before) * (days.sum().item() / 100 if difference.unit[0] == "%" else 1)


def _difference(title: str, visits: Visits, series: int, days: Floats, onset: int) -> Difference:
    """How often a place was visited on these weekdays. Each of them counts alike, however often it was seen."""
    weight, site = visits.weight[..., series].T, int(visits.site[series])
    is_before = np.arange(len(weight)) < onset
    sides = np.array([is_before, ~is_before])
    yes, seen = sides @ (visits.done[..., series].T * weight), sides @ weight
    before, after = ((yes / (seen + TINY)) @ days / np.maximum((seen > 0) @ days, 1)).tolist()
    *others, last = (f"{name}s" for name, is_in in zip(_DAY_NAMES, days.tolist(), strict=True) if is_in)
    if days.sum() > _MOST_NAMED_DAYS:
        return Difference(title, before * days.sum().item(), after * days.sum().item(), "days a week", site)
    return Difference(title, 100 * before, 100 * after, f"% of {', '.join(others)}{' and ' * bool(others)}{last}", site)
