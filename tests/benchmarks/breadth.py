"""Every command on inputs of several shapes, as whole processes. Usage: [FOLDER that keeps the inputs]"""

import sys
import tempfile
from pathlib import Path

import polars as pl

from tests.benchmarks.processes import MOBSIM, cost_of

# People, weeks and logger. Neighbouring rows are ten times apart.
SHAPES = {
    "one person, one year": (1, 52, "standard"),
    "one person, ten years": (1, 520, "standard"),
    "500 people, two months": (500, 9, "sparse"),
    "5,000 people, two months": (5000, 9, "sparse"),
    "50 people, half a year": (50, 26, "standard"),
}
DETECTORS = ("zscore", "cusum", "iforest", "ruptures")
API = "import mobsim, sys; "


def simulated(folder, people, weeks, logger):
    scenario = folder / f"{people}x{weeks}.toml"
    scenario.write_text(
        f'seed = 99\nweeks = {weeks}\nlogger = "{logger}"\n[[populations]]\ncount = {people}\n'
        "[expect]\nmax_false_alarm_rate = 0.02\n"
    )
    fixes = scenario.with_suffix("") / "fixes.parquet"
    if not fixes.exists():
        show("simulate", MOBSIM, "simulate", scenario, "--out", fixes.parent)
    return scenario, fixes


def show(name, *command):
    print(f"  {name:40}{cost_of(*command)}", flush=True)


def every_way(folder, scenario, fixes):
    out, csv, mixed, store = folder / "out", folder / "fixes.csv", folder / "interleaved.parquet", folder / "study.db"
    pl.read_parquet(fixes).sort("tracked_at").write_parquet(mixed)
    store.unlink(missing_ok=True)
    show("run, people interleaved", MOBSIM, "run", mixed, "--out", out)
    show("convert to CSV", MOBSIM, "convert", fixes, "--out", csv)
    show("run, from CSV", MOBSIM, "run", csv, "--out", out)
    for format in ("csv", "geojson"):
        show(f"run --format {format}", MOBSIM, "run", fixes, "--out", out, "--format", format)
    for detector in DETECTORS:
        show(f"run --detector {detector}", MOBSIM, "run", fixes, "--out", out, "--detector", detector)
    show("test", MOBSIM, "test", scenario)
    show("compare two detectors", MOBSIM, "compare", scenario, "--detector", "adaptive", "--detector", "zscore")
    show("ingest --flush", MOBSIM, "ingest", fixes, "--store", store, "--flush")
    show("export", MOBSIM, "export", "--store", store, "--out", out)
    show("mobsim.run", sys.executable, "-c", API + "mobsim.run(sys.argv[1])", fixes)
    show("mobsim.replay", sys.executable, "-c", API + "sum(1 for _ in mobsim.replay(sys.argv[1]))", fixes)
    show(
        "mobsim.run(mobsim.read_fixes())",
        sys.executable,
        "-c",
        API + "mobsim.run(mobsim.read_fixes(sys.argv[1]))",
        fixes,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        cost_of(MOBSIM, "run", "demo", "--out", folder / "out")  # compiles the kernels, once per installation
        for name, shape in SHAPES.items():
            print(name)
            scenario, fixes = simulated(folder, *shape)
            count = pl.scan_parquet(fixes).select(pl.len()).collect().item()
            show(f"run, {count:,} fixes", MOBSIM, "run", fixes, "--out", folder / "out")
            if name in ("one person, ten years", "50 people, half a year"):
                every_way(folder, scenario, fixes)
