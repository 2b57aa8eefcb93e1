"""Stand-ins for deleted fixes: one at the time of each, where the diary says that the person was."""

from typing import NamedTuple

import numpy as np
import polars as pl

from mobsim.model.diary import DiaryTables, from_wkb
from mobsim.model.geodesy import wrapped
from mobsim.support.compiled import Floats, Ints

_SCATTER_DEGREES = 1e-5  # about a metre: a position that repeats exactly looks like a mast's
_VAGUE_MODES = ("unknown", "motorised")


class Bounds(NamedTuple):
    starts: Ints
    ends: Ints


def stand_ins(diary: DiaryTables, times: pl.DataFrame) -> pl.DataFrame:
    """Add `latitude`, `longitude` and `mode` to one person's rising `tracked_at`. Times inside a gap are left out."""
    knots = _knots(diary)
    if not len(knots):
        return times.clear()
    times = times.filter(span_at(diary.gaps, times["tracked_at"].to_numpy()) < 0)
    micros = times["tracked_at"].to_numpy()
    scatter = np.random.default_rng(0).uniform(-_SCATTER_DEGREES, _SCATTER_DEGREES, (2, len(micros)))
    knot_us, latitude, longitude = knots.T
    longitude = np.interp(micros, knot_us, np.unwrap(longitude, period=360)) + scatter[1]
    modes = diary.legs["mode"].replace(_VAGUE_MODES, None).extend_constant(None, 1)  # the last is for no leg
    return times.with_columns(
        latitude=np.interp(micros, knot_us, latitude) + scatter[0],
        longitude=wrapped(longitude),
        mode=modes.gather(span_at(diary.legs, micros)),
    )


def span_at(spans: pl.DataFrame, micros: Ints) -> Ints:
    """The row of the span that each time is strictly inside, or -1."""
    starts, ends = bounds_us(spans)
    row = np.searchsorted(starts, micros) - 1
    return np.where(micros < np.append(ends, 0)[row], row, -1)


def bounds_us(spans: pl.DataFrame) -> Bounds:
    """When each span starts and ends, in microseconds."""
    return Bounds(*(spans[end].dt.epoch("us").to_numpy() for end in ("started_at", "finished_at")))


def _knots(diary: DiaryTables) -> Floats:
    """Rows of rising time, latitude and longitude. A leg is taken to be travelled at one speed."""
    parts = [
        spans.select(pl.col(instant).dt.epoch("us"), f"{end}latitude", f"{end}longitude").drop_nulls().to_numpy()
        for spans, instant, end in (
            (diary.gaps, "started_at", "from_"),
            (diary.stays, "started_at", ""),
            (diary.stays, "finished_at", ""),
            (diary.gaps, "finished_at", "to_"),
        )
    ]
    for start_us, end_us, geometry in zip(*bounds_us(diary.legs), diary.legs["geometry"], strict=True):
        line = from_wkb(geometry)
        north, east = np.diff(line[:, 0]), np.diff(np.unwrap(line[:, 1], period=360))
        along = np.cumsum([0, *np.hypot(north, east * np.cos(np.radians(line[1:, 0])))])
        parts.append(np.column_stack([start_us + (end_us - start_us) * along / (along[-1] or 1), line]))
    knots: Floats = np.concatenate(parts, dtype=float)
    return knots[np.argsort(knots[:, 0], kind="stable")]
