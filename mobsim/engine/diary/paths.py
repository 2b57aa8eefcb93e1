"""Movement between stays, as flat arrays: what mode detection and map matching work on."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mobsim.model.geodesy import lengths_m
from mobsim.support.compiled import Floats, Ints


@dataclass(frozen=True)
class Paths:
    """Many unbroken movements, of any people and weeks. Path `p` is rows `offsets[p]:offsets[p + 1]`.

    A path has two points or more, in rising time. One that leaves or reaches a stay has the stay's centre
    as its first or last point; all other points are filtered, unsmoothed fixes. What is made of a path may
    depend on its person's week and the state before it alone, or results would depend on how fixes were batched.
    """

    time_s: Floats
    xyz: Floats
    offsets: Ints

    @cached_property
    def axes(self) -> Floats:
        """`xyz` as a row each for x, y and z, on which numpy is several times as fast."""
        return np.ascontiguousarray(self.xyz.T)

    @cached_property
    def step_s(self) -> Floats:
        """The time from each point to the next of its path; 0 at a path's end."""
        return self._within_paths(self.time_s[1:] - self.time_s[:-1])

    @cached_property
    def step_m(self) -> Floats:
        """The straight distance from each point to the next of its path; 0 at a path's end."""
        return self._within_paths(self.apart_m(np.s_[:-1], np.s_[1:]))

    @cached_property
    def path_of(self) -> Ints:
        """The path of each point."""
        return np.arange(len(self.offsets) - 1).repeat(np.diff(self.offsets))

    def at(self, rows: Ints) -> Floats:
        """`xyz[rows]`, several times as fast."""
        return self.axes.take(rows, axis=1).T

    def apart_m(self, rows: Ints | slice, others: Ints | slice) -> Floats:
        """The straight distance between pairs of points."""
        return lengths_m(*(axis[rows] - axis[others] for axis in self.axes))

    def _within_paths(self, steps: Floats) -> Floats:
        steps = np.append(steps, 0.0)
        steps[self.offsets[1:] - 1] = 0
        return steps


class LegSpans(NamedTuple):
    """Paths cut into legs, in order. Leg `k` runs from row `first[k]` to row `last[k]`, both included.

    The legs of a path cover it, and neighbours share a point. `mode` indexes `vocabulary.MODES`.
    """

    first: Ints
    last: Ints
    mode: Ints
