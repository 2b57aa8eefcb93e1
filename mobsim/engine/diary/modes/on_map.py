"""What a map says about modes: rails, bus and ferry routes, and the stops at the ends of a ride."""

import numpy as np

from mobsim.engine.diary.modes.sequence import IS_VEHICLE, WALK
from mobsim.engine.diary.roads import TRANSIT, ends_at_stops, load_network, transit_shares
from mobsim.model.vocabulary import TOLD_MODES
from mobsim.settings.travel import Roads
from mobsim.support.compiled import Floats, Ints

# How a mode's odds change with the share of a ride that lies on its rails or routes. Maps lack many bus routes.
_SHARES = (0.3, 0.6, 0.9)
_ODDS_BY_SHARE = {"train": (0.1, 1, 30), "tram": (0.02, 1, 20), "bus": (0.3, 1, 2), "ferry": (0.02, 100, 1000)}
# And with none, one or both of its ends at a stop. In a town, most spots are near a bus stop.
_ODDS_BY_ENDS = {"train": (0.5, 1, 4), "tram": (0.5, 1, 2), "bus": (0.4, 0.8, 1.5), "ferry": (0.5, 1, 4)}
_DOUBT = 0.15  # what moves like one kind of transit may well be another, if the map says so
_FERRY_DOUBT = 0.02  # and a boat may move like anything, even a walk
_COLUMNS = [TOLD_MODES.index(mode) for mode in TRANSIT]
_FERRY = TOLD_MODES.index("ferry")


def with_map(probabilities: Floats, xyz: Floats, first: Ints, last: Ints, settings: Roads) -> Floats:
    """The odds of each mode for the stretches from row `first` to row `last` of `xyz`, given the map.

    On land the map only chooses among vehicles. It says nothing of walking, as pavements run beside rails.
    """
    assert settings.network
    network = load_network(settings.network)
    shares, ends = transit_shares(network, xyz, first, last, settings), ends_at_stops(network, xyz[first], xyz[last])
    odds = probabilities.copy()
    in_transit = probabilities[:, _COLUMNS].sum(axis=1)
    for mode, column, share, stops in zip(TRANSIT, _COLUMNS, shares.T, ends.T, strict=True):
        doubt = _FERRY_DOUBT * (share > _SHARES[0]) if column == _FERRY else _DOUBT * in_transit
        weighed = (odds[:, column] + doubt) * np.interp(share, _SHARES, _ODDS_BY_SHARE[mode])
        weighed *= np.nan_to_num(np.interp(stops, range(3), _ODDS_BY_ENDS[mode]), nan=1)
        odds[:, column] = np.where(np.isnan(share), odds[:, column], weighed)
    on_land = IS_VEHICLE & (np.arange(len(TOLD_MODES)) != _FERRY)
    odds[:, WALK] *= odds[:, on_land].sum(axis=1) / probabilities[:, on_land].sum(axis=1)
    return odds
