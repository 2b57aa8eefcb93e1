"""How much of the week is known, against the limits that accept or reject it."""

from collections.abc import Sequence

from mobsim.charts import wording
from mobsim.model.frames.spans import Gap
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.support.phrases import counted
from mobsim.tui.drawing.canvas import Canvas, Span
from mobsim.tui.drawing.plots import INFERRED, MISSING, SEEN, gauge
from mobsim.tui.panels.base import Panel
from mobsim.tui.scene import Scene


class CompletenessGauges(Panel):
    """The gauges fill as more of the week is known: ■ was seen, ▒ was inferred from the phone's habits, and ╌ is
    missing. A week is accepted if both reach their tick. Time missing (`gdur` in the tables) is the share of the week
    that lies in gaps. Distance missing (`gdist`) is the distance across gaps, over the distance of the legs.
    """

    heading = "Completeness"

    def title(self, scene: Scene) -> str:
        return f"Completeness: {'✓ accepted' if scene.frame.week.accepted else '✗ rejected'}"

    def caption(self, scene: Scene) -> Sequence[Span]:
        return [Span(f"{SEEN} seen  {INFERRED} inferred", "dim"), Span(f"  {MISSING} missing", "dim")]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        week, diary, limits = scene.frame.week, scene.frame.diary, scene.replay.settings.completeness
        inferred_time = week.inferred_s / (diary.finished_at - diary.started_at)
        inferred_distance = sum(leg.inferred_m for leg in diary.legs) / (sum(leg.distance_m for leg in diary.legs) or 1)
        known_distance = 0.0 if week.gdist is None or not diary.fixes else 1 / (1 + week.gdist)
        for y, name, value, limit, known, inferred, needed in (
            (0, "Time", week.gdur, limits.max_gdur, 1 - week.gdur, inferred_time, 1 - limits.max_gdur),
            (
                2,
                "Distance",
                week.gdist,
                limits.max_gdist,
                known_distance,
                known_distance * inferred_distance,
                1 / (1 + limits.max_gdist),
            ),
        ):
            ink = "good" if value is not None and value <= limit else "bad"
            reading = "all of it" if value is None else wording.percent_against(value, limit)
            if not (known or value):
                reading, ink = "unknown", "dim"
            canvas.put(0, y, f"{name} missing")
            canvas.put_right(canvas.width, y, reading, ink)
            gauge(canvas.part(0, y + 1), known - inferred, inferred, needed, ink)
        y = 4
        if canvas.height >= 9:
            y = self._draw_days(canvas.part(0, y), scene) + y
        y = canvas.paragraph(y, _in_words(diary.gaps), "" if week.accepted else "bad")
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in diary.dropped.items() if count)
        canvas.paragraph(y, f"{counted(diary.fixes, 'fix', 'fixes')} kept; dropped: {reasons or 'none'}.", "dim")

    @staticmethod
    def _draw_days(canvas: Canvas, scene: Scene) -> int:
        """Hours by day. Returns the rows taken."""
        days, step = scene.frame.week.days, min(6, (canvas.width - 8) // 7)
        has_inferred = any(day.inferred_s >= 1800 for day in days)
        canvas.put(0, 1, "seen, h", "dim")
        canvas.put(0, 2, "inferred" * has_inferred, "dim")
        for column, (name, day) in enumerate(zip(WEEKDAYS, days, strict=True), 1):
            right, ink = (
                8 + column * step,
                "good" if day.observed_s > 22 * 3600 else "warn" if day.observed_s else "bad",
            )
            canvas.put_right(right, 0, name[: step - 1], "dim")
            canvas.put_right(right, 1, f"{(day.observed_s - day.inferred_s) / 3600:.0f}", ink)
            canvas.put_right(right, 2, f"{day.inferred_s / 3600:.0f}" * has_inferred, "dim")
        return 2 + has_inferred


def _in_words(gaps: Sequence[Gap]) -> str:
    if not gaps:
        return "No gap."
    lost_s = sum(gap.finished_at - gap.started_at for gap in gaps)
    return f"{counted(len(gaps), 'gap')}, {wording.duration(lost_s)} in all."
