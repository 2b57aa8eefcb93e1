"""A suite's report in words, for terminals and CI logs."""

from collections import Counter
from collections.abc import Iterator

from rich.text import Text

from mobsim.evaluation.suite_report import CaseReport, CheckReport, SuiteReport

_MOST_EVIDENCE = 5
_MARKS = {
    "passed": ("PASS", "green"),
    "failed": ("FAIL", "red"),
    "crashed": ("CRASH", "red"),
    "expected failure": ("XFAIL", "yellow"),
    "unexpected pass": ("XPASS", "red"),
}


def headline(case: CaseReport, name_width: int) -> Text:
    scores = case.scores
    facts = [f"found {scores['found']:g} of {scores['changes']:g}"] if scores["changes"] else []
    facts.append(f"false alarms {scores['false_alarms']:g}")
    if scores["unjudged"]:
        facts.append(f"unjudged {scores['unjudged']:g}")
    if len(case.seeds) > 1:
        facts.append(f"{len(case.seeds)} seeds")
    mark, colour = _MARKS[case.status]
    summary = f"{case.detector['name']}: {'crashed' if case.crashes else ', '.join(facts)}"
    return Text.assemble((f"{mark:6}", f"bold {colour}"), f"{case.name:{name_width}}  ", (summary, "dim"))


def explanation(case: CaseReport) -> Iterator[str]:
    """Why a case is not good: what was expected, what happened in which week, and how to see it."""
    if case.status == "unexpected pass":
        yield f"Every check passed, but a failure was expected ({case.expected_failure}). Remove expected_failure."
    if case.crashes:
        yield from (case.crashes[0], f"  {case.replay}")
    for check in case.checks:
        if not check.passed:
            yield check_sentence(check)
            for one in check.evidence[:_MOST_EVIDENCE]:
                yield f"  {one.person}, week {one.week_number} ({one.week}), seed {one.seed}: {one.text}"
                yield f"    {one.replay}"
            if not check.evidence:
                yield f"    {case.replay}"
            elif len(check.evidence) > _MOST_EVIDENCE:
                yield f"  ... and {len(check.evidence) - _MOST_EVIDENCE:,} more, which --json lists"


def check_sentence(check: CheckReport) -> str:
    bound = {"min": "at least", "max": "at most"}.get(check.key[:3], "exactly")
    expected = f"{check.expected:g}" if isinstance(check.expected, float) else check.expected
    return (
        f"{check.key}{f' of {check.person}' if check.person else ''}: expected {bound} {expected}, got {check.actual}"
    )


def closing(report: SuiteReport) -> Iterator[Text]:
    for case in report.cases:
        if not case.good:
            yield Text(f"\n{case.path}: {case.title}".removesuffix(": "), "bold red")
            yield from map(Text, explanation(case))
    if report.moved is not None:
        yield Text("\nSince the baseline:" if report.moved else "\nNothing moved since the baseline.", "bold")
        yield from (Text(f"  {line}") for line in report.moved)
    counts = Counter(case.status for case in report.cases)
    tally = f"\n{counts['passed']} passed, {sum(not case.good for case in report.cases)} failed"
    if counts["expected failure"]:
        tally += f", {counts['expected failure']} failed as expected"
    yield Text(tally, "bold green" if report.passed else "bold red")
