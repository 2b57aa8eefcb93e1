"""The page of `mobsim power`."""

from itertools import cycle, pairwise

from mobsim.evaluation.effects import power_text
from mobsim.evaluation.effects.power import PowerReport
from mobsim.report import plots
from mobsim.report.page import render

_ROOM_FOR_A_LABEL = 1.35  # as a ratio of two sizes


def power_page(report: PowerReport) -> str:
    groups = []
    for group, curves in power_text.curves_by_group(report).items():
        lines = [
            plots.Line(f"{one.weeks} weeks", colour, [p.people for p in one.points], [p.power for p in one.points])
            for one, colour in zip(curves, cycle(plots.COLOURS))
        ]
        sizes = [point.people for point in curves[0].points]
        crowded = {more for fewer, more in pairwise(sizes) if more < _ROOM_FOR_A_LABEL * fewer}
        ticks = {float(size): "" if size in crowded else f"{size:,}" for size in sizes}
        groups.append(
            {
                "name": group,
                "answer": power_text.answer(report, curves),
                "chart": plots.share_curves("Power", lines, "People in all groups", ticks, report.target),
                "tables": [power_text.needed_rows(report, curves), power_text.power_rows(curves)],
            }
        )
    title = f"Power: {report.title}" if report.title else "Power"
    return render("power", title=title, scope=list(power_text.scope_sentences(report)), groups=groups)
