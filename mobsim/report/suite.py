"""The page of `mobsim test`: what failed comes first, with truth and alarms on one timeline."""

from collections.abc import Iterator, Sequence
from typing import Any

from mobsim.evaluation.observe import Observed
from mobsim.evaluation.suite import CaseResult
from mobsim.evaluation.suite_report import CaseReport, SuiteReport
from mobsim.evaluation.suite_text import check_sentence
from mobsim.report.alarms import incident_row, with_named_places, without_coordinates
from mobsim.report.page import render
from mobsim.report.strips import Mark, Strip, stretches_of

_MOST_EVIDENCE = 20
_MOST_STRIPS = 8


def suite_page(report: SuiteReport, results: Sequence[CaseResult]) -> str:
    """`results` are those behind `report.cases`, in the same order."""
    cases = [_case(case, result) for case, result in zip(report.cases, results, strict=True)]
    failed = [case for case in cases if not case["report"].good]
    title = f"{len(failed)} of {len(cases)} scenarios failed" if failed else "Every scenario met its expectations"
    others = [case for case in cases if case["report"].good]
    return render("suite", title=title, failed=failed, others=others, moved=report.moved)


def _case(case: CaseReport, result: CaseResult) -> dict[str, Any]:
    scenario, people = result.case.scenario, {(one.seed, one.score.user_id): one for one in result.observed}
    private = with_named_places([scenario], result.settings)

    def strips(keys: Sequence[tuple[int, str]]) -> list[Strip]:
        return [_strip(people[key], scenario.weeks) for key in list(dict.fromkeys(keys) or people)[:_MOST_STRIPS]]

    failures = [
        {
            "verdict": check_sentence(check),
            "strips": strips([(one.seed, one.person) for one in check.evidence]),
            "incidents": [incident_row(one, private) for one in check.evidence[:_MOST_EVIDENCE]],
            "more": max(0, len(check.evidence) - _MOST_EVIDENCE),
        }
        for check in case.checks
        if not check.passed
    ]
    step = -(-scenario.weeks // 10)
    return {
        "report": case,
        "failures": failures,
        "crashes": [without_coordinates(text) for text in case.crashes[:1]],
        "met": [check_sentence(check) for check in case.checks if check.passed],
        "strips": strips(()),
        "lives": len(people),
        "weeks": scenario.weeks,
        "ticks": [(week - 1, week) for week in range(step, scenario.weeks + 1, step)],
    }


def _strip(person: Observed, weeks: int) -> Strip:
    states = ("rejected" if week in person.rejected else "accepted" for week in range(1, weeks + 1))
    return Strip(person.score.user_id, f"seed {person.seed}", stretches_of(states), list(_marks(person)))


def _marks(person: Observed) -> Iterator[Mark]:
    for finding in person.score.findings:
        change, alarm = finding.change, finding.alarm
        yield Mark(change.week - 1, "true" if alarm else "missed", f"True {change.kind} in week {change.week}")
        if alarm:
            yield Mark(alarm.week - 1, "alarm", f"Alarm of {alarm.kind} in week {alarm.week}")
    for alarm in person.score.false_alarms:
        yield Mark(alarm.week - 1, "false", f"False alarm of {alarm.kind} in week {alarm.week}")
    for alarm in person.score.unjudged:
        yield Mark(alarm.week - 1, "alarm", f"Unjudged alarm of {alarm.kind} in week {alarm.week}")
