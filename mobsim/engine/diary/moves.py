"""The paths between a week's stays and gaps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mobsim.engine.diary.noise import Track
from mobsim.engine.diary.paths import Paths
from mobsim.engine.diary.stays import FoundStays
from mobsim.model.geodesy import between_m
from mobsim.support.compiled import Flags, Floats, Ints, kernel, whole


class Moves(NamedTuple):
    paths: Paths
    row: Ints  # each point's row in the batch; -1 for a stay's centre or a fix from an earlier week
    week: Ints  # of each path: which of the joined person-weeks it is in


def find_moves(track: Track, broken_after: Flags, stays: FoundStays, min_extent_m: float) -> Moves:
    """Travel runs from one stay's centre to the next, and never across a gap."""
    room = len(track.time_s) - int((stays.last - stays.first).sum()) + len(stays.first)
    paths = Paths(np.empty(room), np.empty((room, 3)), np.zeros(room + 1, np.int64))
    row = np.empty(room, np.int64)
    count = _trace(track, broken_after, stays, float(min_extent_m), paths, row)
    size = paths.offsets[count]
    paths = Paths(paths.time_s[:size], paths.xyz[:size], paths.offsets[: count + 1].copy())
    return Moves(paths, row[:size], np.zeros(count, np.int64))


def joined(parts: Sequence[Moves]) -> Moves:
    starts = np.cumsum([0, *(len(part.row) for part in parts)])
    offsets = [part.paths.offsets[:-1] + start for part, start in zip(parts, starts, strict=False)]
    paths = Paths(
        np.concatenate([part.paths.time_s for part in parts]),
        np.concatenate([part.paths.xyz for part in parts]),
        np.concatenate([*offsets, starts[-1:]]),
    )
    week = np.repeat(np.arange(len(parts)), [len(part.week) for part in parts])
    return Moves(paths, np.concatenate([part.row for part in parts]), week)


@kernel
def _trace(track: Track, broken_after: Flags, stays: FoundStays, min_extent_m: float, paths: Paths, row: Ints) -> int:
    size, count, stay, used, i = len(track.time_s), 0, whole(0), whole(0), whole(0)
    leaves_stay = False
    while i < size:
        reaches_stay = stay < len(stays.first) and stays.first[stay] == i
        if reaches_stay:
            used = _add(paths, row, used, stays.started_at[stay], stays.xyz, stay, whole(-1))
            i = stays.last[stay]
        else:
            used = _add(paths, row, used, track.time_s[i], track.xyz, i, track.row[i])
        breaks = broken_after[i] or i + 1 == size
        if reaches_stay or breaks:
            start = paths.offsets[count]
            travels = leaves_stay and reaches_stay  # else a few fixes beside a gap may be mere noise
            for point in range(start + 1, used):
                travels = travels or between_m(paths.xyz, start, paths.xyz, point) >= min_extent_m
            if travels:
                count += 1
                paths.offsets[count] = used
            used, leaves_stay = paths.offsets[count], not breaks
            if leaves_stay:
                used = _add(paths, row, used, stays.finished_at[stay], stays.xyz, stay, whole(-1))
            stay += reaches_stay
        i += 1
    return count


@kernel
def _add(paths: Paths, row: Ints, used: int, time_s: float, xyz: Floats, i: int, source_row: int) -> int:
    paths.time_s[used], row[used] = time_s, source_row
    for axis in range(3):
        paths.xyz[used, axis] = xyz[i, axis]
    return used + 1
