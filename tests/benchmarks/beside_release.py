"""This checkout beside another release, as whole processes. Usage: OTHER/.venv/bin/mobsim [FOLDER for inputs]"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.benchmarks.processes import MOBSIM, cost_of


def simulated(folder, people, weeks, logger):
    """The file of their fixes, which is made unless it is there."""
    scenario = folder / f"{people}x{weeks}.toml"
    fixes = scenario.with_suffix("") / "fixes.parquet"
    if not fixes.exists():
        scenario.write_text(f'seed = 99\nweeks = {weeks}\nlogger = "{logger}"\n[[populations]]\ncount = {people}\n')
        cost_of(MOBSIM, "simulate", scenario, "--out", fixes.parent)
    return fixes


def compare(other, folder):
    crowd = simulated(folder, 5000, 9, "sparse")
    decade = simulated(folder, 1, 520, "standard")
    for name, mobsim in {"this": MOBSIM, "other": other}.items():
        out = "--out", folder / name
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
            for launch in ("first", "second"):
                print(name, f"{launch} test of one scenario", cost_of(mobsim, "test", "driver-starts-cycling"))
            for launch in ("first", "second"):  # the first large job compiles what small ones interpret
                print(name, f"{launch} run of one person over ten years", cost_of(mobsim, "run", decade, *out))
            print(name, "5,000 sparse people", cost_of(mobsim, "run", crowd, *out), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(sys.argv[1], Path(sys.argv[2] if len(sys.argv) > 2 else scratch))
