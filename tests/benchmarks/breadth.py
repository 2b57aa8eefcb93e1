"""Every command and the Python API on a small, a long and a wide study, as whole processes on one core.

Each cell has the seconds of CPU and the peak memory. A job that costs much more than `run` in one column alone grows
faster than it should. It all takes about four minutes.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl

from tests.benchmarks.processes import MOBSIM, cost_of

SCENARIO = """seed = 99
start = 2016-01-04
weeks = {weeks}
logger = "{logger}"
[[populations]]
name = "offered"
count = {half}
profiles = ["car_commuter"]
[[populations]]
name = "others"
count = {half}
[[changes]]
person = "offered"
kind = "mode_shift"
week = {start}
from = "car"
to = "bike"
share = 0.7
intervention = true
[expect]
max_false_alarms = 1000
min_stay_f1 = 0.5
"""
# People, weeks and logger.
SHAPES = {"small": (2, 10, "standard"), "long": (2, 260, "standard"), "wide": (200, 10, "sparse")}

# In the order in which each leaves what the next needs. They run in the study's folder.
JOBS = {
    "simulate": "simulate study.toml --out . --jobs 1",
    "run": "run fixes.parquet --out saved --jobs 1",
    "run, in time order": "run by_time.parquet --out out --jobs 1",
    "convert to CSV": "convert fixes.parquet --out fixes.csv",
    "run, from CSV": "run fixes.csv --out out --jobs 1",
    "run --format geojson": "run fixes.parquet --out out --format geojson --jobs 1",
    "run --format trackintel": "run fixes.parquet --out out --format trackintel --jobs 1",
    "test": "test study.toml --html test.html --jobs 1",
    "compare": "compare study.toml --seeds 1 --detector adaptive --detector zscore --detector cusum --jobs 1",
    "score": "score alarms.csv study.toml",
    "effect --results": "effect --results saved --people people.csv --out effects",
    "report": "report fixes.parquet --people people.csv --out report.html --jobs 1",
    "report --results": "report --results saved --people people.csv --out report.html",
    "ingest all but a week": "ingest earlier.parquet --store study.db --jobs 1",
    "ingest the last week": "ingest last_week.parquet --store study.db --flush --jobs 1",
    "ingest it all again": "ingest fixes.parquet --store study.db --jobs 1",
    "export": "export --store study.db --out out",
    "report --store": "report --store study.db --out report.html",
    "forget": "forget {person} --store study.db",
    "mobsim.replay": "mobsim.to_tables(mobsim.replay('fixes.parquet'))",
    "mobsim.run of a frame": "mobsim.run(mobsim.read_fixes('fixes.parquet'), jobs=1)",
    "mobsim.effect": "mobsim.effect(mobsim.load('saved'), 'people.csv')",
}
# Their size is set by an option, or by the shipped models, so they run once, beside the small study.
SINGLE_JOBS = {
    "power": "power study.toml --pool 40 --jobs 1",
    "run --detector iforest": "run fixes.parquet --out out --detector iforest",
    "run --detector ruptures": "run fixes.parquet --out out --detector ruptures",
    "check detector": "check detector adaptive",
    "train changes": "train changes --people 14 --jobs 1",
    "train modes": "train modes --trips 500 --out modes.json",
    "train timeslots": "train timeslots --people 20 --out models",
}


def prepare(folder, people, weeks, logger):
    """Leaves the study's files in the folder, unless they are there, and gives the name of its first person."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "last_week.parquet").exists():
        scenario = SCENARIO.format(weeks=weeks, logger=logger, half=people // 2, start=weeks // 2 + 2)
        (folder / "study.toml").write_text(scenario)
        cost_of(MOBSIM, "simulate", folder / "study.toml", "--out", folder)
        fixes = pl.read_parquet(folder / "fixes.parquet")
        is_last = pl.col("tracked_at") > pl.max("tracked_at") - pl.duration(weeks=1)
        fixes.select(pl.col("user_id").unique(), week=pl.lit("2016-W08")).write_csv(folder / "alarms.csv")
        fixes.sort("tracked_at").write_parquet(folder / "by_time.parquet")
        fixes.remove(is_last).write_parquet(folder / "earlier.parquet")
        fixes.filter(is_last).write_parquet(folder / "last_week.parquet")
    return pl.read_csv(folder / "people.csv")["user_id"][0]


def cell(job, folder, person):
    if "earlier.parquet" in job:
        (folder / "study.db").unlink(missing_ok=True)
    is_api = job.startswith("mobsim.")
    command = (
        (sys.executable, "-c", f"import mobsim; {job}") if is_api else (MOBSIM, *job.format(person=person).split())
    )
    cost = cost_of(*command, folder=folder)
    shutil.rmtree(folder / "out", ignore_errors=True)
    return f"{cost.cpu_s:7.1f} s {cost.gigabytes:4.2f} GB"


def measure(folder, shapes, only):
    people = {name: prepare(folder / name, *SHAPES[name]) for name in shapes}
    cost_of(MOBSIM, "run", "demo", "--out", folder / "out")  # compiles the kernels, once per installation
    print(" " * 26, *("{} x {} weeks".format(*SHAPES[name]).rjust(17) for name in shapes))
    for jobs, columns in ((JOBS, shapes), (SINGLE_JOBS, {"small"} & set(shapes))):
        for name, job in jobs.items():
            if columns and any(word in name for word in only):
                print(f"{name:26}", *(cell(job, folder / shape, people[shape]) for shape in columns), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="keeps the inputs and results for the next time")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument(
        "--only", nargs="+", default=[""], help="words in jobs' names; some need what earlier ones left"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure((arguments.folder or Path(scratch)).absolute(), arguments.shapes, arguments.only)
