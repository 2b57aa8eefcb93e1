"""Movement between stays, as flat arrays: what mode detection and map matching work on."""

from typing import NamedTuple

from mobsim.support.compiled import Floats, Ints


class Paths(NamedTuple):
    """Many unbroken movements, of any people and weeks. Path `p` is rows `offsets[p]:offsets[p + 1]`.

    A path has two points or more, in rising time. One that leaves or reaches a stay has the stay's centre
    as its first or last point; all other points are filtered, unsmoothed fixes. What is made of a path may
    depend on its person's week and the state before it alone, or results would depend on how fixes were batched.
    """

    time_s: Floats
    xyz: Floats
    offsets: Ints


class LegSpans(NamedTuple):
    """Paths cut into legs, in order. Leg `k` runs from row `first[k]` to row `last[k]`, both included.

    The legs of a path cover it, and neighbours share a point. `mode` indexes `vocabulary.MODES`.
    """

    first: Ints
    last: Ints
    mode: Ints
