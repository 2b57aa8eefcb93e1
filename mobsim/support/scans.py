"""What numpy lacks for work on many stretches of one array at once.

The two loops here need each result before the next. They are general, so that their callers compile nothing more.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mobsim.support.compiled import Flags, Floats, Ints, kernel


def offsets_of(counts: Sequence[int] | Ints | Flags) -> Ints:
    """Where each of consecutive stretches with these sizes begins, and where the last one ends."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.add.accumulate(counts, dtype=np.int64, out=offsets[1:])
    return offsets


def ranges(start: Ints, stop: Ints) -> Ints:
    """`np.arange(start[k], stop[k])` for each `k`, one after another."""
    counts = stop - start
    rows: Ints = (stop - counts.cumsum()).repeat(counts)
    rows += np.arange(len(rows))
    return rows


@kernel
def accumulate(values: Floats, kept: Floats, limit: float) -> None:
    """In place, add to each value the share `kept` of the result before it, of which at most `limit` either way counts.

    The sum starts afresh wherever `kept` is 0.
    """
    total = 0.0
    for i in range(len(values)):
        total = values[i] + kept[i] * total
        values[i] = total
        if total > limit:
            total = limit
        elif total < -limit:
            total = -limit


class PointGroups(NamedTuple):
    """Runs of neighbouring points. Stretch `k` has the groups `offsets[k]:offsets[k + 1]`."""

    opening: Ints  # the row of each group's first point
    time_s: Floats  # its mean
    axes: Floats  # its mean position: a row each for x, y and z
    offsets: Ints


def group_points(
    time_s: Floats,
    axes: Floats,
    first: Ints,
    last: Ints,
    least_s: float = 0.0,
    least_m: Floats | float = 0.0,
    ends_alone: bool = False,
    is_skipped: Flags | None = None,
) -> PointGroups:
    """Thin stretches of points: a new group opens at the first point that is far enough from the last opening.

    Args:
        time_s: Of each point, rising within a stretch.
        axes: The points' positions: a row each for x, y and z.
        first: The first point of each stretch.
        last: Its last point.
        least_s: Far enough in time.
        least_m: Far enough in space, for all stretches or for each.
        ends_alone: Whether a stretch's first and last point are groups of their own, and so stay where they are.
        is_skipped: The points that belong to no group.
    """
    room = int((last - first).sum()) + len(first)
    opening, offsets = np.empty(room, np.int64), np.zeros(len(first) + 1, np.int64)
    skipped = np.zeros(len(time_s), bool) if is_skipped is None else is_skipped
    x, y, z = np.ascontiguousarray(axes)
    least_m2, means = np.full(len(first), np.square(least_m), float), np.empty((4, room))
    _group(time_s, x, y, z, skipped, first, last, float(least_s), least_m2, ends_alone, opening, offsets, *means)
    return PointGroups(opening[: offsets[-1]], means[0, : offsets[-1]], means[1:, : offsets[-1]], offsets)


@kernel
def _group(
    time_s: Floats,
    x: Floats,
    y: Floats,
    z: Floats,
    is_skipped: Flags,
    first: Ints,
    last: Ints,
    least_s: float,
    least_m2: Floats,
    ends_alone: bool,
    opening: Ints,
    offsets: Ints,
    mean_s: Floats,
    mean_x: Floats,
    mean_y: Floats,
    mean_z: Floats,
) -> None:
    size = 0
    for k in range(len(first)):
        i, end = first[k], last[k]
        reach = i + 1 if ends_alone else end + 1
        while i <= end:
            if is_skipped[i]:
                i += 1
                continue
            opening[size], t0, x0, y0, z0 = i, time_s[i], x[i], y[i], z[i]
            count = sum_s = sum_x = sum_y = sum_z = 0.0
            while (i < reach) | (count == 0):
                if not is_skipped[i]:
                    dt, dx, dy, dz = time_s[i] - t0, x[i] - x0, y[i] - y0, z[i] - z0
                    if (count > 0) & (dt >= least_s) & (dx * dx + dy * dy + dz * dz >= least_m2[k]):
                        break
                    count, sum_s, sum_x, sum_y, sum_z = count + 1, sum_s + dt, sum_x + dx, sum_y + dy, sum_z + dz
                i += 1
            share = 1 / count
            mean_s[size], mean_x[size] = t0 + share * sum_s, x0 + share * sum_x
            mean_y[size], mean_z[size] = y0 + share * sum_y, z0 + share * sum_z
            size += 1
            reach = end + 1 - ends_alone
        offsets[k + 1] = size
