"""A timeline that has visits and journeys, and no raw points."""

from datetime import timedelta

import polars as pl
import pytest

import mobsim
from tests.readers.reading import read, utc

HOME, WORK = (-33.45, -70.66), (-33.45, -70.595332)  # 6,013 m apart


def spans(days):
    """From, until, and the two ends. It starts on a Saturday, so that a visit crosses into a new week."""
    start = utc("2024-06-01 04:00")
    for day in range(days):
        leaves, arrives, returns, is_home = (utc("2024-06-01") + timedelta(day, hours=h) for h in (12, 12.5, 21, 21.5))
        yield from ((start, leaves, HOME, HOME), (leaves, arrives, HOME, WORK))
        yield from ((arrives, returns, WORK, WORK), (returns, is_home, WORK, HOME))
        start = is_home
    yield start, start + timedelta(hours=6), HOME, HOME


def android(days):
    def segment(start, end, *ends):
        first, last = ({"latLng": f"{lat}°, {lon}°"} for lat, lon in ends)
        ride = {"start": first, "end": last, "distanceMeters": 7500, "topCandidate": {"type": "CYCLING"}}
        what = {"visit": {"topCandidate": {"placeLocation": first}}} if first == last else {"activity": ride}
        return {"startTime": start.isoformat(), "endTime": end.isoformat(), **what}

    return {"semanticSegments": [segment(*span) for span in spans(days)]}


def semantic(days):
    def item(start, end, *ends):
        first, last = ({"latitudeE7": round(lat * 1e7), "longitudeE7": round(lon * 1e7)} for lat, lon in ends)
        duration = {"duration": {"startTimestamp": start.isoformat(), "endTimestamp": end.isoformat()}}
        ride = {"startLocation": first, "endLocation": last, "distance": 7500}
        ride |= {"activityType": "CYCLING"} if ends[0] == HOME else {"activities": [{"activityType": "CYCLING"}]}
        return {"placeVisit": {"location": first} | duration} if first == last else {"activitySegment": ride | duration}

    return {"timelineObjects": [item(*span) for span in spans(days)]}


@pytest.mark.parametrize("timeline", [android, semantic])
@pytest.mark.parametrize("converted", [False, True])
def test_visits_are_activities_and_journeys_keep_their_mode_and_distance(cli, put, tmp_path, timeline, converted):
    path = put(timeline(3), "ann/timeline.json")
    if converted:
        assert cli("convert", path, "--out", tmp_path / "fixes.csv").code == 0
        path = tmp_path / "fixes.csv"
        assert pl.read_csv(path).height == 14  # only what the source recorded
    tables = mobsim.run(path)
    stays = tables["staypoints"].filter("is_activity")
    visits = [(start, end) for start, end, first, last in spans(3) if first == last]
    assert len(stays) == len(visits) == 7
    for found, true in zip(stays.select("started_at", "finished_at").rows(), visits, strict=True):
        assert max(abs(found[0] - true[0]), abs(found[1] - true[1])) < timedelta(minutes=3)
    assert tables["triplegs"].select("mode", "distance_m").rows() == [("bike", pytest.approx(7500))] * 6
    assert tables["weeks"]["fixes"].sum() == 14
    hours = sum((end - start) / timedelta(hours=1) for start, end, *_ in spans(3))
    assert 0.97 * hours < tables["weeks"]["inferred_s"].sum() / 3600 <= hours  # minutes around a real fix count as seen
    assert stays["inferred_s"].to_list() == pytest.approx([(end - start).seconds for start, end in visits], rel=0.04)


def test_fixes_that_were_filled_in_are_never_handed_out(cli, put, tmp_path):
    path, store = put(android(3), "ann/timeline.json"), tmp_path / "s.db"
    fixes = mobsim.read_fixes(path)
    assert len(fixes) == 14
    assert mobsim.run(fixes)["triplegs"].equals(mobsim.run(path)["triplegs"])
    cli("ingest", path, "--store", store, "--flush", "--set", "store.keep_fixes=true")
    cli("export", "--store", store, "--out", tmp_path / "out", "--fixes")
    assert pl.read_parquet(tmp_path / "out/fixes.parquet")["tracked_at"].equals(fixes["tracked_at"])
    assert pl.read_parquet(tmp_path / "out/weeks.parquet").equals(mobsim.run(path)["weeks"])


def test_a_journey_that_is_too_slow_to_be_one_is_not_filled(put):
    timeline = android(1)
    _, ride, *_ = timeline["semanticSegments"]
    timeline["semanticSegments"] = [ride | {"endTime": "2024-06-02T12:00:00Z"}]
    assert read(put(timeline), filled=True).table.height == 2


def test_a_journey_across_the_antimeridian_is_filled_the_short_way(put):
    timeline = android(1)
    _, ride, *_ = timeline["semanticSegments"]
    ride["activity"] |= {"start": {"latLng": "0°, 179.9°"}, "end": {"latLng": "0°, -179.9°"}}
    fixes = read(put({"semanticSegments": [ride]}), filled=True).table
    assert (len(fixes), fixes["longitude"].abs().min()) == (61, 179.9)
    distances = mobsim.run(put({"semanticSegments": [ride]}))["triplegs"]["distance_m"]
    assert distances.sum() == pytest.approx(22_264, rel=0.01)  # the stated 7,500 m are impossible
