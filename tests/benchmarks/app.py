"""How soon the app shows something, and how fast it answers a key, seen from a pseudo-terminal on Linux.

    python -m tests.benchmarks.app [launch] [demo] [decade] [crowd] [crowd=PEOPLE] [SOURCE...]

`launch` is the demo with nothing compiled. `decade` is ten years of one person, and `crowd` is 5,000 people over
13 weeks, in two groups. With no argument, all four are measured.
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np

from tests.tui.terminal import Terminal

RIGHT, LEFT, UP, DOWN, TAB, END = "\x1b[C", "\x1b[D", "\x1b[A", "\x1b[B", "\t", "\x1b[F"
BACKSPACE, ESCAPE = "\x7f", "\x1b"
KEYS = [RIGHT, LEFT] * 3 + [UP, DOWN, DOWN, TAB, "[", "]", "z"]
VIEWS = "23456781Iwp"  # the last three are the inspector, the Why view and the person picker
OWN_KEYS = {"I": [RIGHT, RIGHT, LEFT, "\r", "\r", DOWN, TAB], "p": [DOWN, DOWN, UP, "1", "2", BACKSPACE]}
QUIET_S = 0.08  # after this long without output, the redraw is over
KEYS_PER_VIEW = 12
SCENARIOS = {
    "decade": """
        weeks = 520
        logger = "sparse"
        people = [{ name = "ann", profile = "transit_commuter" }]
        changes = [{ kind = "relocation", week = 200 }, { kind = "holiday", week = 330 }]
        gaps = [{ kind = "phone_off", weekly_chance = 0.05 }]
    """,
    "crowd": """
        weeks = 13
        logger = "sparse"
        populations = [
            { name = "treated", count = 2500, profiles = ["car_commuter"] },
            { name = "control", count = 2500, profiles = ["car_commuter"] },
        ]
        changes = [{ person = "treated", kind = "mode_shift", week = [6, 9], intervention = true }]
    """,
}


def cpu_s(terminal, threads="*"):
    """Of the app's own process. Unlike the wall clock, it is hardly moved by other work on the machine."""
    files = Path(f"/proc/{terminal.process.pid}/task").glob(f"{threads}/schedstat")
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


def memory_mb(terminal):
    """The peak of the app's own process, and of each that it has started."""
    own = Path(f"/proc/{terminal.process.pid}")
    children = [Path("/proc", pid) for file in own.glob("task/*/children") for pid in file.read_text().split()]
    return [int((each / "status").read_text().split("VmHWM:")[1].split()[0]) // 1024 for each in (own, *children)]


def launch(terminal):
    first_frame = f"frame with progress {terminal.wait_for('◌'):.2f} s (CPU {cpu_s(terminal):.2f})"
    return f"{first_frame}, first week {terminal.wait_for('Week 1 of', 600):.2f} s (CPU {cpu_s(terminal):.2f})"


def answer_ms(terminal, key):
    """From the key to the last byte of the redraw, and the UI thread's CPU; None if the key changed nothing."""
    while terminal.read(0):
        pass
    used_s, pressed_at, drawn_at = cpu_s(terminal, terminal.process.pid), time.perf_counter(), None
    terminal.press(key)
    while terminal.read(QUIET_S if drawn_at else 0.3):
        drawn_at = time.perf_counter()
    return drawn_at and (1000 * (drawn_at - pressed_at), 1000 * (cpu_s(terminal, terminal.process.pid) - used_s))


def is_loading(terminal):
    """Told from the latest title bar, since emulating the whole terminal would take a core from the app."""
    return "◌".encode() in terminal.output.rpartition(b" mobsim ")[2]


def tour(terminal, name):
    """Every view: the key that opens it, then a seeded mix of steps, list moves, focus, people and zoom."""
    rng = Random(1)
    by_view = {}
    for view in VIEWS:
        keys = view, *rng.choices(OWN_KEYS.get(view, KEYS), k=KEYS_PER_VIEW)
        by_view[view] = [*filter(None, (answer_ms(terminal, key) for key in keys))]
    answer_ms(terminal, ESCAPE)
    times = [answer for answers in by_view.values() for answer in answers]
    (median, median_cpu), (high, high_cpu), (most, most_cpu) = np.percentile(times, [50, 95, 100], axis=0)
    print(
        f"  {name}: {len(times)} keys, in ms (CPU): median {median:.0f} ({median_cpu:.0f}), "
        f"95th percentile {high:.0f} ({high_cpu:.0f}), slowest {most:.0f} ({most_cpu:.0f}); median/most CPU by view:",
        *(f"{view}={np.median(own, 0)[1]:.0f}/{np.max(own, 0)[1]:.0f}" for view, own in sorted(by_view.items()) if own),
    )


def measure(source, size):
    with Terminal("replay", source, size=size) as terminal:
        print(f"{Path(source).stem} at {size[0]}x{size[1]}: {launch(terminal)}")
        deadline = time.perf_counter() + 3
        while is_loading(terminal) and time.perf_counter() < deadline:
            terminal.read(0.2)
        if is_loading(terminal):
            tour(terminal, "while loading")
        workers_mb = 0
        while is_loading(terminal):
            with suppress(OSError, IndexError):  # a worker has just ended
                workers_mb = max(workers_mb, sum(memory_mb(terminal)[1:]))
            terminal.read(1)
        print(f"  everyone loaded by {time.perf_counter() - terminal.started_at:.1f} s")
        answer_ms(terminal, END + LEFT * 4)
        tour(terminal, "loaded")
        print(f"  peak memory: {memory_mb(terminal)[0]} MB, and {workers_mb} MB in workers while loading")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or ("launch", "demo", *SCENARIOS):
            if name == "launch":
                with Terminal(env={"NUMBA_CACHE_DIR": folder}) as first:
                    print(f"mobsim, very first launch: {launch(first)}")
                continue
            if name.startswith("crowd="):
                SCENARIOS[name] = SCENARIOS["crowd"].replace("2500", str(int(name.removeprefix("crowd=")) // 2))
            if name in SCENARIOS:
                Path(folder, f"{name}.toml").write_text(SCENARIOS[name])
            for size in ((200, 50),) if name.startswith("crowd") else ((80, 24), (200, 50)):
                measure(Path(folder, f"{name}.toml") if name in SCENARIOS else name, size)
