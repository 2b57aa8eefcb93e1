"""A scenario of lives that no built-in profile covers, spelled out as places and routines."""

from datetime import time
from random import Random

from mobsim.simulate import parse_scenario

WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
WORKDAYS = WEEKDAYS[:5]
MAJOR_KINDS = ("mode_shift", "relocation", "job_change", "remote_work", "holiday")
GROUPS = {"steady": 8, "gaps": 6} | dict.fromkeys(MAJOR_KINDS, 3)  # people for each kind of life


def place(name, distance_km, purpose=None):
    return {"name": name, "distance_km": distance_km} | ({"purpose": purpose} if purpose else {})


def visit(where, weekdays, hour, dwell_h, **more):
    arrival = time(int(hour), int(hour % 1 * 60))
    return {"weekdays": weekdays, "arrival": arrival, "dwell_h": dwell_h, **({"place": where} if where else {}), **more}


def part_timer(rng):
    days = rng.sample(WORKDAYS, 4)
    return ["bike", "bus", "car"], [place("work", rng.uniform(2, 9))], [visit("work", days, 9, rng.uniform(4, 6))]


def school_run(rng):
    places = [place("work", rng.uniform(4, 12)), place("school", rng.uniform(0.8, 3), "errand")]
    fetching = visit("school", rng.sample(WORKDAYS, 3), 16.3, 0.3)
    return ["car", "bike"], places, [visit("school", WORKDAYS, 7.7, 0.3), visit("work", WORKDAYS, 8.8, 6.5), fetching]


def rail_commuter(rng):
    commute = visit("work", WORKDAYS, 8.7, 8, mode="train")
    return ["bus", "bike"], [place("work", rng.uniform(45, 88))], [commute]


def two_workplaces(rng):
    days = rng.sample(WORKDAYS, 5)
    places = [place("work", rng.uniform(3, 10)), place("branch", rng.uniform(4, 15), "work")]
    return ["car", "bus", "tram"], places, [visit("work", days[:3], 8.3, 8), visit("branch", days[3:], 9, 7.5)]


def night_nurse(rng):
    nights = [visit("work", WEEKDAYS[first : first + 4], 20.7, 10, period_weeks=2, first_week=week)
              for week, first in ((1, 0), (2, 3))]  # fmt: skip
    return ["car", "bus", "bike"], [place("work", rng.uniform(3, 14))], nights


def two_homes(rng):
    places = [place("work", rng.uniform(3, 9)), place("partner", rng.uniform(3, 12), "other")]
    nights = visit("partner", WEEKDAYS, 18.5, 13, period_weeks=2, first_week=rng.randint(1, 2))
    return ["car", "tram", "bike"], places, [visit("work", WORKDAYS, 8.7, 8), nights]


def mixed_modes(rng):
    days = rng.sample(WORKDAYS, 5)
    commutes = [visit("work", days[:3], 8.3, 8.3), visit("work", days[3:], 8.3, 8.3, mode=rng.choice(["bike", "tram"]))]
    return ["car", "bus"], [place("work", rng.uniform(4, 10))], commutes


def tradesperson(rng):
    calls = [visit(None, WORKDAYS, 12.3, 1.5), visit(None, WORKDAYS, 14.7, 1.5, reliability=0.6)]
    return ["car"], [place("work", rng.uniform(3, 12))], [visit("work", WORKDAYS, 7.3, 4.2), *calls]


def weekend_cabin(rng):
    places = [place("work", rng.uniform(3, 12)), place("cabin", rng.uniform(55, 88))]
    weekends = visit("cabin", ["Sat"], 17, 16, reliability=0.55, mode="car")
    return ["car", "tram"], places, [visit("work", WORKDAYS, 8, 8.5), weekends]


LIVES = (
    part_timer,
    school_run,
    rail_commuter,
    two_workplaces,
    night_nurse,
    two_homes,
    mixed_modes,
    tradesperson,
    weekend_cabin,
)


def _person(name, life, rng):
    modes, places, routines = life(rng)
    places += [place("shop", rng.uniform(0.4, 2.5), "errand"), place("club", rng.uniform(1, 6))]
    routines += [
        {"place": "shop", "times_per_week": rng.uniform(1, 3), "dwell_h": 0.5},
        {"times_per_week": rng.uniform(0.5, 3), "dwell_h": 1.5},
        visit("club", [rng.choice(WEEKDAYS)], 10.5 if life is night_nurse else 19, 1.5, reliability=0.75),
    ]
    return {"name": name, "mode": rng.choice(modes), "places": places, "routines": routines}


def unfamiliar_lives(seed):
    """People are named `GROUP.LIFE.NUMBER`."""
    rng, people, changes, gaps = Random(seed), [], [], []
    for group, count in GROUPS.items():
        for life in LIVES:
            for number in range(count):
                name = f"{group}.{life.__name__}.{number}"
                people.append(_person(name, life, rng))
                if group == "gaps":
                    kind = "left_at_home" if number % 3 == 2 else "phone_off"
                    gaps.append({"person": name, "kind": kind, "weekly_chance": 0.2, "days": [0.5, 4]})
                elif group in MAJOR_KINDS:
                    change = {"person": name, "kind": group, "week": [6, 22]}
                    if group == "holiday":
                        change["duration_weeks"] = number + 1
                    elif group == "mode_shift" and life is rail_commuter:
                        change["to"] = "car"  # too far to cycle
                    elif group == "mode_shift" and life is weekend_cabin:
                        change["from"] = people[-1]["mode"]  # not the drive to the cabin, though it may be longer
                    changes.append(change)
    return parse_scenario({"seed": seed, "weeks": 26, "people": people, "changes": changes, "gaps": gaps})
