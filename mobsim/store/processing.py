"""Running the engine for the people of an ingest: cutting the weeks that close, and computing what follows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import polars as pl

from mobsim.engine import Judged, interpret
from mobsim.engine.diary import Recorded, record_diary
from mobsim.model.diary import HABITS, DiaryTables
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.routines import Blend
from mobsim.model.frames.tabulate import tabulate
from mobsim.model.frames.verdict import Change
from mobsim.model.tables import Tables, table_of
from mobsim.settings import Settings
from mobsim.store.corrections import unaffected_weeks
from mobsim.store.intake import Intake
from mobsim.store.people import People, Person, read_diary
from mobsim.store.raw_fixes import as_table
from mobsim.store.results import RewriteStart, stored_alarms

# A row of `habits`: a number of weeks, and `Blend` after them. It spares finding the routines of those weeks again.
_BLEND = "blend of predictions"


class Revision(NamedTuple):
    """What became of a person's stored results when they were computed again."""

    user_id: str
    first_week: str
    late_fixes: int  # 0 if only their corrections changed
    added_weeks: int  # before their first
    withdrawn_alarms: Sequence[Change]


@dataclass(frozen=True)
class PersonUpdate:
    """One person's weeks after an ingest. The counts are of their first weeks, whose stored rows stay."""

    intake: Intake
    weeks: pl.DataFrame  # of the diary
    frames: Sequence[WeekFrame]
    kept_in_diary: int
    kept_in_results: int
    stored_alarms: Sequence[Change]

    @property
    def person(self) -> Person:
        return self.intake.person

    @property
    def start(self) -> RewriteStart | None:
        """The first week whose results are written."""
        if self.kept_in_results == len(self.weeks):
            return None
        week, monday, started_at = self.weeks["week", "monday", "started_at"].row(self.kept_in_results)
        return RewriteStart(self.person.user_id, week, monday, started_at, self.kept_in_results < self.person.weeks)

    @property
    def alarms(self) -> list[Change]:
        return [frame.verdict.change for frame in self.frames if frame.verdict.change]

    @property
    def revision(self) -> Revision | None:
        if not (start := self.start) or not start.is_revision:
            return None
        merged = self.intake.merged
        added_weeks = len(merged.recorded.diary.weeks) - self.person.weeks if merged else 0
        withdrawn = missing_from(self.alarms, self.stored_alarms)
        return Revision(start.user_id, start.week, len(self.intake.late), added_weeks, withdrawn)


@dataclass(frozen=True)
class GroupUpdate:
    """All that changes for the people whose results do."""

    updates: Mapping[str, PersonUpdate]
    recorded: Recorded  # the weeks of the diary that are to be written, and the habits
    tables: Tables  # for `results.write`
    dropped: Counter[str]  # by the noise filter, in the weeks that close


def compute_updates(
    people: People, intakes: Sequence[Intake], corrections: Mapping[str, str], settings: Settings
) -> GroupUpdate | None:
    """Compute the results of those whose diary or `corrections` have changed. None if there is nobody."""
    due = {
        person.user_id: intake
        for intake in intakes
        if ((person := intake.person).weeks and person.corrections != corrections.get(person.user_id))
        or intake.changes_diary
    }
    if not due:
        return None
    merged = {user_id: intake.merged for user_id, intake in due.items() if intake.merged}
    with people.reading() as connection:
        stored, alarms = read_diary(connection, due.keys() - merged.keys()), stored_alarms(connection, list(due))
    (diary, habits, *_), dropped = _with_closed_weeks([stored, *(m.recorded for m in merged.values())], due, settings)

    weeks = {user_id: own for (user_id,), own in diary.weeks.partition_by("user_id", as_dict=True).items()}
    kept_in_diary = {name: merged[name].unchanged_weeks if name in merged else due[name].person.weeks for name in due}
    judged, blends = {}, dict(stored.habits.filter(name=_BLEND)["user_id", "values"].rows())
    for user_id, kept in kept_in_diary.items():
        if (before := due[user_id].person.corrections) != corrections.get(user_id):
            kept = min(kept, unaffected_weeks(weeks[user_id], before, corrections.get(user_id)))
        weeks_behind, *blend = blends.get(user_id, [None])
        judged[user_id] = Judged(kept, tuple(alarms[user_id]), Blend(*blend) if weeks_behind == kept else None)
    updates = {
        name: PersonUpdate(due[name], weeks[name], list(own), kept_in_diary[name], judged[name].weeks, alarms[name])
        for name, own in groupby(interpret(diary, settings, judged), lambda frame: frame.user_id)
    }
    latest = [
        (name, _BLEND, [float(len(each.frames)), *each.frames[-1].routines.blend]) for name, each in updates.items()
    ]
    habits = pl.concat([habits.filter(pl.col("name") != _BLEND), table_of(HABITS, latest)])
    return GroupUpdate(updates, Recorded(_to_write(diary, updates), habits), _tables(updates), dropped)


def missing_from(known: Sequence[Change], alarms: Sequence[Change]) -> list[Change]:
    """The alarms for which none of the same week and kind is known."""
    keys = {(alarm.week, alarm.kind) for alarm in known}
    return [alarm for alarm in alarms if (alarm.week, alarm.kind) not in keys]


def _with_closed_weeks(
    parts: Sequence[Recorded], intakes: Mapping[str, Intake], settings: Settings
) -> tuple[Recorded, Counter[str]]:
    earlier = Recorded(DiaryTables.joined(part.diary for part in parts), pl.concat(part.habits for part in parts))
    until = {user_id: each.closing.until_s for user_id, each in intakes.items() if each.closing.until_s is not None}
    if not until:
        return earlier, Counter()
    fixes = pl.concat([as_table(user_id, intakes[user_id].closing.settled) for user_id in until], how="diagonal")
    new = record_diary(fixes, settings, earlier, until)
    habits = pl.concat([earlier.habits.filter(~pl.col("user_id").is_in(list(until))), new.habits])
    dropped = Counter(dict(new.diary.dropped.group_by("reason", maintain_order=True).agg(pl.sum("fixes")).rows()))
    return Recorded(DiaryTables.joined([earlier.diary, new.diary]), habits), dropped


def _to_write(diary: DiaryTables, updates: Mapping[str, PersonUpdate]) -> DiaryTables:
    last_kept = {
        name: each.weeks["week"][each.kept_in_diary - 1] if each.kept_in_diary else "" for name, each in updates.items()
    }
    return diary.filter(pl.col("week") > pl.col("user_id").replace_strict(last_kept, return_dtype=pl.String))


def _tables(updates: Mapping[str, PersonUpdate]) -> Tables:
    """A revision also takes the week before its first, whose last stay or trip may no longer go on."""
    return tabulate(
        frame
        for update in updates.values()
        if (start := update.start)
        for frame in update.frames[max(0, update.kept_in_results - start.is_revision) :]
    )
