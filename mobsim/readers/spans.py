"""A source's own visits and journeys, as evidence on the fixes that they cover."""

import numpy as np
import polars as pl

from mobsim.model.tables import LABEL_COLUMNS
from mobsim.model.weeks import DAY_US
from mobsim.support.compiled import Floats

_VISIT_STEP_US = 300_000_000
_JOURNEY_STEP_US = 30_000_000
_USUAL_STEP_US = 900_000_000  # where no distance is stated, the engine measures such steps better unfilled
_LONGEST_FILL_US = 60 * DAY_US
_SLOWEST_JOURNEY_MPS = 0.5  # a slower one hides a stay, which filling would smear along a line


def labelled(fixes: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """One person's fixes, in rising time, with the labels of the spans from `tracked_at` to `until`."""
    for column in LABEL_COLUMNS:
        if column in spans:
            covering = _covering(fixes, spans.drop_nulls(column).select("tracked_at", "until", column))
            labels = covering.select(pl.when(pl.col("tracked_at") <= pl.col("until")).then(column)).to_series()
            fixes = fixes.with_columns((fixes[column].fill_null(labels) if column in fixes else labels).alias(column))
    return fixes


def with_given_speeds(fixes: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Adds `given_mps` to fixes in strictly rising time: 0 in a visit, and in a journey its stated mean speed.

    It is -1 in a journey that has no `distance_m`, or one that is shorter than a single step of it.
    """
    stated = spans.drop_nulls("is_visit").filter(pl.col("until") > pl.col("tracked_at"))
    distance_m = stated.get_column("distance_m", default=pl.Series("distance_m", dtype=pl.Float64).clear(len(stated)))
    stated = stated.select("tracked_at", "until", "is_visit", distance_m, since="tracked_at")
    _, step_m = _steps(fixes)
    steps = _covering(fixes, stated).with_columns(next_at=pl.col("tracked_at").shift(-1), step_m=np.append(step_m, 0))
    is_covered = pl.col("next_at") <= pl.col("until")
    is_possible = pl.col("distance_m") >= pl.col("step_m").filter(is_covered).max().over("since").clip(1)
    speed = pl.when(is_possible).then(pl.col("distance_m") * 1e6 / (pl.col("until") - pl.col("since"))).otherwise(-1)
    given = steps.select(pl.when(is_covered).then(pl.when("is_visit").then(0.0).otherwise(speed))).to_series()
    return fixes.with_columns(given_mps=fixes["given_mps"].fill_null(given) if "given_mps" in fixes else given)


def filled(fixes: pl.DataFrame) -> pl.DataFrame:
    """Puts fixes into the silences that have a `given_mps`: at rest in a visit, on the great circle in a journey."""
    from pyproj import Geod

    if len(fixes) < 2:
        return fixes
    micros, speed = fixes["tracked_at"].to_numpy(), fixes["given_mps"].to_numpy()[:-1]
    silence_us, (bearing, step_m) = np.diff(micros), _steps(fixes)
    is_visit = speed == 0
    is_journey = (speed > 0) | ((speed < 0) & (silence_us > _USUAL_STEP_US))
    is_journey &= step_m >= _SLOWEST_JOURNEY_MPS * silence_us / 1e6
    parts = np.ceil(silence_us / np.where(is_visit, _VISIT_STEP_US, _JOURNEY_STEP_US)).astype(np.int64)
    parts = np.append(np.where((is_visit | is_journey) & (silence_us <= _LONGEST_FILL_US), parts, 1), 1)
    source = np.repeat(np.arange(len(fixes)), parts)
    share = (np.arange(len(source)) - np.repeat(np.cumsum(parts) - parts, parts)) / parts[source]
    new = np.flatnonzero(share)
    rows = fixes[source]
    at, latitude, longitude = (rows[name].to_numpy().copy() for name in ("tracked_at", "latitude", "longitude"))
    at[new] += (share[new] * silence_us[source[new]]).astype(np.int64)
    moved = new[is_journey[source[new]]]
    ways = longitude[moved], latitude[moved], bearing[source[moved]], share[moved] * step_m[source[moved]]
    longitude[moved], latitude[moved], _ = Geod(ellps="WGS84").fwd(*ways)
    rows = rows.with_columns(tracked_at=at, latitude=latitude, longitude=longitude, is_filled=share > 0)
    # A fix where two spans meet has the labels of both, and those filled in have only their own span's.
    is_moving = pl.col("given_mps") != 0
    keeps = {"mode": is_moving, "purpose": ~is_moving, "place_name": ~is_moving, "accuracy_m": pl.lit(False)}
    return rows.with_columns(
        pl.when(~pl.col("is_filled") | keep).then(name) for name, keep in keeps.items() if name in rows
    )


def _covering(fixes: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """For each fix, the latest span that starts by its time."""
    ordered = spans.sort(pl.all())
    outer = ordered.filter(pl.col("until") == pl.col("until").cum_max())  # an inner one would cut the outer short
    return fixes.select("tracked_at").join_asof(outer, on="tracked_at")


def _steps(fixes: pl.DataFrame) -> tuple[Floats, Floats]:
    """The bearing and the distance from each fix to the next."""
    from pyproj import Geod

    latitude, longitude = fixes["latitude"].to_numpy(), fixes["longitude"].to_numpy()
    bearing, _, distance_m = Geod(ellps="WGS84").inv(longitude[:-1], latitude[:-1], longitude[1:], latitude[1:])
    return np.asarray(bearing), np.asarray(distance_m)
