"""Rules of the road that tags and relations give, and routes across silences."""

import numpy as np
import pytest

from mobsim.engine.diary.roads import ends_at_stops
from tests.roads.towns import Town, along, blocks

DIRECT = (0, 0), (400, 0), (400, 400)
AROUND = (0, 0), (500, 0), (500, 100), (400, 100), (400, 400)


def junction(**tags):
    """A left turn, and a way round the block beyond it."""
    town = Town().way((0, 0), (400, 0)).way((400, 0), (400, 400)).way(*AROUND[1:-1]).way((400, 0), (500, 0))
    return town.restriction(1, (400, 0), 4 if "only" in str(tags) else 2, **tags)


@pytest.mark.parametrize(
    ("tags", "mode", "way"),
    [
        ({"restriction": "no_left_turn"}, "car", AROUND),
        ({"restriction": "only_straight_on"}, "car", AROUND),
        ({"restriction": "no_left_turn"}, "bus", AROUND),
        ({"restriction": "no_left_turn"}, "walk", DIRECT),
        ({"restriction": "no_left_turn", "except": "bicycle; psv"}, "bus", DIRECT),
        ({"restriction": "no_left_turn", "except": "bicycle; psv"}, "car", AROUND),
        ({"restriction__motorcar": "no_left_turn"}, "bike", DIRECT),
        ({"restriction__hgv": "no_left_turn"}, "car", DIRECT),
        ({"restriction": "no_right_turn_on_red"}, "car", DIRECT),
    ],
)
def test_a_route_between_two_fixes_obeys_turn_restrictions(tmp_path, tags, mode, way):
    town = junction(**tags)
    route = town.match(tmp_path, np.array([(10, 0), (400, 390)]), mode, every_s=200)
    assert route.nodes.tolist() == town.pairs(*way)


def test_fixes_that_show_a_banned_turn_are_followed(tmp_path):
    town = junction(restriction="no_left_turn")
    assert town.match(tmp_path, along(*DIRECT)).nodes.tolist() == town.pairs(*DIRECT)


@pytest.mark.parametrize(
    ("tags", "against"),
    [
        ({"oneway": "yes"}, ""),
        ({"oneway": "yes", "cycleway__left": "lane", "cycleway__left__oneway": "-1"}, "bike"),
        ({"oneway": "yes", "cycleway__right": "track", "cycleway__right__oneway": "no"}, "bike"),
        ({"oneway": "yes", "cycleway__left": "lane", "cycleway__left__oneway": "yes"}, ""),
        ({"oneway": "yes", "cycleway__left": "separate", "cycleway__left__oneway": "-1"}, ""),
        ({"oneway": "yes", "bicycle__backward": "yes"}, "bike"),
        ({"oneway__motor_vehicle": "yes"}, "bike"),
        ({"oneway__motor_vehicle": "-1"}, "bike car bus"),
        ({"motor_vehicle__backward": "no"}, "bike"),
        ({"motor_vehicle__backward": "no", "psv": "yes"}, "bike bus"),
        ({"motor_vehicle__forward": "no"}, "bike car bus"),
    ],
)
def test_who_may_go_against_the_direction_of_a_way(tmp_path, tags, against):
    town = Town().way((0, 0), (600, 0), **tags)
    allowed = [mode for mode in ("bike", "car", "bus") if town.match(tmp_path, along((600, 0), (0, 0)), mode)]
    assert allowed == against.split()


def test_a_route_is_found_across_a_silence_of_many_kilometres(tmp_path):
    drive = (0, 0), (8000, 0), (8000, 6000)
    town = blocks(1000).way((1000, 0), *drive[1:])
    route = town.match(tmp_path, np.array([(0, 0), (8000, 6000)]), every_s=900)
    assert route.nodes.tolist() == town.pairs(*drive)
    assert route.distance_m == pytest.approx(14_000, rel=0.001)


def test_a_ferry_keeps_to_its_route_and_carries_a_car(tmp_path):
    town = Town().way((0, 0), (500, 0)).way((500, 0), (1500, 0), route="ferry").way((1500, 0), (2000, 0))
    assert town.match(tmp_path, along((500, 0), (1500, 0)), "ferry").nodes.tolist() == town.pairs((500, 0), (1500, 0))
    assert town.match(tmp_path, along((0, 0), (2000, 0))).nodes.tolist() == town.pairs((0, 0), (2000, 0))


def test_ends_at_stops_are_counted_by_kind(tmp_path):
    town = Town().way((0, 0), (3000, 0)).stop(0, 20, highway="bus_stop").stop(30, -20, highway="bus_stop")
    town.stop(3000, 20, highway="bus_stop").stop(2800, 0, railway="station")
    xyz = town.path(np.array([(0, 0), (1500, 0), (3000, 0)])).xyz
    counts = ends_at_stops(town.load(tmp_path), xyz[[0, 0]], xyz[[2, 1]])
    np.testing.assert_equal(counts, [[1, np.nan, 2, np.nan], [0, np.nan, 1, np.nan]])
