"""The engine: from fixes to the diary, and from that to judged frames. Every command that replays uses it."""

from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

import polars as pl

from mobsim.detectors import load_detector
from mobsim.engine.diary import Recorded, record_diary
from mobsim.engine.judge import Judged, judge_all, rejudge
from mobsim.engine.measures import measure
from mobsim.engine.routines import Resume, find_routines, visit_log
from mobsim.model.diary import DiaryTables
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.summarise import summarise
from mobsim.settings import Settings
from mobsim.support.blas import one_blas_thread

__all__ = ["EngineState", "Judged", "Progress", "advance", "interpret", "rejudge"]


class EngineState(NamedTuple):
    """All that the engine needs in order to go on: the diary so far with the phones' habits, and the alarms."""

    recorded: Recorded
    judged: Mapping[str, Judged]


class Progress(NamedTuple):
    states: EngineState
    frames: list[WeekFrame]  # of the new weeks; person by person, in time order
    without_position: int  # fixes at (0, 0), which belong to no week


def advance(states: EngineState | None, fixes: pl.DataFrame, settings: Settings) -> Progress:
    """Process and close each person's weeks, from the first that is not yet processed to that of their last fix.

    Args:
        states: What an earlier call returned, or None to begin.
        fixes: Laid out as in `sources.Loaded`.
        settings: The engine's settings.
    """
    new = recorded = record_diary(fixes, settings, states.recorded if states else None)
    before = states.judged if states else {}
    if states:
        unchanged = states.recorded.habits.join(new.habits, "user_id", "anti", maintain_order="left")
        recorded = Recorded(DiaryTables.joined([states.recorded.diary, new.diary]), pl.concat([unchanged, new.habits]))
    frames = interpret(recorded.diary, settings, before)
    judged = {
        own[0].user_id: Judged(len(own), tuple(frame.verdict.change for frame in own if frame.verdict.change))
        for own in _by_person(frames)
    }
    frames = [frame for frame in frames if frame.week.number > before.get(frame.user_id, Judged()).weeks]
    return Progress(EngineState(recorded, judged), frames, new.without_position)


@one_blas_thread()
def interpret(diary: DiaryTables, settings: Settings, judged: Mapping[str, Judged] | None = None) -> list[WeekFrame]:
    """All that follows from people's whole diaries, as a frame for each person and week. It reads no fix.

    Args:
        diary: Each person's weeks, from their first on.
        settings: The engine's settings.
        judged: By person, the weeks that the detector is not to be asked about again.
    """
    detector, measures = load_detector(settings.detector), measure(diary, settings)
    before = [(judged or {}).get(user_id, Judged()) for user_id in measures.weeks.filter(number=1)["user_id"]]
    resumes = [Resume(done.weeks, done.blend) if done.blend else Resume() for done in before]
    routines = find_routines(visit_log(measures, settings.routines), settings.routines, resumes)
    people = _by_person(summarise(measures, routines))
    return [frame for own in judge_all(people, detector, settings, before) for frame in own]


def _by_person(frames: list[WeekFrame]) -> list[list[WeekFrame]]:
    return [list(own) for _, own in groupby(frames, lambda frame: frame.user_id)]
