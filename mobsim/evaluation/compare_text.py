"""A comparison for people to read, in the terminal or as Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from mobsim.evaluation.compare_curve import draw_curves
from mobsim.evaluation.compare_intervals import Estimate
from mobsim.evaluation.compare_report import ComparisonReport, Incident, Scores

_SCORES = ("Found", "Delay, weeks", "False-alarm rate", "Right kind")


class _Sheet(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def print_comparison(report: ComparisonReport, console: Console, by_population: bool, most: int) -> None:
    """`most` limits each list of incidents."""
    console.print(Text(_scope(report)))
    for title, header, rows in _sheets(report, by_population):
        table = Table(box=None, pad_edge=False)
        for heading in header:
            table.add_column(heading, overflow="fold")
        for row in rows:
            table.add_row(*map(Text, row))
        console.print(Text(f"\n{title}", "bold"), table, sep="\n")
    if curve := _curve(report):
        console.print(Text("\n".join(["", *curve])), soft_wrap=True)
    for title, incidents in _lists(report) if most else ():
        lines = [line for one in incidents[:most] for line in (f"  {_sentence(one)}", f"    {one.replay}")]
        if len(incidents) > most:
            lines.append(f"  ... and {len(incidents) - most:,} more; raise --show, or see --json")
        # A wrapped command could not be pasted.
        console.print(Text(f"\n{title}", "bold"), Text("\n".join(lines)), sep="\n", soft_wrap=True)


def markdown(report: ComparisonReport, by_population: bool, most: int) -> str:
    lines = ["# Detectors compared", "", _plain(_scope(report))]
    for title, header, rows in _sheets(report, by_population):
        cells = [header, ["---"] * len(header), *([_plain(cell) for cell in row] for row in rows)]
        lines += ["", f"## {title}", "", *(f"| {' | '.join(row)} |" for row in cells)]
    if curve := _curve(report):
        lines += ["", *_code(curve, "")]
    for title, incidents in _lists(report) if most else ():
        lines += ["", f"## {_plain(title)}"]
        for one in incidents[:most]:
            lines += ["", f"- {_plain(_sentence(one))}", "", *_code([one.replay], "  ")]
        if len(incidents) > most:
            lines += ["", f"... and {len(incidents) - most:,} more."]
    return "\n".join(lines) + "\n"


def _scope(report: ComparisonReport) -> str:
    overall = report.detectors[0].overall
    changes, weeks = (one.count if one else 0 for one in (overall.found, overall.false_alarm_rate))
    return (
        f"Scenarios: {len(report.scenarios)}. Seeds: {report.seeds}. Lives: {report.people:,}, with {changes:,} true "
        f"changes and {weeks:,} scored weeks of people who never change. Brackets hold 95% intervals."
    )


def _sheets(report: ComparisonReport, by_population: bool) -> Iterator[_Sheet]:
    detectors = report.detectors
    rows = [(one.name, *_cells(one.overall), f"{one.overall.false_alarms:,}") for one in detectors]
    yield _Sheet("Overall", ("Detector", *_SCORES, "False alarms"), rows)
    title, groups = ("Population", [one.by_population for one in detectors])
    if not by_population:
        title, groups = "Kind", [one.by_kind for one in detectors]
    rows = [
        ("" if i else name, one.name, *_cells(own[name]))
        for name in groups[0]
        for i, (one, own) in enumerate(zip(detectors, groups, strict=True))
    ]
    if rows:
        header = (title, "Detector", *_SCORES)
        kept = [i for i in range(len(header)) if any(row[i] != "-" for row in rows)]
        yield _Sheet(f"By {title.lower()}", [header[i] for i in kept], [[row[i] for i in kept] for row in rows])
    rows = [
        ("" if i else one.name, f"{point.setting}={point.value:g}", *_cells(point.scores, intervals=False))
        for one in detectors
        for i, point in enumerate(one.sweep)
    ]
    if rows:
        yield _Sheet("Sweep", ("Detector", "Setting", *_SCORES), rows)


def _curve(report: ComparisonReport) -> list[str]:
    if not any(one.sweep for one in report.detectors):
        return []
    return draw_curves(report.detectors) or ["A curve needs both people who change and people who never do."]


def _lists(report: ComparisonReport) -> Iterator[tuple[str, list[Incident]]]:
    lists = [("Disagreements", report.disagreements)]
    for one in report.detectors:
        lists += [(f"Missed by {one.name}", one.misses), (f"False alarms of {one.name}", one.false_alarms)]
    return ((f"{title} ({len(incidents):,})", incidents) for title, incidents in lists if incidents)


def _sentence(one: Incident) -> str:
    return f"{one.scenario}, {one.person}, week {one.week_number} ({one.week}), seed {one.seed}: {one.text}"


def _cells(scores: Scores, intervals: bool = True) -> list[str]:
    def cell(estimate: Estimate | None, digits: int, unit: str = "%") -> str:
        if estimate is None:
            return "-"
        scale = 100 if unit else 1
        text = f"{scale * estimate.value:.{digits}f}{unit}"
        if intervals and estimate.low is not None and estimate.high is not None:
            text += f" ({scale * estimate.low:.{digits}f}–{scale * estimate.high:.{digits}f})"
        return text

    return [
        cell(scores.found, 1),
        cell(scores.delay_weeks, 1, ""),
        cell(scores.false_alarm_rate, 2),
        cell(scores.right_kind, 0),
    ]


def _plain(text: str) -> str:
    """Markdown that shows exactly this text. An underscore inside a word is never markup."""
    return re.sub(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.splitlines()))


def _code(lines: Sequence[str], indent: str) -> list[str]:
    text = "\n".join(lines)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return [indent + line for line in (fence, *text.splitlines(), fence)]
