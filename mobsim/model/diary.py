"""The diary: all that the engine keeps of the fixes. Every result is computed from these tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from mobsim.model.tables import INSTANT
from mobsim.support.compiled import Floats, Ints

_WKB_HEADER_BYTES = 9


def _of_a_week(**columns: pl.DataType | type[pl.DataType]) -> pl.Schema:
    return pl.Schema({"user_id": pl.String, "week": pl.String, **columns})


def _spans(**columns: pl.DataType | type[pl.DataType]) -> pl.Schema:
    return _of_a_week(started_at=INSTANT, finished_at=INSTANT, **columns)


DIARY = {
    # Every week from a person's first to their last. Each starts where the one before finished.
    "weeks": _spans(
        monday=pl.Date,
        zone=pl.String,
        fixes=pl.Int64,  # those that passed the noise filter
        gap_limit_s=pl.Float64,
        logger_sleeps=pl.Boolean,
        # Where the next week takes up: the last fix so far, or the centre of the stay that it is in.
        last_seen_at=INSTANT,
        last_latitude=pl.Float64,
        last_longitude=pl.Float64,
        open_stay_weight=pl.Float64,  # the evidence behind that centre; 0 outside a stay
        ends_in_gap=pl.Boolean,
    ),
    "stays": _spans(
        latitude=pl.Float64,
        longitude=pl.Float64,
        continues=pl.Boolean,  # the last stay of the weeks before
        given_purpose=pl.String,  # by the source
        given_name=pl.String,
    ),
    "legs": _spans(
        mode=pl.String,
        mode_probability=pl.Float64,  # 1 if the source gave the mode; null if it is unknown
        mode_probabilities=pl.List(pl.Float32),  # of each of `vocabulary.TOLD_MODES`; null in both those cases
        mode_reason=pl.String,
        distance_m=pl.Float64,
        inferred_m=pl.Float64,  # the part of the distance that was not recorded
        continues=pl.Boolean,  # the trip of the week before, though that week ended in a gap
        geometry=pl.Binary,  # see `to_wkb`
        inferred_steps=pl.List(pl.UInt32),  # each k for which the way from point k to the next was not seen
        route=pl.List(pl.Int64),  # OSM nodes: from, to, from, to...; null unless matched
    ),
    "gaps": _spans(
        kind=pl.String,
        distance_m=pl.Float64,  # null while one end is unknown
        from_latitude=pl.Float64,
        from_longitude=pl.Float64,
        to_latitude=pl.Float64,
        to_longitude=pl.Float64,
    ),
    # Silences that are no gap: time in stays and legs that was inferred and not seen.
    "inferred": _spans(),
    "dropped": _of_a_week(reason=pl.String, fixes=pl.Int64),
}

# What has been learnt of each person's phone and rides, as of their last week. A name that is absent is learnt anew.
HABITS = pl.Schema({"user_id": pl.String(), "name": pl.String(), "values": pl.List(pl.Float64)})


@dataclass(frozen=True)
class DiaryTables:
    """One table for each schema in `DIARY`. A person's rows are in time order, and each span lies within its week."""

    weeks: pl.DataFrame
    stays: pl.DataFrame
    legs: pl.DataFrame
    gaps: pl.DataFrame
    inferred: pl.DataFrame
    dropped: pl.DataFrame

    def items(self) -> Iterator[tuple[str, pl.DataFrame]]:
        """Each table with its name."""
        return ((field.name, getattr(self, field.name)) for field in fields(self))

    def filter(self, keep: pl.Expr) -> "DiaryTables":
        """The rows that meet a condition on `user_id` and `week`."""
        return DiaryTables(**{name: table.filter(keep) for name, table in self.items()})

    @classmethod
    def joined(cls, parts: Iterable["DiaryTables"] = ()) -> "DiaryTables":
        """Several diaries as one, such as a person's earlier and later weeks. No parts give an empty diary."""
        tables = {name: [pl.DataFrame(schema=schema)] for name, schema in DIARY.items()}
        for part in parts:
            for name, table in part.items():
                tables[name].append(table)
        return cls(**{name: pl.concat(each) for name, each in tables.items()})


def to_wkb(degrees: Floats) -> bytes:
    """Rows of latitude and longitude as a line in Well-Known Binary, which GIS tools and databases read."""
    return to_wkb_lines(degrees, np.array([0, len(degrees)]))[0]


def to_wkb_lines(degrees: Floats, offsets: Ints) -> list[bytes]:
    """Many lines as `to_wkb` writes them. Line `k` has the rows `offsets[k]:offsets[k + 1]`."""
    points = degrees[:, ::-1].astype("<f8").tobytes()
    counts, bounds = np.diff(offsets).tolist(), (16 * offsets).tolist()
    headers = {count: b"\x01\x02\x00\x00\x00" + count.to_bytes(4, "little") for count in set(counts)}
    return [headers[count] + points[start:end] for count, start, end in zip(counts, bounds, bounds[1:], strict=False)]


def from_wkb(line: bytes) -> Floats:
    """The read-only rows of latitude and longitude in a line that `to_wkb` wrote."""
    return np.frombuffer(line, "<f8", offset=_WKB_HEADER_BYTES).reshape(-1, 2)[:, ::-1]
