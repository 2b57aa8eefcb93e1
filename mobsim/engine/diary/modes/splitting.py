"""From paths to legs of one mode each."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.modes.features import FEATURES, as_matrix, features_of
from mobsim.engine.diary.modes.knots import Knots, knots_of
from mobsim.engine.diary.modes.memory import RideMemory, with_memory
from mobsim.engine.diary.modes.pieces import KnotSpans, cut_pieces, sparse_paths
from mobsim.engine.diary.modes.sequence import WALK, decide_together
from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.model.vocabulary import MAX_SPEED_MPS, MODES, TOLD_MODES
from mobsim.settings import Settings
from mobsim.support import boosting
from mobsim.support.compiled import Flags, Floats, Ints

SHIPPED_MODEL = Path(__file__).with_name("model.json")
LIMITS_MPS = np.array([MAX_SPEED_MPS[mode] for mode in TOLD_MODES])
PLANE = TOLD_MODES.index("plane")

# What sparse fixes can tell, and for each the modes that it stands for.
COARSE = np.array([MODES.index(mode) for mode in ("walk", "bike", "motorised", "plane")])
_COARSE_OF = [MODES.index(mode if MODES.index(mode) in COARSE else "motorised") for mode in TOLD_MODES]
OUTLINE_ROUNDS = 10  # the model's first rounds know only the `OUTLINE`, and they alone judge sparse spans
_LEAST_TOLD = 0.5  # with no coarse mode as likely as this, the mode is unknown
_SHORTEST_REMEMBERED_M = 500.0
_SHORTEST_SEEN_FLIGHT_M = 10_000.0
# How much commoner a mode is in life than among the training trips, which have many ferries and buses to learn from.
_PRIOR_ODDS = np.array([{"bike": 1.2, "tram": 1.5, "ferry": 0.1}.get(mode, 1.0) for mode in TOLD_MODES])
_LEAST_ODDS = 1e-6  # so that something is left when a mode is ruled out

# What settled a leg's mode.
BY_MOVEMENT, BY_MAP, BY_MEMORY, BY_JOURNEY = range(4)


class Guesses(NamedTuple):
    """Legs with their modes, and what `mode_columns` needs to explain them. One row for each leg."""

    spans: LegSpans
    probabilities: Floats  # of each of `TOLD_MODES`
    is_sparse: Flags
    settled_by: Ints
    top_speed_mps: Floats
    halts: Floats
    unseen_share: Floats  # of the distance


class _Classified(NamedTuple):
    """Spans, each judged on its own."""

    probabilities: Floats
    by_movement: Ints  # the likeliest mode, before the map is asked
    distance_m: Floats
    top_speed_mps: Floats
    halts: Floats
    unseen_share: Floats


def selected_model(settings: Settings) -> boosting.Classifier:
    """The classifier that `modes.model` names, or the shipped one."""
    return boosting.load(settings.modes.model or SHIPPED_MODEL, FEATURES, TOLD_MODES)


def split_by_mode(paths: Paths, week: Ints, memories: Sequence[RideMemory], settings: Settings) -> Guesses:
    """Cut paths into legs of one mode each.

    Args:
        paths: At least one. A person's paths come together, in order of time.
        week: Numbers each path's person-week.
        memories: For each person-week, that person's memory, which is brought up to date.
        settings: The engine's settings.
    """
    knots = knots_of(paths)
    pieces = cut_pieces(knots, week, sparse_paths(paths, settings.modes.max_interval_s))
    judged = _classify(paths, knots, pieces, settings)
    modes, _ = decide_together(judged.probabilities, judged.distance_m, pieces)
    legs, heads = pieces.merged(modes)

    # A whole ride shows more than its pieces did, so journeys in which pieces were joined are judged again.
    judged = _Classified._make(column.take(heads, axis=0) for column in judged)
    if (again := legs.changed_from(pieces, heads)).any():
        for column, values in zip(judged, _classify(paths, knots, legs.take(again), settings), strict=True):
            column[again] = values

    alone, remembered = judged.probabilities, judged.probabilities.copy()
    rides = np.flatnonzero((alone[:, WALK] < 0.5) & (judged.distance_m >= _SHORTEST_REMEMBERED_M))
    if settings.modes.memory_strength:
        ends = knots.at(legs.first[rides]), knots.at(legs.last[rides])
        whose = [memories[number] for number in week[legs.path[rides]].tolist()]
        remembered[rides] = with_memory(alone[rides], *ends, whose, settings.modes.memory_strength)

    modes, together = decide_together(remembered, judged.distance_m, legs)
    steps = [modes == judged.by_movement, modes == alone.argmax(axis=1), modes == remembered.argmax(axis=1)]
    settled_by = np.select(steps, [BY_MOVEMENT, BY_MAP, BY_MEMORY], BY_JOURNEY)
    modes = np.where(legs.is_sparse, coarse_modes(together)[0], modes)
    legs, heads = legs.merged(modes)

    def mean_by_distance(values: Floats) -> Floats:
        metres = judged.distance_m + 1
        mean: Floats = (np.add.reduceat(values.T * metres, heads, axis=-1) / np.add.reduceat(metres, heads)).T
        return mean

    return Guesses(
        LegSpans(knots.row[legs.first], knots.row[legs.last], modes[heads]),
        mean_by_distance(together),
        legs.is_sparse,
        np.minimum.reduceat(settled_by, heads),
        np.maximum.reduceat(judged.top_speed_mps, heads),
        np.add.reduceat(judged.halts, heads),
        mean_by_distance(judged.unseen_share),
    )


def coarse_modes(probabilities: Floats) -> tuple[Ints, Floats]:
    """For legs with sparse fixes: the mode that can be told, in `MODES`, and its probability."""
    coarse = np.array([sum(probabilities.T[mode == _COARSE_OF]) for mode in COARSE])
    best = coarse.max(axis=0)
    return np.where(best >= _LEAST_TOLD, COARSE[coarse.argmax(axis=0)], MODES.index("unknown")), best


def _classify(paths: Paths, knots: Knots, spans: KnotSpans, settings: Settings) -> _Classified:
    features = features_of(knots, spans)
    model, odds = selected_model(settings), np.empty((len(spans.first), len(TOLD_MODES)))
    sparse, dense = np.flatnonzero(spans.is_sparse), np.flatnonzero(~spans.is_sparse)
    odds[sparse] = model.probabilities(as_matrix(features, sparse, model.features_used(OUTLINE_ROUNDS)), OUTLINE_ROUNDS)
    odds[dense] = model.probabilities(as_matrix(features, dense))
    odds = odds * _PRIOR_ODDS + _LEAST_ODDS
    is_seen_slower = (features["flown_m"] == 0) & (features["silent_distance"] < 0.5)
    odds[is_seen_slower | (features["distance_m"] < settings.modes.min_flight_m), PLANE] = 0
    # Part of a flight may be shorter, if fix after fix shows a speed that nothing else reaches.
    is_flown = (features["inner_speed"] > MAX_SPEED_MPS["train"]) & (features["flown_m"] >= _SHORTEST_SEEN_FLIGHT_M)
    is_flown = (is_flown & (features["inner_steps"] >= 3)) | (features["flown_m"] >= settings.modes.min_flight_m)
    odds[is_flown] = np.where(np.arange(len(TOLD_MODES)) == PLANE, 1, 1e-12)
    by_movement = odds.argmax(axis=1)
    if settings.roads.network:
        from mobsim.engine.diary.modes.on_map import with_map  # loads osmium

        odds = with_map(odds, paths.xyz, knots.row[spans.first], knots.row[spans.last], settings.roads)
    facts = (np.nan_to_num(features[name]) for name in ("distance_m", "speed_28s_q90", "halts", "silent_distance"))
    return _Classified(odds / odds.sum(axis=1, keepdims=True), by_movement, *facts)
