"""Putting every question to the everyday life in each of many histories."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive import levels, modes, takeover, visits
from mobsim.detectors.adaptive.anchors import find_anchors
from mobsim.detectors.adaptive.away import Spell, everyday_life, spells_at_rest, spells_away, territory_of
from mobsim.detectors.adaptive.forecast import forecast_visits
from mobsim.detectors.adaptive.groups import argmax_by
from mobsim.detectors.adaptive.record import Record, read_histories
from mobsim.detectors.adaptive.restarts import Memory, memories
from mobsim.detectors.adaptive.rule import Indication, likeliest, window_of
from mobsim.detectors.protocol import History
from mobsim.model.frames.verdict import Change
from mobsim.support.compiled import Flags, Ints


class Survey(NamedTuple):
    """What the streams show in the current week of each history, before it is scored."""

    record: Record
    home: Ints  # by history, as are the next two
    away: Sequence[Sequence[Spell]]
    at_rest: Sequence[Sequence[Spell]]
    indications: Sequence[Indication]


def can_survey(history: History) -> bool:
    """Not before the first week in which the detector speaks, nor in a week that shows no place."""
    week = history.current
    return week.number >= c.FIRST_WEEK and bool(week.visited) and any(one.visited for one in history.weeks[:-1])


def survey_of(histories: Sequence[History], away_km: float, holiday_days: float) -> Survey:
    """What it says of a history does not depend on the others. Each must pass `can_survey`."""
    record = read_histories([[week for week in history.weeks if week.visited] for history in histories])
    alarms = [history.alarms for history in histories]
    memory = memories(record, alarms)
    start = np.minimum(memory["nights"].start, record.length - 1)
    settled = _settled_weeks(record, start)
    home = _home(record, start, settled, alarms, away_km)
    territory = territory_of(record, home, settled)
    away, at_rest = spells_away(record, territory, start, away_km, holiday_days), spells_at_rest(record, territory)
    return Survey(record, home, away, at_rest, _ask_all(everyday_life(record, away, at_rest), home, memory))


def _home(record: Record, start: Ints, settled: Flags, alarms: Sequence[Sequence[Change]], away_km: float) -> Ints:
    """The site with the most time in the settled weeks. A long holiday must not become the home."""
    owner, weekly_h = record.sites.history, record.sum_by_week_and_site(record.presence.hours)
    settled_h, first_h = (weekly_h * settled[:, owner]).sum(axis=0), weekly_h[record.first[owner], range(len(owner))]
    home, first, latest = (argmax_by(owner, hours) for hours in (settled_h, first_h, weekly_h[-1]))
    # A holiday in the first weeks was never announced, but the person has come back to where they began.
    is_early = (record.table.numbers[record.rows[-1]] <= c.LONGEST_STAY_WEEKS) & (start == record.first)
    home = np.where(is_early & (first == latest) & (record.km_from(home)[first] > away_km), first, home)
    for history, its_alarms in enumerate(alarms):
        if its_alarms and (left := _left_on_holiday(record, history, its_alarms)) is not None:
            home[history] = left
    return home


def _left_on_holiday(record: Record, history: int, alarms: Sequence[Change]) -> int | None:
    """The site from which the person lately went on holiday, unless they have moved since."""
    recently = record.label(history, record.length - c.LONGEST_STAY_WEEKS)
    for alarm in reversed(alarms):
        if alarm.kind == "relocation" or alarm.onset_week < recently:
            break
        if alarm.kind == "holiday" and alarm.evidence:
            sites = record.sites_of(history)
            if len(left := sites[record.sites.place_id[sites] == alarm.evidence[0].place_id]):
                return int(left[0])
    return None


def _settled_weeks(record: Record, start: Ints) -> Flags:
    """The weeks from `start` that say where home and work are: the latest may belong to a change not yet found."""
    end = np.maximum(start + c.SETTLING_WEEKS, record.length - c.BASELINE_WEEKS)
    return record.weeks_from(start) & ~record.weeks_from(end)


def _ask_all(record: Record, home: Ints, memory: Mapping[str, Memory]) -> list[Indication]:
    """The likeliest change of each question that can be put."""
    window, presence, work_start = window_of(record), record.presence, memory["workdays"].start
    anchors = find_anchors(record, _settled_weeks(record, work_start), home)
    at_work = record.days_with(anchors.is_workplace[presence.site] & (presence.hours > 0))
    forecast = forecast_visits(record, anchors, memory["places"], memory["workdays"], window)
    all_places = memory["places"].without_phones()  # a phone may lose a short visit, but not a whole life
    candidates = {
        "moved": takeover.moved(record, anchors, memory["nights"].start, window),
        "new_workplace": takeover.new_workplace(record, anchors, work_start, window),
        "fewer_workdays": visits.fewer_workdays(record, anchors, forecast.work, window),
        "other_places": takeover.other_places(record, anchors, all_places.start, window),
        "begun": visits.begun(record, anchors, forecast.places, window),
        "dropped": visits.dropped(record, anchors, forecast.places, window),
        "mode": modes.mode(record, at_work, memory["modes"], window),
        "amount": levels.amount(record, anchors, memory["volume"], window),
        "pace": levels.pace(record, anchors, at_work, memory["modes"], window),
        "hours": levels.hours(record, anchors, memory["timing"], window),
    }
    by_stream = {stream: its.earliest_onset for stream, its in memory.items()}
    earliest = {question: by_stream[its.stream] for question, its in c.QUESTIONS.items()}
    earliest["other_places"] = all_places.earliest_onset
    return [
        likeliest(question, its, window, earliest[question], record.doubt, forecast.laxity)
        for question, its in candidates.items()
        if its and len(its.history)
    ]
