"""One diary from two of the same weeks: the new cut where late fixes fill a silence, and the stored cut elsewhere."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from mobsim.model.diary import DiaryTables
from mobsim.model.tables import INSTANT
from mobsim.store.stand_ins import bounds_us, span_at
from mobsim.support.compiled import Flags, Ints

_SHORTEST_SILENCE_US = 300_000_000  # late fixes among stored ones that are closer than this have nothing to add
_CAN_BE_CUT = ("stays", "inferred")
_TIMES = ("started_at", "finished_at")


@dataclass(frozen=True)
class Seams:
    """The rising instants at which the source changes. Up to the first, it is the new cut if `starts_new`."""

    micros: Ints
    starts_new: bool

    def is_new(self, micros: Ints) -> Flags:
        return np.asarray((np.searchsorted(self.micros, micros) % 2 == 0) == self.starts_new)

    @property
    def ends_new(self) -> bool:
        return (len(self.micros) % 2 == 0) == self.starts_new


def find_seams(stored: DiaryTables, new: DiaryTables, known_us: Ints, late_us: Ints) -> Seams:
    """Around each silence that late fixes fill, the nearest known fixes at which neither diary has a leg or a gap."""
    silence_us = np.diff([-np.inf, *known_us, np.inf])[np.searchsorted(known_us, late_us)]
    filling_us = late_us[(silence_us > _SHORTEST_SILENCE_US) | (span_at(stored.gaps, late_us) >= 0)]
    is_free = _week_at(stored, known_us) == _week_at(new, known_us)
    for spans in (stored.legs, stored.gaps, new.legs, new.gaps):
        is_free &= span_at(spans, known_us) < 0
    free_us = known_us[is_free]
    is_filled = np.bincount(np.searchsorted(free_us, filling_us), minlength=len(free_us) + 1) > 0
    return Seams(free_us[is_filled[1:] != is_filled[:-1]], bool(is_filled[0]))


def splice(stored: DiaryTables, new: DiaryTables, seams: Seams, late_us: Ints) -> DiaryTables:
    """One person's diary: `new` where the `seams` say so, and else `stored`. Both end with the same week."""
    tables = {}
    for (name, old_rows), (_, new_rows) in zip(stored.items(), new.items(), strict=True):
        if name in _CAN_BE_CUT:
            pieces = [_pieces(old_rows, seams, False), _pieces(new_rows, seams, True)]
            tables[name] = _rejoined(pl.concat(pieces).sort(_TIMES, maintain_order=True), seams)
        elif "started_at" in old_rows and name != "weeks":
            parts = [old_rows.filter(~_lies_in_new(old_rows, seams)), new_rows.filter(_lies_in_new(new_rows, seams))]
            tables[name] = pl.concat(parts).sort(_TIMES, maintain_order=True)
    late = pl.Series("week", _week_at(new, late_us), pl.String).value_counts(name="late")
    dropped = new.dropped.join(late, "week", "semi", maintain_order="left")
    both = pl.concat([stored.dropped, dropped]).sort("week", maintain_order=True)
    tables["dropped"] = both.group_by(pl.exclude("fixes"), maintain_order=True).sum()
    gained = pl.concat(
        [late.select("week", fixes=pl.col("late").cast(pl.Int64)), dropped.select("week", -pl.col("fixes"))]
    )
    gained = gained.group_by("week").agg(pl.sum("fixes").clip(0))
    return DiaryTables(weeks=_weeks(stored.weeks, new.weeks, seams, gained), **tables)


def _weeks(stored: pl.DataFrame, new: pl.DataFrame, seams: Seams, gained: pl.DataFrame) -> pl.DataFrame:
    """A week's row says how it ended, so it comes from the diary that gave its end."""
    counts = pl.concat([stored["week", "fixes"], gained]).group_by("week").sum()
    weeks = pl.concat([new.filter(seams.is_new(bounds_us(new).ends)), stored, new]).unique("week", keep="first")
    return (
        weeks.sort("week")
        .update(counts, "week", maintain_order="left")
        .with_columns(started_at=pl.col("finished_at").shift(fill_value=pl.first("started_at")))
    )


def _week_at(diary: DiaryTables, micros: Ints) -> Any:
    labels = np.append(diary.weeks["week"].to_numpy().astype(str), "")
    return labels[np.searchsorted(bounds_us(diary.weeks).ends, micros, "right")]


def _lies_in_new(spans: pl.DataFrame, seams: Seams) -> Flags:
    starts, ends = bounds_us(spans)
    return seams.is_new((starts + ends) // 2)


def _pieces(spans: pl.DataFrame, seams: Seams, is_new: bool) -> pl.DataFrame:
    """The spans cut at the seams, less the pieces that the other diary supplies."""
    rows, starts, ends = [], [], []
    for row, (start_us, end_us) in enumerate(zip(*bounds_us(spans), strict=True)):
        inside = seams.micros[np.searchsorted(seams.micros, start_us, "right") : np.searchsorted(seams.micros, end_us)]
        rows += [row] * (len(inside) + 1)
        starts += [start_us, *inside]
        ends += [*inside, end_us]
    start, end = (pl.Series(micros, dtype=pl.Int64).cast(INSTANT) for micros in (starts, ends))
    pieces = spans[rows]
    if "continues" in pieces:
        pieces = pieces.with_columns(pl.col("continues") & (pieces["started_at"] == start))
    pieces = pieces.with_columns(started_at=start, finished_at=end)
    return pieces.filter(_lies_in_new(pieces, seams) == is_new)


def _rejoined(pieces: pl.DataFrame, seams: Seams) -> pl.DataFrame:
    """Pieces that meet at a seam are one span, at the position of the longest."""
    start, end = pl.col("started_at"), pl.col("finished_at")
    meets = (start == end.shift()) & (pl.col("week") == pl.col("week").shift())
    is_joined = meets.fill_null(False) & start.dt.epoch("us").is_in(pl.Series(seams.micros).implode())
    of_first = {"started_at", "continues"} & set(pieces.columns)
    return (
        pieces.group_by(span=(~is_joined).cum_sum(), maintain_order=True)
        .agg(pl.col(of_first).first(), end.last(), pl.exclude(*of_first, "finished_at").get((end - start).arg_max()))
        .select(pieces.columns)
    )
