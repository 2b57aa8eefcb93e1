"""Matches legs to the network."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mobsim.compiled import Floats, Ints
from mobsim.geo import to_degrees
from mobsim.paths import LegSpans, Paths
from mobsim.roads.access import PROFILES, TRANSIT
from mobsim.roads.network import Network
from mobsim.roads.pieces import OFF_NETWORK, Records
from mobsim.roads.thinning import thin
from mobsim.roads.transit import transit_shares
from mobsim.roads.viterbi import Costs, Evidence, follow, workspace
from mobsim.settings.travel import Roads
from mobsim.vocabulary import MODES

_FASTEST_RIDE_MPS = 8.0  # as the mean of a leg on foot or by bike
_BRUSH_M = 0.01  # travelling less of an edge is only touching its node
_ON_RAILS_SHARE = 0.3
_RAIL_ON_ROAD_SHARE = 0.9
_TRAVELS_LIKE = {"ebike": "bike", "ecar": "car", "subway": "train"}


class Route(NamedTuple):
    nodes: Ints  # rows of the OSM nodes from and to. A pair that two legs share belongs to the first
    distance_m: float
    geometry: Floats  # rows of latitude and longitude


def match_legs(
    network: Network, paths: Paths, legs: LegSpans, settings: Roads, modes: Sequence[str] = MODES
) -> list[Route | None]:
    """The route of each leg, or None where too little of it lies on ways that its mode may use.

    A path is matched as a whole, so its legs' routes join up wherever the mode changes.
    `legs.mode` indexes `modes`.
    """
    if not len(legs.first):
        return []
    profiles, min_share = _choose_profiles(network, paths, legs, settings, modes)
    points, rows, sparsity = thin(paths, legs, settings.spacing_m)
    leg_of = np.searchsorted(legs.last, rows)
    costs = Costs(*(float(getattr(settings, name)) for name in Costs._fields))
    evidence, work = Evidence(points, sparsity, profiles[leg_of]), workspace(network.graph)
    chains = [
        follow(network.graph, network.grid, evidence, range(*span), costs, work)
        for span in pairwise(np.searchsorted(rows, paths.offsets).tolist())
    ]
    return _cut_routes(network, np.concatenate(chains), points, leg_of, min_share)


def _choose_profiles(
    network: Network, paths: Paths, legs: LegSpans, settings: Roads, modes: Sequence[str]
) -> tuple[Ints, Floats]:
    """Whose rules each leg follows, and the share of it that must lie on the network."""
    car = PROFILES.index("car")
    like = [_TRAVELS_LIKE.get(mode, mode) for mode in modes]
    profiles = np.array([PROFILES.index(mode if mode in PROFILES else "unknown") for mode in like])[legs.mode]
    min_share = np.array([np.inf if mode == "plane" else settings.min_matched_share for mode in like])[legs.mode]

    straight_m = np.linalg.norm(paths.xyz[legs.last] - paths.xyz[legs.first], axis=1)
    motorised = straight_m > _FASTEST_RIDE_MPS * (paths.time_s[legs.last] - paths.time_s[legs.first])
    profiles[(profiles == PROFILES.index("unknown")) & motorised] = car

    # Trams and trains are easily taken for each other and for cars, so the rails that are there decide.
    by_rail = np.flatnonzero(np.isin(profiles, (PROFILES.index("tram"), PROFILES.index("train"))))
    shares = np.nan_to_num(transit_shares(network, paths.xyz, legs.first[by_rail], legs.last[by_rail], settings))
    for leg, near in zip(by_rail, shares, strict=True):
        choices = (PROFILES[profiles[leg]], "train", "tram")
        rails = next((mode for mode in choices if near[TRANSIT.index(mode)] >= _ON_RAILS_SHARE), None)
        profiles[leg] = PROFILES.index(rails) if rails else car
        if not rails:
            min_share[leg] = max(min_share[leg], _RAIL_ON_ROAD_SHARE)
    return profiles, min_share


def _cut_routes(
    network: Network, pieces: Records, points: Floats, leg_of: Ints, min_share: Floats
) -> list[Route | None]:
    graph, edge, fix = network.graph, pieces["edge"], pieces["fix"]
    leg, on, opens_path = leg_of[fix], edge != OFF_NETWORK, pieces["parent"] < 0
    edge_m = graph.length_m[edge >> 1]
    to_m = np.where(np.diff(fix, append=-1) == 0, edge_m, pieces["to_m"])
    nodes = np.column_stack((graph.tail[edge], graph.tail[edge ^ 1]))
    tail, head = graph.xyz[nodes[:, 0]], graph.xyz[nodes[:, 1]]
    start, stop = (
        np.where(on[:, None], tail + (head - tail) * (along_m / edge_m)[:, None], points[fix])
        for along_m in (pieces["from_m"], to_m)
    )
    origin = np.where(opens_path[:, None], start, np.roll(stop, 1, axis=0))
    on_m, off_m = to_m - pieces["from_m"], np.linalg.norm(start - origin, axis=1)
    leg_on_m, leg_off_m = (np.bincount(leg, metres, len(min_share)) for metres in (on_m, off_m))
    matched = (leg_on_m > _BRUSH_M) & (leg_on_m / np.maximum(leg_on_m + leg_off_m, _BRUSH_M) >= min_share)

    # An edge is listed once, however many fixes or legs lie on it.
    travelled = np.flatnonzero((on_m > _BRUSH_M) & matched[leg] | on & (edge_m <= _BRUSH_M))
    path = np.cumsum(opens_path)
    listed = travelled[(np.diff(edge[travelled], prepend=-1) != 0) | (np.diff(path[travelled], prepend=-1) != 0)]
    pairs = network.node_ids[nodes[listed]]

    opens_leg = np.diff(leg, prepend=-1) != 0
    bends = ~on | (np.diff(edge, append=-1) != 0) | np.roll(opens_leg, -1)
    drawn = np.column_stack((opens_leg, off_m > _BRUSH_M, bends))
    geometry = to_degrees(np.stack((origin, start, stop), axis=1)[drawn])
    geometry.flags.writeable = pairs.flags.writeable = False

    every_leg = np.arange(len(min_share) + 1)
    pair_at, point_at = np.searchsorted(leg[listed], every_leg), np.searchsorted(leg[np.nonzero(drawn)[0]], every_leg)
    return [
        Route(pairs[pair_at[k] : pair_at[k + 1]], distance_m, geometry[point_at[k] : point_at[k + 1]])
        if matched[k]
        else None
        for k, distance_m in enumerate((leg_on_m + leg_off_m).tolist())
    ]
