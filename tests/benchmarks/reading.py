"""Speed and memory of reading.

python -m tests.benchmarks.reading formats    every reader, and gpxpy
python -m tests.benchmarks.reading records    a 1 GB Records.json
python -m tests.benchmarks.reading study      55 million fixes as Parquet and CSV, and 5,000 small people (7 GB)
python -m tests.benchmarks.reading tenth      the same with a tenth of the fixes
python -m tests.benchmarks.reading run        `mobsim run` on the 55 million, with the memory of all its processes

A second argument names a folder that keeps the generated files for the next time.
"""

import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import gpxpy
import numpy as np
import polars as pl

from mobsim.output import write_file
from mobsim.readers import open_recording
from mobsim.settings import Settings
from tests.benchmarks.processes import MOBSIM, cost_of
from tests.readers import writers


def read(path):
    """Fixes, CPU seconds in all, wall seconds to the first person and in all, and peak MB."""
    cpu, wall = time.process_time(), time.perf_counter()
    shown = []

    def watch(progress):
        """As the app does, it takes the first person's rows so far once a second has passed."""
        if not shown and time.perf_counter() - wall > 1 and (source := progress.first_person()):
            source.batches[0].load()
            shown.append(time.perf_counter() - wall)

    first, *rest = open_recording([path], Settings(), watch).batches
    fixes = first.load().fixes.height
    first_s = min([*shown, time.perf_counter() - wall])
    fixes += sum(batch.load().fixes.height for batch in rest)
    peak_kb = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line).split()[1]
    return fixes, time.process_time() - cpu, first_s, time.perf_counter() - wall, int(peak_kb) / 1000


def report(name, path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        fixes, cpu_s, first_s, wall_s, peak_mb = fresh.submit(read, path).result()
    print(
        f"{name:34} {fixes:>11,} fixes  {cpu_s:5.1f} s CPU  {wall_s:5.1f} s wall"
        f"  first person {first_s:4.1f} s  peak {peak_mb:,.0f} MB"
    )


def made(path, make):
    if not path.exists():
        make(path)
    return path


def recording(folder, format, count):
    return made(folder / f"{format}{count}", lambda path: writers.write(format, writers.walk(count), path))


def formats(folder):
    def rate(format, count):
        fixes, cpu_s, *_ = min((read(recording(folder, format, count)) for _ in range(3)), key=lambda run: run[1])
        assert fixes >= count  # journeys are filled
        return count / cpu_s

    for format in writers.FORMATS:
        print(f"{format:16} {rate(format, 20_000):>12,.0f}  fixes a CPU second")
    cpu = time.process_time()
    with recording(folder, "gpx", 20_000).open() as file:
        theirs = gpxpy.parse(file).get_points_no() / (time.process_time() - cpu)
    print(f"gpxpy {gpxpy.__version__}: {theirs:,.0f}; ours is {rate('gpx', 20_000) / theirs:.1f} times as fast")


def records(folder):
    path = recording(folder, "google_records", 3_500_000)
    report(f"Records.json, {path.stat().st_size / 1e9:.2f} GB", path)


def fixes_of(people, steps):
    """Every person at every step, person by person."""
    person, step = np.repeat(people, len(steps)), np.tile(steps, len(people))
    noise = np.random.default_rng([people[0], steps[0]]).normal(0, 1e-4, (2, len(step)))
    return pl.DataFrame(
        {
            "user_id": "p" + pl.Series(person).cast(pl.String),
            "tracked_at": pl.Series((1_704_067_200 + step * 20) * 10**6).cast(pl.Datetime("us", "UTC")),
            "latitude": (47 + person / 1e4 + noise[0]).round(7),
            "longitude": (8 + noise[1]).round(7),
            "accuracy_m": (5 + step % 20).astype(float),
        }
    )


def large_files(folder, share):
    def grouped(people, steps):
        return (fixes_of(some, np.arange(int(share * steps))) for some in np.array_split(np.arange(people), 139))

    def in_time_order(people, steps):
        parts = np.array_split(np.arange(int(share * steps)), 100)
        return (fixes_of(np.arange(people), some).sort("tracked_at") for some in parts)

    for name, chunks in {
        "139 people, grouped.parquet": grouped(139, 396_000),
        "139 people, in time order.parquet": in_time_order(139, 396_000),
        "139 people, grouped.csv": grouped(139, 396_000),
        "139 people, in time order.csv": in_time_order(139, 396_000),
        "5000 people, grouped.parquet": grouped(5000, 2_000),
        "5000 people, in time order.parquet": in_time_order(5000, 2_000),
        "5000 people, grouped.csv": grouped(5000, 2_000),
    }.items():
        yield name, made(folder / f"{share} of {name}", lambda path, chunks=chunks: write_file(chunks, path))


def study(folder, share=1):
    for name, path in large_files(folder, share):
        report(name, path)

    def one_file_each(path):
        path.mkdir()
        for person in range(int(5000 * share)):
            fixes_of([person], np.arange(500)).drop("user_id").write_csv(path / f"p{person}.csv")

    report(f"{5000 * share:.0f} people, a CSV file each", made(folder / f"{share} of files", one_file_each))


def run(folder):
    for name, path in islice(large_files(folder, 1), 4):
        print(f"{name:34}{cost_of(MOBSIM, 'run', path, '--out', folder / 'results')}")


if __name__ == "__main__":
    jobs = {"formats": formats, "records": records, "study": study, "tenth": partial(study, share=0.1), "run": run}
    with tempfile.TemporaryDirectory() as scratch:
        jobs[sys.argv[1]](Path([*sys.argv, scratch][2]))
