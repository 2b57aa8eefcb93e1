"""A power analysis in words, rows and characters."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

import numpy as np
from rich.console import Group, RenderableType
from rich.text import Text

from mobsim.charts import wording
from mobsim.evaluation.effects.power import PowerCurve, PowerReport
from mobsim.evaluation.effects.summary import plain_table

_ROWS, _COLUMNS = 11, 64


def curves_by_group(report: PowerReport) -> dict[str, list[PowerCurve]]:
    return {curve.group: [one for one in report.curves if one.group == curve.group] for curve in report.curves}


def scope_sentences(report: PowerReport) -> Iterator[str]:
    yield (
        f"Power is the share of studies whose 95% interval shows the effect on {report.feature}. Each figure is from "
        f"{report.draws} studies, drawn from {report.pool:,} simulated people of whose weeks "
        f"{report.accepted_share:.0%} were accepted. People are those of all groups together. Brackets hold the range "
        "that a pool of this size leaves open; a larger --pool narrows it."
    )
    if not report.has_controls:
        yield "The scenario has no controls. This is the power of before against after, were there no season or trend."


def answer(report: PowerReport, curves: Sequence[PowerCurve]) -> str:
    """The power of the study as planned, or if that length was not tried, at the longest."""
    curve = next((one for one in curves if one.weeks == report.planned_weeks), curves[-1])
    point = next(one for one in curve.points if one.people == report.planned_people)
    return (
        f"With {point.people:,} people over {curve.weeks} weeks, the power is {point.power:.0%} "
        f"({point.low:.0%} to {point.high:.0%}). For {report.target:.0%} it takes {_needed(curve)} people."
    )


def needed_rows(report: PowerReport, curves: Sequence[PowerCurve]) -> list[tuple[str, ...]]:
    """With their headings first, as are `power_rows`."""
    feature = wording.feature(report.feature)
    rows = [("Weeks", f"Effect a week, {feature.change_unit}".removesuffix(", "), f"People for {report.target:.0%}")]
    for curve in curves:
        effect, low, high = map(feature.change, (curve.effect, curve.effect_low, curve.effect_high))
        rows.append((str(curve.weeks), f"{effect} ({low} to {high})", _needed(curve)))
    return [*rows]


def power_rows(curves: Sequence[PowerCurve]) -> list[tuple[str, ...]]:
    rows = [
        (f"{points[0].people:,}", *(f"{point.power:.0%}" for point in points))
        for points in zip(*(curve.points for curve in curves), strict=True)
    ]
    return [("People", *(f"{curve.weeks} weeks" for curve in curves)), *rows]


def summarise_power(report: PowerReport) -> Group:
    parts: list[RenderableType] = [*map(Text, scope_sentences(report))]
    for group, curves in curves_by_group(report).items():
        parts += [
            Text(f"\n{group}", "bold"),
            Text("\n".join(_curve_lines(curves)), no_wrap=True),
            Text(),
        ]
        parts += [plain_table(*power_rows(curves)), Text(), plain_table(*needed_rows(report, curves)), Text()]
        parts.append(Text(answer(report, curves), "bold"))
    return Group(*parts)


def _needed(curve: PowerCurve) -> str:
    def words(people: int | None) -> str:
        return f"over {curve.points[-1].people:,}" if people is None else f"{people:,}"

    if curve.needed_low is None:
        return words(None)
    if curve.people_needed == curve.points[0].people:
        return f"{words(curve.people_needed)} or fewer"
    return f"{words(curve.people_needed)} ({words(curve.needed_low)} to {words(curve.needed_high)})"


def _curve_lines(curves: Sequence[PowerCurve]) -> Iterator[str]:
    """Power over a logarithmic axis of people, with a letter for each length."""
    sizes = [point.people for point in curves[0].points]
    columns = np.interp(np.log(sizes), np.log([sizes[0], sizes[-1]]), [1, _COLUMNS - 1]).round().astype(int)
    between, grid = np.arange(columns[0], columns[-1] + 1), np.full((_ROWS, _COLUMNS), " ")
    rows = [(_ROWS - 1) * (1 - np.array([point.power for point in curve.points])) for curve in curves]
    for own in rows:
        grid[np.interp(between, columns, own).round().astype(int), between] = "·"
    for letter, own in zip(ascii_lowercase, rows, strict=False):
        grid[own.round().astype(int), columns] = letter
    for row, cells in enumerate(grid):
        yield ((f"{1 - row / (_ROWS - 1):4.0%} ┤" if row % 2 == 0 else "     │") + "".join(cells)).rstrip()
    yield "     └" + "".join("┬" if column in columns else "─" for column in range(_COLUMNS))
    labels = ""
    for column, size in zip(columns, sizes, strict=True):
        if (start := 6 + column - len(str(size)) // 2) > len(labels):
            labels = labels.ljust(start) + str(size)
    yield f"{labels} people"
    yield "      " + "  ".join(f"{a}: {curve.weeks} weeks" for a, curve in zip(ascii_lowercase, curves, strict=False))
