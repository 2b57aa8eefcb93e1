"""The phones that people carry, written apart from the simulator's and in other ways, to record a `tracks.Life`."""

from dataclasses import dataclass

import numpy as np

from tests.engine.tracks import DAY, HOUR, MINUTE, fixes_at


@dataclass(frozen=True)
class Phone:
    moving_s: float = 15
    still_s: float = 60
    noise_m: float = 8
    # When it is silent.
    sleeps_after_s: float | None = None  # at rest for this long, it falls silent
    sleeps_at_home: bool = True
    doze_s: tuple[float, float] | None = None  # the range of its intervals while asleep
    late_s: tuple[float, float] = (0, 30)  # the range of how late it wakes
    movement: tuple[float, float] | None = None  # the least metres and seconds between reports on a trip
    cycle_s: tuple[float, float] | None = None  # on and off
    underground: float = 0  # the share of rides without signal
    # Where it is wrong.
    scatter_m: float = 0  # along each axis, in every other building
    scatter_memory_s: float = 1
    masts_per_day: float = 0
    mast_noise_m: float = 0
    freezes: float = 0  # the share of rides

    def record(self, life, seed=0, user_id="a"):
        rng = np.random.default_rng(seed)
        time_s = self._times(life, rng)
        xy = _positions(life, time_s) + rng.normal(0, self.noise_m, (len(time_s), 2))
        for start, end, x, y in life.stays:
            rows = slice(*np.searchsorted(time_s, (start, end)))
            building = np.random.default_rng([seed, round(abs(x)), round(abs(y))])
            if building.random() < 0.5 and self.scatter_m:
                xy[rows] += _drift(time_s[rows], self.scatter_memory_s, rng) * self.scatter_m
            masts = (x, y) + building.uniform(700, 3000, (2, 2)) * building.choice([-1, 1], (2, 2))
            for since in rng.uniform(start, end, rng.poisson(self.masts_per_day * (end - start) / DAY)):
                rows = slice(*np.searchsorted(time_s, (since, min(end, since + rng.uniform(2, 25) * MINUTE))))
                xy[rows] = rng.choice(masts) + rng.normal(0, self.mast_noise_m, xy[rows].shape)
        for start, end in _rides(life, self.freezes, rng):
            since = start + (end - start) * rng.choice([0, 0.1, 0.3])
            first, last = np.searchsorted(time_s, (since, min(end, since + 0.8 * (end - start))))
            xy[first:last] = xy[max(first - 1, 0)]
        return fixes_at(life.start + time_s, *life.degrees(*xy.T), user_id)

    def _times(self, life, rng):
        parts, woke_at = [], 0
        for start, end, *rest in sorted(life.stays + life.legs, key=lambda span: span[0]):
            if isinstance(rest[0], str):
                parts.append(self._on_the_way(life, np.arange(max(start, woke_at), end, self.moving_s), start))
            elif self.sleeps_after_s is None or (rest == [0, 0] and not self.sleeps_at_home):
                parts.append(np.arange(start, end, self.still_s))
            else:
                asleep = min(end, start + self.sleeps_after_s + 1)
                parts.append(np.arange(start, asleep, self.still_s))
                if self.doze_s:
                    dozing = asleep + rng.uniform(*self.doze_s, 400).cumsum()
                    parts.append(dozing[dozing < end])
                woke_at = end + rng.uniform(*self.late_s) * (asleep < end)
        time_s = np.unique(np.concatenate(parts).round())
        if self.moving_s == self.still_s and self.sleeps_after_s is None:
            time_s = np.arange(life.knots[0][0], life.now, self.still_s, float)
            time_s += rng.uniform(0, self.still_s / 10, len(time_s))
        if self.cycle_s:
            time_s = time_s[time_s % sum(self.cycle_s) < self.cycle_s[0]]
        for start, end in _rides(life, self.underground, rng):
            time_s = time_s[(time_s < start + 20) | (time_s > end - 20)]
        return time_s[time_s < life.now]

    def _on_the_way(self, life, time_s, start):
        if not self.movement:
            return time_s
        kept, last_s, last = [], start, _positions(life, [start])[0]
        for now, here in zip(time_s, _positions(life, time_s), strict=True):
            if np.hypot(*(here - last)) >= self.movement[0] and now - last_s >= self.movement[1]:
                kept.append(now)
                last_s, last = now, here
        return np.array(kept)


def _positions(life, time_s):
    knot_s, knot_x, knot_y = np.array(life.knots).T
    return np.column_stack([np.interp(time_s, knot_s, knot_x), np.interp(time_s, knot_s, knot_y)])


def _drift(time_s, memory_s, rng):
    errors = rng.normal(size=(len(time_s), 2))
    for row, kept in enumerate(np.exp(-np.diff(time_s) / memory_s).tolist(), 1):
        errors[row] = kept * errors[row - 1] + (1 - kept * kept) ** 0.5 * errors[row]
    return errors


def _rides(life, share, rng):
    return [(start, end) for start, end, mode, _ in life.legs if mode in ("car", "train") and rng.random() < share]


_DOZES = {"sleeps_after_s": 5 * MINUTE, "doze_s": (HOUR, 4 * HOUR), "late_s": (MINUTE, 6 * MINUTE)}
_INDOORS = {"sleeps_after_s": 0, "sleeps_at_home": False}
PHONES = {
    "steady": Phone(),
    "reports on movement": Phone(sleeps_after_s=0, movement=(500, 300), noise_m=30),
    "reports on movement, rarely": Phone(sleeps_after_s=0, movement=(800, 480), noise_m=30),
    "travel only": Phone(moving_s=5, sleeps_after_s=0, late_s=(MINUTE, 4 * MINUTE)),
    "dozes": Phone(**_DOZES),
    "dozes lightly, after 40 min": Phone(sleeps_after_s=2400, doze_s=(900, 3600), late_s=(MINUTE, 6 * MINUTE)),
    "silent indoors": Phone(**_INDOORS),
    "scatters indoors": Phone(scatter_m=70),
    "scatters, dense": Phone(moving_s=10, still_s=10, scatter_m=50, scatter_memory_s=60),
    "scatters, drifting": Phone(scatter_m=60, scatter_memory_s=400),
    "masts": Phone(masts_per_day=6),
    "masts with noise": Phone(still_s=180, masts_per_day=6, mast_noise_m=15),
    "underground": Phone(underground=0.7),
    "freezes": Phone(freezes=0.7),
    "freezes, every minute": Phone(moving_s=60, freezes=0.7),
    "duty cycle": Phone(moving_s=5, still_s=5, cycle_s=(60, 600)),
    "sparse, 10 min": Phone(moving_s=600, still_s=600, noise_m=20),
    "sparse, 20 min": Phone(moving_s=1200, still_s=1200, noise_m=20),
    "dozes with masts": Phone(**_DOZES, masts_per_day=6),
    "silent indoors with underground": Phone(**_INDOORS, underground=0.7),
    "scatter with freezes": Phone(scatter_m=70, freezes=0.7),
}
