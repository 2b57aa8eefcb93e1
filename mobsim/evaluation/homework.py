"""Marking hand-ins of alarms against a scenario's truth."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from mobsim.evaluation.scores import Alarm, PersonScore, score_person, total, true_changes, week_number
from mobsim.readers.sheets import read_sheet
from mobsim.readers.walk import is_hidden
from mobsim.simulate import CHANGES, Scenario
from mobsim.simulate.fields import chosen
from mobsim.support.errors import InputError, suggest

_WEEK = re.compile(r"(?P<year>\d{4})-?W(?P<iso>\d\d?)|(?:week|w)? ?(?P<number>\d{1,4})(?:[.,]0+)?", re.IGNORECASE)
MARKS = pl.Schema(
    {
        "answer": pl.String,
        **dict.fromkeys(("found", "changes", "right_kind"), pl.Int64),
        "mean_delay_weeks": pl.Float64,
        "false_alarms": pl.Int64,
        "problem": pl.String,
    }
)


def mark(path: Path, scenario: Scenario) -> list[PersonScore]:
    """Score a sheet of `user_id, week, kind` against the scenario, person by person."""
    changes = true_changes(scenario)
    alarms: dict[str, dict[int, Alarm]] = {name: {} for name in changes}
    names = {name.lower(): name for name in changes} | {name: name for name in changes}
    only = scenario.names[0] if len(changes) == 1 else ""
    for where, row in read_sheet(path, ["week"] if only else ["user_id", "week"], ["user_id", "kind"]):
        given = row["user_id"] or only
        try:
            if not (name := names.get(given) or names.get(given.lower())):
                raise ValueError(f"the scenario has no person {given!r}. {suggest(given, changes)}")
            week = _week(row["week"], scenario)
            kind = _kind(row["kind"])
        except ValueError as error:
            raise InputError(f"{where}: {error}") from None
        alarms[name].setdefault(week, Alarm(week, kind))
    return [score_person(name, changes[name], alarms[name].values(), scenario.weeks) for name in changes]


def mark_folder(folder: Path, scenario: Scenario) -> pl.DataFrame:
    """A row of `MARKS` for each hand-in in a folder or below it, named by its path there.

    One that cannot be read has its problem in place of marks, so that it does not hold up the others.
    """
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    files = [path for path in files if not any(map(is_hidden, path.relative_to(folder).parts))]
    if not files:
        raise InputError(f"{folder}: there is no hand-in in it. Give each student a CSV file.")
    rows = []
    for path in files:
        row: dict[str, object] = {"answer": path.relative_to(folder).as_posix()}
        try:
            totals = total(mark(path, scenario))
        except InputError as error:
            row["problem"] = str(error).removeprefix(str(path)).lstrip(":, ")
        else:
            row |= {name: getattr(totals, name) for name in MARKS if name not in ("answer", "problem")}
        rows.append(row)
    return pl.DataFrame(rows, MARKS)


def marks_as_table(marks: pl.DataFrame) -> Iterator[str]:
    width = max(map(len, ("Answer", *marks["answer"])))
    yield f"{'Answer':<{width}}     Found  Right kind  Mean delay  False alarms"
    for name, found, changes, right_kind, delay, false_alarms, problem in marks.rows():
        late = "" if delay is None else f"{delay:.1f} weeks"
        scores = problem or f"{f'{found} of {changes}':>8}{right_kind:>12}{late:>12}{false_alarms:>14}"
        yield f"{name:<{width}}  {'not read: ' * bool(problem)}{scores}"


def marks_in_words(scores: list[PersonScore]) -> Iterator[str]:
    for score in scores:
        for change, alarm in score.findings:
            called = f", but called {alarm.kind}" if alarm and alarm.kind not in ("", change.kind) else ""
            outcome = f"found in week {alarm.week}{called}" if alarm else "missed"
            yield f"{score.user_id}: {change.kind} in week {change.week} {outcome}"
        for alarm in score.false_alarms:
            yield f"{score.user_id}: false alarm in week {alarm.week}"
    totals = total(scores)
    yield f"\nFound         {totals.found} of {totals.changes}"
    if totals.found:
        yield f"Right kind    {totals.right_kind} of {totals.found}"
        yield f"Mean delay    {totals.mean_delay_weeks:.1f} weeks"
    rate = "" if totals.false_alarm_rate is None else f" ({totals.false_alarm_rate:.1%} of the weeks of steady people)"
    yield f"False alarms  {totals.false_alarms}{rate}"


def _week(text: str, scenario: Scenario) -> int:
    if not (found := _WEEK.fullmatch(text)):
        raise ValueError(f"{text!r} is no week. Write its number, such as 12, or its name, such as 2024-W12.")
    label = found["year"] and f"{found['year']}-W{found['iso']:0>2}"
    week = week_number(label, scenario.calendar.monday) if label else int(found["number"])
    if not 1 <= week <= scenario.weeks:
        raise ValueError(f"week {text} is outside the scenario's {scenario.weeks} weeks.")
    return week


def _kind(text: str) -> str:
    try:
        return text and chosen(text, CHANGES)
    except ValueError as error:
        raise ValueError(f"kind {text!r}: {error}") from None
