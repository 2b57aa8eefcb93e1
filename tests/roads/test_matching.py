from itertools import pairwise

import numpy as np
import pytest

from mobsim.engine.diary.paths import Paths
from mobsim.engine.diary.roads import match_legs, transit_shares
from mobsim.settings.travel import Roads
from tests.engine.tracks import GEOD
from tests.roads.towns import Town, along, blocks, spans

DRIVE = (50, 0), (800, 0), (800, 1000), (1600, 1000), (1600, 1750)  # 3,300 m
DRIVEN = (0, 0), *DRIVE[1:-1], (1600, 1800)


def drawn_m(route):
    return GEOD.line_length(route.geometry[:, 1], route.geometry[:, 0])


@pytest.mark.parametrize("origin", [(47.4, 8.5), (-16.8, 179.99), (78.2, 15.6)])
@pytest.mark.parametrize("every_s", [1, 5, 30])
def test_a_noisy_drive_gives_its_route_distance_and_geometry(tmp_path, origin, every_s):
    town = blocks(origin=origin)
    route = town.match(tmp_path, along(*DRIVE, step_m=7 * every_s, noise_m=5), every_s=every_s)
    assert route.nodes.tolist() == town.pairs(*DRIVEN)
    assert route.distance_m == pytest.approx(3300, abs=20)
    assert drawn_m(route) == pytest.approx(route.distance_m, abs=0.1)


def test_outliers_do_not_pull_the_route_into_other_streets(tmp_path):
    town, xy = blocks(), along(*DRIVE)
    xy[20] += (0, 200)
    xy[100:104] += (400, 0)
    xy[200] += (30_000, 0)
    route = town.match(tmp_path, xy)
    assert route.nodes.tolist() == town.pairs(*DRIVEN)
    assert route.distance_m == pytest.approx(3300, abs=1)


def test_a_scattered_walk_gains_no_distance(tmp_path):
    xy = along((0, 0), (400, 0), (400, 400), step_m=1.4, noise_m=15)
    assert blocks(400, 100).match(tmp_path, xy, "walk").distance_m == pytest.approx(800, rel=0.04)


def test_jitter_at_a_red_light_adds_nothing(tmp_path):
    town = blocks()
    waiting = np.random.default_rng(0).normal((395, 0), 6, (120, 2))
    route = town.match(tmp_path, np.vstack([along((50, 0), (390, 0)), waiting, along((400, 0), (750, 0))]))
    assert route.nodes.tolist() == town.pairs((0, 0), (800, 0))


@pytest.mark.parametrize("every_s", [1, 30])
def test_a_u_turn_between_two_nodes(tmp_path, every_s):
    town = blocks()
    route = town.match(tmp_path, along((50, 0), (950, 0), (250, 0), step_m=10 * every_s), every_s=every_s)
    assert route.nodes.tolist() == town.pairs((0, 0), (1000, 0), (200, 0))
    assert route.distance_m == pytest.approx(1600, abs=20)


@pytest.mark.parametrize("every_s", [1, 30])
def test_a_hole_is_crossed_and_counts_as_distance(tmp_path, every_s):
    town = Town().way((0, 0), (1000, 0)).way((1100, 0), (2000, 0))
    town.way((800, 0), (800, 900), (1300, 900), (1300, 0))  # a way round that was not taken
    route = town.match(tmp_path, along((50, 0), (1950, 0), step_m=13 * every_s), every_s=every_s)
    assert route.nodes.tolist() == town.pairs((0, 0), (1000, 0)) + town.pairs((1100, 0), (2000, 0))
    assert route.distance_m == pytest.approx(1900, abs=1)
    assert drawn_m(route) == pytest.approx(1900, abs=1)


@pytest.mark.parametrize("step_m", [10, 300, 1000])
@pytest.mark.parametrize("direction", [1, -1])
def test_travel_beyond_the_map_keeps_its_distance(tmp_path, step_m, direction):
    town = Town().way((0, 0), (4000, 0))
    route = town.match(tmp_path, along((0, 0), (5000, 0), step_m=step_m)[::direction], every_s=step_m / 10)
    assert route.distance_m == pytest.approx(5000, abs=1)


@pytest.mark.parametrize(
    ("corners", "step_m", "mode"),
    [
        ([(0, 5000), (2000, 5000)], 10, "car"),  # elsewhere
        ([(1500, 0), (6000, 0)], 10, "car"),  # mostly elsewhere
        ([(0, 0), (1000, 250), (2000, 250)], 1000, "car"),  # sparse, and beside the road
        ([(500, -50), (505, 60)], 1.4, "walk"),  # only crossing it
        ([(0, 0), (2000, 0)], 10, "plane"),
    ],
)
def test_legs_that_do_not_follow_the_network_are_unmatched(tmp_path, corners, step_m, mode):
    town = Town().way((0, 0), (2000, 0))
    assert town.match(tmp_path, along(*corners, step_m=step_m), mode, every_s=max(1, step_m / 10)) is None


@pytest.mark.parametrize(
    ("tags", "allowed"),
    [
        ({"highway": "residential"}, "walk bike car bus"),
        ({"oneway": "yes"}, "walk bike car bus"),
        ({"oneway": "-1"}, "walk"),
        ({"oneway": "-1", "oneway__bicycle": "no"}, "walk bike"),
        ({"oneway": "-1", "cycleway": "opposite_lane", "oneway__bus": "no"}, "walk bike bus"),
        ({"highway": "motorway_link"}, "car bus"),
        ({"motorroad": "yes"}, "car bus"),
        ({"highway": "cycleway"}, "walk bike"),
        ({"highway": "footway", "bicycle": "no", "access": "yes"}, "walk"),
        ({"highway": "steps"}, "walk"),
        ({"motor_vehicle": "no", "psv": "yes"}, "walk bike bus"),
        ({"highway": "pedestrian", "on_bus_route": True}, "walk bike bus"),
        ({"access": "private"}, "walk bike car bus"),
        ({"access": "no", "foot": "yes"}, "walk"),
        ({"highway": "construction"}, ""),
        ({"railway": "rail"}, ""),
    ],
)
def test_each_mode_keeps_to_what_it_may_use(tmp_path, tags, allowed):
    town = Town().way((0, 0), (1000, 0), **tags).way((0, 900), (100, 900))
    xy = along((50, 0), (950, 0))
    assert [mode for mode in ("walk", "bike", "car", "bus") if town.match(tmp_path, xy, mode)] == allowed.split()


@pytest.mark.parametrize("tags", [{"oneway": "yes"}, {"highway": "motorway"}, {"junction": "roundabout"}])
@pytest.mark.parametrize("mode", ["car", "ecar", "unknown"])
def test_a_drive_takes_its_own_carriageway_though_the_other_is_nearer(tmp_path, tags, mode):
    town = Town().way((0, 0), (1000, 0), **tags).way((1000, 25), (0, 25), **tags)
    assert town.match(tmp_path, along((50, 24), (950, 24)), mode).nodes.tolist() == town.pairs((0, 0), (1000, 0))


@pytest.mark.parametrize(("mode", "y"), [("car", 0), ("train", 20), ("subway", 20), ("tram", 20)])
def test_rail_modes_take_the_rails_beside_a_road(tmp_path, mode, y):
    town = Town().way((0, 0), (1000, 0)).way((0, 20), (1000, 20), railway="rail")
    assert town.match(tmp_path, along((50, 8), (950, 8)), mode).nodes.tolist() == town.pairs((0, y), (1000, y))


def test_a_drive_cut_into_wrong_modes_neither_loses_nor_repeats_a_pair(tmp_path):
    town = blocks()
    cuts = [0, 42, 43, 90, 150, 200, 270, 330]
    legs = spans(*zip(cuts, cuts[1:], ["car", "walk", "train", "bike", "unknown", "tram", "bus"], strict=False))
    routes = match_legs(town.load(tmp_path), town.path(along(*DRIVE)), legs, Roads())
    assert np.vstack([route.nodes for route in routes]).tolist() == town.pairs(*DRIVEN)
    assert [route.distance_m for route in routes] == pytest.approx(np.diff(cuts) * 10, abs=1)


def test_a_path_is_matched_alike_alone_and_in_a_batch(tmp_path):
    town = blocks()
    network = town.load(tmp_path)
    parts = [town.path(along(*DRIVE, step_m=step_m, noise_m=12, seed=step_m), step_m / 10) for step_m in (10, 50, 300)]
    offsets = np.cumsum([0, *(len(part.xyz) for part in parts)])
    batch = Paths(np.concatenate([part.time_s for part in parts]), np.vstack([part.xyz for part in parts]), offsets)
    legs = spans(*((start, end - 1, "car") for start, end in pairwise(offsets)))
    for part, together in zip(parts, match_legs(network, batch, legs, Roads()), strict=True):
        (alone,) = match_legs(network, part, spans((0, len(part.xyz) - 1, "car")), Roads())
        np.testing.assert_equal(tuple(together), tuple(alone))


def test_a_drive_longer_than_the_search_memory(tmp_path):
    town = blocks(400, 100)
    laps = [(0, 0), *[(400, 0), (400, 400), (0, 400), (0, 0)] * 1500]
    route = town.match(tmp_path, along(*laps, step_m=20), every_s=2)
    assert route.nodes.tolist() == town.pairs(*laps)


def test_shares_near_rails_and_bus_routes(tmp_path):
    town = Town().way((0, 0), (3000, 0)).way((0, 20), (1000, 20), railway="rail")
    town.way((0, -10), (3000, -10), on_bus_route=True)
    xyz = town.path(np.vstack([along((0, 0), (3000, 0)), along((0, 9000), (500, 9000))])).xyz
    shares = transit_shares(town.load(tmp_path), xyz, np.array([0, 150, 301]), np.array([200, 300, 351]), Roads())
    # The file has no tram rails or ferries at all, and the last leg lies outside it.
    np.testing.assert_allclose(shares, [[0.5, np.nan, 1, np.nan], [0, np.nan, 1, np.nan], [np.nan] * 4], atol=0.02)
