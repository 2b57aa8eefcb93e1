"""Transport modes: paths are cut into pieces, boosted trees name them, and the pieces are joined into legs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mobsim.engine.diary.modes.features import FEATURES, describe
from mobsim.engine.diary.modes.knots import Knots, thin
from mobsim.engine.diary.modes.memory import RideMemory, with_memory
from mobsim.engine.diary.modes.pieces import Spans, cut_pieces
from mobsim.engine.diary.modes.sequence import CLASSES, WALK, is_ride, likeliest_modes
from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.model.vocabulary import MODES
from mobsim.settings import Settings
from mobsim.support import boosting
from mobsim.support.compiled import Flags, Floats, Ints

SHIPPED_MODEL = Path(__file__).with_name("model.json")

_PLANE, _UNKNOWN = MODES.index("plane"), MODES.index("unknown")
_DISTANCE, _FLOWN = FEATURES.index("distance_m"), FEATURES.index("flown_m")
_FEWEST_STEPS = 2
_SHORTEST_REMEMBERED_M = 500.0
_LEAST_ODDS = 1e-6  # so that something is left when a mode is ruled out
# How a mode's odds change with the share of a leg that lies on its rails or routes. Maps lack many bus routes.
_SHARES = (0.3, 0.6, 0.9)
_TRANSIT_DOUBT = 0.15  # what moves like one kind of transit may well be another, if the map says so
_ODDS_BY_SHARE = {"train": (0.1, 1.0, 30.0), "tram": (0.02, 1.0, 20.0), "bus": (0.3, 1.0, 2.0)}


def selected_model(settings: Settings) -> boosting.Classifier:
    return boosting.load(settings.modes.model or SHIPPED_MODEL, FEATURES, CLASSES)


def split_by_mode(paths: Paths, week: Ints, memories: Sequence[RideMemory], settings: Settings) -> LegSpans:
    """Cut paths into legs of one mode each.

    `week` numbers each path's person-week, and `memories` has that person's memory for each, which is brought up
    to date. A person's paths come in order of time.
    """
    knots = thin(paths)
    pieces = cut_pieces(knots, week)
    sparse = _too_sparse(paths, settings.modes.max_interval_s)
    probabilities, distance_m = _judge(paths, knots, pieces, settings)
    legs, heads = pieces.merged(likeliest_modes(probabilities, distance_m, pieces))

    # A whole ride shows more than its pieces did, so journeys in which pieces were joined are judged again.
    probabilities, distance_m, path = probabilities[heads], distance_m[heads], legs.path
    if (again := legs.changed_from(pieces, heads)).any():
        probabilities[again], distance_m[again] = _judge(paths, knots, legs.take(again), settings)
    if settings.modes.memory_strength:
        rides = np.flatnonzero(is_ride(probabilities) & ~sparse[path] & (distance_m >= _SHORTEST_REMEMBERED_M))
        ends = knots.xyz[legs.first[rides]], knots.xyz[legs.last[rides]]
        whose = [memories[number] for number in week[path[rides]].tolist()]
        probabilities[rides] = with_memory(probabilities[rides], *ends, whose, settings.modes.memory_strength)

    modes = likeliest_modes(probabilities, distance_m, legs)
    modes[sparse[path] & (modes != _PLANE)] = _UNKNOWN
    legs, heads = legs.merged(modes)
    return LegSpans(knots.row[legs.first], knots.row[legs.last], modes[heads])


def _judge(paths: Paths, knots: Knots, spans: Spans, settings: Settings) -> tuple[Floats, Floats]:
    """The probability of each of `CLASSES` for each span, and its length."""
    rows = describe(knots, spans)
    odds = selected_model(settings).probabilities(rows) + _LEAST_ODDS
    if settings.roads.network:
        odds = _along_network(odds, paths, knots.row[spans.first], knots.row[spans.last], settings)
    odds[rows[:, _DISTANCE] < settings.modes.min_flight_m, _PLANE] = 0
    odds[rows[:, _FLOWN] >= settings.modes.min_flight_m] = np.arange(len(CLASSES)) == _PLANE
    return odds / odds.sum(axis=1, keepdims=True), rows[:, _DISTANCE]


def _along_network(odds: Floats, paths: Paths, first: Ints, last: Ints, settings: Settings) -> Floats:
    """Rails and bus routes choose among vehicles. They say nothing of walking, as pavements run beside them."""
    from mobsim.engine.diary.roads import TRANSIT, load_network, transit_shares

    assert settings.roads.network
    shares = transit_shares(load_network(settings.roads.network), paths.xyz, first, last, settings.roads)
    rides: Floats = odds * (np.arange(len(CLASSES)) != WALK)
    riding = rides.sum(axis=1)
    columns = [CLASSES.index(mode) for mode in TRANSIT]
    doubt = _TRANSIT_DOUBT * odds[:, columns].sum(axis=1)
    for mode, column, share in zip(TRANSIT, columns, shares.T, strict=True):
        weighed = (odds[:, column] + doubt) * np.interp(share, _SHARES, _ODDS_BY_SHARE[mode])
        rides[:, column] = np.where(np.isnan(share), odds[:, column], weighed)
    rides *= (riding / rides.sum(axis=1))[:, None]
    rides[:, WALK] = odds[:, WALK]
    return rides


def _too_sparse(paths: Paths, max_interval_s: float) -> Flags:
    """Judged on the steps between fixes: the time of a stay's centre, at either end, is only an estimate."""
    first, last = paths.offsets[:-1] + 1, paths.offsets[1:] - 2
    long = np.flatnonzero(np.diff(paths.time_s) > max_interval_s)
    long_steps = np.searchsorted(long, last) - np.searchsorted(long, first)
    sparse: Flags = last - first - long_steps < np.maximum(long_steps, _FEWEST_STEPS)
    return sparse
