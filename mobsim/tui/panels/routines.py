"""Timeslots, and the visits that they predict."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from mobsim.charts import wording
from mobsim.model.frames.routines import LIKELY, Prediction, Routines, Timeslot
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.tui.drawing.canvas import Span
from mobsim.tui.looks import Look
from mobsim.tui.panels.lists import Cell, Column, TablePanel
from mobsim.tui.scene import Scene

_RESULTS = {"kept": Look("✓", "good bold"), "missed": Look("✗", "bad bold"), "unobserved": Look("?", "dim")}
_LEAST_SHOWN = 0.25  # less likely visits are left off the calendar


class PlaceRow(NamedTuple):
    place_id: int | None
    days: Mapping[int, Cell]  # by weekday


class WeekdayTable(TablePanel[PlaceRow]):
    """Places down, weekdays across."""

    columns = (Column("place"), *map(Column, WEEKDAYS))

    def is_chosen(self, item: PlaceRow, scene: Scene) -> bool:
        return self.screen.focused is self

    def open(self, item: PlaceRow) -> None:
        self.player.change(view="places", place_id=item.place_id)

    def cells(self, item: PlaceRow, scene: Scene) -> Sequence[Cell]:
        place = scene.place_span(item.place_id)._replace(on_click=partial(self.open, item))
        return [[place], *(item.days.get(day, [Span("·", "faint")]) for day in range(7))]


def probability_span(prediction: Prediction) -> Span:
    return Span(f"{min(0.99, prediction.probability):.0%}", "bold" if prediction.probability >= LIKELY else "dim")


def worth_showing(predictions: Sequence[Prediction]) -> list[Prediction]:
    """The likeliest first."""
    return sorted(
        (each for each in predictions if each.probability >= _LEAST_SHOWN), key=lambda each: -each.probability
    )


class Predictions(WeekdayTable):
    """Where the person will be next week, from the weeks so far: the usual time of arrival on each day and, where
    there is room, the chance of a visit. Without it, ? marks a visit that is less likely than not. Enter opens the
    place's calendar of visits.
    """

    heading = "Next week"
    empty = "No visit is likely yet. Routines take a few weeks to show."

    def title(self, scene: Scene) -> str:
        return f"Predicted for week {scene.week + 2}"

    def items(self, scene: Scene) -> Sequence[PlaceRow]:
        cells: dict[int | None, dict[int, Cell]] = defaultdict(dict)
        for visit in worth_showing(scene.frame.routines.predictions):
            cell = [probability_span(visit)]
            if visit.arrival_s is not None:
                arrival, is_likely = wording.clock(visit.arrival_s), visit.probability >= LIKELY
                brief = Span(arrival, "bold") if is_likely else Span(f"{arrival}?", "dim")
                cell = [*cell, Span(f" {arrival}", "dim")] if scene.columns >= 100 else [brief]
            cells[visit.place_id][visit.date.weekday()] = cell
        return [PlaceRow(*pair) for pair in cells.items()]


def outcome_summary(routines: Routines) -> list[Span]:
    """Of the visits that were thought likely."""
    results = Counter(result for prediction, result in routines.outcomes if prediction.probability >= LIKELY)
    kept, seen = results["kept"], results["kept"] + results["missed"]
    if not seen:
        return [Span(f"{results.total()} unobserved", "dim")] if results else []
    return [Span(f"{kept} of {seen} came true", "good" if kept >= 0.75 * seen else "warn")]


class Outcomes(WeekdayTable):
    """How the visits that were thought likely for this week turned out: ✓ kept, ✗ missed, ? the day was not
    observed. + is a visit that was thought unlikely. The error is the Brier score: the mean squared error of all
    probabilities so far, of which 0 is perfect.
    """

    heading = "How predictions fared"
    empty = "Nothing was predicted for this week."

    def title(self, scene: Scene) -> str:
        summary = outcome_summary(scene.frame.routines)
        return f"Predicted for this week: {summary[0].text}" if summary else self.heading

    def caption(self, scene: Scene) -> Sequence[Span]:
        score = scene.frame.routines.score
        if score.precision is None or score.brier is None:
            return ()
        so_far = Span(f"{score.precision:.0%} kept so far", "dim")
        return [so_far, Span(" · ✓ kept ✗ missed + unforeseen", "dim"), Span(f" · error {score.brier:.2f}", "dim")]

    def items(self, scene: Scene) -> Sequence[PlaceRow]:
        cells: dict[int | None, dict[int, Cell]] = defaultdict(dict)
        for visit, result in sorted(scene.frame.routines.outcomes, key=lambda each: -each.prediction.probability):
            is_likely = visit.probability >= LIKELY
            if is_likely or (result == "kept" and visit.place_id in cells):
                mark = Span(*_RESULTS[result]) if is_likely else Span("+", "warn")
                cells[visit.place_id][visit.date.weekday()] = [mark, Span(" "), probability_span(visit)]
        return [PlaceRow(*pair) for pair in cells.items()]


def weekdays_of(slot: Timeslot) -> str:
    if not slot.weekdays:
        return "any day"
    first, last = slot.weekdays[0], slot.weekdays[-1]
    if last - first == len(slot.weekdays) - 1 > 1:
        return f"{WEEKDAYS[first]}–{WEEKDAYS[last]}"
    return " ".join(WEEKDAYS[day][: 2 if len(slot.weekdays) > 3 else 3] for day in slot.weekdays)


def pattern_of(slot: Timeslot) -> str:
    """Such as `Weekly, same place` for RT-RL."""
    time = (
        "Irregular" if not slot.weekdays else "Weekly" if slot.period_weeks == 1 else f"Every {slot.period_weeks} weeks"
    )
    return f"{time}, {'same place' if slot.pattern.endswith('RL') else 'places vary'}"


class Timeslots(TablePanel[Timeslot]):
    """The routines found so far. The chance is that of a visit on a day when one is due. In the tables, RT and IT
    are regular and irregular time, and RL and IL regular and irregular location: `Weekly, same place` is RT-RL. Enter
    opens the place's calendar.
    """

    heading = "Routines"
    empty = "No routine has shown yet."
    columns = (
        Column("place"),
        Column("days"),
        Column("pattern"),
        Column("chance", is_number=True),
        Column("arrives", is_number=True, is_optional=True),
        Column("stays", is_number=True, is_optional=True),
    )

    def items(self, scene: Scene) -> Sequence[Timeslot]:
        return sorted(scene.frame.routines.timeslots, key=lambda slot: (not slot.weekdays, -slot.probability))

    def choose(self, item: Timeslot) -> None:
        self.player.change(place_id=item.place_id)

    def open(self, item: Timeslot) -> None:
        self.player.change(view="places", place_id=item.place_id)

    def cells(self, item: Timeslot, scene: Scene) -> Sequence[Cell]:
        arrives = "" if item.arrival_s is None else wording.clock(item.arrival_s)
        stays = "" if item.dwell_s is None else wording.duration(item.dwell_s)
        texts = weekdays_of(item), pattern_of(item), f"{item.probability:.0%}", arrives, stays
        return [[scene.place_span(item.place_id)], *([Span(text, "" if item.weekdays else "dim")] for text in texts)]
