"""What a way's OpenStreetMap tags mean for each kind of traveller."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

PROFILES = ("walk", "bike", "car", "bus", "tram", "train", "ferry", "unknown")
TRANSIT = ("train", "tram", "bus", "ferry")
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
# The keys that make a way one-way, most specific first.
_ONEWAY_KEYS = {
    mode: (*(f"oneway:{key}" for key in keys if key != "access"), "oneway")
    for mode, keys in _ACCESS_KEYS.items()
    if mode != "walk"
}
# A mode's own lanes, which may run against the traffic.
_LANE_KEYS = {
    mode: tuple(f"{lane}{side}" for side in ("", ":left", ":right", ":both"))
    for mode, lane in (("bike", "cycleway"), ("bus", "busway"))
}
_DIRECTIONS = {1: "forward", -1: "backward"}
_ONEWAY_VALUES = {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1, "no": 0}
_GRANTED = {"yes", "designated", "permissive", "official"}
_RESTRICTED = {"private", "destination", "customers", "delivery", "permit", "agricultural", "forestry", "dismount"}
_RESTRICTED_EFFORT = 16  # the person may well be the one who has the right
_AGAINST_TRAFFIC_EFFORT = 13  # on foot: of two carriageways, prefer the one that goes the same way
_NO_CAR_EFFORT = 15  # for an unknown mode
_FERRY_RANK, _CARRIED_EFFORT = 4, 14

_KEYS = frozenset({"highway", "railway", "route", "junction", "motorroad"}).union(
    *_ONEWAY_KEYS.values(),
    (key + suffix for keys in _ACCESS_KEYS.values() for key in keys for suffix in ("", ":forward", ":backward")),
    (key + suffix for keys in _LANE_KEYS.values() for key in keys for suffix in ("", ":oneway")),
)

# The tags of the nodes at which each of TRANSIT calls.
STOP_TAGS = {
    ("railway", "station"): "train",
    ("railway", "halt"): "train",
    ("railway", "subway_entrance"): "train",
    ("railway", "tram_stop"): "tram",
    ("highway", "bus_stop"): "bus",
    ("amenity", "ferry_terminal"): "ferry",
}


class WayAccess(NamedTuple):
    """Who may travel a way."""

    forward: tuple[int, ...]  # effort for each of PROFILES, in the order of the way's nodes
    backward: tuple[int, ...]
    transit: tuple[bool, ...]  # for each of TRANSIT
    rank: int  # 0 for the ways that a map shows first


def access_of(tags: Mapping[str, str], on_route_of: str | None) -> WayAccess | None:
    """Who may travel a way, or None if it is no road, railway or ferry route in service.

    Args:
        tags: The way's tags.
        on_route_of: `bus` or `ferry`, if a route of that kind runs along the way.
    """
    return _access_of(tuple((key, value) for key, value in tags.items() if key in _KEYS), on_route_of)


def turn_rules(tags: Mapping[str, str]) -> Iterator[tuple[int, bool]]:
    """For each of PROFILES that a turn restriction binds: its index, and whether the turn is the only one allowed."""
    exempt = {word.strip() for word in tags.get("except", "").split(";")}
    for mode in _ONEWAY_KEYS:
        keys = (*(f"restriction:{key}" for key in _ACCESS_KEYS[mode]), "restriction")
        rule = next((tags[key] for key in keys if key in tags), "")
        if rule.startswith(("no_", "only_")) and not rule.endswith("_on_red") and exempt.isdisjoint(_ACCESS_KEYS[mode]):
            yield PROFILES.index(mode), rule.startswith("only_")


@lru_cache(maxsize=4096)
def _access_of(relevant: tuple[tuple[str, str], ...], on_route_of: str | None) -> WayAccess | None:
    tags = {key: value.strip().lower() for key, value in relevant}
    highway = tags.get("highway", "").removesuffix("_link")
    if highway not in _HIGHWAYS and tags.get("railway") not in _RAILWAYS:
        return _ferry_access(tags) if "ferry" in (tags.get("route"), on_route_of) else None
    road_rank, usual = _HIGHWAYS.get(highway, (9, (0, 0, 0, 0)))
    rail_rank, (tram, train) = _RAILWAYS.get(tags.get("railway", ""), (9, (0, 0)))
    if tags.get("motorroad") == "yes":
        usual = _MOTOR_ONLY
    on_bus_route = on_route_of == "bus" and highway in _HIGHWAYS

    def heading(direction: int) -> tuple[int, ...]:
        efforts = {mode: _effort(tags, mode, direction, each) for mode, each in zip(_ACCESS_KEYS, usual, strict=True)}
        if on_bus_route:
            efforts["bus"] = USUAL
        bike, car, bus = (efforts[mode] * _may_head(tags, mode, direction) for mode in _ONEWAY_KEYS)
        walk = efforts["walk"]
        if walk and efforts["car"] and not car:
            walk = max(walk, _AGAINST_TRAFFIC_EFFORT)
        return walk, bike, car, bus, tram, train, 0, car or (_NO_CAR_EFFORT if walk or bike or bus else 0)

    transit = (train > 0, tram > 0, on_bus_route or highway in ("busway", "bus_guideway"), False)
    return WayAccess(heading(1), heading(-1), transit, min(road_rank, rail_rank))


def _ferry_access(tags: Mapping[str, str]) -> WayAccess:
    """A short crossing may lie within a leg of another mode, so whoever the ferry carries may take it."""
    walk, bike, car, bus = (_effort(tags, mode, 1, _CARRIED_EFFORT) for mode in _ACCESS_KEYS)
    efforts = (walk, bike, car, bus, 0, 0, USUAL, _CARRIED_EFFORT)
    return WayAccess(efforts, efforts, tuple(mode == "ferry" for mode in TRANSIT), _FERRY_RANK)


def _effort(tags: Mapping[str, str], mode: str, direction: int, usual: int) -> int:
    """By the most specific access tag: `motor_vehicle:backward` comes before `motor_vehicle`, and after `bus`."""
    for key in _ACCESS_KEYS[mode]:
        value = tags.get(f"{key}:{_DIRECTIONS[direction]}", tags.get(key))
        if value is None:
            continue
        if value == "no" or (not usual and key in ("access", "vehicle")):  # which open no footway to cars
            return 0
        if value in _RESTRICTED:
            return _RESTRICTED_EFFORT
        return USUAL if value in _GRANTED and (not usual or key == "bicycle") else usual
    return usual


def _may_head(tags: Mapping[str, str], mode: str, direction: int) -> bool:
    """Whether one-way rules let a mode go along the way's nodes (1) or against them (-1)."""
    for lane in _LANE_KEYS.get(mode, ()):
        kind, lane_direction = tags.get(lane, ""), _ONEWAY_VALUES.get(tags.get(f"{lane}:oneway", ""))
        if kind.startswith("opposite") or (kind not in ("no", "separate") and lane_direction in (0, direction)):
            return True
    own_keys = (key for key in _ACCESS_KEYS[mode] if key in ("bicycle", "bus", "psv"))
    if any(tags.get(f"{key}:{_DIRECTIONS[direction]}") in _GRANTED for key in own_keys):
        return True
    implied = tags.get("junction") in ("roundabout", "circular") or tags.get("highway") == "motorway"
    value = next((tags[key] for key in _ONEWAY_KEYS[mode] if key in tags), "yes" if implied else "no")
    return _ONEWAY_VALUES.get(value, 0) != -direction
