"""What a person's earlier rides between the same two spots say about this one.

Without it, a commute that looks a little like a car and a little like a bus changes mode with the traffic.
"""

from collections.abc import Sequence

import numpy as np

from mobsim.compiled import Floats

# For each pair of spots, the fading mean of the modes' probabilities. The latest pair comes last.
RideMemory = dict[str, tuple[float, ...]]

_CELL_M = 700.0
_CELL_CODES = np.array([1, 2**16, 2**32])
_KEPT_PAIRS = 100
_NEWEST_SHARE = 0.25


def with_memory(
    probabilities: Floats, start: Floats, end: Floats, memories: Sequence[RideMemory], strength: float
) -> Floats:
    """Rides, in order of time, weighed by those before them. Each is added to its person's memory.

    The past multiplies a mode's odds by at most `1 + strength`, so a ride that is plainly of another mode
    shows at once, and one that is less plainly so after a few repeats.
    """
    cells = np.sort([np.floor(spot / _CELL_M).astype(np.int64) @ _CELL_CODES for spot in (start, end)], axis=0)
    rows = probabilities.tolist()
    for ride, (one, other, memory) in enumerate(zip(*cells.tolist(), memories, strict=True)):
        key, row = f"{one:x}:{other:x}", rows[ride]
        if usual := memory.pop(key, None):
            row = [now + now * strength * before for now, before in zip(row, usual, strict=True)]
            share = _NEWEST_SHARE / sum(row)
            rows[ride], row = (
                row,
                [share * now + (1 - _NEWEST_SHARE) * old for now, old in zip(row, usual, strict=True)],
            )
        elif len(memory) >= _KEPT_PAIRS:
            del memory[next(iter(memory))]
        memory[key] = tuple(row)
    weighed: Floats = np.reshape(rows, probabilities.shape)
    return weighed / weighed.sum(axis=1, keepdims=True)
