"""How soon the app shows something, and how fast it answers a key, seen from a pseudo-terminal on Linux.

    python -m tests.benchmarks.app [STUDY]

STUDY is a recording or a scenario; by default the 139 people of `study.toml`.
"""

import sys
import tempfile
import time
from pathlib import Path
from random import Random

import numpy as np

from tests.tui.terminal import Terminal

RIGHT, LEFT, UP, DOWN, TAB = "\x1b[C", "\x1b[D", "\x1b[A", "\x1b[B", "\t"
KEYS = [RIGHT, LEFT] * 4 + [UP, DOWN, TAB, "[", "]", *"12345678"]
QUIET_S = 0.08  # after this long without output, the redraw is over
KEYS_PER_FIGURE = 120


def cpu_s(terminal, threads="*"):
    """Of the app's own process. Unlike the wall clock, it is hardly moved by other work on the machine."""
    files = Path(f"/proc/{terminal.process.pid}/task").glob(f"{threads}/schedstat")
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def launch(terminal):
    first_frame = f"first frame {terminal.wait_for('Quit'):.2f} s (CPU {cpu_s(terminal):.2f})"
    return f"{first_frame}, first week {terminal.wait_for('Week 1 of'):.2f} s (CPU {cpu_s(terminal):.2f})"


def answer_ms(terminal, key):
    """From the key to the last byte of the redraw, and the UI thread's CPU; None if the key changed nothing."""
    while terminal.read(0):
        pass
    used_s, pressed_at, drawn_at = cpu_s(terminal, terminal.process.pid), time.perf_counter(), None
    terminal.press(key)
    while terminal.read(QUIET_S if drawn_at else 0.5):
        drawn_at = time.perf_counter()
    return drawn_at and (1000 * (drawn_at - pressed_at), 1000 * (cpu_s(terminal, terminal.process.pid) - used_s))


def is_loading(terminal):
    """Told from the latest title bar, since emulating the whole terminal would take a core from the app."""
    return "◌".encode() in terminal.output.rpartition(b" mobsim ")[2]


def report(name, answers):
    if times := [each for each in answers if each]:
        (median, _), (high, high_cpu) = np.percentile(times, [50, 95], axis=0)
        print(
            f"  {name}: {len(times)} keys, median {median:.0f} ms, 95th percentile {high:.0f} ms (CPU {high_cpu:.0f})"
        )


def measure(source, size):
    rng = Random(1)
    with Terminal("replay", source, size=size) as terminal:
        print(f"{Path(source).name} at {size[0]}x{size[1]}: {launch(terminal)}")
        keys = (rng.choice(KEYS) for _ in range(KEYS_PER_FIGURE // 2) if is_loading(terminal))
        report("while loading", [answer_ms(terminal, key) for key in keys])
        while is_loading(terminal):
            terminal.read(1)
        print(f"  everyone loaded by {time.perf_counter() - terminal.started_at:.1f} s")
        answer_ms(terminal, "\x1b[F" + LEFT * 4 + "1")
        report("loaded", [answer_ms(terminal, rng.choice(KEYS)) for _ in range(KEYS_PER_FIGURE)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty, Terminal(env={"NUMBA_CACHE_DIR": empty}) as first:
        print(f"mobsim, very first launch: {launch(first)}")
    with Terminal() as warming:
        launch(warming)
    for source in ("demo", sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("study.toml")):
        for size in ((80, 24), (160, 48)):
            measure(source, size)
