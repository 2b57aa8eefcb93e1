"""Matches legs to the network."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.engine.diary.roads.access import PROFILES, TRANSIT
from mobsim.engine.diary.roads.network import Network
from mobsim.engine.diary.roads.routes import Route, cut_routes
from mobsim.engine.diary.roads.thinning import observations_of
from mobsim.engine.diary.roads.transit import transit_shares
from mobsim.engine.diary.roads.viterbi import Costs, FixEvidence, best_route, workspace
from mobsim.model.vocabulary import MODES, TRAVELS_LIKE
from mobsim.settings.travel import Roads
from mobsim.support.compiled import Floats, Ints

_FASTEST_RIDE_MPS = 8.0  # as the mean of a leg on foot or by bike
_ON_RAILS_SHARE = 0.3
_RAIL_ON_ROAD_SHARE = 0.75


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
    points, rows, sparsity = observations_of(paths, legs, settings.spacing_m)
    leg_of = np.searchsorted(legs.last, rows)
    costs = Costs(*(float(getattr(settings, name)) for name in Costs._fields))
    evidence, work = FixEvidence(points, sparsity, profiles[leg_of]), workspace(network.graph)
    chains = [
        best_route(network.graph, network.grid, evidence, range(*span), costs, work)
        for span in pairwise(np.searchsorted(rows, paths.offsets).tolist())
    ]
    return cut_routes(network, np.concatenate(chains), points, leg_of, min_share, settings.radius_m)


def _choose_profiles(
    network: Network, paths: Paths, legs: LegSpans, settings: Roads, modes: Sequence[str]
) -> tuple[Ints, Floats]:
    """Whose rules each leg follows, and the share of it that must lie on the network."""
    car = PROFILES.index("car")
    like = ["car" if mode == "motorised" else TRAVELS_LIKE.get(mode, mode) for mode in modes]
    profiles = np.array([PROFILES.index(mode if mode in PROFILES else "unknown") for mode in like])[legs.mode]
    min_share = np.array([np.inf if mode == "plane" else settings.min_matched_share for mode in like])[legs.mode]

    straight_m = paths.apart_m(legs.first, legs.last)
    motorised = straight_m > _FASTEST_RIDE_MPS * (paths.time_s[legs.last] - paths.time_s[legs.first])
    profiles[(profiles == PROFILES.index("unknown")) & motorised] = car

    # Trams and trains are easily taken for each other and for cars, so the rails that are there decide.
    for leg in np.flatnonzero((profiles == PROFILES.index("tram")) | (profiles == PROFILES.index("train"))):
        (near,) = transit_shares(network, paths.xyz, legs.first[[leg]], legs.last[[leg]], settings)
        choices = (PROFILES[profiles[leg]], "train", "tram")
        rails = next((mode for mode in choices if near[TRANSIT.index(mode)] >= _ON_RAILS_SHARE), None)
        profiles[leg] = PROFILES.index(rails) if rails else car
        if not rails:
            min_share[leg] = max(min_share[leg], _RAIL_ON_ROAD_SHARE)
    return profiles, min_share
