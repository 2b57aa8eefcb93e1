"""Random streams named by what they decide, so that one more person, gap or day disturbs no other."""

from hashlib import blake2b
from random import Random

import numpy as np


def seed_of(*key: object) -> int:
    return int.from_bytes(blake2b(repr(key).encode(), digest_size=8).digest())


def stream(*key: object) -> Random:
    """For draws one at a time."""
    return Random(seed_of(*key))


def array_stream(*key: object) -> np.random.Generator:
    """For draws by the thousand."""
    return np.random.Generator(np.random.SFC64(seed_of(*key)))


def draw(value: float | tuple[float, float], rng: Random) -> float:
    """The value itself, or one from its range."""
    return rng.uniform(*value) if isinstance(value, tuple) else value


def bounds(value: float | tuple[float, float]) -> tuple[float, float]:
    return value if isinstance(value, tuple) else (value, value)
