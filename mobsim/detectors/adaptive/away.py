"""Spells far from home. A long one is a holiday, and none says anything about everyday life."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import find_anchors
from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.weeks import TINY
from mobsim.detectors.sentences import explain
from mobsim.model.frames.verdict import Change, Evidence, Trace
from mobsim.support.compiled import Flags, Floats, Ints

AWAY = "days away"  # the name of the score


class Spell(NamedTuple):
    """Days are counted from the record's first Monday."""

    first: int
    last: int
    daily: Floats  # the part of each of those days that counts as away; gaps in the spell count in part
    days: float  # their sum
    is_over: bool

    @property
    def onset(self) -> int:
        """The week of its third day: leaving on a Saturday is still an ordinary weekend."""
        return min(self.first + 2, self.last) // 7


def find_spells(record: Record, home: Ints, start: Ints, settled: Flags, away_km: float) -> list[list[Spell]]:
    """Each history's spells from its week `start` on. The `settled` weeks tell which far places are everyday life."""
    spells: list[list[Spell]] = [[] for _ in home]
    if not (is_far := record.km_from(home) > away_km).any():
        return spells
    owner, presence = record.sites.history, record.presence
    weekly_h = record.sum_by_week_and_site(presence.hours)
    is_lived = settled & (weekly_h[:, home] >= c.LIVED_THERE_H)
    lived_weeks = ((weekly_h > 0) & is_lived[:, owner]).sum(axis=0)
    is_far &= lived_weeks < np.maximum(c.FAMILIAR_WEEKS, is_lived.sum(axis=0) / 2)[owner]
    far_h = presence.hours * is_far[presence.site]
    near_h = record.sum_by_day(presence.hours - far_h) + ~record.weeks_from(record.first)
    far_h = record.sum_by_day(far_h) * record.weeks_from(start)
    seen = np.minimum(record.of_table(record.table.observed_h) / 24, 1)
    # All histories' days in one line, with a week at home before and after each.
    line = np.zeros((3, record.histories, record.length + 2, 7))
    line[0] = 1
    line[:, :, 1:-1] = np.array([near_h, far_h, seen]).transpose(0, 3, 2, 1)
    (near_h, far_h, seen), days = line.reshape(3, -1), 7 * (record.length + 2)

    # Days that touch home territory cut the line into stretches; one with time far away is a spell.
    cuts, far_days = np.flatnonzero(near_h > 0), np.flatnonzero(far_h > 0)
    stretches = np.unique(cuts.searchsorted(far_days[near_h[far_days] == 0]))
    before, after = cuts[stretches - 1], cuts[stretches]
    first, last = far_days[far_days.searchsorted(before)], far_days[far_days.searchsorted(after, "right") - 1]
    seen_away = seen * far_h / (far_h + near_h + TINY)
    for left, returned, first_day, last_day in np.transpose([before, after, first, last]).tolist():
        history, daily = first_day // days, seen_away[first_day : last_day + 1]
        seen_days, unseen_days = sum(daily.tolist()), returned - left - 1 - sum(seen[left + 1 : returned].tolist())
        stretch, monday = 1 + min(unseen_days / seen_days, c.UNSEEN_AWAY), history * days + 7
        is_over = returned - monday < 7 * record.length
        spells[history].append(
            Spell(first_day - monday, last_day - monday, daily * stretch, seen_days * stretch, is_over)
        )
    return spells


def at_home(record: Record, spells: Sequence[Sequence[Spell]]) -> Record:
    """The record with the days of these spells unobserved."""
    if not any(spells):
        return record
    by_date = np.ones((record.histories, 7 * record.length), bool)
    for history, its_spells in enumerate(spells):
        for spell in its_spells:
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
