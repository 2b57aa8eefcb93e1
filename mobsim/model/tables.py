"""The schema of every table."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import polars as pl

Tables = dict[str, pl.DataFrame]

INSTANT = pl.Datetime("us", "UTC")
TEXT, INT, REAL, FLAG = pl.String(), pl.Int64(), pl.Float64(), pl.Boolean()


def _table(**columns: pl.DataType) -> pl.Schema:
    return pl.Schema({"user_id": TEXT, **columns})


FIXES = _table(tracked_at=INSTANT, latitude=REAL, longitude=REAL, accuracy_m=REAL)

# Text columns that a source may add to its fixes. They win over what the engine would infer.
LABEL_COLUMNS = ("mode", "purpose", "place_name")

# Columns of fixes from a source that states its own visits and journeys, as a Google timeline does.
SPAN_COLUMNS = pl.Schema(
    {
        "given_mps": REAL,  # up to the next fix: 0 in a visit; in a journey its mean speed, or -1 if not stated
        "is_filled": FLAG,  # not recorded, but put into a silence that a visit or journey covers
    }
)

# A receiver without a position reports (0, 0).
HAS_POSITION = (pl.col("latitude").abs() > 1e-4) | (pl.col("longitude").abs() > 1e-4)

# A pattern for the start of text that a spreadsheet would run. In CSV, such text gets an apostrophe in front.
FORMULA_START = r"'*[=+\-@\s]"

RESULTS = {
    "staypoints": _table(
        id=INT,
        started_at=INSTANT,
        finished_at=INSTANT,
        latitude=REAL,
        longitude=REAL,
        is_activity=FLAG,
        purpose=TEXT,
        place_id=INT,
        is_wait=FLAG,
        inferred_s=REAL,
    ),
    "triplegs": _table(
        id=INT,
        trip_id=INT,
        started_at=INSTANT,
        finished_at=INSTANT,
        mode=TEXT,
        distance_m=REAL,
        co2_kg=REAL,
        is_matched=FLAG,
        inferred_m=REAL,
        mode_probability=REAL,
        co2_factor=TEXT,
    ),
    "routes": _table(tripleg_id=INT, seq=INT, from_node=INT, to_node=INT),
    "trips": _table(id=INT, started_at=INSTANT, finished_at=INSTANT, purpose=TEXT, distance_m=REAL),
    "gaps": _table(started_at=INSTANT, finished_at=INSTANT, kind=TEXT, distance_m=REAL),
    "weeks": _table(
        week=TEXT, fixes=INT, gdur=REAL, gdist=REAL, accepted=FLAG, reason=TEXT, zone=TEXT, inferred_s=REAL
    ),
    "features": _table(week=TEXT, feature=TEXT, value=REAL),
    "days": _table(date=pl.Date(), feature=TEXT, value=REAL),
    "places": _table(id=INT, latitude=REAL, longitude=REAL, purpose=TEXT, first_week=TEXT, name=TEXT),
    "place_weeks": _table(week=TEXT, place_id=INT, visits=INT, duration_s=REAL, is_frequent=FLAG),
    "origin_destination": _table(
        week=TEXT, origin_id=INT, destination_id=INT, trips=INT, distance_m=REAL, duration_s=REAL
    ),
    "anomalies": _table(week=TEXT, feature=TEXT, value=REAL, expected=REAL, score=REAL),
    "changes": _table(week=TEXT, onset_week=TEXT, kind=TEXT, explanation=TEXT, review=TEXT),
    "evidence": _table(
        week=TEXT,
        test=TEXT,
        subject=TEXT,
        before=REAL,
        after=REAL,
        unit=TEXT,
        score=REAL,
        threshold=REAL,
        place_id=INT,
    ),
    "timeslots": _table(
        place_id=INT,
        pattern=TEXT,
        weekdays=TEXT,
        period_weeks=INT,
        probability=REAL,
        next_date=pl.Date(),
        arrival=pl.Time(),
        dwell_s=REAL,
        regularity=REAL,
        cv_vpd=REAL,
        c_dpw=REAL,
    ),
    "predictions": _table(week=TEXT, place_id=INT, date=pl.Date(), arrival=pl.Time(), probability=REAL),
    "outcomes": _table(week=TEXT, place_id=INT, date=pl.Date(), arrival=pl.Time(), probability=REAL, outcome=TEXT),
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
    return time_of_day(pl.Series(name, values, pl.Float64)) if dtype == pl.Time else pl.Series(name, values, dtype)


def time_of_day(clock_s: pl.Series) -> pl.Series:
    return (clock_s.cast(pl.Int64) * 1_000_000_000).cast(pl.Time)
