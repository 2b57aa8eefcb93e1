"""Marking a hand-in of alarms against a scenario's truth."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from mobsim.errors import InputError, suggest
from mobsim.evaluation.scores import Alarm, PersonScore, score_person, total, true_changes, week_number
from mobsim.simulate import Scenario
from mobsim.simulate.fields import chosen
from mobsim.tables import FORMULA_START
from mobsim.vocabulary import CHANGE_KINDS

MAX_BYTES = 20_000_000
_COLUMNS = {"user_id": "person", "user": "person", "person": "person", "week": "week", "kind": "kind"}
_WEEK = re.compile(r"(?P<year>\d{4})-?W(?P<iso>\d\d?)|(?:week|w)? ?(?P<number>\d{1,4})(?:[.,]0+)?", re.IGNORECASE)


def mark(path: Path, scenario: Scenario) -> list[PersonScore]:
    changes = true_changes(scenario)
    alarms: dict[str, dict[int, Alarm]] = {name: {} for name in changes}
    names = {name.lower(): name for name in changes} | {name: name for name in changes}
    for line, row in _rows(path, needs_person=len(changes) > 1):
        given = re.sub(f"^'(?={FORMULA_START})", "", row.get("person") or scenario.names[0] * (len(changes) == 1))
        try:
            if not (name := names.get(given) or names.get(given.lower())):
                raise ValueError(f"the scenario has no person {given!r}. {suggest(given, changes)}")
            week = _week(row.get("week", ""), scenario)
            kind = chosen(row["kind"], CHANGE_KINDS) if row.get("kind") else ""
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        alarms[name].setdefault(week, Alarm(week, kind))
    return [score_person(name, changes[name], alarms[name].values(), scenario.weeks) for name in changes]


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


def _rows(path: Path, needs_person: bool) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the first line that names the columns, whichever separator it uses."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: larger than {MAX_BYTES:,} bytes, so this is no list of alarms.")
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        for start, line in enumerate(lines[:100]):
            for separator in ",;\t|":
                titles = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                header = [_COLUMNS.get(title.strip().lower().replace(" ", "_"), "") for title in titles]
                if "week" in header and ("person" in header or not needs_person):
                    rows = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
                    for cells in rows:
                        if any(cell.strip() for cell in cells):
                            yield start + 1 + rows.line_num, dict(zip(header, map(str.strip, cells), strict=False))
                    return
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except (UnicodeError, csv.Error):
        raise InputError(f"{path}: not a CSV file in UTF-8. Save it as one.") from None
    raise InputError(f"{path}: no header row. Begin with user_id,week,kind; the kind may be left out.")


def _week(text: str, scenario: Scenario) -> int:
    if not (found := _WEEK.fullmatch(text)):
        raise ValueError(f"{text!r} is no week. Write its number, such as 12, or its name, such as 2024-W12.")
    label = found["year"] and f"{found['year']}-W{found['iso']:0>2}"
    week = week_number(label, scenario.calendar.monday) if label else int(found["number"])
    if not 1 <= week <= scenario.weeks:
        raise ValueError(f"week {text} is outside the scenario's {scenario.weeks} weeks.")
    return week
