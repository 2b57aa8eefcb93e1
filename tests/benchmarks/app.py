"""How soon the app shows something, and how fast it answers a key, seen from a pseudo-terminal.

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


def launch(terminal):
    return f"first frame {terminal.wait_for('Quit'):.2f} s, first week {terminal.wait_for('Week 1 of'):.2f} s"


def answer_ms(terminal, key):
    """From the key to the last byte of the redraw; None if the key changed nothing."""
    while terminal.read(0):
        pass
    pressed_at, drawn_at = time.perf_counter(), None
    terminal.press(key)
    while terminal.read(QUIET_S if drawn_at else 1):
        drawn_at = time.perf_counter()
    return drawn_at and 1000 * (drawn_at - pressed_at)


def is_loading(terminal):
    """Told from the latest title bar, since emulating the whole terminal would take a core from the app."""
    return "◌".encode() in terminal.output.rpartition(b" mobsim ")[2]


def report(name, times):
    times = [each for each in times if each]
    if times:
        median, high = np.percentile(times, [50, 95])
        print(f"  {name}: {len(times)} keys, median {median:.0f} ms, 95th percentile {high:.0f} ms")


def measure(source, size):
    rng = Random(1)
    with Terminal("replay", source, size=size) as terminal:
        print(f"{Path(source).name} at {size[0]}x{size[1]}: {launch(terminal)}")
        while_loading = []
        while is_loading(terminal):
            while_loading.append(answer_ms(terminal, rng.choice(KEYS)))
        print(f"  everyone loaded by {time.perf_counter() - terminal.started_at:.1f} s")
        report("while loading", while_loading)
        terminal.press("\x1b[F" + LEFT * 4)
        answer_ms(terminal, "1")
        report("loaded", [answer_ms(terminal, rng.choice(KEYS)) for _ in range(200)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty, Terminal(env={"NUMBA_CACHE_DIR": empty}) as first:
        print(f"mobsim, very first launch: {launch(first)}")
    with Terminal() as warming:
        launch(warming)
    for source in ("demo", sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("study.toml")):
        for size in ((80, 24), (160, 48)):
            measure(source, size)
