"""Timing a whole process, with the memory of its workers."""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import psutil

MOBSIM = Path(sys.executable).with_name("mobsim")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the largest sum of resident memory over the process and its children
    cpu_s: float

    def __str__(self):
        return f"{self.seconds:6.1f} s {self.gigabytes:5.2f} GB"


def cost_of(*command, allowed=(0,), folder=None):
    started, cpu_before_s, peak = time.perf_counter(), _children_cpu_s(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, cwd=folder)
    while True:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
        with contextlib.suppress(psutil.TimeoutExpired):
            code = process.wait(0.1)
            break
    if code not in allowed:
        raise SystemExit(f"{command} exited with {code}")
    return Cost(time.perf_counter() - started, peak / 1e9, _children_cpu_s() - cpu_before_s)


def _children_cpu_s():
    times = os.times()
    return times.children_user + times.children_system


def median_cost(*command, runs=3):
    return sorted(cost_of(*command) for _ in range(runs))[runs // 2]
