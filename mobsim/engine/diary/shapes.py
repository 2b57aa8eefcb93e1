"""The shape and length of legs, with the GPS noise taken out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mobsim.engine.diary.detours import UNSEEN_S, detours_m
from mobsim.engine.diary.paths import LegSpans, Paths
from mobsim.engine.diary.ways import KnownWays, recall_ways
from mobsim.model.geodesy import geodesic_m, to_degrees
from mobsim.settings.engine import Legs
from mobsim.support.compiled import Flags, Floats, Ints, inlined, kernel
from mobsim.support.scans import group_points

_JITTER_LAG_S = 9.0
_JITTER_BINS, _BIN_M = 64, 0.25


class Shapes(NamedTuple):
    """Leg `k` has the points `degrees[offsets[k]:offsets[k + 1]]`."""

    degrees: Floats
    is_unseen: Flags  # the way from this point to the next
    offsets: Ints
    distance_m: Floats
    inferred_m: Floats


def shapes_of(paths: Paths, legs: LegSpans, week: Ints, known: Sequence[KnownWays], settings: Legs) -> Shapes:
    """What was seen of each leg with the noise taken out, and the best estimate of what was not.

    Args:
        paths: Of many person-weeks.
        legs: The paths' legs.
        week: The number of each leg's person-week.
        known: For each person-week, that person's earlier ways. They are brought up to date.
        settings: What bends are noise.
    """
    rows, straight_m, detour_m = detours_m(paths)
    step_s = paths.step_s[rows]
    is_unseen = step_s > UNSEEN_S
    unseen = rows[is_unseen]

    # An unseen step is a piece of its own, so that its ends stay where they are.
    starts = np.zeros(len(paths.time_s), bool)
    starts[legs.first] = starts[unseen] = starts[unseen + 1] = True
    starts[paths.offsets[1:] - 1] = False
    first = np.flatnonzero(starts)
    leg = np.searchsorted(legs.first, first, "right") - 1
    last = np.minimum(np.append(first[1:], len(starts)), legs.last[leg])
    xyz, offsets, length_m = _simplified(paths, first, last, settings)
    piece, is_seen = np.repeat(np.arange(len(first)), np.diff(offsets)), np.ones(len(first), bool)
    unseen_piece = np.searchsorted(first, unseen)
    is_seen[unseen_piece] = False
    length_m[unseen_piece] = (straight_m + detour_m)[is_unseen]
    hidden_m = np.bincount(np.searchsorted(first, rows, "right") - 1, detour_m * ~is_unseen, len(first))

    # A way is a run of seen pieces. Those of a logger that reports in bursts are too short to be of use.
    way = np.cumsum((first != np.roll(last, 1)) | ~is_seen | ~np.roll(is_seen, 1))
    is_way = (np.bincount(way, (paths.time_s[last] - paths.time_s[first]) * is_seen)[way] > UNSEEN_S)[piece]
    seen = KnownWays(xyz[is_way], np.diff(way[piece[is_way]], append=-1) == 0)
    ends = np.stack([paths.at(unseen), paths.at(unseen + 1)], axis=1)
    recalled = recall_ways(seen, week[leg[piece[is_way]]], ends, step_s[is_unseen], week[leg[unseen_piece]], known)
    if ways := list(recalled):
        steps, corners, ways_m = zip(*ways, strict=True)
        filled = unseen_piece.take(steps).repeat([len(own) for own in corners])
        xyz = np.insert(xyz, offsets[filled] + 1, np.concatenate(corners), axis=0)
        piece = np.insert(piece, offsets[filled] + 1, filled)
        length_m[unseen_piece.take(steps)] = ways_m

    # Pieces of one leg share a point.
    ends_piece, ends_leg = np.diff(piece, append=-1) != 0, np.diff(leg[piece], append=-1) != 0
    is_drawn = ends_leg | ~ends_piece
    return Shapes(
        to_degrees(xyz.T.compress(is_drawn, axis=1).T),
        (~is_seen[piece] & ~ends_piece)[is_drawn],
        np.append(0, np.flatnonzero(ends_leg[is_drawn]) + 1),
        np.bincount(leg, length_m + hidden_m).astype(float),
        np.bincount(leg, length_m * ~is_seen + hidden_m).astype(float),
    )


def _simplified(paths: Paths, first: Ints, last: Ints, settings: Legs) -> tuple[Floats, Ints, Floats]:
    """Average each piece over short stretches, then drop the bends that noise can explain (Douglas-Peucker).

    Returns the points, where each piece's begin, and each piece's length.
    """
    tolerance_m = _jitter_m(paths, first, last) * settings.tolerance_jitter_ratio
    tolerance_m = tolerance_m.clip(settings.min_tolerance_m, settings.max_tolerance_m)
    means = group_points(paths.time_s, paths.axes, first, last, least_m=1.5 * tolerance_m, ends_alone=True)
    is_kept = np.zeros(len(means.time_s), bool)
    is_kept[means.offsets[:-1]] = is_kept[means.offsets[1:] - 1] = True
    _keep_bends(is_kept, np.repeat(np.square(tolerance_m), np.diff(means.offsets)), *means.axes)

    kept = np.flatnonzero(is_kept)
    offsets = np.searchsorted(kept, means.offsets)
    onward = np.roll(kept, -1)
    onward[offsets[1:] - 1] = kept[offsets[1:] - 1]
    xyz, next_xyz = (means.axes.take(rows, axis=1).T for rows in (kept, onward))
    return xyz, offsets, np.add.reduceat(geodesic_m(xyz, next_xyz), offsets[:-1])


def _jitter_m(paths: Paths, first: Ints, last: Ints) -> Floats:
    """Per piece, the median distance of a fix from the line between its neighbours. Corners hardly move a median."""
    jitter_m, has_middle = np.full(len(first), _BIN_M / 2), np.flatnonzero(last - first > 1)
    rows, _, _, offsets = group_points(paths.time_s, paths.axes, first[has_middle], last[has_middle], _JITTER_LAG_S)
    axes = paths.axes.take(rows, axis=1)
    off_m2 = _off_line_m2(*(axes[:, 1:-1] - axes[:, :-2]), *(axes[:, 2:] - axes[:, :-2]))
    bins = np.minimum(np.sqrt(np.abs(off_m2)) / _BIN_M, _JITTER_BINS - 1).astype(np.int64)
    piece = np.repeat(np.arange(len(has_middle)), np.diff(offsets))
    counts = np.bincount(piece[2:] * _JITTER_BINS + bins, piece[2:] == piece[:-2], len(has_middle) * _JITTER_BINS)
    below = counts.reshape(-1, _JITTER_BINS).cumsum(axis=1)
    jitter_m[has_middle] += _BIN_M * (2 * below < below[:, -1:]).sum(axis=1)
    return jitter_m


@kernel
def _keep_bends(is_kept: Flags, tolerance_m2: Floats, x: Floats, y: Floats, z: Floats) -> None:
    """Between two kept points, keep the one that is farthest off their line, until none is beyond the tolerance."""
    start = 0
    while start < len(x) - 1:
        end = start + 1
        while not is_kept[end]:
            end += 1
        x0, y0, z0 = x[start], y[start], z[start]
        line_x, line_y, line_z = x[end] - x0, y[end] - y0, z[end] - z0
        farthest, farthest_m2 = end, tolerance_m2[start]
        for i in range(start + 1, end):
            off_m2 = _off_line_m2(x[i] - x0, y[i] - y0, z[i] - z0, line_x, line_y, line_z)
            if off_m2 > farthest_m2:
                farthest, farthest_m2 = i, off_m2
        is_kept[farthest] = True
        if farthest == end:
            start = end


@inlined
def _off_line_m2(x: Any, y: Any, z: Any, line_x: Any, line_y: Any, line_z: Any) -> Any:
    """The squared distance of a point from a line segment that starts at the origin: of numbers, or of arrays."""
    along, square = x * line_x + y * line_y + z * line_z, line_x * line_x + line_y * line_y + line_z * line_z + 1e-9
    on_segment = (abs(along) - abs(along - square) + square) / 2  # `along`, clipped to between 0 and `square`
    return x * x + y * y + z * z - on_segment * (2 * along - on_segment) / square
