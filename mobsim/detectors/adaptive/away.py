"""Spells far from home. A long one is a holiday, and none says anything about everyday life."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive.record import Record
from mobsim.detectors.adaptive.shift import TINY

_LIVED_THERE_H = 30  # in a week; more than the morning of leaving and the evening of coming back


class Spell(NamedTuple):
    """Days are counted from the record's first Monday."""

    first: int
    last: int
    days: float  # time seen away
    credited_days: float  # with part of the gaps in and next to it
    is_over: bool

    @property
    def onset(self) -> int:
        """The week of its third day: leaving on a Saturday is still an ordinary weekend."""
        return min(self.first + 2, self.last) // 7


def find_spells(record: Record, settled_weeks: int, away_km: float) -> list[Spell]:
    """The first `settled_weeks` tell where home is, and which distant places are part of everyday life."""
    weekly_h = record.hours[:settled_weeks].sum(axis=1)
    if not weekly_h.any():
        return []
    home = int(weekly_h.sum(axis=0).argmax())
    lived_h = weekly_h[weekly_h[:, home] >= _LIVED_THERE_H]
    weeks_seen = np.count_nonzero(lived_h, axis=0)
    is_far = (record.km_from(home) > away_km) & (weeks_seen < max(3, len(lived_h) / 2))
    far_h, near_h = ((record.hours @ places).ravel() for places in (is_far, ~is_far))
    share = far_h / np.maximum(far_h + near_h, TINY)
    seen = np.minimum(record.observed_h.ravel() / 24, 1)

    # Days that touch home territory cut the calendar into stretches; one with time far away is a spell.
    cuts = np.flatnonzero(near_h).tolist()
    spells = []
    for before, after in zip([-1, *cuts], [*cuts, len(near_h)], strict=True):
        if after - before > 1 and far_h[before + 1 : after].any():
            days = np.arange(max(before, 0), min(after + 1, len(near_h)))
            away, seen_days = days[far_h[days] > 0], float(share[days] @ seen[days])
            unseen_days = float((1 - seen[before + 1 : after]).sum())
            credited = seen_days + min(unseen_days, seen_days / 2)
            spells.append(Spell(int(away[0]), int(away[-1]), seen_days, credited, after < len(near_h)))
    return spells


def at_home(record: Record, spells: list[Spell]) -> Record:
    """The record with the days of these spells unobserved."""
    if not spells:
        return record
    kept = np.ones(record.observed_h.shape)
    for spell in spells:
        kept.flat[spell.first : spell.last + 1] = 0
    return replace(record, hours=record.hours * kept[..., None], observed_h=record.observed_h * kept)
