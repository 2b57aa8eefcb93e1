import numpy as np
import polars as pl
import pytest
from pytest import approx

from mobsim.engine import advance
from tests.benchmarks.synthetic_tracks import measure
from tests.engine.tracks import (
    DAY,
    GEOD,
    HOUR,
    MINUTE,
    MONDAY,
    Life,
    commuter,
    fixes_at,
    frames_of,
    seconds,
    settings_of,
    tables_of,
)


def moved(fixes, rows, north_m):
    shift = pl.when(pl.int_range(pl.len()).is_in(rows)).then(north_m / 111_200).otherwise(0)
    return fixes.with_columns(pl.col("latitude") + shift)


def test_stays_have_their_true_times_and_the_last_one_is_kept():
    life = Life().stay(HOUR).go((2600, 0)).stay(8 * MINUTE).go((5200, 0)).stay(HOUR)
    stays = tables_of(life.record(moving_s=5, still_s=5))["staypoints"]
    assert seconds(stays, "started_at") == approx([0, 3800, 4480], abs=6)
    assert seconds(stays, "finished_at") == approx([3600, 4280, 8080], abs=6)
    assert stays["is_activity"].to_list() == [True, False, True]
    assert stays["place_id"].to_list() == [0, None, 1]


def test_a_halt_at_a_light_is_no_stay():
    life = Life().stay(HOUR).go((2600, 0)).stay(2 * MINUTE).go((5200, 0)).stay(HOUR)
    assert tables_of(life.record(still_s=10))["staypoints"].height == 2


@pytest.mark.parametrize("rows", [[0], [20], [20, 21], [59]])
@pytest.mark.parametrize("north_m", [400, 4000, 3e6])
def test_a_spike_neither_splits_a_stay_nor_adds_travel(rows, north_m):
    (frame,) = frames_of(moved(Life().stay(2 * HOUR).record(), rows, north_m))
    assert (len(frame.diary.stays), len(frame.diary.legs)) == (1, 0)
    assert frame.diary.dropped == {"spike": len(rows)}


def test_indoor_drift_does_not_split_a_stay():
    (frame,) = frames_of(moved(Life().stay(2 * HOUR).record(10, 10), list(range(300, 320)), 180))
    assert (len(frame.diary.stays), len(frame.diary.legs)) == (1, 0)


def test_one_distant_fix_of_a_sparse_logger_is_an_outing():
    tables = tables_of(moved(Life().stay(DAY).record(1200, 1200), [30], 2000))
    assert tables["trips"]["distance_m"].to_list() == approx([4000 * 1.24], rel=0.01)  # with the detour at a slow pace


def test_dropped_fixes_are_counted_by_reason():
    fixes = moved(Life().stay(2 * HOUR).record(), [5, 6, 7], 50_000)
    row = pl.int_range(pl.len())
    fixes = fixes.with_columns(
        accuracy_m=pl.when(row.is_in([10, 11])).then(900.0).otherwise(10.0),
        latitude=pl.when(row == 0).then(0.0).otherwise("latitude"),
        longitude=pl.when(row == 0).then(0.0).otherwise("longitude"),
    )
    progress = advance({}, fixes, settings_of(time={}, filter={"study_area_deg": [8, 47, 9, 47.6]}))
    assert progress.without_position == 1
    assert progress.frames[0].diary.dropped == {"outside the study area": 3, "poor accuracy": 2}
    assert (progress.frames[0].diary.fixes, progress.frames[0].zone) == (54, "Europe/Zurich")


def test_a_flight_is_not_noise():
    life = Life().stay(2 * HOUR).go((1_200_000, 0), mode="plane").stay(2 * HOUR)
    (frame,) = frames_of(life.record())
    assert frame.diary.dropped == {}
    assert [(leg.mode, leg.distance_m) for leg in frame.diary.legs] == [("plane", approx(1_200_000, rel=0.003))]


def test_a_lasting_jump_at_impossible_speed_is_a_gap():
    tables = tables_of(moved(Life().stay(4 * HOUR).record(), list(range(60, 120)), 500_000))
    assert tables["triplegs"].is_empty()
    assert tables["gaps"]["kind"].to_list() == ["spatio_temporal", "temporal"]


@pytest.mark.parametrize("origin", [(47.4, 8.5), (-16.8, 179.99), (78.2, 15.6), (-54.8, -68.3)])
def test_distances_and_centres_hold_anywhere(origin):
    life = commuter(origin=origin)
    tables = tables_of(life.record(moving_s=1))
    assert tables["triplegs"]["distance_m"].sum() == approx(70_000, rel=0.005)
    work = tables["places"].row(1, named=True)
    latitude, longitude = life.degrees(3000, 4000)
    assert GEOD.inv(work["longitude"], work["latitude"], longitude[0], latitude[0])[2] < 3


@pytest.mark.parametrize("moving_s", [1, 10])
@pytest.mark.parametrize("drift_s", [30, 300])
def test_noise_adds_no_distance_to_a_straight_walk(moving_s, drift_s):
    life = Life().stay(HOUR).go((8000, 0), mode="walk").stay(HOUR)
    legs = tables_of(life.record(moving_s, noise_m=15, drift_s=drift_s))["triplegs"]
    assert legs["distance_m"].sum() == approx(8000, rel=0.03)


def test_activities_and_distance_on_noisy_tracks():
    f1, median_error, *_ = measure({}, range(2000, 2006))
    assert f1 >= 0.98
    assert median_error <= 0.03


@pytest.mark.parametrize(("onward_x", "is_activity"), [(30_000, False), (0, True)])
def test_a_wait_for_a_connection_is_no_activity_but_turning_back_is(onward_x, is_activity):
    life = Life().stay(HOUR).go((10_000, 0), mode="train").stay(20 * MINUTE).go((onward_x, 0), mode="train").stay(HOUR)
    tables = tables_of(life.record().with_columns(mode=pl.lit("train")))
    assert tables["staypoints"]["is_activity"].to_list() == [True, is_activity, True]
    assert tables["staypoints"]["is_wait"].to_list() == [False, not is_activity, False]
    assert tables["trips"].height == 1 + is_activity


def test_labels_from_the_source_win():
    fixes = Life().stay(9 * HOUR).go((13_000, 0)).stay(HOUR).record()
    time_s = pl.Series(seconds(fixes, "tracked_at")) - 9 * HOUR
    tables = tables_of(
        fixes.with_columns(
            mode=pl.when(time_s < 500).then(pl.lit("ebike")).otherwise(pl.lit("subway")),
            purpose=pl.when(time_s > 1000).then(pl.lit("work")),
            place_name=pl.when(time_s > 1000).then(pl.lit("[/x] Lab")),
        )
    )
    assert tables["triplegs"].select("mode", pl.col("distance_m").round()).rows() == [("ebike", 6500), ("subway", 6500)]
    assert tables["triplegs"]["co2_kg"][0] == approx(6.5 * 0.0113, rel=1e-3)
    assert tables["places"].select("purpose", "name").rows() == [("home", None), ("work", "[/x] Lab")]


def test_a_person_with_one_fix_is_reported():
    tables = tables_of(fixes_at(np.array([MONDAY + DAY]), [47.0], [8.0]))
    assert tables["weeks"].select("week", "fixes", "gdur", "accepted").rows() == [("2024-W02", 1, 1.0, False)]


def test_a_phone_that_repeats_its_position_in_a_tunnel_and_then_catches_up_has_no_gap():
    fixes = Life().stay(HOUR).go((70_000, 0), mode="train").stay(HOUR).record(moving_s=1)
    frozen = pl.int_range(pl.len()).is_between(600, 680)
    tables = tables_of(fixes.with_columns(pl.when(~frozen).then(pl.col("latitude", "longitude")).forward_fill()))
    assert tables["trips"]["distance_m"].to_list() == approx([70_000], rel=0.001)
