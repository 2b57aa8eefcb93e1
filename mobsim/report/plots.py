"""Small charts as inline SVG. Titles and legends stay outside, as HTML, so no text of a user's is ever drawn."""

import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from itertools import cycle
from typing import NamedTuple

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from mobsim.charts import wording
from mobsim.charts.features import Point
from mobsim.report.strips import week_ticks
from mobsim.support.compiled import Floats, Ints

# Okabe and Ito's colours, which people with any kind of colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
GREY, _INK, _RULE = "#8a9099", "#4a5260", "#e4e7eb"
_MODE_COLOURS = {
    **{"walk": "#009e73", "bike": "#56b4e9", "car": "#d55e00", "bus": "#e69f00", "tram": "#cc79a7"},
    **{"train": "#0072b2", "ferry": "#f0e442", "plane": "#332288", "motorised": GREY, "unknown": "#c9ced4"},
}
_OWN_MODE_COLOURS = ("#882255", "#117733", "#999933", "#663300")
_MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "P": "✚"}  # so that lines differ in black and white
_MOST_MARKED = 40


class Key(NamedTuple):
    label: str
    colour: str
    glyph: str = "■"


class Chart(NamedTuple):
    title: str
    svg: Markup
    legend: Sequence[Key] = ()


class Line(NamedTuple):
    label: str
    colour: str
    x: Sequence[float]
    y: Sequence[float | None]


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def weekly_lines(name: str, mondays: Sequence[date], lines: Sequence[Line]) -> Chart:
    """A feature, with `x` counting `mondays`."""
    feature, axes = wording.feature(name), _axes()
    legend = _draw_lines(axes, [line._replace(y=_scaled(line.y, feature.factor)) for line in lines])
    axes.set_ylim(0, 1.08 * axes.dataLim.y1 or 1)
    _week_axis(axes, mondays)
    return Chart(_titled(feature.title, feature.unit), _svg(axes), legend if len(lines) > 1 else ())


def mode_shares(title: str, mondays: Sequence[date], shares: Mapping[str, Sequence[float]]) -> Chart:
    axes, spare = _axes(percent), cycle(_OWN_MODE_COLOURS)
    legend = [Key(mode, _MODE_COLOURS.get(mode) or next(spare)) for mode in shares]
    edges, bottom = np.arange(len(mondays) + 1) - 0.5, np.zeros(len(mondays))
    for key in legend:
        top = bottom + shares[key.label]
        axes.stairs(top, edges, baseline=bottom, fill=True, facecolor=key.colour, edgecolor="white", linewidth=0.4)
        bottom = top
    axes.set_ylim(0, 1)
    _week_axis(axes, mondays)
    return Chart(title, _svg(axes), legend)


def feature_with_band(name: str, mondays: Sequence[date], points: Sequence[Point]) -> Chart:
    feature, axes, weeks = wording.feature(name), _axes(), np.arange(len(points))
    values = np.array(_scaled([point.value for point in points], feature.factor))
    low, high = (_scaled([point.band and point.band[side] for point in points], feature.factor) for side in (0, 1))
    edges = np.add.outer(weeks, [-0.5, 0.5]).ravel()
    axes.fill_between(edges, np.repeat(low, 2), np.repeat(high, 2), color="#d6e6f3", linewidth=0, zorder=0)
    _draw_lines(axes, [Line("", COLOURS[0], weeks.tolist(), values.tolist())])
    flagged = np.array([bool(point.flag) for point in points])
    axes.plot(weeks[flagged], values[flagged], "D", color=COLOURS[1], markersize=5)
    rejected = weeks[[point.is_rejected for point in points]]
    axes.plot(rejected, np.zeros(len(rejected)), "x", color=GREY, markersize=5, clip_on=False)
    highest = np.nanmax([0, *values]) or 1
    axes.set_ylim(0, 1.08 * min(np.nanmax([highest, *high]), 1.5 * highest))  # an early band is very wide
    _week_axis(axes, mondays)
    return Chart(_titled(feature.title, feature.unit), _svg(axes))


def effect_by_week(name: str, rows: Sequence[tuple[int, float, float | None, float | None]]) -> Chart:
    """`rows` are weeks since the start, estimate, low and high. The first week since the start is drawn as 1."""
    feature, axes = wording.feature(name), _axes()
    weeks, *columns = zip(*rows, strict=True)
    x = np.array([week + (week >= 0) for week in weeks])
    estimate, low, high = (np.array(_scaled(column, feature.change_factor)) for column in columns)
    for part, colour in ((x < 0, GREY), (x > 0, COLOURS[0])):
        axes.vlines(x[part], low[part], high[part], color=colour, linewidth=1.2)
        axes.plot(x[part], estimate[part], "o", color=colour, markersize=3.5)
    axes.axhline(0, color=_INK, linewidth=0.7)
    axes.axvline(0, color=_INK, linewidth=0.7, linestyle=":")
    if np.isfinite(low).any():  # a week with two people has an interval that would flatten all others
        reach, (bottom, top) = 1.6 * np.nanmedian(high - low), axes.get_ylim()
        if reach:
            axes.set_ylim(max(bottom, min(0, estimate.min()) - reach), min(top, max(0, estimate.max()) + reach))
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda week, _: f"{week:+.0f}".replace("-", "−") if week else "start"))
    return Chart(_titled(feature.title, feature.change_unit), _svg(axes))


def share_curves(
    title: str, lines: Sequence[Line], x_label: str, ticks: Mapping[float, str], goal: float | None = None
) -> Chart:
    """Shares over a logarithmic axis, which `ticks` span."""
    axes = _axes(percent, width=4.2, height=2.9)
    legend = _draw_lines(axes, lines)
    if goal is not None:
        axes.axhline(goal, color=_INK, linewidth=0.8, linestyle=":")
    axes.set(xscale="log", xlim=(min(ticks) / 1.2, max(ticks) * 1.2), ylim=(0, 1.03))
    axes.set_yticks(np.arange(6) / 5)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel(x_label, color=_INK, fontsize=9)
    axes.figure.subplots_adjust(bottom=0.16)
    return Chart(title, _svg(axes), legend)


def shares_by_row(title: str, rows: Sequence[str], shares: Mapping[Key, Sequence[Sequence[float | None]]]) -> Chart:
    """For each key, a share with its low and high end in each of `rows`."""
    axes, legend = _axes(width=4.2, height=0.5 + len(rows) * (0.12 + 0.08 * len(shares))), []
    for i, ((key, estimates), marker) in enumerate(zip(shares.items(), cycle(_MARKERS))):
        y = np.arange(len(rows)) + 0.6 * ((i + 0.5) / len(shares) - 0.5)
        value, low, high = (_scaled(column, 1) for column in zip(*estimates, strict=True))
        axes.hlines(y, low, high, color=key.colour, linewidth=1.2)
        axes.plot(value, y, marker, color=key.colour, markersize=4)
        legend.append(key._replace(glyph=_MARKERS[marker]))
    axes.set(xlim=(-0.02, 1.02), ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), list(map(wording.sentence_case, rows)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: percent(share)))
    axes.figure.subplots_adjust(left=0.28)
    return Chart(title, _svg(axes), legend)


def place_map(ids: Ints, east_km: Floats, north_km: Floats, shares: Floats) -> Chart:
    """A numbered dot for each place, sized by the share of the time spent there."""
    axes = _axes(width=4.2, height=3.6)
    axes.scatter(east_km, north_km, 12 + 300 * shares, color=COLOURS[0], alpha=0.6, linewidths=0)
    for number, x, y in zip(ids, east_km, north_km, strict=True):
        axes.annotate(str(number), (x, y), (5, 4), textcoords="offset points", fontsize=8, color=_INK)
    axes.set_aspect("equal", "datalim")
    return Chart("Near the most used place, km east and north", _svg(axes))


def _axes(y_text: Callable[[float], str] = "{:,g}".format, width: float = 3.4, height: float = 1.9) -> Axes:
    margins = {"left": 0.5 / width, "right": 1 - 0.18 / width, "bottom": 0.26 / height, "top": 1 - 0.08 / height}
    axes = Figure((width, height)).add_subplot()
    axes.figure.subplots_adjust(**margins)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(GREY)
    axes.tick_params(colors=_INK, labelsize=9, length=0, pad=5)
    axes.grid(axis="y", color=_RULE)
    axes.set_axisbelow(True)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: y_text(value).replace("-", "−")))
    return axes


def _draw_lines(axes: Axes, lines: Sequence[Line]) -> list[Key]:
    legend = []
    for line, marker in zip(lines, cycle(_MARKERS)):
        size = 3.5 if len(line.x) <= _MOST_MARKED else 1.5
        axes.plot(line.x, _scaled(line.y, 1), marker=marker, markersize=size, color=line.colour, linewidth=1.4)
        legend.append(Key(line.label, line.colour, _MARKERS[marker]))
    return legend


def _week_axis(axes: Axes, mondays: Sequence[date]) -> None:
    axes.set_xlim(-0.5, len(mondays) - 0.5)
    axes.set_xticks(*zip(*week_ticks(mondays), strict=True))


def _scaled(values: Sequence[float | None], factor: float) -> list[float]:
    return [value * factor if value is not None and math.isfinite(value) else math.nan for value in values]


def _titled(title: str, unit: str) -> str:
    return f"{title}, {unit}" if unit else title


def _svg(axes: Axes) -> Markup:
    """Without the file's head, fixed size, fonts and spare digits, as it is part of a page."""
    drawn = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "mobsim"}):
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        axes.figure.savefig(drawn, format="svg", transparent=True, metadata=metadata)  # type: ignore[union-attr]
    svg = re.sub(r'(?s)\A.*?(viewBox="[^"]*")[^>]*>', r'<svg \1 aria-hidden="true">', drawn.getvalue())
    svg = re.sub(r'(?s)<style.*?</style>|(?<=<g) id="[^"]*"|(?<=\d\.\d\d)\d+(?![^<>]*</text>)', "", svg)
    return Markup(re.sub(r"\s+", " ", svg))
