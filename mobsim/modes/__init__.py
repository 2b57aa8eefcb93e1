"""Transport modes: paths are cut into pieces, boosted trees name them, and the pieces are joined into legs."""

from pathlib import Path

import numpy as np

from mobsim import boosting
from mobsim.compiled import Flags, Floats, Ints
from mobsim.modes.features import FEATURES, describe
from mobsim.modes.knots import Knots, Spans, thin
from mobsim.modes.pieces import cut_pieces
from mobsim.modes.sequence import CLASSES, likeliest_modes
from mobsim.paths import LegSpans, Paths
from mobsim.settings import Settings
from mobsim.vocabulary import MODES

SHIPPED_MODEL = Path(__file__).with_name("model.json")

_PLANE, _UNKNOWN = MODES.index("plane"), MODES.index("unknown")
_DISTANCE, _FLOWN = FEATURES.index("distance_m"), FEATURES.index("flown_m")
_FEWEST_STEPS = 2
# How a mode's odds change with the share of a leg that lies on its rails or routes. Maps lack many bus routes.
_SHARES = (0.3, 0.6, 0.9)
_ODDS_BY_SHARE = {"train": (0.05, 1.0, 30.0), "tram": (0.02, 1.0, 20.0), "bus": (0.3, 1.0, 2.0)}


def split_by_mode(paths: Paths, settings: Settings, model: boosting.Classifier | None = None) -> LegSpans:
    """Cut paths into legs of one mode each, by `model` or else the one that the settings select."""
    model = model or boosting.load(settings.modes.model or SHIPPED_MODEL, FEATURES, CLASSES)
    knots = thin(paths)
    spans = cut_pieces(knots)
    sparse = _too_sparse(paths, settings.modes.max_interval_s)
    # A whole ride shows more than its pieces did, so paths in which pieces were joined are judged once more.
    modes, again = np.zeros(len(spans.first), np.int64), np.ones(len(spans.first), bool)
    for _ in range(2):
        if again.any():
            modes[again] = _name(paths, knots, Spans(spans.first[again], spans.last[again]), model, settings)
        path = np.cumsum(~spans.follows) - 1
        modes[sparse[path] & (modes != _PLANE)] = _UNKNOWN
        spans, heads = spans.merged(modes)
        modes, again = modes[heads], np.isin(path[heads], np.delete(path, heads))
    return LegSpans(knots.row[spans.first], knots.row[spans.last], modes)


def _name(paths: Paths, knots: Knots, spans: Spans, model: boosting.Classifier, settings: Settings) -> Ints:
    rows = describe(knots, spans)
    odds = model.probabilities(rows)
    if settings.roads.network:
        odds *= _network_odds(paths, knots.row[spans.first], knots.row[spans.last], settings)
    odds[rows[:, _DISTANCE] < settings.modes.min_flight_m, _PLANE] = 0
    odds[rows[:, _FLOWN] >= settings.modes.min_flight_m] = np.arange(len(CLASSES)) == _PLANE
    return likeliest_modes(odds / odds.sum(axis=1, keepdims=True), rows[:, _DISTANCE], spans.follows)


def _network_odds(paths: Paths, first: Ints, last: Ints, settings: Settings) -> Floats:
    """Rails and bus routes choose among vehicles. They say nothing of walking, as pavements run beside them."""
    from mobsim.roads import TRANSIT, load_network, transit_shares

    assert settings.roads.network
    shares = transit_shares(load_network(settings.roads.network), paths.xyz, first, last, settings.roads)
    odds = np.ones((len(first), len(CLASSES)))
    for mode, share in zip(TRANSIT, shares.T, strict=True):
        odds[:, CLASSES.index(mode)] = np.nan_to_num(np.interp(share, _SHARES, _ODDS_BY_SHARE[mode]), nan=1)
    return odds


def _too_sparse(paths: Paths, max_interval_s: float) -> Flags:
    """Judged on the steps between fixes: the time of a stay's centre, at either end, is only an estimate."""
    first, last = paths.offsets[:-1] + 1, paths.offsets[1:] - 2
    long = np.flatnonzero(np.diff(paths.time_s) > max_interval_s)
    long_steps = np.searchsorted(long, last) - np.searchsorted(long, first)
    sparse: Flags = last - first - long_steps < np.maximum(long_steps, _FEWEST_STEPS)
    return sparse
