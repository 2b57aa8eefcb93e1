"""Applying people's corrections to the diary's tables, which `Calendar.placed` has numbered."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.diary import from_wkb
from mobsim.model.geodesy import distances_m, to_xyz
from mobsim.model.tables import INSTANT
from mobsim.model.vocabulary import TRAVELS_LIKE
from mobsim.settings.corrections import IgnoredPeriod, ModeCorrection, PlaceCorrection, instant_s
from mobsim.support.compiled import Flags

# Two legs are the same route if their ends and lengths agree this well. Cuts between legs vary from day to day.
_SAME_END_M, _SAME_END_SHARE, _SAME_LENGTH_RATIO = 300.0, 0.1, 1.25
_SAME_PACE_RATIO = 1.3
_UNPOWERED = ("walk", "bike")


class DiarySpans(NamedTuple):
    stays: pl.DataFrame
    legs: pl.DataFrame
    gaps: pl.DataFrame
    inferred: pl.DataFrame


def ignore_periods(spans: DiarySpans, weeks: pl.DataFrame, periods: Sequence[IgnoredPeriod]) -> DiarySpans:
    """Turn each period into a gap. A leg that it cuts becomes part of the gap, as half a leg has no known length."""
    for period in periods:
        is_theirs = pl.col("user_id") == period.person
        if (own_weeks := weeks.filter(is_theirs)).is_empty():
            continue
        start_s = _instant_s(period.start, own_weeks)
        end_s = _instant_s(period.end, own_weeks, day_end=True)
        is_cut = is_theirs & (pl.col("end_s") > start_s) & (pl.col("start_s") < end_s)
        cut_legs = spans.legs.filter(is_cut)
        start_s, end_s = min([start_s, *cut_legs["start_s"]]), max([end_s, *cut_legs["end_s"]])
        stays, gaps, inferred = (
            _without(table, is_theirs, start_s, end_s) for table in (spans.stays, spans.gaps, spans.inferred)
        )
        new_gaps = _clipped(own_weeks.filter(pl.col("end_s") > start_s, pl.col("start_s") < end_s), start_s, end_s)
        new_gaps = new_gaps.select(name for name in gaps.columns if name in new_gaps)
        gaps = pl.concat([gaps, new_gaps.with_columns(kind=pl.lit("temporal"))], how="diagonal")
        follows = is_theirs & (pl.col("start_s") == end_s)
        stays, legs = (
            table.with_columns(pl.col("continues") & ~follows) for table in (stays, spans.legs.filter(~is_cut))
        )
        spans = DiarySpans(*(table.sort("week_row", "start_s", "end_s") for table in (stays, legs, gaps, inferred)))
    return spans


def _without(table: pl.DataFrame, is_theirs: pl.Expr, start_s: float, end_s: float) -> pl.DataFrame:
    """The spans, with those that reach into a period cut back to its edges."""
    is_cut = is_theirs & (pl.col("end_s") > start_s) & (pl.col("start_s") < end_s)
    before = _clipped(table.filter(is_cut, pl.col("start_s") < start_s), -np.inf, start_s)
    after = _clipped(table.filter(is_cut, pl.col("end_s") > end_s), end_s, np.inf)
    if "kind" in table:  # a gap's distance is charged to its end
        before = before.with_columns(kind=pl.lit("temporal"), distance_m=pl.lit(None, pl.Float64))
    return pl.concat([table.filter(~is_cut), before, after])


def _clipped(spans: pl.DataFrame, start_s: float, end_s: float) -> pl.DataFrame:
    spans = spans.with_columns(pl.col("start_s", "end_s").clip(start_s, end_s))
    return spans.with_columns(
        (pl.col(seconds) * 1e6).round().cast(pl.Int64).cast(INSTANT).alias(instant)
        for seconds, instant in (("start_s", "started_at"), ("end_s", "finished_at"))
    )


def correct_modes(legs: pl.DataFrame, weeks: pl.DataFrame, corrections: Sequence[ModeCorrection]) -> pl.DataFrame:
    """Give each corrected leg its mode, and later rides on the same route too, unless they have their own."""
    found: list[tuple[int, int, ModeCorrection]] = []
    for number, correction in enumerate(corrections):
        if not (own_weeks := weeks.filter(user_id=correction.person)).is_empty():
            at_s = _instant_s(correction.at, own_weeks)
            is_under_way = (legs["user_id"] == correction.person) & (legs["start_s"] <= at_s) & (legs["end_s"] >= at_s)
            found += [(row, number, correction) for row in is_under_way.arg_true().tail(1)]
    if not found:
        return legs
    modes = np.full(len(legs), None)
    for row, _, correction in sorted(found):
        if correction.carry_over:
            later = legs.slice(row + 1).filter(user_id=correction.person)
            modes[row + 1 : row + 1 + len(later)][_is_same_ride(legs[row], later)] = correction.mode
        modes[row] = correction.mode
    corrected = pl.lit(pl.Series(modes.tolist(), dtype=pl.String))
    before = pl.col("mode_reason").fill_null("")
    reason = pl.format("Corrected to {} from {}, here or on an earlier ride. {}", corrected, "mode", before)
    return legs.with_columns(
        mode=pl.coalesce(corrected, "mode"),
        mode_probability=pl.when(corrected.is_null()).then("mode_probability").otherwise(1.0),
        mode_reason=pl.when(corrected.is_null()).then("mode_reason").otherwise(reason),
    )


def _is_same_ride(leg: pl.DataFrame, later: pl.DataFrame) -> Flags:
    """Which later legs take the same route, either way, and were not plainly travelled by other means."""
    legs = pl.concat([leg, later])
    ends = np.array([from_wkb(line)[[0, -1]] for line in legs["geometry"]]).reshape(-1, 2)
    xyz = to_xyz(*ends.T).reshape(-1, 2, 3)
    apart_m = np.minimum(*(np.linalg.norm(xyz - way, axis=2).max(axis=1) for way in (xyz[0], xyz[0, ::-1])))

    def is_alike(value: pl.Expr, ratio: float) -> pl.Expr:
        return value.is_between(value.first() / ratio, value.first() * ratio)

    length_m, mode = pl.col("distance_m"), pl.col("mode").replace(TRAVELS_LIKE)
    means = pl.when(mode.is_in(_UNPOWERED)).then(mode).otherwise(pl.lit("motorised"))
    is_same = (
        (pl.lit(apart_m) <= pl.max_horizontal(_SAME_END_M, _SAME_END_SHARE * length_m.first()))
        & is_alike(length_m, _SAME_LENGTH_RATIO)
        & ((means == means.first()) | is_alike(pl.col("end_s") - pl.col("start_s"), _SAME_PACE_RATIO))
    )
    return legs.select(is_same).to_series().to_numpy()[1:]


def pin_places(activities: pl.DataFrame, weeks: pl.DataFrame, places: Sequence[PlaceCorrection]) -> pl.DataFrame:
    """The activities with `pin`: the index of the corrected place that each belongs to, or -1.

    That place's name and purpose replace those that the source gave.
    """
    pins, nearest_m = np.full(len(activities), -1), np.full(len(activities), np.inf)
    since_s = np.full(len(places) + 1, -np.inf)
    for pin, place in enumerate(places):
        if len(rows := (activities["user_id"] == place.person).arg_true().to_numpy()):
            positions = to_xyz(*np.array([(place.latitude, place.longitude), *place.also_at]).T)
            apart_m = distances_m(activities["x", "y", "z"][rows].to_numpy(), positions).min(axis=1)
            belongs = apart_m <= np.minimum(place.radius_m, nearest_m[rows])
            pins[rows[belongs]], nearest_m[rows[belongs]] = pin, apart_m[belongs]
            if place.since:
                since_s[pin] = _instant_s(place.since, weeks.filter(user_id=place.person))
    activities = activities.with_columns(pin=pins)
    if (pins < 0).all():
        return activities

    def of_pin(field: str) -> pl.Expr:
        return pl.lit(pl.Series([*(getattr(place, field) for place in places), None], dtype=pl.String)).gather("pin")

    return activities.with_columns(
        given_name=pl.coalesce(of_pin("name"), "given_name"),
        given_purpose=pl.coalesce(pl.when(pl.col("end_s") > since_s[pins]).then(of_pin("purpose")), "given_purpose"),
    )


def _instant_s(moment: datetime.date, own_weeks: pl.DataFrame, day_end: bool = False) -> float:
    """A local time is read in the zone of the person's week around it."""
    week = max(0, int(own_weeks["start_s"].search_sorted(instant_s(moment, "UTC"), "right")) - 1)
    return instant_s(moment, own_weeks["zone"][week], day_end)
