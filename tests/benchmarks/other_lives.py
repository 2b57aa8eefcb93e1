"""A second opinion on detectors: lives that share no code or assumption with the simulator.

They hold what the simulator lacks and a detector must sit through: sick spells, days off, rainy weeks, hybrid
work on changing days, long weekends away, and holidays that begin on any day.
"""

import numpy as np

from tests.engine.tracks import DAY, HOUR, WEEK, Life

KINDS = ("mode_shift", "relocation", "job_change", "remote_work", "holiday")
GAPS = ("phone_off", "left_at_home")
_WORK_DAYS = {"office": 5, "part_time": 4, "hybrid": 5, "roster": 5, "retired": 0}


def other_life(seed, weeks, kind=None, onset_week=None, gap=None):
    """The fixes of one person. A `gap` of half a day to four days falls in one week out of five."""
    rng = np.random.default_rng(seed)
    profiles = {"remote_work": ["office"], "job_change": list(_WORK_DAYS)[:4], "mode_shift": list(_WORK_DAYS)[:4]}
    profile = rng.choice(profiles.get(kind, ["office", *_WORK_DAYS]))

    def spot(near, low_km, high_km):
        angle = rng.uniform(0, 2 * np.pi)
        return near + 1000 * rng.uniform(low_km, high_km) * np.array([np.cos(angle), np.sin(angle)])

    home = np.zeros(2)
    work, haunts = spot(home, 3, 10), [spot(home, 0.5, 5) for _ in range(8)]
    workdays, club_days = set(rng.permutation(5)[: _WORK_DAYS[profile]]), set(rng.permutation(7)[:2])
    usual, second = rng.permutation(["car", "bike"])
    usual_share, attendance, outings = rng.uniform(0.8, 1), rng.uniform(0.9, 0.99), rng.uniform(0.3, 1.2)
    onset = 7 * (onset_week - 1) if kind else None

    sick = _spells(rng, weeks, 0.05, 1, 5)
    lodging = {}  # by night
    for week in np.flatnonzero(rng.random(weeks) < 0.08):
        lodging |= dict.fromkeys(range(7 * week + rng.integers(4, 6), 7 * week + 6), spot(home, 50, 250))
    if kind == "holiday":
        first = onset + rng.integers(-2, 3)
        lodging |= dict.fromkeys(range(first, first + rng.choice([6, 7, 10, 14, 21])), spot(home, 60, 500))
    silent = _spells(rng, weeks, 0.2, 1, 4) if gap == "left_at_home" else set()

    life, here, office_days = Life(), home, 5

    def visit(place, mode, not_before_s, hours=0):
        nonlocal here
        metres = np.abs(place - here).sum()
        if metres:
            mode = "walk" if metres < 1200 else "car" if metres > 30_000 else mode
            life.until(max(life.now + 60, not_before_s)).go((place[0], here[1]), tuple(place), mode=mode)
            here = place
        if hours:
            life.stay(hours * HOUR)

    for day in range(7 * weeks):
        if day == onset and kind == "mode_shift":
            usual_share *= 1 - rng.uniform(0.7, 1)
        elif day == onset and kind == "relocation":
            home = spot(home, 1, 6)
        elif day == onset and kind == "job_change":
            work = spot(work, 1, 6)
        elif day == onset and kind == "remote_work":
            office_days = rng.choice([0, 1, 2, 2, 2])
            workdays, drawn_weekly = set(rng.permutation(5)[:office_days]), rng.random() < 0.3
        if day % 7 == 0:
            rainy = usual == "bike" and rng.random() < 0.1
            if profile == "hybrid" or (office_days < 5 and drawn_weekly):
                workdays = set(rng.permutation(5)[: rng.integers(2, 5) if profile == "hybrid" else office_days])
        works = day % 6 < 4 if profile == "roster" else day % 7 in workdays
        mode = usual if rng.random() < usual_share * (0.4 if rainy else 1) else second
        morning, bed = day * DAY, lodging.get(day, home)
        if day in lodging or day - 1 in lodging:
            visit(bed, "car", morning + 10 * HOUR, 1)
            visit(spot(bed, 0.5, 8), "car", morning + 12 * HOUR, 3)
        elif day not in sick | silent:
            if works and rng.random() < attendance:
                visit(work, mode, morning + rng.normal(8, 0.4) * HOUR, rng.normal(8.3, 0.6))
            for _ in range(min(3, rng.poisson(outings))):
                place = haunts[min(7, rng.geometric(0.35))] if rng.random() < 0.75 else spot(home, 0.5, 9)
                visit(place, mode, morning + rng.uniform(10, 16) * HOUR, rng.uniform(0.3, 1.3))
            if day % 7 in club_days and rng.random() < 0.8:
                visit(haunts[0], mode, morning + 18.5 * HOUR, 1.5)
        visit(bed, mode, 0)

    starts = [(week + rng.random()) * WEEK for week in range(weeks) if gap == "phone_off" and rng.random() < 0.2]
    off = [(start, start + rng.uniform(0.5, 4) * DAY) for start in starts]
    return life.until(weeks * WEEK - 1).record(30, 300, noise_m=8, seed=seed, off=off, user_id=f"{kind or gap}-{seed}")


def _spells(rng, weeks, weekly_chance, shortest, longest):
    starts = [7 * week + rng.integers(7) for week in range(weeks) if rng.random() < weekly_chance]
    return {day for start in starts for day in range(start, start + rng.integers(shortest, longest + 1))}
