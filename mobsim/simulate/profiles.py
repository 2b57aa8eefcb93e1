"""Kinds of people, and how one life is drawn from a kind. A new profile is one entry in `PROFILES`."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from mobsim.simulate.life import Life, Routine, Site

Range = tuple[float, float]
_FEWEST_VISITS_KEPT = 0.4  # of a routine, however erratic the person
_PASTIMES = (("gym", 1.3), ("club", 2.0), ("family", 3.0), ("course", 1.6), ("pool", 1.1), ("choir", 1.8))
_HAUNTS = (
    ("supermarket", "errand", 0.55),
    ("friend", "leisure", 2.0),
    ("cafe", "leisure", 1.0),
    ("shop", "errand", 0.5),
)


def _office(life: Life, work: Site, rng: Random) -> list[Routine]:
    days = (0, 1, 2, 3, 4) if rng.random() < 0.85 else tuple(sorted(rng.sample(range(5), 4)))
    return [Routine("work", "work", work, days, 0.95, rng.uniform(7.5, 9.0), (rng.uniform(7.0, 9.2),))]


def _shifts(life: Life, work: Site, rng: Random) -> list[Routine]:
    first = rng.randrange(7)
    days = tuple(sorted((first + day) % 7 for day in range(5)))
    return [Routine("work", "work", work, days, 0.95, 8.2, rng.choice([(6.0, 14.0), (6.0, 14.0, 22.0)]))]


def _classes(life: Life, work: Site, rng: Random) -> list[Routine]:
    campus = Routine("campus", "work", work, (0, 2, 4), 0.88, rng.uniform(3.0, 5.0), (rng.uniform(8.5, 11.0),))
    hall = life.adding(campus).new_place(rng, work, rng.uniform(350, 900), "work", "lecture hall")
    return [campus, Routine("lectures", "work", hall, (1, 3), 0.85, rng.uniform(2.5, 4.5), (rng.uniform(9.0, 13.0),))]


def _office_day(life: Life, work: Site, rng: Random) -> list[Routine]:
    period = rng.choice((1, 2))
    return [Routine("work", "work", work, (rng.randrange(1, 4),), 0.85, 7.5, (9.0,), period, rng.randrange(period))]


@dataclass(frozen=True)
class Profile:
    modes: tuple[str, ...]  # one becomes the usual mode
    second_modes: tuple[str, ...]
    work: Callable[[Life, Site, Random], list[Routine]] | None = None
    commute_km: Range = (3, 12)
    range_km: Range = (1.5, 4)  # to pastimes and errands
    pastimes: tuple[int, int] = (2, 3)  # regular time, regular place
    haunts: tuple[int, int] = (2, 3)  # irregular time, regular place
    haunt_visits_per_week: Range = (0.9, 2.6)
    outings_per_week: Range = (1.0, 3.5)  # irregular time, irregular place


PROFILES = {
    "car_commuter": Profile(("car",), ("bus", "bike"), _office, commute_km=(4, 14), range_km=(2.5, 6)),
    "transit_commuter": Profile(("bus", "tram", "train"), ("bike", "car"), _office, commute_km=(3, 12)),
    "bike_commuter": Profile(("bike",), ("bus", "tram", "car"), _office, commute_km=(2, 8), range_km=(1.2, 3)),
    "student": Profile(
        ("walk", "walk", "bike", "bus"),
        ("bus", "bike"),
        _classes,
        commute_km=(1.2, 3),
        range_km=(0.6, 1.6),
        pastimes=(1, 2),
        haunt_visits_per_week=(2.5, 7.0),
        outings_per_week=(0.5, 3.0),
    ),
    "shift_worker": Profile(("car", "car", "bus"), ("bike", "bus", "car"), _shifts, (4, 14), pastimes=(1, 2)),
    "remote_worker": Profile(
        ("bike", "car", "tram"), ("bus", "car", "bike"), _office_day, pastimes=(2, 4), outings_per_week=(2, 5)
    ),
    "retiree": Profile(
        ("car", "bus", "walk"), ("bus", "car"), range_km=(1.2, 3.5), pastimes=(3, 4), outings_per_week=(2, 5)
    ),
}


def draw_life(profile: Profile, rng: Random, mode: str | None, reliability: float | None) -> Life:
    """Where someone lives and how they get about, with no routine yet."""
    mode = mode or rng.choice(profile.modes)
    centre = Site(0, 0, "other")
    life = Life(
        home=centre,
        routines=(),
        mode=mode,
        second_mode=rng.choice([other for other in profile.second_modes if other != mode]),
        second_share=rng.uniform(0.02, 0.16),
        walk_limit_m=rng.uniform(600, 1100),
        range_m=1000 * rng.uniform(*profile.range_km),
        reliability=rng.uniform(0.72, 0.93) if reliability is None else reliability,
        punctuality_h=rng.uniform(0.1, 0.45),
        restlessness=rng.uniform(0.2, 0.65),
        day_trips_per_week=rng.uniform(0.04, 0.35),
        lunch_share=rng.choice((0.0, 0.1, 0.25, 0.5)),
    )
    return replace(life, home=life.new_place(rng, centre, rng.uniform(500, 5000), "home", "home"))


def with_routines(life: Life, profile: Profile, rng: Random) -> Life:
    """The life, with the work, pastimes, haunts and outings of its profile."""
    if profile.work:
        commute_m = 1000 * rng.uniform(*((9, 17) if life.mode == "train" else profile.commute_km))
        life = life.adding(*profile.work(life, life.new_place(rng, life.home, commute_m, "work", "work"), rng))
    for name, dwell_h in rng.sample(_PASTIMES, rng.randint(*profile.pastimes)):
        period = rng.choice((1, 1, 1, 2, 2, 3))
        life = _with_pastime(life, rng, name, dwell_h, rng.choice((1, 1, 2)) if period == 1 else 1, period)
    if rng.random() < 0.5:
        life = _with_pastime(life, rng, "going out", 2.5, 1, 1, is_roaming=True)
    appetite = rng.lognormvariate(0, 0.35)  # some people go out far more than others
    for name, purpose, dwell_h in _HAUNTS[: rng.randint(*profile.haunts)]:
        place = life.new_place(rng, life.home, life.range_m * rng.uniform(0.2, 1.1), purpose, name)
        life = life.adding(
            Routine(name, purpose, place, (), appetite * rng.uniform(*profile.haunt_visits_per_week) / 7, dwell_h)
        )
    daily = appetite * rng.uniform(*profile.outings_per_week) / 7
    return life.adding(
        Routine("errands", "errand", None, (), 0.6 * daily, 0.55),
        Routine("outings", "leisure", None, (), 0.4 * daily, 1.8),
    )


def made_erratic(life: Life, factor: float) -> Life:
    """The life with `factor` times the lateness, skipped visits, second-choice modes and day trips.

    The variance of unplanned outings from week to week grows by the same factor.
    """

    def kept(share: float) -> float:
        return max(min(share, _FEWEST_VISITS_KEPT), 1 - factor * (1 - share))

    return replace(
        life,
        routines=tuple(replace(r, probability=kept(r.probability)) if r.weekdays else r for r in life.routines),
        reliability=kept(life.reliability),
        punctuality_h=factor * life.punctuality_h,
        restlessness=math.sqrt(factor) * life.restlessness,
        second_share=min(0.5, factor * life.second_share),
        day_trips_per_week=factor * life.day_trips_per_week,
    )


def _with_pastime(
    life: Life, rng: Random, name: str, dwell_h: float, days: int, period: int, is_roaming: bool = False
) -> Life:
    if not (slot := life.free_slot(rng, days, dwell_h)):
        return life
    weekdays, hour = slot
    place = (
        None if is_roaming else life.new_place(rng, life.home, life.range_m * rng.uniform(0.4, 1.6), "leisure", name)
    )
    return life.adding(
        Routine(name, "leisure", place, weekdays, life.reliability, dwell_h, (hour,), period, rng.randrange(period))
    )
