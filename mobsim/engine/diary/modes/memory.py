"""What a person's earlier rides say about this one, above all those between the same two spots.

Without it, a commute that looks a little like a car and a little like a bus changes mode with the traffic.
"""

from collections.abc import Sequence

import numpy as np

from mobsim.support.compiled import Floats

# Fading means of the modes' probabilities: of all rides, and for each pair of spots. The latest pair comes last.
RideMemory = dict[str, tuple[float, ...]]

_ANYWHERE = "anywhere"
_ANYWHERE_STRENGTH = 0.4  # beside that of the pair
_CELL_M = 700.0
_CELL_CODES = np.array([1, 2**16, 2**32])
_KEPT_PAIRS = 100
_NEWEST_OF_PAIR, _NEWEST_OF_ALL = 0.25, 0.06  # a ride's share in each mean


def with_memory(
    probabilities: Floats, start: Floats, end: Floats, memories: Sequence[RideMemory], strength: float
) -> Floats:
    """Rides, in order of time, weighed by those before them. Each is added to its person's memory.

    The past can only multiply a mode's odds by a bounded factor, so a ride that is plainly of another mode
    shows at once, and one that is less plainly so after a few repeats.
    """
    cells = np.sort([np.floor(spot / _CELL_M).astype(np.int64) @ _CELL_CODES for spot in (start, end)], axis=0)
    rows, nothing = probabilities.tolist(), (0.0,) * probabilities.shape[1]
    for ride, (one, other, memory) in enumerate(zip(*cells.tolist(), memories, strict=True)):
        pair, alone = f"{one:x}:{other:x}", rows[ride]
        here, anywhere = memory.pop(pair, nothing), memory.pop(_ANYWHERE, nothing)
        rows[ride] = weighed = [
            now * (1 + strength * (usual + _ANYWHERE_STRENGTH * liked))
            for now, usual, liked in zip(alone, here, anywhere, strict=True)
        ]
        if len(memory) >= _KEPT_PAIRS:
            del memory[next(iter(memory))]
        memory[_ANYWHERE] = _faded(anywhere, alone, _NEWEST_OF_ALL)
        memory[pair] = _faded(here, weighed, _NEWEST_OF_PAIR)
    odds: Floats = np.reshape(rows, probabilities.shape)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def _faded(mean: Sequence[float], odds: Sequence[float], share: float) -> tuple[float, ...]:
    scale = share / sum(odds)
    return tuple([(1 - share) * old + scale * new for old, new in zip(mean, odds, strict=True)])
