"""What a way's OpenStreetMap tags mean for each kind of traveller."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

PROFILES = ("walk", "bike", "car", "bus", "tram", "train", "unknown")
TRANSIT = ("train", "tram", "bus")
USUAL = 10  # effort is in tenths of a way's length, and 0 forbids it

_MOTOR_ONLY, _STREET, _SIDE_STREET = (0, 0, 10, 10), (10, 10, 10, 10), (10, 10, 11, 12)
# Rank on the map, and the effort on foot, by bike, by car and by bus. Bikes get pushed along footways.
_HIGHWAYS = {
    "motorway": (0, _MOTOR_ONLY),
    "trunk": (0, (12, 12, 10, 10)),
    "primary": (1, _STREET),
    "secondary": (2, _STREET),
    "tertiary": (3, _STREET),
    "unclassified": (4, _STREET),
    "road": (4, _STREET),
    "busway": (4, (0, 0, 0, 10)),
    "bus_guideway": (4, (0, 0, 0, 10)),
    "residential": (5, _SIDE_STREET),
    "living_street": (5, (10, 10, 14, 14)),
    "service": (6, (10, 11, 14, 14)),
    "track": (6, (10, 11, 16, 0)),
    "cycleway": (7, (11, 10, 0, 0)),
    "pedestrian": (7, (10, 13, 0, 0)),
    "path": (7, (10, 11, 0, 0)),
    "footway": (7, (10, 15, 0, 0)),
    "bridleway": (7, (11, 15, 0, 0)),
    "platform": (7, (10, 0, 0, 0)),
    "corridor": (7, (10, 0, 0, 0)),
    "steps": (7, (10, 0, 0, 0)),
}
# Rank on the map, and the effort by tram and by train.
_RAILWAYS = {
    "rail": (1, (0, 10)),
    "narrow_gauge": (2, (10, 10)),
    "light_rail": (3, (10, 10)),
    "subway": (3, (10, 10)),
    "monorail": (3, (10, 10)),
    "funicular": (4, (10, 10)),
    "tram": (4, (10, 0)),
}
# The keys that grant or deny access, most specific first.
_ACCESS_KEYS = {
    "walk": ("foot", "access"),
    "bike": ("bicycle", "vehicle", "access"),
    "car": ("motorcar", "motor_vehicle", "vehicle", "access"),
    "bus": ("bus", "psv", "motor_vehicle", "vehicle", "access"),
}
_ONEWAY_KEYS = {"bike": ("oneway:bicycle",), "car": (), "bus": ("oneway:bus", "oneway:psv")}
_CONTRAFLOW_KEYS = {
    "bike": ("cycleway", "cycleway:left", "cycleway:right"),
    "car": (),
    "bus": ("busway", "busway:left", "busway:right"),
}
_GRANTED = {"yes", "designated", "permissive", "official"}
_RESTRICTED = {"private", "destination", "customers", "delivery", "permit", "agricultural", "forestry", "dismount"}
_RESTRICTED_EFFORT = 16  # the person may well be the one who has the right
_AGAINST_TRAFFIC_EFFORT = 13  # on foot: of two carriageways, prefer the one that goes the same way
_NO_CAR_EFFORT = 15  # for an unknown mode

_KEYS = frozenset({"highway", "railway", "oneway", "junction", "motorroad"}).union(
    *_ACCESS_KEYS.values(), *_ONEWAY_KEYS.values(), *_CONTRAFLOW_KEYS.values()
)


class Use(NamedTuple):
    forward: tuple[int, ...]  # effort for each of PROFILES, in the order of the way's nodes
    backward: tuple[int, ...]
    transit: tuple[bool, ...]  # for each of TRANSIT
    rank: int  # 0 for the ways that a map shows first


def use_of(tags: Mapping[str, str], on_bus_route: bool) -> Use | None:
    """Who may travel a way, or None if it is no road or railway in service."""
    return _use_of(tuple(tag for tag in tags.items() if tag[0] in _KEYS), on_bus_route)


@lru_cache(maxsize=4096)
def _use_of(relevant: tuple[tuple[str, str], ...], on_bus_route: bool) -> Use | None:
    tags = {key: value.strip().lower() for key, value in relevant}
    highway = tags.get("highway", "").removesuffix("_link")
    if highway not in _HIGHWAYS and tags.get("railway") not in _RAILWAYS:
        return None
    road_rank, usual = _HIGHWAYS.get(highway, (9, (0, 0, 0, 0)))
    rail_rank, (tram, train) = _RAILWAYS.get(tags.get("railway", ""), (9, (0, 0)))
    if tags.get("motorroad") == "yes":
        usual = _MOTOR_ONLY
    efforts = {mode: _effort(tags, mode, effort) for mode, effort in zip(_ACCESS_KEYS, usual, strict=True)}
    if on_bus_route := on_bus_route and highway in _HIGHWAYS:
        efforts["bus"] = USUAL

    def heading(direction: int) -> tuple[int, ...]:
        bike, car, bus = (efforts[mode] * (_only_direction(tags, mode) != -direction) for mode in _ONEWAY_KEYS)
        walk = efforts["walk"]
        if walk and efforts["car"] and not car:
            walk = max(walk, _AGAINST_TRAFFIC_EFFORT)
        return walk, bike, car, bus, tram, train, car or (_NO_CAR_EFFORT if walk or bike or bus else 0)

    transit = (train > 0, tram > 0, on_bus_route or highway in ("busway", "bus_guideway"))
    return Use(heading(1), heading(-1), transit, min(road_rank, rail_rank))


def _effort(tags: Mapping[str, str], mode: str, usual: int) -> int:
    key = next((key for key in _ACCESS_KEYS[mode] if key in tags), None)
    if key is None:
        return usual
    if tags[key] == "no":
        return 0
    if not usual and key in ("access", "vehicle"):  # a general key does not open a footway to cars
        return 0
    if tags[key] in _RESTRICTED:
        return _RESTRICTED_EFFORT
    return USUAL if tags[key] in _GRANTED and (not usual or key == "bicycle") else usual


def _only_direction(tags: Mapping[str, str], mode: str) -> int:
    """1 along the way's nodes, -1 against them, 0 for both."""
    if any(tags.get(key, "").startswith("opposite") for key in _CONTRAFLOW_KEYS[mode]):
        return 0
    implied = tags.get("junction") in ("roundabout", "circular") or tags.get("highway") == "motorway"
    value = next((tags[key] for key in (*_ONEWAY_KEYS[mode], "oneway") if key in tags), "yes" if implied else "no")
    return {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1}.get(value, 0)
