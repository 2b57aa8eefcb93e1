"""The cost of ingesting one more week.

python -m tests.benchmarks.ingest week       the third week of 139 people with a dense logger
python -m tests.benchmarks.ingest history    weeks 6 and 52 of 40 people

`--keep FOLDER` keeps the simulated fixes for the next time. `--store URL` measures `week` on an empty PostgreSQL.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import polars as pl

from mobsim.settings import Settings
from mobsim.store.ingest import ingest

START = datetime(2024, 1, 1, tzinfo=UTC)
REPEATS = 2


def mobsim(*args):
    subprocess.run([sys.executable, "-m", "mobsim", *map(str, args)], check=True, stdout=subprocess.DEVNULL)


def simulated(folder, people, weeks, logger):
    out = folder / f"{people}x{weeks}"
    if not (out / "fixes.parquet").exists():
        scenario = folder / "scenario.toml"
        head = f'title = "Ingest"\nseed = 1\nstart = {START:%Y-%m-%d}\nweeks = {weeks}\ntimezone = "UTC"\n'
        scenario.write_text(f"{head}logger = {logger}\n[[populations]]\ncount = {people}\n")
        mobsim("simulate", scenario, "--out", out)
    return out


def chunk(study, first, last):
    """The file with these weeks' fixes. Weeks count from 1."""
    path = study / f"weeks-{first}-{last}.parquet"
    if not path.exists():
        span = (START + timedelta(weeks=first - 1), START + timedelta(weeks=last))
        fixes = pl.scan_parquet(study / "fixes.parquet")
        fixes.filter(pl.col("tracked_at").is_between(*span, closed="left")).sink_parquet(path, row_group_size=131_072)
    return path


def timed(action):
    """Wall and CPU seconds."""

    def cpu_s():
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    wall, cpu = time.perf_counter(), cpu_s()
    action()
    return time.perf_counter() - wall, cpu_s() - cpu


def week(folder, store):
    study = simulated(folder, 139, 3, "{ moving_interval_s = 3, still_interval_s = 30 }")
    mobsim("ingest", chunk(study, 1, 2), "--store", store)
    new = chunk(study, 3, 3)
    wall_s, cpu_s = timed(lambda: mobsim("ingest", new, "--store", store))
    fixes = pl.scan_parquet(new).select(pl.len()).collect().item()
    print(f"139 people, {fixes:,} fixes: {wall_s:.1f} s wall, {cpu_s:.1f} s CPU")


def history(folder, store):
    study = simulated(folder, 40, 52, '"standard"')
    ways = {
        "command": lambda new, copy: mobsim("ingest", new, "--store", copy),
        "without start-up": lambda new, copy: ingest(copy, [new], Settings()),
    }
    for first, number in ((1, 6), (6, 52)):
        ingest(store, [chunk(study, first, number - 1)], Settings(), jobs=1)
        shutil.copy(store, store.with_name(f"before-{number}.db"))
    for name, way in ways.items():
        times = {6: [], 52: []}
        for number in [*times] * REPEATS:  # in turns, so that other work on the machine slows both alike
            copy = shutil.copy(store.with_name(f"before-{number}.db"), store.with_name("copy.db"))
            with copy.open("r+b") as file:
                os.fsync(file.fileno())  # or the first commit would wait for the whole copy
            times[number].append(timed(partial(way, chunk(study, number, number), copy)))
        early, late = (map(min, zip(*each, strict=True)) for each in times.values())
        for clock, early_s, late_s in zip(("wall", "CPU"), early, late, strict=True):
            print(f"{name}, {clock}: week 6 {early_s:.2f} s, week 52 {late_s:.2f} s, ratio {late_s / early_s:.2f}")
    print(f"The store holds {store.stat().st_size / 1e6:.0f} MB after 51 weeks.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("week", "history"))
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--store")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kept = options.keep or Path(scratch)
        kept.mkdir(exist_ok=True)
        if options.measure == "week":
            week(kept, options.store or Path(scratch, "study.db"))
        else:
            history(kept, Path(scratch, "study.db"))
