"""From paths to legs: modes, shapes and distances, for a whole batch at once."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.labels import Labels, relabel
from mobsim.engine.diary.modes import mode_columns, split_by_mode
from mobsim.engine.diary.modes.memory import RideMemory
from mobsim.engine.diary.moves import Moves, joined
from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.engine.diary.shapes import simplify
from mobsim.model.vocabulary import MODES
from mobsim.settings import Settings
from mobsim.support.compiled import Floats, Ints


class FoundLeg(NamedTuple):
    started_at: float
    finished_at: float
    mode: str
    distance_m: float
    geometry: Floats
    route: Ints | None = None
    told: tuple[object, ...] = ()  # the rest of its row of `mode_columns`


def find_legs(
    weeks: Sequence[Moves], memories: Sequence[RideMemory], labels: Labels | None, settings: Settings
) -> list[list[FoundLeg]]:
    """The legs of each week's moves. `memories` has that of each week's person, and is brought up to date."""
    if not any(len(week.row) for week in weeks):
        return [[] for _ in weeks]
    paths, row, week = joined(weeks)
    guesses = split_by_mode(paths, week, memories, settings)
    point_labels = labels.codes[row] if labels else None
    spans = guesses.spans if point_labels is None else relabel(guesses.spans, point_labels)
    modes = labels.words if labels else MODES
    shapes = simplify(paths, spans, settings.legs)
    offsets = shapes.offsets.tolist()
    legs = list(
        map(
            FoundLeg,
            paths.time_s[spans.first].tolist(),
            paths.time_s[spans.last].tolist(),
            [modes[code] for code in spans.mode.tolist()],
            shapes.distance_m.tolist(),
            [shapes.degrees[start:end] for start, end in pairwise(offsets)],
        )
    )
    if settings.roads.network:
        legs = _on_roads(legs, paths, spans, modes, settings)
    distance_m, duration_s = np.array([(leg.distance_m, leg.finished_at - leg.started_at) for leg in legs]).T
    told = mode_columns(guesses, spans, point_labels, modes, distance_m, duration_s).rows()
    legs = [leg._replace(mode=row[0], told=row[1:]) for leg, row in zip(legs, told, strict=True)]
    cuts = np.searchsorted(spans.first, np.cumsum([0, *(len(week.row) for week in weeks)])).tolist()
    return [legs[start:end] for start, end in pairwise(cuts)]


def _on_roads(
    legs: list[FoundLeg], paths: Paths, spans: LegSpans, modes: Sequence[str], settings: Settings
) -> list[FoundLeg]:
    from mobsim.engine.diary.roads import load_network, match_legs

    assert settings.roads.network
    routes = match_legs(load_network(settings.roads.network), paths, spans, settings.roads, modes)
    return [
        leg._replace(distance_m=route.distance_m, geometry=route.geometry, route=route.nodes) if route else leg
        for leg, route in zip(legs, routes, strict=True)
    ]
