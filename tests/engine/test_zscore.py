"""The paper's rule, against values worked out by hand."""

import math
from dataclasses import replace

from pytest import approx

from mobsim.engine.judge import rejudge
from mobsim.model.frames.spans import Place
from mobsim.model.frames.week import PlaceWeek
from tests.engine.tracks import DAY, HOUR, WEEK, commuter, frames_of, settings_of, tables_of


def judged(*weeks):
    """Each week is its features, with `places` for its frequent places; None is a week without a record."""
    (template,) = frames_of(commuter().record(60, 600))
    frames = []
    for number, given in enumerate(weeks, 1):
        features = dict(given or {})
        visited = tuple(
            PlaceWeek(Place(i, 0, 0, 50, "other", "", None), 2, 0, True) for i in features.pop("places", ())
        )
        week = replace(
            template.week, label=f"2024-W{number:02}", gdur=float(given is None), features=features, visited=visited
        )
        frames.append(replace(template, week=week))
    return rejudge(frames, settings_of())


def flagged(frame):
    return {anomaly.feature: anomaly[1:] for anomaly in frame.verdict.anomalies}


# Mean 10. The sample deviation is sqrt(10 / 4) = 1.581, so the band ends at 14.74; the population's would end at 14.24.
BASE = [{"trips": trips} for trips in (8, 9, 10, 11, 12)]


def test_three_sample_deviations_either_way():
    assert flagged(judged(*BASE, {"trips": 14.7})[-1]) == {}
    assert flagged(judged(*BASE, {"trips": 15})[-1]) == {"trips": approx((15, 10, 3.1623), abs=1e-4)}
    assert flagged(judged(*BASE, {"trips": 5})[-1]) == {"trips": approx((5, 10, 3.1623), abs=1e-4)}


def test_silent_until_five_accepted_weeks():
    assert flagged(judged(*BASE[:4], None, {"trips": 99})[-1]) == {}


def test_rejected_weeks_are_skipped_however_many_and_older_weeks_forgotten():
    frames = judged({"trips": 500}, *BASE[:2], None, *BASE[2:], *[None] * 40, {"trips": 15})
    assert flagged(frames[-1]) == {"trips": approx((15, 10, 3.1623), abs=1e-4)}
    assert [frame.week.label for frame in frames if frame.verdict.change] == ["2024-W48"]


def test_at_zero_deviation_any_difference_is_infinite_and_none_is_nothing():
    steady = {"distance_m.bike": 0.0, "distance_m": 0.1 + 0.2}
    frame = judged(*[steady] * 5, {"distance_m.bike": 1.0, "distance_m": 0.3})[-1]
    assert flagged(frame) == {"distance_m.bike": (1, 0, math.inf)}


def test_a_speed_needs_five_values_and_features_beyond_table_2_are_ignored():
    before = [{"trips.weekend": 1, "speed_mps.bus": 5}] * 4
    assert flagged(judged({"trips.weekend": 1}, *before, {"trips.weekend": 9, "speed_mps.bus": 9})[-1]) == {}


def test_place_anomalies_start_in_the_second_week_and_are_a_feature_like_any_other():
    # A 0/1 series that has both values never reaches 3 deviations, so only a constant past can be broken.
    places = [{0, 1}, {0, 1}, {0, 1}, {0, 1, 2}, {0, 1}, {0, 1}, {0, 2, 3, 4}]
    frames = judged(*({"places": ids} for ids in places))
    assert [frame.week.features.get("place_anomalies") for frame in frames] == [None, 0, 0, 1, 0, 0, 3]
    # Counts of 0, 0, 1, 0, 0 have mean 0.2 and deviation sqrt(0.8 / 4).
    assert flagged(frames[-1]) == {"place_anomalies": approx((3, 0.2, 2.8 / math.sqrt(0.2)))}


def test_from_fixes_to_an_alarm():
    life = commuter(6).until(6 * WEEK + 5 * DAY).go((40_000, 0)).stay(3 * HOUR).go((0, 0)).until(7 * WEEK)
    tables = tables_of(life.record(30, 600))
    trips = tables["anomalies"].filter(feature="trips")
    assert trips.select("week", "value", "expected", "score").rows() == [("2024-W08", 2, 10, math.inf)]
    assert tables["changes"]["week"].to_list() == tables["anomalies"]["week"].unique(maintain_order=True).to_list()
