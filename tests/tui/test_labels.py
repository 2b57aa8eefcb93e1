import pytest
from rich.style import Style

from mobsim.charts import wording
from mobsim.charts.features import Point
from mobsim.model.frames.verdict import Anomaly
from mobsim.tui.drawing.axis import WeekAxis
from mobsim.tui.drawing.canvas import Canvas
from mobsim.tui.drawing.plots import chart
from mobsim.tui.panels.verdicts import anomaly_spans


@pytest.mark.parametrize(
    ("feature", "low", "high", "shown"),
    [
        ("trips", 5.87, 34.1, "6–34"),
        ("trips", -3, float("inf"), "0–∞"),
        ("frequent_places", 1.63, 2.37, "2"),
        ("place_anomalies", 0.2, 0.6, "0.2–0.6"),
        ("distance_m", 5870, 34100, "5.87–34.1"),
    ],
)
def test_the_band_of_a_count_holds_whole_numbers(feature, low, high, shown):
    assert wording.feature(feature).span(low, high) == shown


@pytest.mark.parametrize(
    ("width", "shown"),
    [
        (60, "↑ Bike distance 135 km, expected 9.75, score 10.1"),
        (42, "↑ Bike distance 135 km vs 9.75, score 10.1"),
        (41, "↑ Bike distance 135 km vs 9.75"),
        (18, "↑ Bike dis… 135 km"),
    ],
)
def test_an_anomaly_never_shows_half_a_number(width, shown):
    spans = anomaly_spans(Anomaly("distance_m.bike", 135_000, 9750, 10.12), width)
    assert "".join(span.text for span in spans) == shown


def test_a_low_chart_labels_rows_with_their_own_values():
    canvas = Canvas(30, 5)
    chart(canvas, WeekAxis(4, 26, 2, 0), [Point(0.0), Point(116.0)], wording.number)
    rows = ["".join(segment.text for segment in canvas.segments(y, lambda ink: Style())) for y in range(5)]
    assert [row[:3].strip() for row in rows] == ["116", "", "58", "", "0"]
