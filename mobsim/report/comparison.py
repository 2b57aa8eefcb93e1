"""The page of `mobsim compare`."""

from collections.abc import Collection, Iterator
from itertools import cycle

from mobsim.evaluation import compare_text
from mobsim.evaluation.compare_report import ComparisonReport
from mobsim.report import plots
from mobsim.report.alarms import incident_row
from mobsim.report.page import render

_FEWEST_LISTED = 20
_LOWEST_RATE = 1e-4  # where a rate of zero is drawn on the logarithmic axis


def comparison_page(report: ComparisonReport, private: Collection[str], by_population: bool, most: int) -> str:
    """The page, with up to `most` incidents in each list but room for 20. `private` people may have named places."""
    most = max(most, _FEWEST_LISTED)
    lists = {
        title: [incident_row(one, private, f"{one.scenario}, ") for one in incidents[:most]]
        for title, incidents in compare_text.incident_lists(report)
    }
    return render(
        "comparison",
        title="Detectors compared",
        scope=compare_text.scope_of(report),
        charts=list(_charts(report)),
        sheets=list(compare_text.score_tables(report, by_population)),
        lists=lists,
        most=most,
    )


def _charts(report: ComparisonReport) -> Iterator[plots.Chart]:
    detectors, lines = list(zip(report.detectors, cycle(plots.COLOURS))), []
    for detector, colour in detectors:
        scores = [detector.overall, *(point.scores for point in detector.sweep)]
        pairs = [(one.false_alarm_rate.value, one.found.value) for one in scores if one.found and one.false_alarm_rate]
        if pairs:
            rates, recalls = zip(*sorted(pairs), strict=True)
            lines.append(plots.Line(detector.name, colour, [max(rate, _LOWEST_RATE) for rate in rates], recalls))
    if lines:
        ticks = (_LOWEST_RATE, 0.001, 0.01, 0.1, 1)
        labels = {rate: "≤" * (rate == _LOWEST_RATE) + plots.percent(rate) for rate in ticks}
        yield plots.share_curves("Changes found", lines, "False-alarm rate", labels)
    if kinds := list(report.detectors[0].by_kind):
        shares = {
            plots.Key(detector.name, colour): [
                (found.value, found.low, found.high) if (found := detector.by_kind[kind].found) else (None, None, None)
                for kind in kinds
            ]
            for detector, colour in detectors
        }
        yield plots.shares_by_row("Changes found, by kind", kinds, shares)
