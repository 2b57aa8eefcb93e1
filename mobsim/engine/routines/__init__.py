"""Routines: each person's timeslots, and predictions for the coming week."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from mobsim.engine.routines.calendars import Sheet, revisited_calendars, sheet_of
from mobsim.engine.routines.describe import Rows, describe
from mobsim.engine.routines.memory import remember
from mobsim.engine.routines.methods import classify, predict
from mobsim.engine.routines.outcomes import settle
from mobsim.engine.routines.outings import find_outings
from mobsim.engine.routines.periods import WAIT
from mobsim.engine.routines.records import days_by_place, record_of
from mobsim.engine.routines.state import WINDOW_WEEKS, RoutineState, WeekRecord
from mobsim.model.frames.routines import Prediction, Routines, Timeslot
from mobsim.model.frames.week import Week
from mobsim.settings import Settings
from mobsim.settings.routines import Routines as Rules

_MIN_IRREGULAR_DAYS = 3  # a place visited on fewer days is not a regular location


class _Found(NamedTuple):
    timeslots: list[Timeslot]
    predictions: list[Prediction]
    revisited: list[int]
    outing_days: int


def follow(state: RoutineState, weeks: Sequence[Week], settings: Settings) -> tuple[RoutineState, list[Routines]]:
    """One person's routines after each of their next weeks."""
    return follow_records(state, [record_of(week, settings.routines) for week in weeks], settings.routines)


def follow_records(
    state: RoutineState, records: Sequence[WeekRecord], rules: Rules
) -> tuple[RoutineState, list[Routines]]:
    """The same from visits alone. Weeks are computed together, in runs short enough to keep their cost flat."""
    memory, records, long_timeslots = remember(state.memory, records, rules)
    earlier, hedge, found = state.records, state.hedge, list[_Found]()
    for start in range(0, len(records), WINDOW_WEEKS):
        run = records[start : start + WINDOW_WEEKS]
        sheet = sheet_of(earlier, run)
        calendars = revisited_calendars(sheet)
        finding, posterior = classify(calendars, rules)
        hedge, chance = predict(hedge, sheet, calendars, finding, posterior, rules)
        regular = finding.regular_days(rules.min_regularity)
        places = Rows(calendars, finding, sheet.place_ids[calendars.place], regular, chance)
        found += _with_outings(sheet, places, run[0].week, rules)
        earlier = (*earlier, *run)[1 - WINDOW_WEEKS :]

    predictions, revisited, score, routines = state.predictions, state.revisited, state.score, []
    for record, its, long in zip(records, found, long_timeslots, strict=True):
        visited: dict[int | None, int] = {None: its.outing_days}
        visited.update(days_by_place(record).items())
        outcomes, score = settle(predictions, set(revisited), record.observed, visited, score)
        its = _with_long_periods(its, long, record.week + 1) if long else its
        predictions, revisited = tuple(its.predictions), tuple(its.revisited)
        timeslots = sorted(its.timeslots, key=lambda slot: (slot.place_id is None, slot.place_id, slot.weekdays))
        routines.append(Routines(tuple(timeslots), predictions, outcomes, score, record.observed, visited))
    return RoutineState(earlier, memory, hedge, predictions, revisited, score), routines


def _with_outings(sheet: Sheet, places: Rows, first_week: int, rules: Rules) -> Iterator[_Found]:
    """Each week's findings at regular locations, and then at the locations that these leave over."""
    days = sheet.days_in_window()
    weeks, at = days.shape[1], (places.calendars.place, places.calendars.week)
    is_regular = np.zeros(days.shape, bool)
    is_regular[at] = places.regular.any(axis=0)
    is_irregular = ~is_regular[at] & (days[at] >= _MIN_IRREGULAR_DAYS)
    at_places = describe(places, is_irregular, first_week, weeks, rules.min_probability)

    pooled, finding, outing_days, other_rate = find_outings(sheet, is_regular, rules)
    regular = finding.candidates.chosen
    chance = (regular * (WAIT[finding.candidates.rhythm] == 0) * finding.kept * finding.regularity).round(3)
    outings = Rows(pooled, finding, np.full(weeks, None), regular, chance)
    elsewhere = describe(outings, np.zeros(weeks, bool), first_week, weeks, rules.min_probability)

    for week, (here, there) in enumerate(zip(at_places, elsewhere, strict=True)):
        timeslots = here[0] + there[0]
        if rate := round(float(other_rate[week]), 3):
            timeslots.append(Timeslot(None, "IT-IL", (), None, None, rate, 0.0, None, None, None, None))
        revisited = sheet.place_ids[days[:, week] >= 2].tolist()
        yield _Found(timeslots, here[1] + there[1], revisited, int((1 << np.arange(7)) @ outing_days[:, week]))


def _with_long_periods(found: _Found, long: Mapping[int, Timeslot], coming_week: int) -> _Found:
    """A long period replaces whatever the window made of the same place."""
    dates = [date.fromordinal(7 * coming_week + 1 + weekday) for weekday in range(7)]
    predictions = [prediction for prediction in found.predictions if prediction.place_id not in long] + [
        Prediction(place_id, day, slot.arrival_s, slot.probability)
        for place_id, slot in long.items()
        for day in filter(slot.is_due, dates)
    ]
    return found._replace(
        timeslots=[slot for slot in found.timeslots if slot.place_id not in long] + list(long.values()),
        predictions=sorted(predictions, key=lambda p: (p.place_id is None, p.place_id, p.date)),
        revisited=sorted({*found.revisited, *long}),
    )
