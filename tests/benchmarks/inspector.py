"""How fast the inspector and the Why view answer a key, and what loading a week's fixes costs, on Linux.

    python -m tests.benchmarks.inspector [SOURCE...]

With no argument, the source is one simulated person with a fix every second.
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.app import DOWN, END, ESCAPE, LEFT, RIGHT, answer_ms, cpu_s, is_loading
from tests.tui.terminal import Terminal

EVERY_SECOND = """
    weeks = 8
    logger = { moving_interval_s = 1, still_interval_s = 1 }
    people = [{ name = "ann", profile = "transit_commuter" }]
    changes = [{ kind = "mode_shift", week = 6 }]
"""
TOURS = {
    "day": [RIGHT, DOWN, DOWN] * 4,
    "trip": ["\r", *[LEFT, DOWN] * 5],
    "fix": ["\r", *[RIGHT] * 10, "n", ESCAPE, ESCAPE],
    "why": ["w", *[DOWN] * 6, LEFT, LEFT, RIGHT, RIGHT, ESCAPE],
}


def memory_mb(terminal, field):
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{terminal.process.pid}/status").read_text())[1]) / 1024


def background_s(terminal, keys):
    """The CPU that other threads than the screen's spend after the keys, until they rest."""

    def spent_s():
        return cpu_s(terminal) - cpu_s(terminal, terminal.process.pid)

    start_s, last_s = spent_s(), -1
    terminal.press(keys)
    while spent_s() > last_s + 0.005:
        last_s = spent_s()
        terminal.read(0.5)
        while terminal.read(0.5):
            pass
    return last_s - start_s


def measure(source, size):
    with Terminal("replay", source, size=size) as terminal:
        terminal.wait_for("Week 1 of", 600)
        while is_loading(terminal):
            terminal.read(1)
        answer_ms(terminal, END + LEFT)
        before = memory_mb(terminal, "VmRSS"), memory_mb(terminal, "VmHWM")
        loading_s = background_s(terminal, "I")
        print(f"{Path(source).stem} at {size[0]}x{size[1]}: a week's fixes load in {loading_s:.2f} s of CPU")
        for name, keys in TOURS.items():
            cpu_ms = [answer[1] for key in keys if (answer := answer_ms(terminal, key))]
            print(f"  {name}: median {np.median(cpu_ms):.0f} ms of CPU a key, slowest {max(cpu_ms):.0f}")
        print(f"  to the settings in {answer_ms(terminal, 'T')[1]:.0f} ms, and a moved one is cut in", end=" ")
        print(f"{1000 * background_s(terminal, '-'):.0f} ms of CPU")
        after = memory_mb(terminal, "VmRSS"), memory_mb(terminal, "VmHWM")
        print(f"  memory {before[0]:.0f} to {after[0]:.0f} MB, and its peak {before[1]:.0f} to {after[1]:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (dense := Path(folder, "every-second.toml")).write_text(EVERY_SECOND)
        for name in sys.argv[1:] or [dense]:
            for size in ((80, 24), (200, 50)):
                measure(name, size)
