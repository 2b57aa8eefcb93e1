"""Next week as a calendar with hours."""

from functools import partial

from mobsim.charts import wording
from mobsim.model.frames.routines import LIKELY, Prediction, Timeslot
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.tui.drawing.canvas import Canvas, fit
from mobsim.tui.looks import place_ink
from mobsim.tui.panels.base import Panel
from mobsim.tui.panels.routines import Predictions, probability_span, worth_showing
from mobsim.tui.scene import Scene

_FIRST_HOUR = 6
_MARGIN = 6
_USUAL_DWELL_S = 3600


class Agenda(Panel):
    """Where the person will be next week, from the weeks so far. Each visit stands at its usual time of arrival and
    lasts as long as usual, with its chance. ┆ marks one that is less likely than not. Click a visit to
    see the place's calendar.
    """

    heading = "Next week"

    def title(self, scene: Scene) -> str:
        return f"Predicted for week {scene.week + 2}"

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        predictions = worth_showing(scene.frame.routines.predictions)
        if not predictions:
            canvas.notice(Predictions.empty)
            return
        step, hours = (canvas.width - _MARGIN) // 7, canvas.part(0, 1)

        def row_of(clock_s: float) -> int:
            return max(0, int(hours.height * (clock_s / 3600 - _FIRST_HOUR) / (24 - _FIRST_HOUR)))

        for hour in range(_FIRST_HOUR, 24, 3):
            hours.put(0, row_of(3600 * hour), f"{hour:02}:00", "dim")
            hours.put(_MARGIN, row_of(3600 * hour), "┈" * (7 * step - 1), "faint")
        for weekday, name in enumerate(WEEKDAYS):
            canvas.put(_MARGIN + weekday * step, 0, name, "bold")
            visits = [visit for visit in predictions if visit.date.weekday() == weekday]
            visits.sort(key=lambda visit: visit.arrival_s or 0)
            # Each visit gets two rows of its own, even if that moves it off its hour.
            column, free = hours.part(_MARGIN + weekday * step, 0, step - 1), 0
            for after, visit in zip(range(len(visits), 0, -1), visits, strict=True):
                top = max(free, min(row_of(visit.arrival_s or 0), hours.height - 2 * after))
                slot = _slot_of(visit, scene)
                end = row_of((visit.arrival_s or 0) + ((slot and slot.dwell_s) or _USUAL_DWELL_S))
                self._draw_visit(column.part(0, top, height=max(2, end - top)), visit, scene)
                free = top + 2

    def _draw_visit(self, block: Canvas, visit: Prediction, scene: Scene) -> None:
        place, is_likely = scene.place(visit.place_id), visit.probability >= LIKELY
        ink = place_ink(place)
        arrival = "" if visit.arrival_s is None else wording.clock(visit.arrival_s)
        title = scene.place_title(visit.place_id)
        lines = [title, f"{probability_span(visit).text} {arrival}"]
        for y in range(block.height):
            text = fit(lines[y] if y < len(lines) else "", block.width - 1).ljust(block.width - 1)
            block.put(0, y, "▎" if is_likely else "┆", ink)
            block.put(1, y, text, "dim" if not is_likely else "" if y else f"{ink} bold")
        block.tint(0, 0, block.width, block.height, f"on-{ink}" if is_likely else "")
        block.link(0, 0, block.width, block.height, partial(self.player.change, view="places", place_id=visit.place_id))


def _slot_of(visit: Prediction, scene: Scene) -> Timeslot | None:
    slots = [slot for slot in scene.frame.routines.timeslots if slot.place_id == visit.place_id]
    return max(slots, key=lambda slot: slot.is_due(visit.date), default=None)
