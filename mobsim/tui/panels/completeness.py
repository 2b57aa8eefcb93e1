"""The gate."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mobsim.model.frames.week import Day
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.support.phrases import counted
from mobsim.tui import wording
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.drawing.plots import gauge
from mobsim.tui.panels.base import Panel
from mobsim.tui.scene import Scene

if TYPE_CHECKING:
    from mobsim.model.frames.diary import WeekDiary


class Completeness(Panel):
    """`gdur` is the share of the week that lies in gaps. `gdist` is the distance across gaps, over the distance
    that was recorded. A week is accepted if neither passes its limit, which is the tick on its gauge. How long a
    silence must be to count as a gap follows the logger's habit.
    """

    heading = "Completeness"

    def title(self, scene: Scene) -> str:
        return f"Completeness: {'✓ accepted' if scene.frame.week.accepted else '✗ rejected'}"

    def caption(self, scene: Scene) -> Sequence[Span]:
        diary = scene.frame.diary
        dropped = f" · {sum(diary.dropped.values()):,} dropped"
        return [Span(counted(diary.fixes, "fix", "fixes"), "dim"), Span(dropped, "dim")]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        week, diary, limits = scene.frame.week, scene.frame.diary, scene.replay.settings.completeness
        for y, (name, value, limit) in enumerate(
            (("gdur", week.gdur, limits.max_gdur), ("gdist", week.gdist, limits.max_gdist))
        ):
            passes = value is not None and value <= limit
            ink, full = "good" if passes else "bad", max(1.0, limit)
            reading = "no value" if value is None else wording.against(value, limit)
            canvas.put(0, y, name)
            bar = canvas.part(6, y, canvas.width - 7 - max(12, len(reading)), 1)
            gauge(bar, 1.0 if value is None else value / full, limit / full, ink)
            canvas.put_right(canvas.width, y, reading, ink)
        y = canvas.paragraph(2, f"{wording.sentence_case(week.reason)}.", "bad") if week.reason else 2
        y = canvas.paragraph(y, _gaps(diary), "dim" if week.reason else "")
        if reasons := ", ".join(f"{reason} {count:,}" for reason, count in diary.dropped.items() if count):
            y = canvas.paragraph(y, f"Dropped: {reasons}.", "dim")
        if canvas.height - y >= 2:
            self._draw_days(canvas.part(0, canvas.height - 2), week.days)

    @staticmethod
    def _draw_days(canvas: Canvas, days: Sequence[Day]) -> None:
        canvas.put(0, 1, "seen", "dim")
        step = min(5, (canvas.width - 4) // 7)
        for column, (name, day) in enumerate(zip(WEEKDAYS, days, strict=True), 1):
            hours = round(day.observed_s / 3600)
            canvas.put_right(4 + column * step, 0, name, "dim")
            canvas.put_right(4 + column * step, 1, f"{hours}h", "good" if hours > 22 else "warn" if hours else "bad")


def _gaps(diary: "WeekDiary") -> str:
    limit = f"over {wording.duration(diary.gap_limit_s)}{' while moving' * diary.logger_sleeps}"
    if not diary.gaps:
        return f"No gap {limit}."
    lost_s = sum(gap.finished_at - gap.started_at for gap in diary.gaps)
    return f"{counted(len(diary.gaps), 'gap')} {limit}, {wording.duration(lost_s)} in all."
