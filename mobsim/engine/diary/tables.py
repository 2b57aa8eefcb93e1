"""The weeks that were cut, as the tables of the diary."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mobsim.engine.diary.labels import labels_in
from mobsim.engine.diary.noise import KEPT, REASONS
from mobsim.engine.diary.segment import Segments
from mobsim.engine.diary.stays import STAY
from mobsim.engine.diary.track import joined_records, positions
from mobsim.model.diary import DIARY, DiaryTables
from mobsim.model.geodesy import geodesic_m, to_degrees
from mobsim.model.tables import INSTANT, table_of
from mobsim.settings import Settings
from mobsim.support.compiled import Flags, Floats, Ints

_NOWHERE = (np.nan,) * 3


def diary_of(
    weeks: Sequence[Segments], legs: pl.DataFrame, fixes: pl.DataFrame, dropped: NDArray[np.int8], settings: Settings
) -> DiaryTables:
    """The diary of a batch.

    Args:
        weeks: Each person's weeks, in order.
        legs: Their legs, from `legs.find_legs`.
        fixes: The batch, with the labels that it brings.
        dropped: Why each of its fixes was dropped, if it was.
        settings: The engine's settings.
    """
    is_filled = fixes["is_filled"].fill_null(False).to_numpy() if "is_filled" in fixes else np.zeros(0, bool)
    time_s = fixes["tracked_at"].head(len(is_filled)).dt.epoch("us").to_numpy() / 1e6
    table = _weeks(weeks, is_filled & (dropped[: len(is_filled)] == KEPT))

    def of_weeks(name: str, columns: pl.DataFrame) -> pl.DataFrame:
        """Column `week` numbers the weeks, and times are seconds."""
        schema, keys = DIARY[name], table.select("user_id", "week")[columns["week"]]
        return keys.hstack(columns.select(_as(column, dtype) for column, dtype in list(schema.items())[2:]))

    return DiaryTables(
        weeks=table,
        stays=of_weeks("stays", _stays(weeks, fixes)),
        legs=of_weeks("legs", legs),
        gaps=of_weeks("gaps", _gaps(weeks, settings.gaps.same_spot_m)),
        inferred=of_weeks("inferred", _inferred(weeks, time_s, is_filled)),
        dropped=of_weeks("dropped", _dropped(weeks, dropped)),
    )


def _as(name: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    return ((column * 1e6).round().cast(pl.Int64) if dtype == INSTANT else column).cast(dtype)


def _weeks(weeks: Sequence[Segments], is_filled: Flags) -> pl.DataFrame:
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


def _stays(weeks: Sequence[Segments], fixes: pl.DataFrame) -> pl.DataFrame:
    stays = joined_records([np.zeros(0, STAY), *(each.stays for each in weeks)])
    week = np.repeat(np.arange(len(weeks)), [len(each.stays) for each in weeks])
    week_start = np.array([each.week.start for each in weeks])[week]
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


def _gaps(weeks: Sequence[Segments], same_spot_m: float) -> pl.DataFrame:
    rows = [
        (number, max(gap.started_at + gap.asleep_s, each.week.start), gap.finished_at, each.week.start)
        + (gap.before or _NOWHERE)
        + (gap.after or _NOWHERE)
        for number, each in enumerate(weeks)
        for gap in each.silences
        if gap.is_gap
    ]
    columns: Floats = np.reshape(rows, (-1, 10))
    (week, started_at, finished_at, week_start), before, after = columns.T[:4], columns[:, 4:7], columns[:, 7:]
    distance_m = geodesic_m(before, after)
    is_spatial = distance_m > same_spot_m
    degrees = np.column_stack([to_degrees(before), to_degrees(after)]).T
    table = pl.DataFrame(
        {
            "week": week.astype(np.int64),
            "started_at": started_at,
            "finished_at": finished_at,
            "kind": np.where(is_spatial, "spatio_temporal", "temporal"),
            "distance_m": distance_m,
            **dict(zip(("from_latitude", "from_longitude", "to_latitude", "to_longitude"), degrees, strict=True)),
        },
        nan_to_null=True,
    )
    return table.filter((finished_at > week_start) | is_spatial)


def _inferred(weeks: Sequence[Segments], time_s: Floats, is_filled: Flags) -> pl.DataFrame:
    """Silences that are no gap, and the time of fixes that a reader made up from a source's visits and journeys."""
    rows: list[list[float]] = []
    for number, each in enumerate(weeks):
        spans = [
            (silence.started_at, silence.finished_at if silence.is_inferred else silence.started_at + silence.asleep_s)
            for silence in each.silences
        ]
        if len(filled := is_filled[each.rows]):
            edges = np.flatnonzero(np.diff(filled, prepend=False, append=False)).reshape(-1, 2)
            spans = sorted([*spans, *map(tuple, time_s[each.rows.start + edges - (0, 1)].tolist())])
            for gap in (silence for silence in each.silences if silence.is_gap):
                since, until = gap.started_at + gap.asleep_s, gap.finished_at
                parts = (part for start, end in spans for part in ((start, min(end, since)), (max(start, until), end)))
                spans = [(start, end) for start, end in parts if start < end]
        for start, end in spans:
            if rows and rows[-1][0] == number and start <= rows[-1][2]:
                rows[-1][2] = max(rows[-1][2], end)
            elif end > (start := max(start, each.week.start)):
                rows.append([number, start, end])
    return pl.DataFrame(rows, {"week": pl.Int64, "started_at": pl.Float64, "finished_at": pl.Float64}, orient="row")


def _dropped(weeks: Sequence[Segments], dropped: NDArray[np.int8]) -> pl.DataFrame:
    rows = np.flatnonzero(dropped != KEPT)
    filled = [number for number, each in enumerate(weeks) if each.rows.stop > each.rows.start]
    week = np.array(filled, np.int64)[np.searchsorted([weeks[number].rows.stop for number in filled], rows, "right")]
    pairs, counts = np.unique(week * len(REASONS) + dropped[rows], return_counts=True)
    week, reason = np.divmod(pairs, len(REASONS))
    return pl.DataFrame({"week": week, "reason": pl.Series(REASONS).gather(reason), "fixes": counts})
