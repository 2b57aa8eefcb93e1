"""Random streams named by what they decide, so that one more person, gap or day disturbs no other."""

from hashlib import blake2b
from random import Random

import numpy as np

KeyPart = str | float


def seed_of(*key: KeyPart) -> int:
    return int.from_bytes(blake2b(repr(key).encode(), digest_size=8).digest())


def stream(*key: KeyPart) -> Random:
    """A generator for single draws. The same key gives the same draws."""
    return Random(seed_of(*key))


def array_stream(*key: KeyPart) -> np.random.Generator:
    """A generator for arrays of draws. The same key gives the same draws."""
    return np.random.Generator(np.random.SFC64(seed_of(*key)))


def draw(value: float | tuple[float, float], rng: Random) -> float:
    """The value itself, or one from its range."""
    return rng.uniform(*value) if isinstance(value, tuple) else value


def bounds(value: float | tuple[float, float]) -> tuple[float, float]:
    """The ends of a range. A single value is both."""
    return value if isinstance(value, tuple) else (value, value)
