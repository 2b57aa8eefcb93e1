"""Spells out of everyday life, which say nothing about it: away from home, or with a phone that does not move."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import find_anchors
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.weeks import TINY
from mobsim.detectors.sentences import AT_REST, explain
from mobsim.model.frames.verdict import Change, Evidence, Trace
from mobsim.support.compiled import Flags, Floats, Ints

AWAY = "days away"  # the name of the score


class Spell(NamedTuple):
    """Days are counted from the record's first Monday."""

    first: int
    last: int
    daily: Floats  # the part of each of those days that counts; gaps in the spell count in part
    days: float  # their sum
    is_over: bool

    @property
    def onset(self) -> int:
        """The week of its third day: leaving on a Saturday is still an ordinary weekend."""
        return min(self.first + 2, self.last) // 7

    def overlaps(self, other: "Spell") -> bool:
        return self.first <= other.last and other.first <= self.last


class Territory(NamedTuple):
    """Where everyday life takes place."""

    home: Ints  # by history
    is_own: Flags  # by site: at home, or visited in most weeks at home
    out_share: Floats  # by history: the share of days with a visit to such a site other than home


def territory_of(record: Record, home: Ints, settled: Flags) -> Territory:
    """From the weeks that are flagged for each history."""
    owner, weekly_h = record.sites.history, record.sum_by_week_and_site(record.presence.hours)
    is_lived = settled & (weekly_h[:, home] >= c.LIVED_THERE_H)
    lived_weeks = ((weekly_h > 0) & is_lived[:, owner]).sum(axis=0)
    is_familiar = lived_weeks >= np.maximum(c.FAMILIAR_WEEKS, is_lived.sum(axis=0) / 2)[owner]
    is_home = record.next_to(home)
    days_out = record.days_with((is_familiar & ~is_home)[record.presence.site]) * is_lived
    return Territory(home, is_familiar | is_home, days_out.sum(axis=(0, 1)) / np.maximum(7 * is_lived.sum(axis=0), 1))


def spells_away(
    record: Record, territory: Territory, start: Ints, away_km: float, holiday_days: float
) -> list[list[Spell]]:
    """Each history's spells at unfamiliar places, from its week `start` on.

    Beyond `away_km` any spell is one away. Nearer, it could be life in a new home, but that would go on at the
    familiar places: the nearer it is, the more days at them must be missing.
    """
    (home, is_own, out_share), presence, km = territory, record.presence, record.km_from(territory.home)

    def spells_at(is_away: Flags, least_days: float) -> list[list[Spell]]:
        away_h = presence.hours * is_away[presence.site]
        back_h = record.sum_by_day(presence.hours - away_h)
        return _spells(record, record.sum_by_day(away_h) * record.weeks_from(start), back_h, least_days)

    is_far = ~is_own & (km > away_km)
    spells = spells_at(is_far, 0) if is_far.any() else [[] for _ in home]
    for history, nearer in enumerate(spells_at(~is_own, holiday_days)):
        for spell in nearer:
            if any(far.overlaps(spell) and far.days >= holiday_days for far in spells[history]):
                continue
            base, _ = _base_and_working_days(record, history, spell, int(home[history]))
            if spell.days * out_share[history] >= c.MISSED_DAYS * math.log(away_km / (km[base] + TINY)):
                apart = [far for far in spells[history] if not far.overlaps(spell)]
                spells[history] = sorted([*apart, spell], key=lambda one: one.first)
    return spells


def spells_at_rest(record: Record, territory: Territory) -> list[list[Spell]]:
    """Each history's long spells at one familiar spot. The phone may have been left there."""
    sites = record.sum_by_day(record.presence.hours > 0)
    is_elsewhere = record.days_with(~territory.is_own[record.presence.site])
    has_moved = (record.of_table(record.table.km) >= c.LEAST_TRAVEL_KM) | (sites > 1) | is_elsewhere
    spells = _spells(record, sites * ~has_moved, has_moved.astype(float), c.RESTING_DAYS)
    return [[spell for spell in its if spell.days >= c.RESTING_SHARE * len(spell.daily)] for its in spells]


def _spells(record: Record, inside: Floats, outside: Floats, least_days: float) -> list[list[Spell]]:
    """Each history's spells, given how much of each day lay in one and how much did not.

    Days with time outside cut the calendar into stretches. One with time inside is a spell.
    """
    seen = np.minimum(record.of_table(record.table.observed_h) / 24, 1)
    # All histories' days in one line, with a week outside before and after each.
    line = np.zeros((3, record.histories, record.length + 2, 7))
    line[1] = 1
    line[:, :, 1:-1] = np.array([inside, outside + ~record.weeks_from(record.first), seen]).transpose(0, 3, 2, 1)
    (inside, outside, seen), days = line.reshape(3, -1), 7 * (record.length + 2)
    cuts, inside_days = np.flatnonzero(outside > 0), np.flatnonzero(inside > 0)
    stretches = np.unique(cuts.searchsorted(inside_days[outside[inside_days] == 0]))
    before, after = cuts[stretches - 1], cuts[stretches]
    firsts, lasts = inside_days[[inside_days.searchsorted(before), inside_days.searchsorted(after, "right") - 1]]
    bounds = np.transpose([before, after, firsts, lasts])[after - before + 1 >= least_days]

    spells: list[list[Spell]] = [[] for _ in record.first]
    seen_inside = seen * inside / (inside + outside + TINY)
    for left, returned, first, last in bounds.tolist():
        history, daily = first // days, seen_inside[first : last + 1]
        seen_days, unseen_days = sum(daily.tolist()), returned - left - 1 - sum(seen[left + 1 : returned].tolist())
        credit, monday = 1 + min(unseen_days / (seen_days + TINY), c.UNSEEN_AWAY), history * days + 7
        if seen_days * credit >= least_days:
            is_over = returned - monday < 7 * record.length
            spells[history].append(Spell(first - monday, last - monday, daily * credit, seen_days * credit, is_over))
    return spells


def everyday_life(record: Record, *spells: Sequence[Sequence[Spell]]) -> Record:
    """The record with the days of these spells, which are by history, unobserved."""
    if not any(map(any, spells)):
        return record
    by_date = np.ones((record.histories, 7 * record.length), bool)
    for history, its_spells in enumerate(zip(*spells, strict=True)):
        for spell in chain(*its_spells):
            by_date[history, spell.first : spell.last + 1] = False
    kept, presence = by_date.reshape(record.histories, -1, 7).T, record.presence
    is_kept = record.on_days(kept)
    presence = presence._replace(hours=presence.hours * is_kept, is_visit=presence.is_visit & is_kept)
    return replace(record, presence=presence, seen=record.seen * kept)


def trace_of_spell(record: Record, history: int, home: int, spell: Spell, holiday_days: float) -> Trace:
    """The days away so far, against the length of a holiday."""
    subject = f"days away from {record.title(home, spell.onset)}"
    row = Evidence(AWAY, subject, 0.0, spell.days, "days", spell.days, holiday_days, record.id_of(home))
    baseline, onset = record.label(history, 0), record.label(history, spell.onset)
    dates = record.dates(history, spell.first)[: len(spell.daily)]
    return Trace(row, baseline, onset, 0.0, dates, tuple(spell.daily.tolist()))


def holiday(
    record: Record, history: int, homes: Ints, spell: Spell, alarms: Sequence[Change], limits: tuple[float, int]
) -> Change | None:
    """A long spell away is a holiday, unless it is a working life or lasts too long.

    `limits` are the fewest days and the most weeks of a holiday.
    """
    now, onset, length = record.length - 1, record.label(history, spell.onset), len(spell.daily)
    if spell.last // 7 < now - 1:
        return None
    (holiday_days, most_weeks), home = limits, int(homes[history])
    is_known = any(alarm.kind in ("holiday", "relocation") and alarm.week >= onset for alarm in alarms)
    stays_on = not spell.is_over and spell.last - spell.first > 7 * most_weeks and spell.days > c.MAJORITY * length
    if is_known and not stays_on:
        return None
    base, worked = _base_and_working_days(record, history, spell, home)
    fewest, share = c.WORKING_LIFE
    weeks_before = ~record.weeks_from(np.maximum(record.first + 1, spell.onset))
    if spell.is_over or worked < fewest / 2 or not find_anchors(record, weeks_before, homes).has_work[history]:
        worked = 0
    works_there = worked >= max(fewest, share * length)
    if not works_there and worked and spell.onset == now:
        return None  # next week will tell
    days, km = trace_of_spell(record, history, home, spell, holiday_days).evidence, record.km_between(home, base)
    rows = days, days._replace(subject="distance from there", after=km, unit="km", place_id=record.id_of(base))
    kind = "relocation" if stays_on or works_there else "holiday"
    return Change(record.label(history, now), onset, kind, explain(kind, rows), rows)


def standstill(record: Record, history: int, spells: Sequence[Spell], most_weeks: int) -> Trace | None:
    """The latest spell at rest, in the week in which it outlasts any holiday, unless the record begins with it."""
    if not spells or (spell := spells[-1]).is_over or spell.first < 7 * (record.first[history] + 1):
        return None
    days = 7 * record.length - spell.first
    if not most_weeks < days / 7 <= most_weeks + 1:
        return None
    row = Evidence(AT_REST, "days at one spot", 0.0, spell.days, "days", days / 7, most_weeks)
    baseline, onset = record.label(history, 0), record.label(history, spell.onset)
    return Trace(row, baseline, onset, 0.0, record.dates(history, spell.first), (1 / 7,) * days)


def _base_and_working_days(record: Record, history: int, spell: Spell, home: int) -> tuple[int, int]:
    """The site where most of a spell was spent, and the most full days at one other site with the night there."""
    sites = record.sites_of(history)
    by_date = record.at_sites(record.presence.hours, sites).transpose(1, 0, 2).reshape(-1, len(sites))
    hours = by_date[spell.first : spell.last + 1] * (sites != home)
    base = int(hours.sum(axis=0).argmax())
    shortest, longest = c.FULL_SHIFT_H
    full_days = ((hours >= shortest) & (hours <= longest) & (hours[:, [base]] > 0)).sum(axis=0)
    full_days[base] = 0
    return int(sites[base]), int(full_days.max())
