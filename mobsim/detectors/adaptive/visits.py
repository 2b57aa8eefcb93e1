"""Has a place gained or lost weekdays, or has work?"""

import math
from itertools import combinations

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import Anchors
from mobsim.detectors.adaptive.forecast import Visits
from mobsim.detectors.adaptive.record import TINY, Record
from mobsim.detectors.adaptive.rule import Account, CandidateChanges, Difference, OnsetWindow, first_week, log_ratio
from mobsim.support.compiled import Floats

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
_NEW_SETS = _SETS[_IS_ROUTINE]
_NEW_PRIOR = np.array([c.NEW_ROUTINE_DAYS[size] / sum(_SIZES[_IS_ROUTINE] == size) for size in _SIZES[_IS_ROUTINE]])


def begun(record: Record, anchors: Anchors, visits: Visits, window: OnsetWindow) -> CandidateChanges | None:
    """A place is visited on new weekdays, or has become a haunt."""
    if not (count := len(visits.sites)):
        return None
    done, weight = visits.done[window.first :, :, :count], visits.weight[window.first :, :, :count]
    chance, usual = visits.chance[..., :count], visits.usual[..., :count]
    on_weekday, on_any_day = (log_ratio(done, weight, new, chance) for new in (c.NEW_ROUTINE, c.NEW_HAUNT))

    # A first visit is no surprise: the person goes somewhere new all the time, and any such place could be the one.
    is_new = window.before @ visits.done[..., :count].sum(axis=1) == 0
    new_places = max(c.LEAST_NEW_PLACES, len(record.site_ids) / (record.seen.sum() + 1))
    first_visit = np.log(chance[:, :1] / new_places) * is_new[:, None] * (done * weight).max(axis=1, keepdims=True)
    weekly = np.concatenate([_NEW_SETS @ on_weekday, on_any_day.sum(axis=1, keepdims=True)], axis=1) + first_visit

    is_free = np.concatenate([_NEW_SETS @ (usual >= c.SPARE_DAY) == 0, is_new[:, None]], axis=1)
    known = np.maximum(count - is_new.sum(axis=1, keepdims=True), 1)
    of_site = np.where(is_new, 1 - c.AT_KNOWN_PLACE, c.AT_KNOWN_PLACE / known)
    of_site *= window.before @ visits.weight[..., :count].sum(axis=1) >= 7 * c.SETTLING_WEEKS
    prior = is_free * np.append(_NEW_PRIOR, 1 - _NEW_PRIOR.sum())[:, None] * of_site[:, None]

    def account(onset: int, best: int) -> Account:
        which, series = divmod(best, count)
        days, daily = (_NEW_SETS[which], on_weekday) if which < len(_NEW_SETS) else (_SETS[-1], on_any_day)
        site = int(visits.sites[series])
        difference = _difference(record.title(site, onset), site, visits, series, days, onset)
        hours, (shortest, longest) = record.hours[onset:, :, site], c.FULL_SHIFT_H
        long_days = np.count_nonzero((hours >= shortest) & (hours <= longest)) / len(hours)
        kind = "new_routine"
        if site in anchors.workplaces or long_days >= c.OFFICE_DAYS:
            kind = "job_change" if is_new[onset - window.first, series] else "other"
        baseline = first_week(visits.weight[..., series])
        return Account(kind, [difference], daily[..., series] * days, baseline, _gain(difference, days))

    return CandidateChanges(weekly.reshape(len(weekly), -1), prior.reshape(len(prior), -1), account)


def dropped(record: Record, anchors: Anchors, visits: Visits, window: OnsetWindow) -> CandidateChanges | None:
    """A place is given up, or one of its weekdays is."""
    if not (count := len(visits.sites)):
        return None
    chance, usual = np.minimum(visits.chance[..., :count], c.MOST_RELIABLE), visits.usual[..., :count]
    done, weight = visits.done[window.first :, :, :count], visits.weight[window.first :, :, :count]
    daily = log_ratio(done, weight, c.DROPPED * chance, chance)
    weekly = np.concatenate([daily, daily.sum(axis=1, keepdims=True)], axis=1)
    is_usual = chance >= c.USUAL_DAY
    is_routine = 2 * (chance * is_usual).sum(axis=1) > chance.sum(axis=1)
    whole = np.where(is_routine, 1, c.DROPPED_HAUNT * (usual.sum(axis=1) >= c.SPARE_DAY))
    prior = np.concatenate([c.DROPPED_WEEKDAY * is_usual, whole[:, None]], axis=1)
    prior *= [site not in anchors.workplaces for site in visits.sites.tolist()]
    prior /= np.maximum(prior.sum(axis=(1, 2), keepdims=True), 1)

    def account(onset: int, best: int) -> Account:
        which, series = divmod(best, count)
        site, days = int(visits.sites[series]), _SETS[which if which < 7 else -1]
        difference = _difference(record.title(site, onset), site, visits, series, days, onset)
        baseline = first_week(visits.weight[..., series])
        return Account("dropped_routine", [difference], daily[..., series] * days, baseline, _gain(difference, days))

    dispersion = np.ones(prior.shape)
    dispersion[:, -1] = np.maximum(visits.dispersion[:, :count], np.where(is_routine, 1, c.HAUNT_DISPERSION))
    onsets = len(prior)
    return CandidateChanges(
        weekly.reshape(onsets, -1), prior.reshape(onsets, -1), account, dispersion.reshape(onsets, -1)
    )


def fewer_workdays(record: Record, anchors: Anchors, visits: Visits, window: OnsetWindow) -> CandidateChanges | None:
    """Work is given up on some weekdays, or on a share of all."""
    if not anchors.workplaces:
        return None
    done, weight = visits.done[window.first :, :, -1], visits.weight[window.first :, :, -1]
    chance, usual = visits.chance[..., -1], visits.usual[..., -1]
    is_workday, days = usual >= c.SPARE_DAY, window.before @ visits.weight[..., -1]
    # One contract governs all working days, so a few absences on one of them hardly lower its forecast.
    attendance = ((usual * days * is_workday).sum(axis=1) + 1) / ((days * is_workday).sum(axis=1) + 2)
    shared = (usual * days + c.SHARED_ATTENDANCE * attendance[:, None]) / (days + c.SHARED_ATTENDANCE)
    chance = np.maximum(chance, shared * (is_workday & (chance >= c.SPARE_DAY)))
    fixed, *loose = log_ratio(done, weight, np.array([c.DROPPED, *c.FEWER_WORKDAYS])[:, None, None] * chance, chance)
    weekly = np.column_stack([fixed @ _SETS.T, *(daily.sum(axis=1) for daily in loose)])
    # Illness explains lost days as well, unless they are the same weekdays again and again.
    if_sick = c.SICK_WEEK * np.exp(weekly[:, [len(_SETS) - 1, *range(-len(loose), 0)]]).mean(axis=1, keepdims=True)
    weekly = np.log(((1 - c.SICK_WEEK) * np.exp(weekly) + if_sick) / (1 - c.SICK_WEEK + if_sick))

    workdays = is_workday.sum(axis=1)
    of_fixed = (~is_workday @ _SETS.T == 0) * _HOME_DAYS_PRIOR[workdays]
    prior = np.column_stack([of_fixed, np.outer(workdays > 0, list(c.FEWER_WORKDAYS.values()))])

    def account(onset: int, best: int) -> Account:
        daily = fixed * _SETS[best] if best < len(_SETS) else loose[best - len(_SETS)]
        title = " or ".join(record.title(site, onset, as_workplace=True) for site in anchors.workplaces)
        differences = [_difference(title, anchors.workplaces[0], visits, -1, _SETS[-1], onset)]
        _, before, after, *_ = differences[0]
        kind = "remote_work" if before >= c.OFFICE_DAYS else "dropped_routine"
        if best < len(_SETS) and _SIZES[best] <= _MOST_NAMED_DAYS:
            differences.append(_difference(title, anchors.workplaces[0], visits, -1, _SETS[best], onset))
        if before - after < c.SPARE_DAY:  # other weekdays took their place
            kind, differences = "other", differences[-1:]
        return Account(kind, differences, daily, first_week(visits.weight[..., -1]))

    return CandidateChanges(weekly, prior, account, visits.dispersion[:, -1:].repeat(prior.shape[1], axis=1))


def _gain(difference: Difference, days: Floats) -> float:
    """In visits a week."""
    return (difference.after - difference.before) * (days.sum().item() / 100 if difference.unit[0] == "%" else 1)


def _difference(title: str, site: int, visits: Visits, series: int, days: Floats, onset: int) -> Difference:
    """How often a place was visited on these weekdays. Each of them counts alike, however often it was seen."""
    weight = visits.weight[..., series]
    is_before = np.arange(len(weight)) < onset
    sides = np.array([is_before, ~is_before])
    yes, seen = sides @ (visits.done[..., series] * weight), sides @ weight
    before, after = ((yes / (seen + TINY)) @ days / np.maximum((seen > 0) @ days, 1)).tolist()
    *others, last = (f"{name}s" for name, is_in in zip(_DAY_NAMES, days.tolist(), strict=True) if is_in)
    if days.sum() > _MOST_NAMED_DAYS:
        return Difference(title, before * days.sum().item(), after * days.sum().item(), "days a week", site)
    return Difference(title, 100 * before, 100 * after, f"% of {', '.join(others)}{' and ' * bool(others)}{last}", site)
