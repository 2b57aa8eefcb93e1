"""`mobsim run --network`, from files to tables."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from mobsim.engine.diary.paths import Paths
from mobsim.engine.diary.roads import load_network, match_legs, transit_shares
from mobsim.model.geodesy import to_xyz
from mobsim.settings.travel import Roads
from tests.benchmarks.routes import Drive, error
from tests.engine.tracks import GEOD, HOUR, MINUTE, Life
from tests.roads.towns import blocks, spans


@pytest.fixture
def run(cli, tmp_path):
    def run(life, town, **logger):
        life.record(**logger).write_csv(tmp_path / "track.csv")
        network = town.save(tmp_path / "town.osm")
        outcome = cli("run", tmp_path / "track.csv", "--network", network, "--out", tmp_path / "out")
        assert outcome.code == 0, outcome.err
        return outcome.out, *(pl.read_parquet(tmp_path / "out" / f"{name}.parquet") for name in ("triplegs", "routes"))

    return run


def test_matched_legs_take_the_routes_distance_and_the_others_are_counted(run):
    town = blocks(4000, 1000)
    life = Life().stay(HOUR).go((2000, 0), (2000, 3000)).stay(HOUR).go((2000, 20_000)).stay(HOUR)
    summary, legs, routes = run(life, town, moving_s=30)
    assert "1 of 2 legs matched, 1 unmatched" in summary
    assert legs["is_matched"].to_list() == [True, False]
    assert legs["distance_m"].to_list() == pytest.approx([5000, 17_000], abs=10)
    assert routes["tripleg_id"].unique().to_list() == [legs["id"][0]]
    assert routes["seq"].to_list() == list(range(50))
    assert routes.select("from_node", "to_node").to_numpy().tolist() == town.pairs((0, 0), (2000, 0), (2000, 3000))


def test_a_halt_between_two_nodes_does_not_repeat_their_pair(run):
    town = blocks(4000, 1000)
    _, legs, routes = run(Life().go((1550, 0)).stay(8 * MINUTE).go((3000, 0)), town, moving_s=1, still_s=1)
    assert legs.height == 2
    assert routes.select("from_node", "to_node").to_numpy().tolist() == town.pairs((0, 0), (3000, 0))


def test_a_u_turn_after_a_red_light_is_not_filtered_as_a_spike(run):
    town = blocks(4000, 1000)
    life = Life().go((1560, 0)).stay(30).go((1950, 0), (50, 0)).stay(30)
    _, _, routes = run(life, town, moving_s=30, still_s=30)
    assert routes.select("from_node", "to_node").to_numpy().tolist() == town.pairs((0, 0), (2000, 0), (0, 0))


def test_a_bad_network_is_refused_even_if_nobody_moves(cli, tmp_path):
    Life().stay(HOUR).record().write_csv(tmp_path / "track.csv")
    outcome = cli("run", tmp_path / "track.csv", "--network", tmp_path / "track.csv", "--out", tmp_path / "out")
    assert (outcome.code, "not a readable OpenStreetMap file" in outcome.err) == (2, True)


def test_without_a_network_none_of_this_is_imported():
    script = (
        "import sys; from tests.engine.tracks import *; import mobsim.study.run;"
        "assert advance(None, commuter().record(), Settings()).frames[0].diary.legs;"
        "assert not {'mobsim.roads', 'osmium'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("rate", "target"), [("1 s", 0.006), ("30 s", 0.01)])
def test_route_error_on_real_drives(real_data, rate, target):
    drives = [Drive(folder) for folder in sorted((real_data / "routes").iterdir())]
    assert error(drives, Drive.run, rate)[-1] <= target


@pytest.mark.parametrize("every_s", [1, 30])
def test_a_real_drive_on_a_real_extract_is_one_unbroken_route(real_data, every_s):
    drive = pl.read_csv(real_data / "osm" / "map-issue147-drive.tsv", separator="\t")
    time_s = drive["Time (UTC)"].str.to_time("%T").cast(pl.Int64).to_numpy() / 1e9
    lat, lon = drive["Latitude"].to_numpy(), drive["Longitude"].to_numpy()
    rows = np.append(np.arange(0, drive.height - 1, every_s), drive.height - 1)
    paths = Paths(time_s[rows], to_xyz(lat[rows], lon[rows]), np.array([0, len(rows)]))
    network = load_network(real_data / "osm" / "map-issue147.osm.gz")
    (route,) = match_legs(network, paths, spans((0, len(rows) - 1, "car")), Roads())
    assert route.nodes[1:, 0].tolist() == route.nodes[:-1, 1].tolist()
    assert route.distance_m == pytest.approx(GEOD.line_length(lon, lat), rel=0.015)


def test_a_ride_along_aleksanterinkatu_in_helsinki_is_on_tram_rails(real_data):
    network = load_network(real_data / "osm" / "Helsinki.osm.pbf")
    xyz = to_xyz(np.linspace(60.1688, 60.1690, 60), np.linspace(24.9425, 24.9505, 60))
    legs = spans((0, 59, "tram"))
    train, tram, *_ = transit_shares(network, xyz, legs.first, legs.last, Roads())[0]
    assert (train, tram) == (0, 1)
    (route,) = match_legs(network, Paths(np.arange(60.0), xyz, np.array([0, 60])), legs, Roads())
    assert route.distance_m == pytest.approx(445, abs=10)
