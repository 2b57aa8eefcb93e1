"""How soon the app shows something, and how fast it answers a key, seen from a pseudo-terminal on Linux.

    python -m tests.benchmarks.app [--launch-only] [cold] [demo] [decade] [crowd] [SOURCE...]

`cold` is the demo with nothing compiled. `decade` is ten years of one person, and `crowd` is a scenario of 5,000 people
over 13 weeks, in two groups. Times are wall time, with CPU time in brackets.
"""

import argparse
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from tests.tui.terminal import Terminal

RIGHT, LEFT, UP, DOWN, END = "\x1b[C", "\x1b[D", "\x1b[A", "\x1b[B", "\x1b[F"
ESCAPE = "\x1b[27u"  # spelt out, as a terminal's lone Esc byte is waited on
NAMED = {"right": RIGHT, "left": LEFT, "up": UP, "down": DOWN, "end": END, "home": "\x1b[H", "pagedown": "\x1b[6~"}
NAMED |= {"tab": "\t", "enter": "\r", "esc": ESCAPE, "backspace": "\x7f", "ctrl+p": "\x10"}
VIEWS = (  # each begins with the key that opens the view
    "2 left down z right z ] [",
    "3 left up up tab n N ]",
    "4 left down z left z tab [",
    "5 left down tab down right ] [",
    "6 left down z right z tab f f",
    "7 left + - tab down right ] [",
    "8 down down up left s s s s A A x left x home end pagedown",
    "1 left down z left z tab x left x ] [",
    "I right right enter left enter right right down tab esc esc",
    "w left down down right tab ] [ 1",
)
DIALOGS = ("p down 1 backspace esc", "? down esc", "g esc", "i down esc", "o down esc", "ctrl+p down esc", "t t")
SIZES = ((200, 50), (80, 24))
RESTED_S = 0.015  # once the screen's thread has slept this long, its redraw is over
BETWEEN_KEYS_S = 0.05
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
    """The sum of the peaks of the app's own process and of each that it has running."""
    own = Path(f"/proc/{terminal.process.pid}")
    with suppress(OSError, IndexError):  # a worker has just ended
        children = [Path("/proc", pid) for file in own.glob("task/*/children") for pid in file.read_text().split()]
        statuses = ((each / "status").read_text() for each in (own, *children))
        return sum(int(status.split("VmHWM:")[1].split()[0]) for status in statuses) // 1024
    return 0


def launch(terminal):
    first_frame = f"frame with progress {terminal.wait_for('◌'):.2f} ({cpu_s(terminal):.2f}) s"
    return f"{first_frame}, first week {terminal.wait_for('Week 1 of', 600):.2f} ({cpu_s(terminal):.2f}) s"


def answer_ms(terminal, key):
    """From the key to the last byte of the redraw, and the UI thread's CPU; None if the key changed nothing."""
    pid, stat = terminal.process.pid, Path(f"/proc/{terminal.process.pid}/task/{terminal.process.pid}/stat")
    while terminal.read(BETWEEN_KEYS_S):
        pass
    used_s = last_used_s = cpu_s(terminal, pid)
    busy_at = pressed_at = time.perf_counter()
    terminal.press(key)
    drawn_at = None
    while time.perf_counter() < busy_at + (RESTED_S if last_used_s > used_s or drawn_at else 0.1):
        if terminal.read(RESTED_S / 3):
            drawn_at = busy_at = time.perf_counter()
        elif (now_s := cpu_s(terminal, pid)) > last_used_s or stat.read_text().rpartition(") ")[2][0] == "R":
            last_used_s, busy_at = now_s, time.perf_counter()
    return drawn_at and (1000 * (drawn_at - pressed_at), 1000 * (cpu_s(terminal, pid) - used_s))


def is_loading(terminal):
    """Told from the latest title bar, since emulating the whole terminal would take a core from the app."""
    return terminal.output.rfind("◌".encode()) > terminal.output.rfind(b" mobsim ")


def tour(terminal, name, rounds, is_on=lambda: True):
    """Press the keys of each round, for as long as `is_on` holds."""
    answers = []
    for view, *keys in (keys.split() for keys in rounds if is_on()):
        for key in (view, *keys):
            if answer := answer_ms(terminal, NAMED.get(key, key)):
                answers.append((*answer, view if key == view else f"{key} in {view}"))
    if answers:
        times = np.percentile([answer[:2] for answer in answers], [50, 95], axis=0)
        median, high = (f"{wall:.0f} ({cpu:.0f})" for wall, cpu in times)
        slowest = ", ".join(f"{key}: {wall:.0f} ({cpu:.0f})" for wall, cpu, key in sorted(answers, reverse=True)[:4])
        print(f"  {name}, {len(answers)} keys, in ms: median {median}, 95th percentile {high}; slowest {slowest}")


def resize(terminal, size):
    terminal.resize(size)
    until = time.perf_counter() + 0.7
    while time.perf_counter() < until:
        terminal.read(0.05)
    return f"{size[0]}x{size[1]}"


def measure(source, is_launch_only):
    with Terminal("replay", source, size=SIZES[0]) as terminal:
        print(f"{Path(source).name}: {launch(terminal)}")
        if is_launch_only:
            return
        peak_mb = 0

        def is_still_loading():
            nonlocal peak_mb
            peak_mb = max(peak_mb, memory_mb(terminal))
            return is_loading(terminal)

        for size in SIZES:
            tour(terminal, f"{resize(terminal, size)}, while loading", VIEWS, is_still_loading)
        while is_still_loading():
            terminal.read(0.3)
        print(f"  everyone is loaded within {time.perf_counter() - terminal.started_at:.0f} s")
        for size in SIZES:
            name = resize(terminal, size)
            answer_ms(terminal, END + LEFT * 4)
            tour(terminal, f"{name}, views", VIEWS)
            tour(terminal, f"{name}, dialogs and the theme", DIALOGS)
        print(f"  peak memory, with the workers: {max(peak_mb, memory_mb(terminal))} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("sources", nargs="*", default=["cold", "demo", "decade"])
    parser.add_argument("--launch-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.sources:
            if name == "cold":
                with Terminal(env={"NUMBA_CACHE_DIR": folder}) as first:
                    print(f"mobsim, with nothing compiled: {launch(first)}")
            elif name in SCENARIOS:
                (scenario := Path(folder, f"{name}.toml")).write_text(SCENARIOS[name])
                measure(scenario, options.launch_only)
            else:
                measure(name, options.launch_only)
