"""A comparison for people to read, in the terminal or as Markdown."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from mobsim.evaluation.compare_curve import draw_curves
from mobsim.evaluation.compare_intervals import Estimate
from mobsim.evaluation.compare_report import RELIABLE_SHARE, ComparisonReport, DetectorReport, DetectorScores, Incident

_SCORES = ("Found", "Delay, weeks", "False-alarm rate", "Right kind")


class ScoreTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def print_comparison(report: ComparisonReport, console: Console, by_population: bool, most: int) -> None:
    """Print the tables, split by kind or `by_population`, then the curve, and up to `most` incidents of each list."""
    console.print(Text(scope_of(report)))
    for title, header, rows in score_tables(report, by_population):
        table = Table(box=None, pad_edge=False)
        for heading in header:
            table.add_column(Text(heading), overflow="fold")
        for row in rows:
            table.add_row(*map(Text, row))
        console.print(Text(f"\n{title}", "bold"), table, sep="\n")
    if curve := _curve(report):
        console.print(Text("\n".join(["", *curve])), soft_wrap=True)
    for title, incidents in incident_lists(report) if most else ():
        lines = [line for one in incidents[:most] for line in (f"  {_sentence(one)}", f"    {one.replay}")]
        if len(incidents) > most:
            lines.append(f"  ... and {len(incidents) - most:,} more; raise --show, or see --json")
        # A wrapped command could not be pasted.
        console.print(Text(f"\n{title}", "bold"), Text("\n".join(lines)), sep="\n", soft_wrap=True)


def markdown(report: ComparisonReport, by_population: bool, most: int) -> str:
    lines = ["# Detectors compared", "", _plain(scope_of(report))]
    for title, header, rows in score_tables(report, by_population):
        cells = [
            [_plain(cell) for cell in header],
            ["---"] * len(header),
            *([_plain(cell) for cell in row] for row in rows),
        ]
        lines += ["", f"## {title}", "", *(f"| {' | '.join(row)} |" for row in cells)]
    if curve := _curve(report):
        lines += ["", *_code(curve, "")]
    for title, incidents in incident_lists(report) if most else ():
        lines += ["", f"## {_plain(title)}"]
        for one in incidents[:most]:
            lines += ["", f"- {_plain(_sentence(one))}", "", *_code([one.replay], "  ")]
        if len(incidents) > most:
            lines += ["", f"... and {len(incidents) - most:,} more."]
    return "\n".join(lines) + "\n"


def scope_of(report: ComparisonReport) -> str:
    overall = report.detectors[0].overall
    changes, weeks = (one.count if one else 0 for one in (overall.found, overall.false_alarm_rate))
    fit = f" Detectors with a fit step learnt from {report.training_people:,} other lives, but replay without it."
    fit = fit if report.training_people else ""
    return (
        f"Scenarios: {len(report.scenarios)}. Seeds: {report.seeds}. Lives: {report.people:,}, with {changes:,} true "
        f"changes and {weeks:,} scored weeks without change. Brackets hold 95% intervals.{fit}"
    )


def score_tables(report: ComparisonReport, by_population: bool) -> Iterator[ScoreTable]:
    detectors = report.detectors
    rows: list[tuple[str, ...]] = [
        (one.name, *_cells(one.overall), f"{one.overall.false_alarms:,}", f"{one.overall.unjudged:,}")
        for one in detectors
    ]
    last = None if any(one.unjudged for one in detectors) else -1
    yield ScoreTable("Overall", ("Detector", *_SCORES, "False alarms", "Unjudged")[:last], [row[:last] for row in rows])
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
        yield ScoreTable(f"By {title.lower()}", [header[i] for i in kept], [[row[i] for i in kept] for row in rows])
    rows = [
        ("" if i else one.name, f"{point.setting}={point.value:g}", *_cells(point.scores, intervals=False))
        for one in detectors
        for i, point in enumerate(one.sweep)
    ]
    if rows:
        yield ScoreTable("Sweep", ("Detector", "Setting", *_SCORES), rows)
    if detectors[0].sizes:
        yield from _size_tables(detectors)


def _size_tables(detectors: Sequence[DetectorReport]) -> Iterator[ScoreTable]:
    names, found, smallest = [one.name for one in detectors], [], []
    for sweeps in zip(*(one.sizes for one in detectors), strict=True):
        kind, key = sweeps[0].kind, sweeps[0].key
        for i, points in enumerate(zip(*(sweep.points for sweep in sweeps), strict=True)):
            cells = (_cells(point.scores)[_SCORES.index("Found")] for point in points)
            found.append(("" if i else kind, f"{key}={points[0].size:g}", *cells))
        smallest.append((kind, key, *("none" if one.smallest is None else f"{one.smallest:g}" for one in sweeps)))
    # A detector that is always alarmed finds every size.
    rates = (_cells(one.overall, intervals=False)[_SCORES.index("False-alarm rate")] for one in detectors)
    smallest.append(("At a false-alarm rate of", "", *rates))
    yield ScoreTable("Found, by size", ("Kind", "Size", *names), found)
    yield ScoreTable(f"Smallest size from which on {RELIABLE_SHARE:.0%} are found", ("Kind", "Key", *names), smallest)


def _curve(report: ComparisonReport) -> list[str]:
    if not any(one.sweep for one in report.detectors):
        return []
    return draw_curves(report.detectors) or ["A curve needs both people who change and people who never do."]


def incident_lists(report: ComparisonReport) -> Iterator[tuple[str, list[Incident]]]:
    lists = [("Disagreements", report.disagreements)]
    for one in report.detectors:
        lists += [(f"Missed by {one.name}", one.misses), (f"False alarms of {one.name}", one.false_alarms)]
        lists += [(f"Unjudged alarms of {one.name}", one.unjudged)]
    return ((f"{title} ({len(incidents):,})", incidents) for title, incidents in lists if incidents)


def _sentence(one: Incident) -> str:
    return f"{one.scenario}, {one.person}, week {one.week_number} ({one.week}), seed {one.seed}: {one.text}"


def _cells(scores: DetectorScores, intervals: bool = True) -> list[str]:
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
