"""The simulator's speed, and the peak memory of `mobsim simulate` as the people grow in number."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mobsim.simulate import open_scenario, parse_scenario, scenario_to_toml


def study(people, logger):
    return parse_scenario({"seed": 21, "weeks": 13, "logger": logger, "populations": [{"count": people}]})


def generate(logger):
    first, *batches = open_scenario(study(140, logger)).batches
    first.load()  # compiles, or loads the compiled code
    start = time.process_time()
    fixes = sum(len(batch.load().fixes) for batch in batches)
    seconds = time.process_time() - start
    print(f"{logger}: {fixes / 139 / 13:,.0f} fixes a person-week, {fixes / seconds / 1e6:.1f} million a CPU second")


def command(people):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.toml")
        path.write_text(scenario_to_toml(study(people, "dense")))
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "mobsim", "simulate", path, "--out", folder, "--jobs", "1"])
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        wall_s, cpu_s = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        print(f"{people} people: {wall_s:.1f} s, {cpu_s:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (35, 139)):  # first: a child's peak starts at this process's
        command(count)
    for preset in ("dense", "standard", "sparse"):
        generate(preset)
