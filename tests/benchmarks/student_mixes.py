"""StudentLife recordings cut into weeks, then spliced or shuffled, so that real lives have a known truth."""

from itertools import permutations

import numpy as np
import polars as pl

from mobsim.readers import open_recording
from mobsim.settings import Settings

ZONE = "America/New_York"
HOUR_S, WEEK_S = 3600, 604_800
FIRST_MONDAY_S = 1_364_184_000  # 25 March 2013 in Hanover; no clock change follows within the study
# The share of fixes lost at random; then silences a week, and their shortest and longest length in hours.
_DAMAGE = {"as recorded": (0, 0, 1, 1), "thinned and gappy": (1 / 3, 3, 3, 72), "mostly lost": (0.4, 5, 4, 160)}
CONDITIONS = tuple(_DAMAGE)


def read_students(folder, condition=CONDITIONS[0], seed=0):
    """Each student's fixes, as a list of calendar weeks from their first."""
    source = open_recording([folder / "studentlife"], Settings())
    fixes = pl.concat(batch.load().fixes for batch in source.batches)
    rng, students = np.random.default_rng(seed), {}
    for (name,), its in sorted(fixes.partition_by("user_id", as_dict=True).items()):
        time_s = its["tracked_at"].dt.epoch("s").to_numpy() - FIRST_MONDAY_S
        keep, week = _survivors(time_s, condition, rng), time_s // WEEK_S
        students[name] = [
            its.filter(keep & (week == number)).with_columns(pl.col("tracked_at") - pl.duration(weeks=number))
            for number in range(week.min(), week.max() + 1)
        ]
    return students


def _survivors(time_s, condition, rng):
    lost_share, silences_a_week, shortest_h, longest_h = _DAMAGE[condition]
    keep = rng.random(len(time_s)) >= lost_share
    for start_s in rng.uniform(time_s[0], time_s[-1], rng.poisson(silences_a_week * np.ptp(time_s) / WEEK_S)):
        length_s = HOUR_S * shortest_h * (longest_h / shortest_h) ** rng.random() ** 2
        keep &= (time_s < start_s) | (time_s > start_s + length_s)
    return keep


def joined(name, weeks):
    moved = [week.with_columns(pl.col("tracked_at") + pl.duration(weeks=i)) for i, week in enumerate(weeks)]
    return pl.concat(moved).with_columns(user_id=pl.lit(name))


def splices(students):
    """Weeks 1 to 5 of one student, then weeks 6 to 8 of another."""
    for one, other in permutations(students, 2):
        yield joined(f"{one}+{other}", students[one][:5] + students[other][5:8])


def shuffles(students, orders=20, seed=0):
    rng = np.random.default_rng(seed)
    for name, weeks in students.items():
        for order in range(orders):
            yield joined(f"{name}#{order}", [weeks[i] for i in rng.permutation(len(weeks))])


def as_housemates(students):
    """Everyone's home moved to the same spot, so that only their days tell them apart."""
    moved = {}
    for name, weeks in students.items():
        nights = pl.concat(weeks).filter(pl.col("tracked_at").dt.hour().is_between(7, 9))
        spots = nights.group_by(pl.col("latitude", "longitude").round(3)).len()
        latitude, longitude, _ = spots.sort("len", "latitude", "longitude").row(-1)
        is_home = ((pl.col("latitude") - latitude).abs() < 0.0012) & ((pl.col("longitude") - longitude).abs() < 0.0016)
        shared = {"latitude": 43.712, "longitude": -72.283}
        columns = [pl.when(is_home).then(value).otherwise(pl.col(axis)).alias(axis) for axis, value in shared.items()]
        moved[name] = [week.with_columns(columns) for week in weeks]
    return moved
