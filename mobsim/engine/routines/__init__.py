"""Routines: each person's timeslots, and predictions for the coming week."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mobsim.engine.routines.calendars import WeekRun, revisited_calendars, sheet_of
from mobsim.engine.routines.describe import ClassifiedRows, timeslots_and_predictions
from mobsim.engine.routines.memory import scan_long_history
from mobsim.engine.routines.methods import classify, predict
from mobsim.engine.routines.outcomes import check_predictions
from mobsim.engine.routines.outings import find_outings
from mobsim.engine.routines.periods import WAIT
from mobsim.engine.routines.records import WINDOW_WEEKS, WeekRecord, days_by_place, record_of
from mobsim.model.frames.routines import Blend, Prediction, Routines, RunningScore, Timeslot
from mobsim.model.frames.week import Week
from mobsim.settings.routines import RoutineSettings

_MIN_IRREGULAR_DAYS = 3  # a place visited on fewer days is not a regular location
_SHEET_WEEKS = 128  # enough to spread the cost of each numpy call, and few enough for the processor's cache


class Resume(NamedTuple):
    """Where to take up a person's routines: after so many weeks, the last of which had this `Routines.blend`."""

    weeks: int = 0
    blend: Blend = Blend()


class _WeekFound(NamedTuple):
    timeslots: list[Timeslot]
    predictions: list[Prediction]
    revisited: list[int]
    outing_days: int
    blend: Blend


def find_routines(
    people: Sequence[Sequence[Week]], rules: RoutineSettings, resumes: Sequence[Resume] = ()
) -> list[list[Routines]]:
    """The routines of each person after each of their weeks.

    Args:
        people: Each one's weeks, from the first on.
        rules: The settings of routines.
        resumes: For each person, weeks to skip. All but the last of those get empty routines, and the running score
            starts after them.
    """
    return routines_of_records([[record_of(week, rules) for week in weeks] for weeks in people], rules, resumes)


def routines_of_records(
    people: Sequence[Sequence[WeekRecord]], rules: RoutineSettings, resumes: Sequence[Resume] = ()
) -> list[list[Routines]]:
    """As `find_routines`, from visits alone."""
    remembered = [scan_long_history(records, rules) for records in people]
    resumes = resumes or [Resume()] * len(people)
    skipped = [max(0, resume.weeks - 1) for resume in resumes]
    found = _find([records for records, _ in remembered], skipped, [resume.blend for resume in resumes], rules)
    return [
        [Routines()] * start + list(_with_outcomes(records[start:], long_timeslots[start:], its_weeks))
        for (records, long_timeslots), start, its_weeks in zip(remembered, skipped, found, strict=True)
    ]


def _find(
    people: Sequence[Sequence[WeekRecord]], starts: Sequence[int], blends: Sequence[Blend], rules: RoutineSettings
) -> list[list[_WeekFound]]:
    """Each person's weeks from their start on, in runs short enough to keep the cost of a week flat.

    A run begins with the last week of the one before, whose predictions it needs in order to learn from them.
    """
    found: list[list[_WeekFound]] = [[] for _ in people]
    while True:
        runs = {}
        for person, records in enumerate(people):
            if starts[person] + len(found[person]) < len(records):
                first = starts[person] + max(0, len(found[person]) - 1)
                runs[person] = WeekRun(records[:first], records[first : first + WINDOW_WEEKS])
        if not runs:
            return found
        by_length = sorted((len(run.records), person) for person, run in runs.items())
        for length, group in groupby(by_length, lambda pair: pair[0]):
            alike, size = [person for _, person in group], max(1, _SHEET_WEEKS // length)
            for together in (alike[start : start + size] for start in range(0, len(alike), size)):
                firsts = [found[person][-1].blend if found[person] else blends[person] for person in together]
                weeks = list(_find_in_runs([runs[person] for person in together], firsts, rules))
                for number, person in enumerate(together):
                    found[person][-1:] = weeks[number * length : (number + 1) * length]


def _find_in_runs(runs: Sequence[WeekRun], firsts: Sequence[Blend], rules: RoutineSettings) -> Iterator[_WeekFound]:
    """Each week's findings at regular locations, and then at the locations that these leave over."""
    sheet = sheet_of(runs)
    calendars = revisited_calendars(sheet)
    finding, posterior = classify(calendars, rules)
    blends, probability = predict(firsts, sheet, calendars, finding, posterior, rules)
    regular = finding.regular_days(rules.min_regularity)
    days, weeks = sheet.days_in_window(), len(sheet.week_indexes)
    at = calendars.place, calendars.week % sheet.run_weeks
    is_regular = np.zeros(days.shape, bool)
    is_regular[at] = regular.any(axis=0)
    is_irregular = ~is_regular[at] & (days[at] >= _MIN_IRREGULAR_DAYS)
    places = ClassifiedRows(calendars, finding, sheet.place_ids[calendars.place], regular, probability)
    at_places = timeslots_and_predictions(places, is_irregular, sheet.week_indexes, rules.min_probability)

    pooled, finding, outing_days, other_rate = find_outings(sheet, is_regular, rules)
    regular = finding.candidates.chosen
    probability = (regular * (WAIT[finding.candidates.rhythm] == 0) * finding.kept * finding.regularity).round(3)
    outings = ClassifiedRows(pooled, finding, np.full(weeks, None), regular, probability)
    elsewhere = timeslots_and_predictions(outings, np.zeros(weeks, bool), sheet.week_indexes, rules.min_probability)

    revisited: list[list[int]] = [[] for _ in range(weeks)]
    place, column = np.nonzero(days >= 2)
    for week, place_id in zip(sheet.place_weeks[place, column].tolist(), sheet.place_ids[place].tolist(), strict=True):
        revisited[week].append(place_id)
    masks, rates = ((1 << np.arange(7)) @ outing_days).tolist(), other_rate.tolist()
    for week, ((timeslots, predictions), (more, further)) in enumerate(zip(at_places, elsewhere, strict=True)):
        if rate := round(rates[week], 3):
            more.append(Timeslot(None, "IT-IL", (), None, None, rate, 0.0, None, None, None, None))
        yield _WeekFound(timeslots + more, predictions + further, revisited[week], masks[week], blends[week])


def _with_outcomes(
    records: Sequence[WeekRecord], long_timeslots: Sequence[Mapping[int, Timeslot]], found: Sequence[_WeekFound]
) -> Iterator[Routines]:
    """One person's routines, with how each week's predictions fared in the next."""
    predictions, revisited, score = tuple[Prediction, ...](), set[int](), RunningScore()
    for record, long, its in zip(records, long_timeslots, found, strict=True):
        visited: dict[int | None, int] = {None: its.outing_days}
        visited.update(days_by_place(record).items())
        outcomes, score = check_predictions(predictions, revisited, record.observed, visited, score)
        its = _with_long_periods(its, long, record.week + 1) if long else its
        predictions, revisited = tuple(its.predictions), set(its.revisited)
        timeslots = sorted(its.timeslots, key=lambda slot: (slot.place_id is None, slot.place_id, slot.weekdays))
        yield Routines(tuple(timeslots), predictions, outcomes, score, record.observed, visited, its.blend)


def _with_long_periods(found: _WeekFound, long: Mapping[int, Timeslot], coming_week: int) -> _WeekFound:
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
