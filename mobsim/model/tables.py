"""The schema of every table."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import polars as pl

Tables = dict[str, pl.DataFrame]

INSTANT = pl.Datetime("us", "UTC")
_TEXT, _INT, _REAL, _FLAG = pl.String(), pl.Int64(), pl.Float64(), pl.Boolean()


def _table(**columns: pl.DataType) -> pl.Schema:
    return pl.Schema({"user_id": _TEXT, **columns})


FIXES = _table(tracked_at=INSTANT, latitude=_REAL, longitude=_REAL, accuracy_m=_REAL)

# Text columns that a source may add to its fixes. They win over what the engine would infer.
LABEL_COLUMNS = ("mode", "purpose", "place_name")

# Columns of fixes from a source that states its own visits and journeys, as a Google timeline does.
SPAN_COLUMNS = pl.Schema(
    {
        "given_mps": _REAL,  # up to the next fix: 0 in a visit; in a journey its mean speed, or -1 if not stated
        "is_filled": _FLAG,  # not recorded, but put into a silence that a visit or journey covers
    }
)

# A receiver without a position reports (0, 0).
HAS_POSITION = (pl.col("latitude").abs() > 1e-4) | (pl.col("longitude").abs() > 1e-4)

# A pattern for the start of text that a spreadsheet would run. In CSV, such text gets an apostrophe in front.
FORMULA_START = r"'*[=+\-@\s]"

RESULTS = {
    "staypoints": _table(
        id=_INT,
        started_at=INSTANT,
        finished_at=INSTANT,
        latitude=_REAL,
        longitude=_REAL,
        is_activity=_FLAG,
        purpose=_TEXT,
        place_id=_INT,
        is_wait=_FLAG,
        inferred_s=_REAL,
    ),
    "triplegs": _table(
        id=_INT,
        trip_id=_INT,
        started_at=INSTANT,
        finished_at=INSTANT,
        mode=_TEXT,
        distance_m=_REAL,
        co2_kg=_REAL,
        is_matched=_FLAG,
        inferred_m=_REAL,
        mode_probability=_REAL,
        co2_factor=_TEXT,
    ),
    "routes": _table(tripleg_id=_INT, seq=_INT, from_node=_INT, to_node=_INT),
    "trips": _table(id=_INT, started_at=INSTANT, finished_at=INSTANT, purpose=_TEXT, distance_m=_REAL),
    "gaps": _table(started_at=INSTANT, finished_at=INSTANT, kind=_TEXT, distance_m=_REAL),
    "weeks": _table(
        week=_TEXT, fixes=_INT, gdur=_REAL, gdist=_REAL, accepted=_FLAG, reason=_TEXT, zone=_TEXT, inferred_s=_REAL
    ),
    "features": _table(week=_TEXT, feature=_TEXT, value=_REAL),
    "days": _table(date=pl.Date(), feature=_TEXT, value=_REAL),
    "places": _table(id=_INT, latitude=_REAL, longitude=_REAL, purpose=_TEXT, first_week=_TEXT, name=_TEXT),
    "place_weeks": _table(week=_TEXT, place_id=_INT, visits=_INT, duration_s=_REAL, is_frequent=_FLAG),
    "origin_destination": _table(
        week=_TEXT, origin_id=_INT, destination_id=_INT, trips=_INT, distance_m=_REAL, duration_s=_REAL
    ),
    "anomalies": _table(week=_TEXT, feature=_TEXT, value=_REAL, expected=_REAL, score=_REAL),
    "changes": _table(week=_TEXT, onset_week=_TEXT, kind=_TEXT, explanation=_TEXT, review=_TEXT),
    "evidence": _table(
        week=_TEXT,
        test=_TEXT,
        subject=_TEXT,
        before=_REAL,
        after=_REAL,
        unit=_TEXT,
        score=_REAL,
        threshold=_REAL,
        place_id=_INT,
    ),
    "timeslots": _table(
        place_id=_INT,
        pattern=_TEXT,
        weekdays=_TEXT,
        period_weeks=_INT,
        probability=_REAL,
        next_date=pl.Date(),
        arrival=pl.Time(),
        dwell_s=_REAL,
        regularity=_REAL,
        cv_vpd=_REAL,
        c_dpw=_REAL,
    ),
    "predictions": _table(week=_TEXT, place_id=_INT, date=pl.Date(), arrival=pl.Time(), probability=_REAL),
    "outcomes": _table(week=_TEXT, place_id=_INT, date=pl.Date(), arrival=pl.Time(), probability=_REAL, outcome=_TEXT),
}

NOTES = {
    "fixes": "Before noise filtering, with any labels that the source has",
    "staypoints": "Only activities have a purpose and a place. A wait is for public transport",
    "triplegs": "The distance is a best estimate, of which `inferred_m` was not recorded. `co2_factor` names the "
    "factor used, such as `train CH`. `is_matched` is about `--network`",
    "routes": "Pairs of OSM nodes; filled with `--network`",
    "trips": "From one activity or gap to the next",
    "gaps": "`temporal` or `spatio_temporal`, and clipped to weeks. The distance is null while one end is unknown",
    "weeks": "Every week from the first kept fix to the last. `fixes` counts those that passed the filter",
    "features": "Accepted weeks only",
    "days": "Rejected weeks too. A day with no record has only `observed_s`",
    "places": "As of the last week. A name comes from the source or a correction",
    "place_weeks": "A place is frequent in a week with two or more visits",
    "origin_destination": "Trips between two places, in the week in which they end",
    "anomalies": "The score is a distance in standard deviations, infinite at zero deviation",
    "changes": "The alarms. `week` is when each was raised; `review` is `confirmed` or `dismissed` by a correction",
    "evidence": "What each alarm rests on; see [detectors](detectors.md)",
    "timeslots": "As of the last week; see [routines](routines.md)",
    "predictions": "`week` is when each was made, for the week after",
    "outcomes": "`kept`, `missed` or `unobserved`",
}


def table_of(schema: pl.Schema, rows: Sequence[Sequence[Any]]) -> pl.DataFrame:
    """A table from rows in which instants are seconds since 1970, and times of day are seconds since midnight."""
    columns = zip(*rows, strict=True) if rows else repeat(())
    return pl.DataFrame([_column(*field, values) for field, values in zip(schema.items(), columns, strict=False)])


def _column(name: str, dtype: pl.DataType, values: Sequence[Any]) -> pl.Series:
    if dtype == INSTANT:
        return (pl.Series(name, values, pl.Float64) * 1e6).round().cast(pl.Int64).cast(INSTANT)
    if dtype == pl.Time:
        return (pl.Series(name, values, pl.Float64).cast(pl.Int64) * 1_000_000_000).cast(pl.Time)
    return pl.Series(name, values, dtype)
