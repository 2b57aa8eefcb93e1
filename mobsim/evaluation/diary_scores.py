"""Stays and distances against the truth."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.evaluation.scores import week_number
from mobsim.model.frames import WeekFrame
from mobsim.model.tables import Tables
from mobsim.simulate import true_features
from mobsim.simulate.calendar import ScenarioCalendar
from mobsim.support.compiled import Flags, Floats

DIARY_CHECKS = frozenset({"min_stay_f1", "max_distance_bias", "min_accepted_share"})


class DiaryScore(NamedTuple):
    """Of one person. Weeks are the scenario's numbers."""

    matched_stays: int
    missed_stays: Sequence[int]  # the week of each true activity that has no match
    invented_stays: Sequence[int]  # the same for detected ones
    distance_errors: Mapping[int, float]  # signed and relative, for accepted weeks with true travel
    weeks_without_gap: Sequence[int]


def score_diary(truth: Tables, frames: Sequence[WeekFrame], calendar: ScenarioCalendar) -> DiaryScore:
    """Compare one person's frames with their tables from `truth_of`."""
    true = _spans(truth["staypoints"].filter("is_activity"))
    latest = {stay.id: stay for frame in frames for stay in frame.diary.stays}.values()
    found = np.array([(stay.started_at, stay.finished_at) for stay in latest if stay.is_activity]).reshape(-1, 2)
    is_found, is_true = _has_match(true, found), _has_match(found, true)
    missed, invented = (
        np.searchsorted(calendar.week_starts, spans[:, 0], "right").clip(1, calendar.weeks).tolist()
        for spans in (true[~is_found], found[~is_true])
    )

    true_m = dict(true_features(truth, calendar.zone).filter(feature="distance_m").select("week", "value").rows())
    errors = {
        week_number(week.label, calendar.monday): week.features["distance_m"] / true_m[week.label] - 1
        for week in (frame.week for frame in frames)
        if week.accepted and true_m.get(week.label)
    }
    weeks = np.column_stack([calendar.week_starts[:-1], calendar.week_starts[1:]])
    has_gap = (_overlaps_s(weeks, _spans(truth["gaps"])) > 0).any(1)
    return DiaryScore(int(is_found.sum()), missed, invented, errors, (np.flatnonzero(~has_gap) + 1).tolist())


def _spans(table: pl.DataFrame) -> Floats:
    return table.select(pl.col("started_at", "finished_at").dt.epoch("us") / 1e6).to_numpy()


def _has_match(spans: Floats, others: Floats) -> Flags:
    """Which spans overlap one of the others for over half of each. Only that which holds its middle can."""
    if not len(others):
        return np.zeros(len(spans), bool)
    others = others[others[:, 0].argsort()]
    nearest = others[np.searchsorted(others[:, 0], spans.mean(axis=1)) - 1]
    (starts, ends), (other_starts, other_ends) = spans.T, nearest.T
    overlaps_s = np.minimum(ends, other_ends) - np.maximum(starts, other_starts)
    return np.asarray(overlaps_s > np.maximum(ends - starts, other_ends - other_starts) / 2)


def _overlaps_s(rows: Floats, columns: Floats) -> Floats:
    """The time that each pair of spans shares; negative if they are apart."""
    (starts, ends), (other_starts, other_ends) = rows.T, columns.T
    overlaps: Floats = np.minimum.outer(ends, other_ends) - np.maximum.outer(starts, other_starts)
    return overlaps
