"""How far each awkward way of recording a life moves its weeks from those of the clean recording."""

import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from mobsim.simulate import PROFILES
from tests.readers import awkward


def main(folder):
    errors, other_weeks = defaultdict(list), defaultdict(int)
    for seed, profile in enumerate(PROFILES, 100):
        life = awkward.Life(seed, profile)
        clean = awkward.weekly(awkward.clean, life, folder / profile / "clean")
        for name, way in (awkward.WAYS | awkward.FORMATS | awkward.SPARSE).items():
            weeks = awkward.weekly(way, life, folder / profile / name)
            other_weeks[name] += len({week[:2] for week in weeks} - {week[:2] for week in clean})
            errors[name] += [abs(a[2] / b[2] - 1) for a, b in zip(weeks, clean, strict=False) if a[2] and b[2]]
    print(f"{len(PROFILES)} lives of 2 weeks")
    for name, shares in errors.items():
        print(f"{name:24} {other_weeks[name]} weeks differ; median {median(shares):.1%}, worst {max(shares):.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
