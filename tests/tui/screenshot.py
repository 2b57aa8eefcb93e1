"""Regenerates the animations in the README and the docs: `python -m tests.tui.screenshot`.

Each is one SVG file without script or fonts. A line that several frames share is written once.
"""

import asyncio
from html import escape
from pathlib import Path

from mobsim.tui.drawing.palette import DARK
from tests.tui.driver import launched

PICTURE = Path(__file__).parents[2] / "docs" / "screenshot.svg"
COLUMNS, ROWS = 120, 36
CELL_WIDTH, CELL_HEIGHT = 9, 18
# The week, the view and the seconds of each frame. The first is also what a viewer without animation shows.
FRAMES = [
    (11, "overview", 3),
    (11, "changes", 3),
    (14, "routines", 2.5),
    (15, "week", 2.5),
    (16, "features", 2.5),
    *((week, "overview", 2 if week == 5 else 0.6) for week in range(3, 11)),
]

# The pictures of other pages: the title, the scenario and its week, and the keys that lead to each frame.
STORIES = {
    "inspector": ("A trip, a day and a fix", "lesson-6-phones", "3", ["I enter down down", "escape", "n n n"]),
    "why": ("Why there is an alarm", "lesson-7-evidence", "13", ["w", "left escape", "end N"]),
    "corrections": (
        "Correcting a place and a mode",
        "lesson-6-phones",
        "6",
        ["I up c", f"escape {5 * 'down '}c enter"],
    ),
}


async def act_out(source, week, steps):
    frames = []
    async with launched(source, size=(COLUMNS, ROWS), week=week) as user:
        user.app.main.player.change(note=None)
        for keys in steps:
            for key in keys.split():
                await user.press(key)
                await user.until(lambda: user.scene.view != "inspector" or user.scene.inspected)
            frames.append([line_as_svg(strip.simplify()) for strip in user.app.screen._compositor.render_strips()])
    return frames


async def record():
    """Each frame as its lines, and each line as SVG."""
    frames = []
    async with launched("demo", size=(COLUMNS, ROWS)) as user:
        for week, view, _ in FRAMES:
            user.app.main.player.change(week=week - 1, view=view, feature="distance_m.bike", note=None)
            await user.pilot.pause(0.3)
            frames.append([line_as_svg(strip.simplify()) for strip in user.app.screen._compositor.render_strips()])
    return frames


def line_as_svg(strip):
    """Each run of text is stretched over its own cells, since the reader's font is unknown."""
    boxes, words, column = [], [], 0
    for segment in strip:
        text, style = segment.text, segment.style
        ink, paper = (colour.get_truecolor().hex for colour in (style.color or style.bgcolor, style.bgcolor))
        ink, paper = (paper, ink) if style.reverse else (ink, paper)
        if paper != DARK.background:
            width = segment.cell_length * CELL_WIDTH
            boxes.append(f'<path d="M{column * CELL_WIDTH} 0h{width}v{CELL_HEIGHT}h-{width}z" fill="{paper}"/>')
        if shown := text.strip():
            x, bold = (column + text.index(shown)) * CELL_WIDTH, ' class="b"' * bool(style.bold)
            stretch = f' textLength="{len(shown) * CELL_WIDTH}"' * (len(shown) > 1)
            words.append(f'<text x="{x}" y="14"{stretch} fill="{ink}"{bold}>{escape(shown)}</text>')
        column += segment.cell_length
    return "".join([*boxes, *words])


def animation(frames, durations_s, title):
    ids = {line: f"l{number}" for number, line in enumerate(dict.fromkeys(line for lines in frames for line in lines))}
    total_s, start_s = sum(durations_s), 0
    rules = ['text{font:15px "DejaVu Sans Mono",Menlo,Consolas,monospace;white-space:pre}.b{font-weight:bold}']
    groups = []
    for number, (lines, seconds) in enumerate(zip(frames, durations_s, strict=True)):
        shows, hides = (f"{100 * instant / total_s:.2f}%" for instant in (start_s, start_s + seconds))
        rules.append(f"@keyframes f{number}{{0%{{opacity:0}}{shows}{{opacity:1}}{hides},to{{opacity:0}}}}")
        uses = "".join(f'<use href="#{ids[line]}" y="{y * CELL_HEIGHT}"/>' for y, line in enumerate(lines))
        groups.append(
            f'<g opacity="{int(not number)}" style="animation:f{number} {total_s:g}s step-end infinite">{uses}</g>'
        )
        start_s += seconds
    box = f"-8 -8 {COLUMNS * CELL_WIDTH + 16} {ROWS * CELL_HEIGHT + 16}"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}"><title>{title}</title>',
            f"<style>{''.join(rules)}@media(prefers-reduced-motion){{g{{animation:none!important}}}}</style><defs>",
            *(f'<g id="{name}">{line}</g>' for line, name in ids.items()),
            f'</defs><rect x="-8" y="-8" width="100%" height="100%" rx="8" fill="{DARK.background}"/>',
            *groups,
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    durations_s = [seconds for *_, seconds in FRAMES]
    PICTURE.write_text(animation(asyncio.run(record()), durations_s, "mobsim playing its demo"), encoding="utf-8")
    for name, (title, source, week, steps) in STORIES.items():
        story = animation(asyncio.run(act_out(source, week, steps)), [3] * len(steps), title)
        PICTURE.with_stem(name).write_text(story, encoding="utf-8")
