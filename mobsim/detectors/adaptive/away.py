"""Spells far from home. A long one is a holiday, and none says anything about everyday life."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive.anchors import find_workplaces
from mobsim.detectors.adaptive.record import TINY, Record
from mobsim.detectors.sentences import explain
from mobsim.model.frames.verdict import Change, Evidence, Trace
from mobsim.support.compiled import Floats

AWAY = "days away"  # the name of the score


class Spell(NamedTuple):
    """Days are counted from the record's first Monday."""

    first: int
    last: int
    daily: Floats  # the part of each of those days that counts as away; gaps in the spell count in part
    is_over: bool

    @property
    def days(self) -> float:
        return float(self.daily.sum())

    @property
    def onset(self) -> int:
        """The week of its third day: leaving on a Saturday is still an ordinary weekend."""
        return min(self.first + 2, self.last) // 7


def find_spells(record: Record, home: int, settled: slice, away_km: float) -> list[Spell]:
    """The `settled` weeks tell which distant places are part of everyday life."""
    is_far = record.km_from(home) > away_km
    if not is_far.any():
        return []
    weekly_h = record.hours[settled].sum(axis=1)
    lived_h = weekly_h[weekly_h[:, home] >= c.LIVED_THERE_H]
    is_far &= np.count_nonzero(lived_h, axis=0) < max(c.FAMILIAR_WEEKS, len(lived_h) / 2)
    far_h, near_h = ((record.hours @ sites).ravel() for sites in (is_far, ~is_far))
    far_h[: 7 * settled.start] = 0
    seen = np.minimum(record.observed_h.ravel() / 24, 1)
    seen_away = seen * far_h / (far_h + near_h + TINY)

    # Days that touch home territory cut the calendar into stretches; one with time far away is a spell.
    cuts = np.concatenate([[-1], np.flatnonzero(near_h), [len(near_h)]])
    spells = []
    for stretch in np.flatnonzero(np.diff(cuts) > 1).tolist():
        before, after = cuts[stretch : stretch + 2].tolist()
        if far_h[before + 1 : after].any():
            away = max(before, 0) + np.flatnonzero(far_h[max(before, 0) : after + 1])
            daily = seen_away[away[0] : away[-1] + 1]
            credit = min((1 - seen[before + 1 : after]).sum() / daily.sum(), c.UNSEEN_AWAY)
            spells.append(Spell(int(away[0]), int(away[-1]), daily * (1 + credit), after < len(near_h)))
    return spells


def at_home(record: Record, spells: list[Spell]) -> Record:
    """The record with the days of these spells unobserved."""
    if not spells:
        return record
    kept = np.ones(record.seen.shape, bool)
    for spell in spells:
        kept.flat[spell.first : spell.last + 1] = False
    by_site = kept[..., None]
    return replace(record, hours=record.hours * by_site, visited=record.visited & by_site, seen=record.seen * kept)


def trace_of_spell(record: Record, home: int, spell: Spell, holiday_days: float) -> Trace:
    """The days away so far, against the length of a holiday."""
    subject = f"days away from {record.title(home, spell.onset)}"
    row = Evidence(AWAY, subject, 0.0, spell.days, "days", spell.days, holiday_days, record.id_of(home))
    dates = record.dates[spell.first : spell.last + 1]
    return Trace(row, record.labels[0], record.labels[spell.onset], 0.0, dates, tuple(spell.daily.tolist()))


def holiday(
    record: Record, home: int, spell: Spell, alarms: Sequence[Change], holiday_days: float, most_weeks: int
) -> Change | None:
    """A long spell away is a holiday, unless it is a working life or lasts over `most_weeks`."""
    now, onset, length = len(record.labels) - 1, record.labels[spell.onset], len(spell.daily)
    is_known = any(alarm.kind in ("holiday", "relocation") and alarm.week >= onset for alarm in alarms)
    stays_on = not spell.is_over and spell.last - spell.first > 7 * most_weeks and spell.days > c.MAJORITY * length
    if spell.last // 7 < now - 1 or (is_known and not stays_on):
        return None
    base, worked = _base_and_working_days(record, spell, home)
    if spell.is_over or not find_workplaces(record.hours[: max(1, spell.onset)], home):
        worked = 0
    fewest, share = c.WORKING_LIFE
    works_there = worked >= max(fewest, share * length)
    if not works_there and worked >= fewest / 2 and spell.onset == now:
        return None  # next week will tell
    days, km = trace_of_spell(record, home, spell, holiday_days).evidence, float(record.km_from(home)[base])
    rows = days, days._replace(subject="distance from there", after=km, unit="km", place_id=record.id_of(base))
    kind = "relocation" if stays_on or works_there else "holiday"
    return Change(record.labels[now], onset, kind, explain(kind, rows), rows)


def _base_and_working_days(record: Record, spell: Spell, home: int) -> tuple[int, int]:
    """The site where most of a spell was spent, and the most full days at one other site with the night there."""
    hours = record.hours.reshape(-1, len(record.site_ids))[spell.first : spell.last + 1].copy()
    hours[:, home] = 0
    base = int(hours.sum(axis=0).argmax())
    shortest, longest = c.FULL_SHIFT_H
    full_days = ((hours >= shortest) & (hours <= longest) & (hours[:, [base]] > 0)).sum(axis=0)
    full_days[base] = 0
    return base, int(full_days.max())
