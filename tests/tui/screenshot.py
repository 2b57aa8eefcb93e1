"""Draws the manual's pictures from the real app and commands: `python -m tests.tui.screenshot [NAME...]`.

Each is one SVG file without script or fonts. The report's comes from `tests.benchmarks.report_page --picture`.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from functools import partial
from html import escape
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from mobsim.support.bundled import bundled_scenarios
from mobsim.tui.drawing.palette import DARK
from tests.tui.driver import SMALL, launched

FOLDER = Path(__file__).parents[2] / "docs" / "pictures"
WIDE, COMMAND_COLUMNS = (120, 36), 128
CELL_WIDTH, CELL_HEIGHT = 9, 18


class Frame(NamedTuple):
    lines: list[list[Segment]]
    seconds: float = 3
    is_poster: bool = False  # what a viewer without animation shows; by default the first frame


def screen_of(user):
    return [list(strip.simplify()) for strip in user.app.screen._compositor.render_strips()]


async def press(user, keys):
    for key in keys.split():
        await user.press(key)
        await user.until(lambda: user.scene.view != "inspector" or user.scene.inspected)


async def play_demo():
    """Week by week up to the first alarm, and then its evidence and that week's days."""
    frames = []
    async with launched("demo", size=WIDE, week="4") as user:
        player = user.app.main.player
        while not user.scene.frame.verdict.change:
            player.change(view="overview", feature="distance_m.bike")
            await user.pilot.pause(0.3)
            frames.append(Frame(screen_of(user), 3.5 if user.scene.note else 0.6))
            player.change(note=None)
            player.seek(user.scene.week + 1)
        player.change(note=None)
        await user.pilot.pause(0.3)
        frames.append(Frame(screen_of(user), 4, is_poster=True))
        for keys in ("w", "7"):
            await press(user, keys)
            frames.append(Frame(screen_of(user), 3.5))
    return frames


async def act_out(source, week, steps, size=WIDE, with_note=False):
    """A frame after each step, which is some keys."""
    frames = []
    async with launched(source, size=size, week=week) as user:
        if not with_note:
            user.app.main.player.change(note=None)
        for keys in steps:
            await press(user, keys)
            await user.pilot.pause(0.3)
            frames.append(Frame(screen_of(user), 6 if with_note else 3))
    return frames


async def type_in(*commands, rows):
    """The last command, with the first rows of what it prints. The others prepare its files."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "suite").mkdir()
        Path(folder, "suite/cycling.toml").write_bytes(bundled_scenarios()["driver-starts-cycling"].read_bytes())
        environment = os.environ | {"FORCE_COLOR": "1", "COLUMNS": str(COMMAND_COLUMNS)}
        for command in commands:
            arguments = [sys.executable, "-m", "mobsim", *command.split()]
            done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
            assert done.returncode in (0, 1), done.stderr
    text = Text.assemble((f"$ mobsim {commands[-1]}\n", DARK.accent), Text.from_ansi(done.stdout.rstrip()))
    paper = Style(color=DARK.foreground, bgcolor=DARK.background)
    lines = Console(width=COMMAND_COLUMNS).render_lines(text, style=paper)
    return [Frame(lines[:rows])]


_FIXES = "convert suite/cycling.toml --out driver.csv"
PICTURES = {
    "demo": play_demo,
    "views": partial(act_out, "demo", "13", list("12345678"), SMALL),
    "inspector": partial(act_out, "lesson-6-phones", "3", ["I enter down down", "escape", "n n n"]),
    "why": partial(act_out, "lesson-7-evidence", "13", ["w", "left escape", "end N"]),
    "corrections": partial(act_out, "lesson-6-phones", "6", ["I up c", f"escape {5 * 'down '}c enter"]),
    "scenario": partial(act_out, "driver-starts-cycling", "1", ["n"], SMALL),
    "lesson": partial(act_out, "lesson-2-completeness", "8", ["", "r"], SMALL, with_note=True),
    "routines": partial(act_out, "lesson-5-routines", "14", ["5"]),
    "run": partial(type_in, _FIXES, "run driver.csv --out results", rows=20),
    "ingest": partial(type_in, _FIXES, "ingest driver.csv --store study.db", rows=20),
    "test": partial(type_in, "test suite --detector zscore,threshold_sd=10", rows=14),
    "compare": partial(
        type_in, "new detector far.py", "compare demo --detector far.py:Far --detector adaptive", rows=7
    ),
}


def line_as_svg(segments):
    """Each run of text is stretched over its own cells, since the reader's font is unknown."""
    boxes, words, column = [], [], 0
    for segment in segments:
        text, style = segment.text, segment.style
        ink, paper = (hex_of(colour) for colour in (style.color or style.bgcolor, style.bgcolor))
        ink, paper = (paper, ink) if style.reverse else (ink, paper)
        if paper != DARK.background:
            width = segment.cell_length * CELL_WIDTH
            boxes.append(f'<path d="M{column * CELL_WIDTH} 0h{width}v{CELL_HEIGHT}h-{width}z" fill="{paper}"/>')
        if shown := text.strip():
            x, bold = (column + text.index(shown)) * CELL_WIDTH, ' class="b"' * bool(style.bold)
            stretch = f' textLength="{cell_len(shown) * CELL_WIDTH}"' * (len(shown) > 1)
            words.append(f'<text x="{x}" y="14"{stretch} fill="{ink}"{bold}>{escape(shown)}</text>')
        column += segment.cell_length
    return "".join([*boxes, *words])


def hex_of(colour):
    """A terminal's named colours are shown in the theme's."""
    named = {1: DARK.error, 2: DARK.success, 3: DARK.warning}
    return named.get(colour.number) or colour.get_truecolor().hex


def animation(frames):
    """A line that several frames share is written once."""
    drawn = [[line_as_svg(line) for line in frame.lines] for frame in frames]
    ids = {line: f"l{number}" for number, line in enumerate(dict.fromkeys(line for lines in drawn for line in lines))}
    poster = next((number for number, frame in enumerate(frames) if frame.is_poster), 0)
    total_s, start_s = sum(frame.seconds for frame in frames), 0
    rules = ['text{font:15px "DejaVu Sans Mono",Menlo,Consolas,monospace;white-space:pre}.b{font-weight:bold}']
    groups = []
    for number, (lines, frame) in enumerate(zip(drawn, frames, strict=True)):
        shows, hides = (f"{100 * instant / total_s:.2f}%" for instant in (start_s, start_s + frame.seconds))
        rules.append(f"@keyframes f{number}{{0%{{opacity:0}}{shows}{{opacity:1}}{hides},to{{opacity:0}}}}")
        uses = "".join(f'<use href="#{ids[line]}" y="{y * CELL_HEIGHT}"/>' for y, line in enumerate(lines))
        motion = f' style="animation:f{number} {total_s:g}s step-end infinite"' * (len(frames) > 1)
        groups.append(f'<g opacity="{int(number == poster)}"{motion}>{uses}</g>')
        start_s += frame.seconds
    width = Segment.get_line_length(frames[0].lines[0]) * CELL_WIDTH + 16
    height = len(frames[0].lines) * CELL_HEIGHT + 16
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" viewBox="-8 -8 {width} {height}">',
            f"<style>{''.join(rules)}@media(prefers-reduced-motion){{g{{animation:none!important}}}}</style><defs>",
            *(f'<g id="{name}">{line}</g>' for line, name in ids.items()),
            f'</defs><rect x="-8" y="-8" width="100%" height="100%" rx="8" fill="{DARK.background}"/>',
            *groups,
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        (FOLDER / f"{name}.svg").write_text(animation(asyncio.run(PICTURES[name]())), encoding="utf-8")
