"""Running the engine for the people of an ingest: cutting the weeks that close, and computing what follows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import polars as pl

from mobsim.engine import Judged, interpret
from mobsim.engine.diary import Recorded, record_diary
from mobsim.model.diary import DiaryTables
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.tabulate import tabulate
from mobsim.model.frames.verdict import Change
from mobsim.model.tables import Tables
from mobsim.settings import Settings
from mobsim.store.intake import Intake
from mobsim.store.people import People, joined, read_diary
from mobsim.store.raw_fixes import as_table
from mobsim.store.results import Start, stored_alarms


class Revision(NamedTuple):
    """A person whose stored results were computed again."""

    user_id: str
    first_week: str
    late_fixes: int  # 0 if only their corrections changed
    added_weeks: int  # before their first
    withdrawn_alarms: Sequence[Change]


@dataclass(frozen=True)
class Computed:
    """The people whose results change. The mappings are by person."""

    recorded: Recorded  # their whole diaries
    first_cut_weeks: Mapping[str, str]  # from which on the diary is new
    dropped: Counter[str]  # by the noise filter, in the weeks that close
    frames: Mapping[str, Sequence[WeekFrame]]  # of all their weeks
    unchanged_weeks: Mapping[str, int]  # how many of them keep their stored results
    starts: Sequence[Start]
    tables: Tables
    stored_alarms: Mapping[str, Sequence[Change]]
    revisions: list[Revision]

    def was_raised(self, user_id: str, alarm: Change) -> bool:
        return any(_is_same(alarm, stored) for stored in self.stored_alarms[user_id])


def compute(people: People, intakes: Sequence[Intake], settings: Settings) -> Computed | None:
    """None if nobody's results change."""
    due = {intake.person.user_id: intake for intake in intakes if intake.changes_diary}
    if not due:
        return None
    merged = {user_id: intake.merged for user_id, intake in due.items() if intake.merged}
    with people.reading() as connection:
        stored, alarms = read_diary(connection, due.keys() - merged.keys()), stored_alarms(connection, list(due))
    recorded, dropped = _with_closed_weeks(
        joined([stored, *(each.recorded for each in merged.values())]), due, settings
    )

    unchanged = {user_id: intake.person.weeks for user_id, intake in due.items()}
    unchanged |= {user_id: each.unchanged_weeks for user_id, each in merged.items()}
    weeks = recorded.diary.weeks.filter(
        pl.int_range(pl.len()).over("user_id") == pl.col("user_id").replace_strict(unchanged)
    )
    starts = [
        Start(user_id, *week, is_revision=unchanged[user_id] < due[user_id].person.weeks)
        for user_id, *week in weeks["user_id", "week", "monday", "started_at"].rows()
    ]
    first_cut_weeks = {start.user_id: start.week for start in starts}
    judged = {
        user_id: Judged(unchanged[user_id], tuple(alarm for alarm in alarms[user_id] if alarm.week < week))
        for user_id, week, *_ in starts
    }
    frames = by_person(interpret(recorded.diary, settings, judged))
    # A revision also takes the week before, whose last stay or trip may no longer go on.
    tables = tabulate(
        frame
        for start in starts
        for frame in frames[start.user_id][max(0, unchanged[start.user_id] - start.is_revision) :]
    )
    revisions = [
        _revision(start, due[start.user_id], alarms[start.user_id], frames[start.user_id])
        for start in starts
        if start.is_revision
    ]
    return Computed(recorded, first_cut_weeks, dropped, frames, unchanged, starts, tables, alarms, revisions)


def by_person(frames: Sequence[WeekFrame]) -> dict[str, list[WeekFrame]]:
    return {user_id: list(own) for user_id, own in groupby(frames, lambda frame: frame.user_id)}


def _with_closed_weeks(
    earlier: Recorded, intakes: Mapping[str, Intake], settings: Settings
) -> tuple[Recorded, Counter[str]]:
    until = {user_id: each.closing.until_s for user_id, each in intakes.items() if each.closing.until_s is not None}
    if not until:
        return earlier, Counter()
    fixes = pl.concat([as_table(user_id, intakes[user_id].closing.settled) for user_id in until], how="diagonal")
    new = record_diary(fixes, settings, earlier, until)
    habits = pl.concat([earlier.habits.filter(~pl.col("user_id").is_in(list(until))), new.habits])
    dropped = Counter(dict(new.diary.dropped.group_by("reason", maintain_order=True).agg(pl.sum("fixes")).rows()))
    return Recorded(DiaryTables.joined([earlier.diary, new.diary]), habits), dropped


def _revision(start: Start, intake: Intake, stored: Sequence[Change], frames: Sequence[WeekFrame]) -> Revision:
    raised = [frame.verdict.change for frame in frames if frame.verdict.change]
    withdrawn = [alarm for alarm in stored if not any(_is_same(alarm, other) for other in raised)]
    added_weeks = len(intake.merged.recorded.diary.weeks) - intake.person.weeks if intake.merged else 0
    return Revision(start.user_id, start.week, len(intake.late), added_weeks, withdrawn)


def _is_same(one: Change, other: Change) -> bool:
    return (one.week, one.kind) == (other.week, other.kind)
