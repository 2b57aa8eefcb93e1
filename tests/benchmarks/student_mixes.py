"""StudentLife recordings cut into weeks, then spliced or shuffled, so that real lives have a known truth."""

from itertools import permutations

import numpy as np
import polars as pl

from mobsim.readers import open_recording
from mobsim.settings import Settings

ZONE = "America/New_York"
HOUR_S, DAY_S, WEEK_S = 3600, 86_400, 604_800
FIRST_MONDAY_S = 1_364_184_000  # 25 March 2013 in Hanover; no clock change follows within the study
CONDITIONS = ("as recorded", "thinned", "gappy", "thinned and gappy")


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
    """Thinned: a third of the fixes are lost. Gappy: about three silences a week, of 3 hours to 3 days."""
    keep = rng.random(len(time_s)) > (1 / 3 if "thinned" in condition else 0)
    if "gappy" in condition:
        for start_s in rng.uniform(time_s[0], time_s[-1], rng.poisson(3 * np.ptp(time_s) / WEEK_S)):
            keep &= (time_s < start_s) | (time_s > start_s + 3 * HOUR_S * 24 ** rng.random() ** 2)
    return keep


def joined(name, weeks):
    moved = [week.with_columns(pl.col("tracked_at") + pl.duration(weeks=i)) for i, week in enumerate(weeks)]
    return pl.concat(moved).with_columns(user_id=pl.lit(name))


def splices(students, first=0, second=5):
    """Five weeks of one student, from index `first`, then three of another, from index `second`."""
    for one, other in permutations(students, 2):
        yield joined(f"{one}+{other}", students[one][first : first + 5] + students[other][second : second + 3])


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
