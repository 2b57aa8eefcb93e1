"""Weeks written by hand, with no fix and no engine between them and the detector."""

from collections import Counter
from datetime import date, timedelta

from mobsim.detectors import Day, Week, load_detector
from mobsim.engine.judge import judge
from mobsim.model.features import FEATURES
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.spans import Place
from mobsim.model.frames.week import Arrival, Journey, PlaceWeek
from mobsim.settings import Settings

# The features that are 0 in a week without travel.
ZERO_SUMS = {name: 0.0 for feature in FEATURES if feature.empty == 0 and feature.in_paper for name in feature.names}

HOME, WORK, GYM, NEW_HOME, NEW_WORK, HOTEL, FAR_WORK, SHOP = range(8)
HAUNTS = range(8, 40)
COTTAGE = 40
_KM_NORTH = (0, 10, 2, -4, 7, 300, 305, 1, *(-5 - place / 2 for place in HAUNTS), 15)
_PURPOSES = (
    "home",
    "work",
    "leisure",
    "other",
    "other",
    "other",
    "other",
    "errand",
    *["leisure"] * len(HAUNTS),
    "other",
)
PLACES = [Place(i, 47 + km / 111.2, 8.0, 50, _PURPOSES[i], "2024-W01", None) for i, km in enumerate(_KM_NORTH)]
_KMH = {"car": 40, "bike": 16, "bus": 20, "tram": 20, "unknown": 25}


def day(hours, mode="car", km=20, seen_h=24, leaves_h=8, trips=2, kmh=None):
    """`hours` by place."""
    travel = {
        "trips": trips,
        "distance_m": 1000 * km,
        f"distance_m.{mode}": 1000 * km,
        "speed_mps": (kmh or _KMH[mode]) / 3.6,
        "first_departure_s": 3600 * leaves_h,
    }
    return seen_h, hours, travel if km else {}


UNSEEN = day({}, km=0, seen_h=0)
INDOORS = day({HOME: 24}, km=0)
AWAY = day({HOTEL: 23}, km=10)


def commuting(days=5, home=HOME, work=WORK, **travel):
    """A week with `days` at work, and a short drive to the shop on the others."""
    return [day({home: 15, work: 8}, **travel)] * days + [day({home: 23, SHOP: 0.5}, km=2)] * (7 - days)


def _moves(seconds, travel):
    """Each place is reached half an hour after setting out, and one trip holds the whole distance."""
    if not travel:
        return (), ()
    mode = next(name.partition(".")[2] for name in travel if "." in name)
    leaves_s = travel["first_departure_s"]
    arrivals = tuple(Arrival(place, leaves_s + 1800, duration_s, False) for place, duration_s in seconds.items())
    return arrivals, (Journey(None, None, "other", mode, travel["distance_m"], leaves_s, 1.0),)


def weeks_of(plans):
    """The first is 2024-W01."""
    weeks = []
    for number, plan in enumerate(plans, 1):
        monday = date(2024, 1, 1) + timedelta(weeks=number - 1)
        days, totals, place_s = [], Counter(ZERO_SUMS), Counter()
        for i, (seen_h, hours, travel) in enumerate(plan):
            seconds = {place: 3600 * h for place, h in hours.items()}
            days.append(Day(monday + timedelta(days=i), 3600 * seen_h, 0, travel, seconds, *_moves(seconds, travel)))
            totals.update({name: value for name, value in travel.items() if name in ZERO_SUMS})
            place_s.update(seconds)
        visited = tuple(PlaceWeek(PLACES[place], 2, seconds, True) for place, seconds in sorted(place_s.items()))
        gdur = 1 - sum(seen_h for seen_h, *_ in plan) / 168
        weeks.append(
            Week("{}-W{:02}".format(*monday.isocalendar()), number, gdur, 0, dict(totals), tuple(days), visited)
        )
    return weeks


def verdicts(plans, detector="adaptive", edit=lambda week: week):
    settings = Settings().with_detector(detector)
    frames = [WeekFrame("a", "UTC", None, edit(week)) for week in weeks_of(plans)]
    return [frame.verdict for frame in judge(frames, load_detector(settings.detector), settings)]


def changes(plans, detector="adaptive", edit=lambda week: week):
    return [verdict.change for verdict in verdicts(plans, detector, edit) if verdict.change]
