"""Whether home is where GeoLife's people spend their nights, month by month.

python -m tests.benchmarks.geolife_homes GEOLIFE_FOLDER [PERSON...]

A night is at a spot if the evening's last fix and the morning's first are both near it. A person-month counts if it
has five nights at one spot. Home is that of the month's last week with a fix, and is right within 300 m.
"""

import sys

import numpy as np
import polars as pl
from pyproj import Geod

import mobsim

GEOD = Geod(ellps="WGS84")
SOLAR_TIME = pl.col("tracked_at") + pl.duration(hours=(pl.col("longitude") / 15).round().cast(pl.Int64))


def apart_m(latitude, longitude, other_latitude, other_longitude):
    return GEOD.inv(*np.broadcast_arrays(longitude, latitude, other_longitude, other_latitude))[2]


def nights_of(fixes):
    days = fixes.group_by(day=(SOLAR_TIME - pl.duration(hours=4)).dt.date(), maintain_order=True).agg(
        pl.last("latitude", "longitude"),
        pl.first("latitude", "longitude").name.prefix("first_"),
    )
    nights = days.with_columns(pl.col("^first_.*$").shift(-1)).filter(pl.col("day").diff(-1).dt.total_days() == -1)
    return nights.filter(apart_m(*nights.drop("day").to_numpy().T) <= 500)


def true_homes(fixes):
    for _, nights in nights_of(fixes).group_by(pl.col("day").dt.truncate("1mo"), maintain_order=True):
        spots = nights["latitude", "longitude"].to_numpy()
        near = apart_m(spots[:, :1], spots[:, 1:], *spots.T) <= 300
        if near.sum(axis=1).max() >= 5:
            yield nights["day"].max(), np.median(spots[near[near.sum(axis=1).argmax()]], axis=0)


def score(fixes):
    frames = list(mobsim.replay(fixes, detector="zscore"))
    for last_day, spot in true_homes(fixes):
        frame = next(frame for frame in frames if frame.week.days[-1].date >= last_day)
        home = next((place for place in frame.diary.places if place.purpose == "home"), None)
        yield last_day, float(apart_m(*spot[:, None], home.latitude, home.longitude)[0]) if home else np.inf


if __name__ == "__main__":
    source, *people = sys.argv[1:]
    right = months = 0
    for (person,), fixes in mobsim.read_fixes(source).group_by("user_id", maintain_order=True):
        if person in people or not people:
            off_m = dict(score(fixes.drop("mode", strict=False)))
            wrong = [f"{day:%Y-%m} by {metres:,.0f} m" for day, metres in off_m.items() if metres > 300]
            right, months = right + len(off_m) - len(wrong), months + len(off_m)
            print(person, f"{len(off_m) - len(wrong)} of {len(off_m)}", *wrong, sep="  ")
    print(f"Home is right in {right} of {months} person-months: {right / months:.1%}")
