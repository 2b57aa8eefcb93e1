"""From paths to legs: modes, shapes and distances, for a whole batch at once."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from mobsim.engine.diary.labels import Labels, relabel
from mobsim.engine.diary.lists import list_column
from mobsim.engine.diary.modes import mode_columns, split_by_mode
from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.engine.diary.segment import Segments
from mobsim.engine.diary.shapes import Shapes, shapes_of
from mobsim.engine.diary.silences import JUMP, gaps_between
from mobsim.engine.diary.state import PersonState
from mobsim.model.diary import DIARY, to_wkb, to_wkb_lines
from mobsim.model.geodesy import distances_m, to_xyz
from mobsim.model.vocabulary import MAX_SPEED_MPS, MODES
from mobsim.settings import Settings
from mobsim.support.compiled import Flags, Floats


def find_legs(
    segments: Segments, people: Sequence[PersonState], labels: Labels | None, settings: Settings
) -> pl.DataFrame:
    """The columns of the diary's legs, with `week` as an index into `segments.weeks` and times in seconds.

    Args:
        segments: The weeks that were cut. A leg that is too fast for any mode becomes one of their gaps.
        people: Each week's person. Their memories of rides and ways are brought up to date.
        labels: The modes that the source gives to the batch's fixes.
        settings: The engine's settings.
    """
    weeks, (paths, row, week_of_path) = segments.weeks, segments.moves
    if not len(row):
        return pl.DataFrame(schema={**DIARY["legs"], "week": pl.Int64, "started_at": float, "finished_at": float})
    guesses = split_by_mode(paths, week_of_path, [person.rides for person in people], settings)
    point_labels, words = (labels.codes[row], labels.words) if labels else (None, MODES)
    spans = guesses.spans if point_labels is None else relabel(guesses.spans, point_labels)
    week = week_of_path[paths.path_of[spans.first]]
    shapes = shapes_of(paths, spans, week, [person.ways for person in people], settings.legs)
    legs = _measured(shapes, paths, spans, words, settings)
    started_at, finished_at = paths.time_s[spans.first], paths.time_s[spans.last]
    distance_m = legs["distance_m"].to_numpy()
    modes = mode_columns(guesses, spans, point_labels, words, distance_m, finished_at - started_at)

    # Last week's rows stand, so a step that began in it is charged to this one, as far as its mode can get.
    week_start = np.array([each.week.start for each in weeks])[week]
    is_cut = started_at < week_start
    top_mps = modes["mode"].replace_strict(MAX_SPEED_MPS, default=MAX_SPEED_MPS["unknown"]).to_numpy()
    reach_m = np.where(is_cut, 0.99 * top_mps * (finished_at - week_start), np.inf)
    legs = legs.hstack(modes).with_columns(
        pl.col("distance_m", "inferred_m").clip(upper_bound=pl.Series(reach_m)),
        week=week,
        started_at=np.maximum(started_at, week_start),
        finished_at=finished_at,
        continues=is_cut & np.array([each.bridges for each in weeks])[week],
    )
    # What no mode is fast enough for is no leg. Its positions are false, though nothing shows which.
    is_jump = (modes["mode"] == "unknown").to_numpy() & (distance_m > top_mps * (finished_at - started_at))
    if is_jump.any():
        gaps = gaps_between(week[is_jump], started_at[is_jump], finished_at[is_jump], JUMP)
        gaps["before"], gaps["after"] = paths.xyz[spans.first[is_jump]], paths.xyz[spans.last[is_jump]]
        segments.add_gaps(gaps)
    return legs.filter((finished_at > week_start) & ~is_jump)


def _measured(shapes: Shapes, paths: Paths, spans: LegSpans, words: Sequence[str], settings: Settings) -> pl.DataFrame:
    """Each leg's distance and geometry: those of its route on the road network, or else of its own shape."""
    unseen = np.flatnonzero(shapes.is_unseen)
    counts = np.diff(np.searchsorted(unseen, shapes.offsets))
    legs = pl.DataFrame(
        {
            "distance_m": shapes.distance_m,
            "inferred_m": shapes.inferred_m,
            "geometry": to_wkb_lines(shapes.degrees, shapes.offsets),
            "inferred_steps": list_column(unseen - np.repeat(shapes.offsets[:-1], counts), counts),
        }
    ).with_columns(route=pl.lit(None, DIARY["legs"]["route"]))
    if not settings.roads.network:
        return legs
    from mobsim.engine.diary.roads import load_network, match_legs

    rows = []
    for leg, route in enumerate(match_legs(load_network(settings.roads.network), paths, spans, settings.roads, words)):
        if route:
            points = slice(*shapes.offsets[leg : leg + 2])
            steps = _steps_along(route.geometry, shapes.degrees[points], shapes.is_unseen[points])
            inferred_m = max(0.0, route.distance_m - shapes.distance_m[leg] + shapes.inferred_m[leg]) * bool(steps)
            rows.append(
                (leg, route.distance_m, inferred_m, to_wkb(route.geometry), steps, route.nodes.ravel().tolist())
            )
    routed = pl.DataFrame(rows, {"leg": pl.UInt32, **legs.schema}, orient="row")
    return legs.with_row_index("leg").update(routed, "leg").drop("leg")


def _steps_along(route: Floats, shape: Floats, is_unseen: Flags) -> list[int]:
    """The steps of a route that lie between the ends of the unseen steps of its leg's shape. Both are in degrees."""
    if not is_unseen.any():
        return []
    ends = shape[np.flatnonzero(np.diff(is_unseen, prepend=False))]
    nearest = distances_m(to_xyz(*ends.T), to_xyz(*route.T)).argmin(axis=1)
    steps = {step for first, last in nearest.reshape(-1, 2).tolist() for step in range(first, max(last, first + 1))}
    return sorted(steps - {len(route) - 1})
