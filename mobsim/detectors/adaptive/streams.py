"""Putting every question to a person's everyday life."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mobsim.detectors.adaptive import constants as c
from mobsim.detectors.adaptive import levels, modes, takeover, visits
from mobsim.detectors.adaptive.anchors import Anchors, find_workplaces
from mobsim.detectors.adaptive.away import Spell, at_home, find_spells
from mobsim.detectors.adaptive.forecast import read_visits
from mobsim.detectors.adaptive.record import Record, read_weeks
from mobsim.detectors.adaptive.restarts import Memory, memories
from mobsim.detectors.adaptive.rule import Indication, likeliest, window_of
from mobsim.detectors.protocol import History
from mobsim.model.frames.verdict import Change


class Survey(NamedTuple):
    """What the streams show in one week, before it is scored."""

    record: Record
    home: int
    spells: Sequence[Spell]
    indications: Sequence[Indication]

    @property
    def spell_now(self) -> Spell | None:
        """The spell away that reaches into the current week."""
        return next((one for one in self.spells[-1:] if one.last // 7 == len(self.record.labels) - 1), None)


def survey_of(history: History, away_km: float) -> Survey | None:
    """None before the first week in which the detector speaks, and in a week that shows no place."""
    if history.current.number < c.FIRST_WEEK or not history.current.visited:
        return None
    if len(weeks := [week for week in history.weeks if week.visited]) < c.SETTLING_WEEKS:
        return None
    record = read_weeks(weeks)
    memory = memories(record, history.alarms)
    settled = _settled_weeks(record, min(memory["nights"].start, len(weeks) - 1))
    home = _home(record, settled, history.alarms, away_km)
    spells = find_spells(record, home, settled, away_km)
    indications = _ask_all(at_home(record, spells), home, memory) if len(weeks) > c.BASELINE_WEEKS else []
    return Survey(record, home, spells, indications)


def _home(record: Record, settled: slice, alarms: Sequence[Change], away_km: float) -> int:
    """The site with the most time in the settled weeks. A long holiday must not become the home."""
    recently = record.labels[-c.LONGEST_STAY_WEEKS :][0]
    for alarm in reversed(alarms):
        if alarm.kind == "relocation" or alarm.onset_week < recently:
            break
        if alarm.kind == "holiday" and alarm.evidence and (left := record.site_ids == alarm.evidence[0].place_id).any():
            return int(left.argmax())
    weekly_h = record.hours.sum(axis=1)
    home, first, latest = (int(h.argmax()) for h in (weekly_h[settled].sum(axis=0), weekly_h[0], weekly_h[-1]))
    # A holiday in the first weeks was never announced, but the person has come back to where they began.
    is_back = first == latest != home and record.numbers[-1] <= c.LONGEST_STAY_WEEKS and not settled.start
    return first if is_back and record.km_from(home)[first] > away_km else home


def _settled_weeks(record: Record, start: int) -> slice:
    """The weeks from `start` that say where home and work are: the latest may belong to a change not yet found."""
    return slice(start, max(start + c.SETTLING_WEEKS, len(record.labels) - c.BASELINE_WEEKS))


def _ask_all(record: Record, home: int, memory: Mapping[str, Memory]) -> list[Indication]:
    """The likeliest change of each question that can be put."""
    window = window_of(len(record.labels))
    nights, workdays = memory["nights"], memory["workdays"]
    anchors = Anchors(home, find_workplaces(record.hours[_settled_weeks(record, workdays.start)], home))
    at_work = record.hours[..., anchors.workplaces].sum(axis=2) > 0
    visited = read_visits(record, anchors, memory["places"], workdays, window)
    all_places = memory["places"].without_phones()  # a phone may lose a short visit, but not a whole life
    candidates = {
        "moved": takeover.moved(record, anchors, nights.start, window),
        "new_workplace": takeover.new_workplace(record, anchors, workdays.start, window),
        "fewer_workdays": visits.fewer_workdays(record, anchors, visited, window),
        "other_places": takeover.other_places(record, anchors, all_places.start, window),
        "begun": visits.begun(record, anchors, visited, window),
        "dropped": visits.dropped(record, anchors, visited, window),
        "mode": modes.mode(record, at_work, memory["modes"], window),
        **levels.shifts(record, anchors, at_work, memory, window),
    }
    earliest = {question: memory[its.stream].earliest_onset for question, its in c.QUESTIONS.items()}
    earliest["other_places"] = all_places.earliest_onset
    return [
        indication
        for question, its in candidates.items()
        if its and (indication := likeliest(question, its, window, earliest[question], record.doubt, visited.laxity))
    ]
