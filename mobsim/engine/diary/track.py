"""A week's track: the fixes that are believed, and what is taken to have happened after each."""

import math
from operator import itemgetter
from typing import Any, NamedTuple, Protocol, get_type_hints

import numpy as np
from numpy.typing import NDArray

from mobsim.model.geodesy import arc_m
from mobsim.support.compiled import Flags, Floats, Ints, inlined

Records = NDArray[Any]  # `take` and `compress` pick them several times as fast as an index does

# What the time from one fix to the next is.
SEEN = 0  # short enough for the two fixes to speak for it
RESTING = 1  # a silence in which the person stayed, until they had to leave for the next fix
RIDING = 2  # a silence in which they travelled all the time
GAP = 3  # unknown


class Position(Protocol):
    """Earth-centred metres."""

    x: float
    y: float
    z: float


class Fix(Position, Protocol):
    """A row of a track. The first row may be the last fix of an earlier week, or the centre of its stay."""

    time_s: float
    accuracy_m: float  # 0 where unknown
    row: int  # in the batch; -1 for the fix of an earlier week
    step_m: float  # from the fix before
    wait_s: float  # until the next fix, or the end of the week
    after: int  # what that time is: SEEN, RESTING, RIDING or GAP
    asleep_s: float  # how long the person is taken to stay after this fix, where no later fix shows it


class RawFixes(NamedTuple):
    """Consecutive fixes of one person, as they were read."""

    first_row: int  # in the batch
    time_s: Floats
    latitude: Floats
    longitude: Floats
    accuracy_m: Floats  # 0 where unknown
    dropped: NDArray[np.int8]  # why, as an index into `noise.REASONS`; 0 for a fix that is kept

    @property
    def rows(self) -> slice:
        """Theirs in the batch."""
        return slice(self.first_row, self.first_row + len(self.time_s))

    def between(self, start: int, stop: int) -> "RawFixes":
        """A view of some of them."""
        rows = slice(start, stop)
        columns = self.time_s[rows], self.latitude[rows], self.longitude[rows], self.accuracy_m[rows]
        return RawFixes(self.first_row + start, *columns, self.dropped[rows])


class Tracks(NamedTuple):
    """One week each of some people. Week `k` has the track `fixes[start[k]:stop[k]]`; other rows mean nothing."""

    fixes: Records
    start: Ints
    stop: Ints
    started_at: Floats  # of the week
    finished_at: Floats
    in_gap: Flags  # the week before ended in a gap, which only a ride can bridge

    def of(self, week: int) -> Records:
        """A view of one week's track."""
        return self.fixes[self.start.item(week) : self.stop.item(week)]


def record_type(fields: type) -> np.dtype[np.void]:
    """The numpy type of records with the fields of a class, which are attributes in a kernel and in Python alike."""

    def attribute(name: str) -> property:
        return property(itemgetter(name), lambda record, value: record.__setitem__(name, value))

    types = get_type_hints(fields)
    record = type(fields.__name__, (np.void,), {name: attribute(name) for name in types})
    return np.dtype((record, np.dtype(list(types.items()), align=True)))


def joined_records(parts: list[Records]) -> Records:
    """A copy of them all. `np.concatenate` and `copy` are slow on records, as they go field by field."""
    return np.frombuffer(bytearray().join([part.tobytes() for part in parts]), parts[0].dtype)


def positions(records: Records) -> Floats:
    """The (n, 3) array of the records' positions."""
    return np.array([records["x"], records["y"], records["z"]]).T


@inlined
def squares_m2(a: Any, b: Any) -> Any:
    """The square of the straight distance between two records, or those of arrays, paired as numpy broadcasts them."""
    x, y, z = a["x"] - b["x"], a["y"] - b["y"], a["z"] - b["z"]
    return x * x + y * y + z * z


FIX = record_type(Fix)


@inlined
def chord_m(a: Position, b: Position) -> float:
    """The straight distance between two records, which within a town is that over the surface."""
    return math.sqrt(squares_m2(a, b))


@inlined
def apart_m(a: Position, b: Position) -> float:
    """The distance over the surface between two records."""
    return arc_m(math.sqrt(squares_m2(a, b)))


@inlined
def usual_travel_s(distance_m: Any) -> Any:
    """The time from door to door by the usual vehicle: 5 minutes for 2 km, 17 for 10 km, 3.4 hours for 1,000 km."""
    return np.minimum(1.35 * distance_m**0.72, 7200 + distance_m / 200)


BRISK = 0.6  # no trip takes less than this share of the usual time
SLOW, SLOW_WAIT_S = 2.0, 900.0  # nor longer than this multiple, and a wait, unless the person stops on the way
