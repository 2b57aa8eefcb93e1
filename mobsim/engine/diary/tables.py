"""The weeks that were cut, as the tables of the diary."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mobsim.engine.diary.labels import labels_in
from mobsim.engine.diary.noise import KEPT, REASONS
from mobsim.engine.diary.segment import CutWeek, Segments
from mobsim.engine.diary.track import Records, positions
from mobsim.model.diary import DIARY, DiaryTables
from mobsim.model.geodesy import geodesic_m, to_degrees
from mobsim.model.tables import INSTANT, table_of
from mobsim.settings import Settings
from mobsim.support.compiled import Flags, Floats, Ints

_NOWHERE = (np.nan,) * 3


def diary_of(
    segments: Segments, legs: pl.DataFrame, fixes: pl.DataFrame, dropped: NDArray[np.int8], settings: Settings
) -> DiaryTables:
    """The diary of a batch.

    Args:
        segments: The weeks that were cut.
        legs: Their legs, from `legs.find_legs`.
        fixes: The batch, with the labels that it brings.
        dropped: Why each of its fixes was dropped, if it was.
        settings: The engine's settings.
    """
    is_filled = fixes["is_filled"].fill_null(False).to_numpy() if "is_filled" in fixes else np.zeros(0, bool)
    time_s = fixes["tracked_at"].head(len(is_filled)).dt.epoch("us").to_numpy() / 1e6
    weeks, week_start = segments.weeks, np.array([each.week.start for each in segments.weeks])
    table = _weeks(weeks, is_filled & (dropped[: len(is_filled)] == KEPT))

    def of_weeks(name: str, columns: pl.DataFrame) -> pl.DataFrame:
        """Column `week` numbers the weeks, and times are seconds."""
        schema, keys = DIARY[name], table.select("user_id", "week")[columns["week"]]
        return keys.hstack(columns.select(_as(column, dtype) for column, dtype in list(schema.items())[2:]))

    return DiaryTables(
        weeks=table,
        stays=of_weeks("stays", _stays(segments, week_start, fixes)),
        legs=of_weeks("legs", legs),
        gaps=of_weeks("gaps", _gaps(segments.silences, week_start, settings.gaps.same_spot_m)),
        inferred=of_weeks("inferred", _inferred(segments, week_start, time_s, is_filled)),
        dropped=of_weeks("dropped", _dropped(weeks, dropped)),
    )


def _as(name: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    return ((column * 1e6).round().cast(pl.Int64) if dtype == INSTANT else column).cast(dtype)


def _weeks(weeks: Sequence[CutWeek], is_filled: Flags) -> pl.DataFrame:
    rows = []
    degrees = to_degrees(
        np.reshape([each.last_seen.position if each.last_seen else _NOWHERE for each in weeks], (-1, 3))
    )
    for each, position in zip(weeks, degrees.tolist(), strict=True):
        week, last = each.week, each.last_seen
        head = (each.user_id, week.label, week.start, week.end, week.dates[0], week.zone)
        recorded = each.fixes - (np.count_nonzero(is_filled[each.rows]) if len(is_filled) else 0)
        ending = (last.time_s, *position, last.stay_weight, last.in_gap) if last else (None, None, None, 0.0, True)
        rows.append((*head, recorded, each.limit_s, each.sleeps, *ending))
    return table_of(DIARY["weeks"], rows)


def _stays(segments: Segments, week_starts: Floats, fixes: pl.DataFrame) -> pl.DataFrame:
    weeks, stays, week = segments.weeks, segments.stays, segments.stays["week"].copy()
    week_start = week_starts[week]
    first = np.maximum(stays["first"], np.array([each.rows.start for each in weeks], np.int64)[week])
    latitude, longitude = to_degrees(positions(stays)).T
    table = pl.DataFrame(
        {
            "week": week,
            "started_at": np.maximum(stays["started_at"], week_start),
            "finished_at": np.maximum(stays["finished_at"], week_start),
            "latitude": latitude,
            "longitude": longitude,
            "continues": np.array([each.continues for each in weeks], bool)[week] & (stays["first"] < 0),
        }
    )
    return table.with_columns(
        given_purpose=_commonest(fixes, "purpose", first, stays["last"]),
        given_name=_commonest(fixes, "place_name", first, stays["last"]),
    ).filter((stays["finished_at"] > week_start) | (stays["last"] >= 0))


def _commonest(fixes: pl.DataFrame, column: str, first: Ints, last: Ints) -> pl.Series:
    """The label that most of each stay's fixes have."""
    if labels := labels_in(fixes, column):
        return pl.Series(map(labels.commonest, map(np.arange, first, last + 1)), dtype=pl.String)
    return pl.Series(dtype=pl.String).extend_constant(None, len(first))


def _gaps(silences: Records, week_starts: Floats, same_spot_m: float) -> pl.DataFrame:
    gaps = silences.compress(silences["is_gap"])
    week, finished_at, before, after = (gaps[name].copy() for name in ("week", "finished_at", "before", "after"))
    week_start = week_starts[week]
    distance_m = geodesic_m(before, after)
    is_spatial = distance_m > same_spot_m
    degrees = np.column_stack([to_degrees(before), to_degrees(after)]).T
    table = pl.DataFrame(
        {
            "week": week,
            "started_at": np.maximum(gaps["started_at"] + gaps["asleep_s"], week_start),
            "finished_at": finished_at,
            "kind": pl.Series(["temporal", "spatio_temporal"]).gather(is_spatial.astype(np.int64)),
            "distance_m": distance_m,
            **dict(zip(("from_latitude", "from_longitude", "to_latitude", "to_longitude"), degrees, strict=True)),
        },
        nan_to_null=True,
    )
    return table.filter((finished_at > week_start) | is_spatial)


def _inferred(segments: Segments, week_starts: Floats, time_s: Floats, is_filled: Flags) -> pl.DataFrame:
    """Silences that are no gap, and the time of fixes that a reader made up from a source's visits and journeys."""
    silences = segments.silences
    week, start = silences["week"], silences["started_at"]
    end = np.where(silences["is_inferred"], silences["finished_at"], start + silences["asleep_s"])
    if is_filled.any():
        rows = []
        for number, own in enumerate(pairwise(week.searchsorted(np.arange(len(week_starts) + 1)))):
            fixes, own_rows = segments.weeks[number].rows, slice(*own)
            edges = np.flatnonzero(np.diff(is_filled[fixes], prepend=False, append=False)).reshape(-1, 2)
            spans = [*zip(start[own_rows], end[own_rows], strict=True), *map(tuple, time_s[fixes][edges - (0, 1)])]
            rows += [(number, *span) for span in _outside_gaps(sorted(spans), silences[own_rows])]
        numbers, start, end = np.reshape(rows, (-1, 3)).T
        week = numbers.astype(np.int64)
    start = np.maximum(start, week_starts[week])
    week, start, end = (column[end > start] for column in (week, start, end))
    is_apart = np.ones(len(week) + 1, bool)  # from the span before
    is_apart[1:-1] = (week[1:] != week[:-1]) | (start[1:] > end[:-1])
    opens, closes = is_apart[:-1], is_apart[1:]
    return pl.DataFrame({"week": week[opens], "started_at": start[opens], "finished_at": end[closes]})


def _outside_gaps(spans: list[tuple[float, float]], silences: Records) -> Iterator[tuple[float, float]]:
    """What no gap covers of spans that are in order. One that ends within an earlier one is drawn out to its end."""
    for gap in silences.compress(silences["is_gap"]):
        since, until = gap["started_at"] + gap["asleep_s"], gap["finished_at"]
        parts = (part for start, end in spans for part in ((start, min(end, since)), (max(start, until), end)))
        spans = [(start, end) for start, end in parts if start < end]
    return zip((start for start, _ in spans), accumulate((end for _, end in spans), max), strict=True)


def _dropped(weeks: Sequence[CutWeek], dropped: NDArray[np.int8]) -> pl.DataFrame:
    rows = np.flatnonzero(dropped != KEPT)
    filled = [number for number, each in enumerate(weeks) if each.rows.stop > each.rows.start]
    week = np.array(filled, np.int64)[np.searchsorted([weeks[number].rows.stop for number in filled], rows, "right")]
    pairs, counts = np.unique(week * len(REASONS) + dropped[rows], return_counts=True)
    week, reason = np.divmod(pairs, len(REASONS))
    return pl.DataFrame({"week": week, "reason": pl.Series(REASONS).gather(reason), "fixes": counts})
