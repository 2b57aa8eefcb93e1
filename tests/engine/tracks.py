"""Small tracks with known truth, built without the simulator or the engine's own geodesy."""

from datetime import UTC, datetime

import numpy as np
import polars as pl
from pyproj import Geod

from mobsim.engine import advance
from mobsim.model.frames.tabulate import tabulate
from mobsim.settings import Settings

MONDAY = datetime(2024, 1, 8, tzinfo=UTC).timestamp()  # 2024-W02
MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
SPEED_MPS = {"walk": 1.4, "bike": 4.5, "car": 13.0, "train": 35.0, "plane": 230.0}
GEOD = Geod(ellps="WGS84")


class Life:
    """A diary in metres east and north of an origin, and seconds from `start`."""

    def __init__(self, origin=(47.4, 8.5), start=MONDAY, begins_s=0):
        self.origin, self.start = origin, start
        self.knots = [(begins_s, 0.0, 0.0)]
        self.stays, self.legs = [], []

    @property
    def now(self):
        return self.knots[-1][0]

    def stay(self, seconds):
        now, x, y = self.knots[-1]
        self.stays.append((now, now + seconds, x, y))
        self.knots.append((now + seconds, x, y))
        return self

    def until(self, time_s):
        return self.stay(time_s - self.now)

    def go(self, *corners, mode="car"):
        started, metres = self.now, 0.0
        for x, y in corners:
            now, x0, y0 = self.knots[-1]
            step = float(np.hypot(x - x0, y - y0))
            metres += step
            self.knots.append((now + step / SPEED_MPS[mode], x, y))
        self.legs.append((started, self.now, mode, metres))
        return self

    def degrees(self, x, y):
        x, y = np.atleast_1d(x).astype(float), np.atleast_1d(y).astype(float)
        lat, lon = (np.full(len(x), part, float) for part in self.origin)
        lon, lat, _ = GEOD.fwd(lon, lat, np.degrees(np.arctan2(x, y)), np.hypot(x, y))
        return lat, lon

    def record(self, moving_s=10, still_s=120, noise_m=0.0, drift_s=120, spikes=0.0, seed=0, off=(), user_id="a"):
        """The fixes of a logger. With `still_s=None` it sleeps. `off` lists spells without fixes."""
        rng = np.random.default_rng(seed)
        if moving_s == still_s:
            parts = [np.arange(self.knots[0][0], self.now, still_s)]
        else:
            parts = [np.arange(start, end, moving_s) for start, end, *_ in self.legs]
            parts += [np.arange(start, end, still_s) if still_s else [start] for start, end, *_ in self.stays]
        time_s = np.unique(np.concatenate(parts).round())
        for start, end in off:
            time_s = time_s[(time_s <= start) | (time_s >= end)]
        knot_s, knot_x, knot_y = np.array(self.knots).T
        xy = np.array([np.interp(time_s, knot_s, knot_x), np.interp(time_s, knot_s, knot_y)]).T
        if noise_m:
            memory = np.exp(-np.diff(time_s, prepend=-np.inf) / drift_s)
            shocks = (rng.normal(size=len(xy)) + 1j * rng.normal(size=len(xy))) * noise_m * np.sqrt(1 - memory**2)
            error, errors = 0j, []
            for keep, shock in zip(memory.tolist(), shocks.tolist(), strict=True):
                errors.append(error := error * keep + shock)
            xy += np.array(errors).view(float).reshape(-1, 2)
        hit = np.flatnonzero(rng.random(len(xy)) < spikes)
        angle = rng.uniform(0, 2 * np.pi, len(hit))
        xy[hit] += (rng.uniform(150, 4000, len(hit)) * np.array([np.cos(angle), np.sin(angle)])).T
        return fixes_at(self.start + time_s, *self.degrees(*xy.T), user_id)


def fixes_at(time_s, latitude, longitude, user_id="a"):
    frame = pl.DataFrame({"time_s": time_s, "latitude": latitude, "longitude": longitude}, strict=False)
    return frame.select(
        user_id=pl.lit(user_id),
        tracked_at=(pl.col("time_s") * 1e6).cast(pl.Int64).cast(pl.Datetime("us", "UTC")),
        latitude=pl.col("latitude").cast(pl.Float64),
        longitude=pl.col("longitude").cast(pl.Float64),
        accuracy_m=pl.lit(None, pl.Float64),
    )


def commuter(weeks=1, **where):
    """Drives 3 km east and 4 km north to work on weekdays: 70 km a week."""
    life = Life(**where)
    for day in range(7 * weeks):
        if day % 7 < 5:
            life.until(day * DAY + 8 * HOUR).go((3000, 0), (3000, 4000))
            life.until(day * DAY + 17 * HOUR).go((3000, 0), (0, 0))
    return life.until(weeks * WEEK)


def wanderer(weeks, seed):
    """Goes between a dozen places along a street grid, at any hour, by a mode that suits the distance."""
    rng = np.random.default_rng(seed)
    reach_m = rng.choice([1200, 4000, 12_000])
    places = [np.zeros(2)]
    while len(places) < 12:
        place = rng.uniform(-1, 1, 2) * reach_m * rng.uniform(0.3, 1.5)
        if min(np.hypot(*(place - other)) for other in places) > 350:
            places.append(place)
    life, here = Life(), 0
    while life.now < weeks * WEEK:
        life.stay(rng.uniform(4, 16) * HOUR if here < 2 else rng.uniform(18, 150) * MINUTE)
        there = rng.choice([place for place in (0, 0, 0, 0, 1, 1, *range(2, 12)) if place != here])
        start, end = places[here], places[there]
        blocks = np.abs(end - start).sum()
        shares = np.sort(rng.uniform(size=(2, int(np.clip(blocks / 900, 1, 6)))), axis=1)
        shares[:, -1] = 1
        corners, y = [], start[1]
        for x, next_y in start + shares.T * (end - start):
            corners += [(x, y), (x, next_y)]
            y = next_y
        life.go(*corners, mode="walk" if blocks < 1800 else "bike" if blocks < 4000 else "car")
        here = there
    return life


def settings_of(**sections):
    return Settings().updated({"time": {"zone": "UTC"}, "detector": {"name": "zscore"}, **sections})


def frames_of(fixes, **sections):
    return advance({}, fixes, settings_of(**sections)).frames


def tables_of(fixes, **sections):
    return tabulate(frames_of(fixes, **sections))


def seconds(table, column):
    """A column of instants, in seconds from MONDAY."""
    return (table[column].dt.epoch("us") / 1e6 - MONDAY).to_list()


def activity_f1(life, stays, end_s):
    """A detected activity matches a true one if they overlap for half of each one's time."""
    true = np.array([(start, min(end, end_s)) for start, end, *_ in life.stays if min(end, end_s) - start >= 900])
    stays = stays.filter("is_activity")
    found = np.array([seconds(stays, "started_at"), seconds(stays, "finished_at")]).T
    overlap = np.minimum(true[:, None, 1], found[:, 1]) - np.maximum(true[:, None, 0], found[:, 0])
    matches = (2 * overlap >= np.maximum(np.diff(true), np.diff(found).T)).any(axis=1).sum()
    return 2 * matches / (len(true) + len(found))


def true_distance_m(life, week):
    start, end = week * WEEK, (week + 1) * WEEK
    return sum(m * max(0, min(b, end) - max(a, start)) / (b - a) for a, b, _, m in life.legs)
