"""Coverage of `mobsim effect` in small groups with skewed features, on numbers drawn without the simulator.

Starts are staggered, the season multiplies, 15% of weeks are rejected and 30% of people leave.
"""

import numpy as np

from mobsim.evaluation.effects.imputation import Controls, contrast

STUDIES, WEEKS = 2000, 12
SIZES = ((5, 5), (10, 10), (8, 30), (30, 8), (25, 25), (70, 70))
_MEAN_LEVEL = np.exp(0.7**2 / 2)
TRUTHS = {
    "normal": 0,
    "log-normal": 0,
    "rare flights": 0,
    "half take it up": -0.3 * _MEAN_LEVEL,
    "a quarter do": -0.15 * _MEAN_LEVEL,
    "a new mode": 0.4 * _MEAN_LEVEL,
}


def covered(treated: int, controls: int, random: np.random.Generator):
    people, week = treated + controls, np.arange(WEEKS)
    after = week >= np.r_[random.integers(3, 8, treated), np.full(controls, WEEKS)][:, None]
    leaves = np.where(random.random(people) < 0.3, random.integers(2, WEEKS, people), WEEKS)
    seen = (random.random(after.shape) > 0.15) & (week < leaves[:, None])
    level, season = random.lognormal(0, 0.7, (people, 1)), 1 + 0.2 * np.sin(week / 3)

    def noisy(sigma):
        return level * random.lognormal(-(sigma**2) / 2, sigma, after.shape)

    def some(share):
        return random.random((people, 1)) < share

    features = [
        level + season + random.normal(size=after.shape),
        noisy(0.5) * season,
        noisy(0.3) * season + 20 * (random.random(after.shape) < 0.01),
        noisy(0.3) * season - 0.6 * level * some(0.5) * after,
        noisy(0.3) * season - 0.6 * level * some(0.25) * after,
        noisy(0.4) * season * some(0.2) + noisy(0.2) * some(0.4) * after,
    ]
    values, truth = np.stack(features, axis=-1) * seen[..., None], np.array(list(TRUTHS.values()))
    result = contrast(
        values[:treated],
        (seen & after)[:treated],
        (seen & ~after)[:treated],
        Controls(values[treated:], seen[treated:]),
    )
    return (result.low <= truth) & (truth <= result.high) if result and np.isfinite(result.low[0]) else None


if __name__ == "__main__":
    random = np.random.default_rng(2025)
    print("people", *TRUTHS, sep=" | ")
    for sizes in SIZES:
        hits = [hit for _ in range(STUDIES) if (hit := covered(*sizes, random)) is not None]
        print("{} + {}".format(*sizes), *(f"{share:.1%}" for share in np.mean(hits, axis=0)), sep=" | ")
