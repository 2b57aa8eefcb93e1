"""Timeslots, and the visits that they predict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

from mobsim.model.frames.routines import LIKELY, Prediction, Timeslot
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.tui import wording
from mobsim.tui.drawing.canvas import Canvas, Span, fit
from mobsim.tui.panels.base import ListPanel, Panel
from mobsim.tui.panels.summary import outcome_summary
from mobsim.tui.scene import Scene
from mobsim.tui.wording import Look

_RESULTS = {"kept": Look("✓", "good bold"), "missed": Look("✗", "bad bold"), "unobserved": Look("?", "dim")}
_LEAST_SHOWN = 0.25  # less likely visits are left off the calendar
Cells = Mapping[int | None, Mapping[int, Sequence[Span]]]  # by place and weekday


class _WeekCalendar(Panel):
    """Places down, weekdays across."""

    def draw_cells(self, canvas: Canvas, scene: Scene, cells: Cells) -> None:
        step = max(2, min(12, (canvas.width - 20) // 7))
        left = min(26, canvas.width - 7 * step)
        patterns = {slot.place_id: slot.pattern for slot in reversed(scene.frame.routines.timeslots) if left >= 20}
        for day, name in enumerate(WEEKDAYS):
            canvas.put(left + day * step, 0, name[: step - 1], "dim")
        if (hidden := len(cells) - (canvas.height - 1)) > 0:
            canvas.put(0, 0, fit(f"{len(cells) - hidden} of {len(cells)} places", left - 1), "dim")
        for y, (place_id, days) in enumerate(cells.items(), 1):
            place, open_place = scene.place(place_id), partial(self.player.change, view="places", place_id=place_id)
            ink = wording.purpose_ink(place.purpose if place else None)
            canvas.line(0, y, Span(fit(scene.place_title(place_id), left - (8 if patterns else 1)), ink, open_place))
            canvas.put_right(left - 2, y, patterns.get(place_id, ""), "dim")
            for day in range(7):
                x = left + day * step
                for span in days.get(day, [Span("·", "faint")]):
                    if x + len(span.text) < left + (day + 1) * step:
                        x = canvas.line(x, y, span)


def chance(prediction: Prediction) -> Span:
    return Span(f"{min(0.99, prediction.probability):.0%}", "bold" if prediction.probability >= LIKELY else "dim")


def worth_showing(predictions: Sequence[Prediction]) -> list[Prediction]:
    """The likeliest first."""
    return sorted(
        (each for each in predictions if each.probability >= _LEAST_SHOWN), key=lambda each: -each.probability
    )


class Predictions(_WeekCalendar):
    """Where the person will be next week, from the weeks so far: the chance of a visit on each day, and the usual
    time of arrival. Click a place to see its calendar of visits.
    """

    heading = "Next week"

    def title(self, scene: Scene) -> str:
        return f"Predicted for week {scene.week + 2}"

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        cells: dict[int | None, dict[int, list[Span]]] = defaultdict(dict)
        for prediction in worth_showing(scene.frame.routines.predictions):
            arrival = "" if prediction.arrival_s is None else f" {wording.clock(prediction.arrival_s)}"
            cells[prediction.place_id][prediction.date.weekday()] = [chance(prediction), Span(arrival, "dim")]
        if cells:
            self.draw_cells(canvas, scene, cells)
        else:
            canvas.notice("No visit is likely yet. Routines take a few weeks to show.")


class Outcomes(_WeekCalendar):
    """How the visits that were thought likely for this week turned out: ✓ kept, ✗ missed, ? the day was not
    observed. + is a visit that was thought unlikely. The Brier score is the mean squared error of all
    probabilities so far; 0 is perfect.
    """

    heading = "How predictions fared"

    def title(self, scene: Scene) -> str:
        summary = outcome_summary(scene.frame.routines)
        return f"{summary[0].text}{' this week' * (self.room.width > 40)}" if summary else self.heading

    def caption(self, scene: Scene) -> Sequence[Span]:
        score = scene.frame.routines.score
        if score.precision is None or score.brier is None:
            return ()
        so_far = Span(f"{score.precision:.0%} kept so far", "dim")
        return [so_far, Span(f" · Brier {score.brier:.2f}", "dim"), Span(" · ✓ kept ✗ missed + unforeseen", "dim")]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        cells: dict[int | None, dict[int, list[Span]]] = defaultdict(dict)
        for prediction, result in sorted(scene.frame.routines.outcomes, key=lambda each: -each.prediction.probability):
            is_likely = prediction.probability >= LIKELY
            if is_likely or (result == "kept" and prediction.place_id in cells):
                mark = Span(*_RESULTS[result]) if is_likely else Span("+", "warn")
                cells[prediction.place_id][prediction.date.weekday()] = [mark, Span(" "), chance(prediction)]
        if cells:
            self.draw_cells(canvas, scene, cells)
        else:
            canvas.notice("Nothing was predicted for this week.")


def when(slot: Timeslot) -> str:
    if not slot.weekdays:
        return "any day"
    first, last = slot.weekdays[0], slot.weekdays[-1]
    is_run = last - first == len(slot.weekdays) - 1 > 1
    letters = 2 if len(slot.weekdays) > 3 else 3
    days = (
        f"{WEEKDAYS[first]}–{WEEKDAYS[last]}" if is_run else " ".join(WEEKDAYS[day][:letters] for day in slot.weekdays)
    )
    return f"{days}{'' if slot.period_weeks == 1 else f' /{slot.period_weeks}wk'}"


class Timeslots(ListPanel[Timeslot]):
    """The routines found so far. RT and IT are regular and irregular time; RL and IL regular and irregular
    location. `/2wk` is every second week. The chance is that of a visit on a day when one is due. Enter opens
    the place's calendar.
    """

    heading = "Timeslots"
    empty = "No routine has shown yet."

    def items(self, scene: Scene) -> Sequence[Timeslot]:
        return sorted(scene.frame.routines.timeslots, key=lambda slot: (not slot.weekdays, -slot.probability))

    def choose(self, item: Timeslot) -> None:
        self.player.change(place_id=item.place_id)

    def open(self, item: Timeslot) -> None:
        self.player.change(view="places", place_id=item.place_id)

    def draw_around(self, canvas: Canvas, items: Sequence[Timeslot], scene: Scene) -> Canvas:
        self._columns(canvas, "dim", "place", "when", "pattern", "chance", "arrives", "stays")
        return canvas.part(0, 1)

    def draw_row(self, row: Canvas, item: Timeslot, scene: Scene) -> None:
        arrives = "" if item.arrival_s is None else wording.clock(item.arrival_s)
        stays = "" if item.dwell_s is None else wording.duration(item.dwell_s)
        place, ink = scene.place_title(item.place_id), "" if item.weekdays else "dim"
        self._columns(row, ink, place, when(item), item.pattern, f"{item.probability:.0%}", arrives, stays)

    @staticmethod
    def _columns(row: Canvas, ink: str, place: str, days: str, *numbers: str) -> None:
        numbers = numbers if row.width > 56 else numbers[:2]
        room = min(44, row.width - 8 * len(numbers) + 1)
        row.put(0, 0, fit(place, room // 2 - 1), ink)
        row.put(room // 2, 0, fit(days, room - room // 2 - 1), ink)
        for column, text in enumerate(numbers, 1):
            row.put_right(room + 8 * column - 1, 0, text, ink)
