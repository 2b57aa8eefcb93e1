"""Before against after: on one map, and as a typical week."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby, pairwise

import numpy as np

from mobsim.model.frames import WeekFrame
from mobsim.model.frames.spans import Leg, Place
from mobsim.model.vocabulary import WEEKDAYS
from mobsim.model.weeks import DAY_S, week_from
from mobsim.support.compiled import Floats
from mobsim.tui.drawing.braille import draw_lines
from mobsim.tui.drawing.canvas import Canvas, Span, fit
from mobsim.tui.drawing.viewport import Viewport
from mobsim.tui.looks import leg_bar, mode_look, purpose_ink
from mobsim.tui.panels.base import Panel
from mobsim.tui.panels.case import WeighedChange, case_of, lack_of, weeks_words
from mobsim.tui.panels.map_base import MapPanel, Marker, leg_lines, put_markers
from mobsim.tui.scene import Scene

_ELSEWHERE, _UNSEEN = -1, -2  # in place of a place's id
_NEAR_S = 5400  # a trip this close to a change of place is taken for the way there
_MOST_PLACES = 8


class BeforeAfterMap(MapPanel):
    """The legs before the onset are grey and dotted, and those after it have their mode's colour. Of the usual places,
    ○ was only visited before, ✚ only after, and ● in both periods. The lower edge has the weekly distances that
    changed most.
    """

    heading = "Before and after"

    def centre(self, scene: Scene) -> tuple[float, float] | None:
        return next((marker.position for marker in _markers(case_of(scene))), None)

    def caption(self, scene: Scene) -> Sequence[Span]:
        if lack_of(case := case_of(scene)):
            return ()
        before, after = _weekly_m(case.before), _weekly_m(case.after)
        spans = [
            Span(f"{mode} {before[mode] / 1000:.0f}→{after[mode] / 1000:.0f} km  ", mode_look(mode).ink)
            for mode in sorted(before | after, key=lambda mode: -abs(after[mode] - before[mode]))
            if abs(after[mode] - before[mode]) >= 1000
        ]
        return [*spans[:3], Span("⠂⠂○ before  ⠒⠒✚ after", "dim")]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        case = case_of(scene)
        markers = [] if lack_of(case) else _markers(case)
        positions = np.array([marker.position for marker in markers])
        if not (markers and (plot := self.begin(canvas, scene, partial(Viewport.around, positions)))):
            canvas.notice(lack_of(case) or "No place was visited regularly.")
            return
        layers = [(steps, ink, 3) for steps, ink, _ in leg_lines(_legs(case.before), self.dots, "dim")]
        after = _legs(case.after)
        for mode, _ in _weekly_m(case.after).most_common()[::-1]:
            layers += leg_lines([leg for leg in after if leg.mode == mode], self.dots, mode_look(mode).ink)
        draw_lines(plot, layers)
        put_markers(plot, self.dots, markers)


class TypicalWeek(Panel):
    """Where the person most often was at each hour of the week, before the onset and after it. A letter is the usual
    mode of the way there; ┈ is no place in particular, and a blank was not recorded. A name with * is another place
    than the one that had the name before.
    """

    heading = "A typical week"

    def caption(self, scene: Scene) -> Sequence[Span]:
        case = case_of(scene)
        metres = _weekly_m(case.before) + _weekly_m(case.after)
        return [Span(f"{mode_look(mode).glyph} {mode}  ", mode_look(mode).ink) for mode, _ in metres.most_common(5)]

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if lack := lack_of(case := case_of(scene)):
            canvas.notice(lack)
            return
        places, is_stacked = _named(case), canvas.height >= 17
        width = canvas.width - 4 if is_stacked else (canvas.width - 5) // 2
        for second, (name, frames) in enumerate((("Before", case.before), ("After", case.after))):
            x, y = (4, 9 * second) if is_stacked else (4 + (width + 1) * second, 0)
            plot, has_ruler = canvas.part(x, y, width), is_stacked or canvas.height >= 9
            plot.line(0, 0, Span(name, "bold"), Span(f", {weeks_words(frames)}", "dim"))
            for day, weekday in enumerate(WEEKDAYS if plot.width else ()):
                canvas.put(0, y + 1 + day, weekday, "dim")
                _draw_day(plot.part(y=1 + day, height=1), frames, day, places)
            for hour in range(0, 24, 6 if width < 60 else 3) if has_ruler and (second or not is_stacked) else ():
                plot.put(width * hour // 24, 8, f"{hour}h", "dim")


def _draw_day(row: Canvas, frames: Sequence[WeekFrame], day: int, places: Mapping[int, Place]) -> None:
    clock_s = (np.arange(row.width) + 0.5) * DAY_S / row.width
    midnights = [week_from(frame.week.days[0].date, frame.zone).midnights[day] for frame in frames]
    wheres = [_whereabouts(frame, midnight + clock_s) for frame, midnight in zip(frames, midnights, strict=True)]
    runs, x = [], 0
    for place_id, run in groupby(map(_usual, zip(*wheres, strict=True))):
        runs.append((x, width := len(list(run)), place_id))
        x += width
    for x, width, place_id in runs:
        place = places.get(place_id)
        ink = purpose_ink(place.purpose) if place else "faint"
        row.put(x, 0, ("━" if place else " " if place_id == _UNSEEN else "┈") * width, ink)
        if place and (width > len(place.title) or width > 5):
            title = fit(place.title, width - 1)
            row.put(x + (width - len(title) + 1) // 2, 0, title, ink)
    for (_, _, left), (x, width, reached) in pairwise(runs):
        if reached >= 0 and left != _UNSEEN and width > 1:
            modes = Counter(
                trip.mode
                for frame, midnight in zip(frames, midnights, strict=True)
                for trip in frame.diary.trips
                if trip.destination_id == reached and abs(trip.started_at - midnight - clock_s[x]) < _NEAR_S
            )
            for mode, _ in modes.most_common(1):
                row.put(x, 0, *leg_bar(mode, 1))


def _whereabouts(frame: WeekFrame, instants: Floats) -> list[int]:
    """The place at each instant. On a trip, it is the one that the trip leads to."""
    ids, diary = np.full(len(instants), _UNSEEN), frame.diary
    for start, end, place_id in (
        *((stay.started_at, stay.finished_at, stay.place_id) for stay in diary.stays),
        *((trip.started_at, trip.finished_at, trip.destination_id) for trip in diary.trips),
    ):
        if start <= instants[-1] and end > instants[0]:
            ids[slice(*instants.searchsorted((start, end)))] = _ELSEWHERE if place_id is None else place_id
    return list(ids.tolist())


@lru_cache(maxsize=1024)
def _usual(place_ids: tuple[int, ...]) -> int:
    """The place in at least half of the weeks that were seen, and in two if it can be. Of two places, the later."""
    if not (seen := [place_id for place_id in reversed(place_ids) if place_id != _UNSEEN]):
        return _UNSEEN
    place_id = max(seen, key=seen.count)
    return place_id if seen.count(place_id) >= max(len(seen) / 2, min(2, len(seen))) else _ELSEWHERE


def _named(case: WeighedChange) -> dict[int, Place]:
    """The places of both periods by id. One that was visited before keeps the name that it had then."""
    before, after = (
        {visited.place.id: visited.place for frame in frames for visited in frame.week.visited}
        for frames in (case.before, case.after)
    )
    titles = {place.title for place in before.values()}
    namesakes = {place.id: place._replace(name=f"{place.title}*") for place in after.values() if place.title in titles}
    return after | namesakes | before


def _markers(case: WeighedChange) -> list[Marker]:
    """The place that the evidence names, then those that most weeks of either period have, by the time there."""
    seconds, before, after = Counter[int](), Counter[int](), Counter[int]()
    for weeks, frames in ((before, case.before), (after, case.after)):
        for visited in (each for frame in frames for each in frame.week.visited):
            weeks[visited.place.id] += 1
            seconds[visited.place.id] += round(visited.duration_s / len(frames))
    places, named_id, markers = _named(case), case.trace.evidence.place_id if case.trace else None, []
    for place in sorted(places.values(), key=lambda place: (place.id != named_id, -seconds[place.id])):
        if place.id == named_id or 2 * before[place.id] > len(case.before) or 2 * after[place.id] > len(case.after):
            glyph = "✚" if not before[place.id] else "○" if not after[place.id] else "●"
            markers.append(Marker((place.latitude, place.longitude), glyph, place.title, purpose_ink(place.purpose)))
    return markers[:_MOST_PLACES]


def _legs(frames: Sequence[WeekFrame]) -> list[Leg]:
    return [leg for frame in frames for leg in frame.diary.legs]


def _weekly_m(frames: Sequence[WeekFrame]) -> Counter[str]:
    metres = Counter[str]()
    for leg in _legs(frames):
        metres[leg.mode] += round(leg.distance_m / len(frames))
    return metres
