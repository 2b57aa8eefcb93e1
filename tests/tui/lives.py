"""Small fixed replays, built by hand so that no change to the simulator or a detector moves a snapshot."""

from datetime import date, timedelta
from statistics import mean, stdev
from types import SimpleNamespace

import numpy as np

from mobsim.detectors import DetectorSetting
from mobsim.model.frames import WeekFrame
from mobsim.model.frames.routines import Outcome, Prediction, Routines, RunningScore, Timeslot
from mobsim.model.frames.spans import Gap, Leg, Place, Stay, Trip
from mobsim.model.frames.verdict import Anomaly, Band, Change, Score, Verdict
from mobsim.model.frames.week import Day, PlaceWeek, Week
from mobsim.model.weeks import week_from
from mobsim.settings import Settings
from mobsim.tui.person import Judgement, MarkedChange, ShownPerson
from mobsim.tui.replay import Replay

SETTINGS = Settings().updated({"detector": {"name": "zscore"}, "completeness": {"max_gdur": 0.25, "max_gdist": 0.25}})
MONDAY = date(2024, 1, 1)
HOUR_S = 3600
CAR_KM = [50, 54, 46, None, 52, 48, 50, 10, 8, 12, 10, 10]  # week 4 is rejected, and from week 8 she cycles
EXPLANATION = "Cycled to work on 4 of 5 days, up from 0."


def places_at(latitude, longitude):
    spots = [(0, 0, "home", None), (0.03, 0.04, "work", None), (-0.005, 0.03, "leisure", "Gym")]
    return tuple(
        Place(number, latitude + north, (longitude + east + 180) % 360 - 180, 50, purpose, "2024-W01", name)
        for number, (north, east, purpose, name) in enumerate(spots)
    )


def diary_of(week, places, is_broken, mode):
    """Work from Monday to Friday, and the gym on Tuesday. A broken week falls silent on Thursday."""
    stays, legs, trips = [], [], []
    here, since = places[0], week.start
    for day in range(3 if is_broken else 5):
        for hour, there in [(8, 1), (17, 2), (19.5, 0)] if day == 1 else [(8, 1), (17, 0)]:
            start, goal = week.midnights[day] + hour * HOUR_S, places[there]
            by, number = "walk" if there == 2 else mode, len(legs)
            stays.append(Stay(number, since, start, *here[1:3], True, here.purpose, here.id))
            shape = np.array([here[1:3], (goal.latitude, here.longitude), goal[1:3]])
            legs.append(Leg(number, number, start, start + 1800, by, 5000.0, 0.9, shape))
            trips.append(Trip(number, start, start + 1800, goal.purpose, 5000.0, here.id, there, by))
            here, since = goal, start + 1800
    end = week.midnights[3] if is_broken else week.end
    stays.append(Stay(len(stays), since, end, *here[1:3], True, "home", 0))
    gaps = [Gap(end, week.end, "spatio_temporal", 4500.0, here[1:3], places[1][1:3])] * is_broken
    spans = map(tuple, (stays, legs, trips, gaps))
    recorded = {"fixes": 5000, "dropped": {"spikes": 3}, "gap_limit_s": 1200.0, "inferred": ()}
    parts = dict(zip(("stays", "legs", "trips", "gaps"), spans, strict=True))
    return SimpleNamespace(started_at=week.start, finished_at=week.end, places=places, **recorded, **parts)


def verdict_of(number, label):
    before = [1000.0 * km for km in CAR_KM[: number - 1] if km is not None][-5:]
    if len(before) < 5 or CAR_KM[number - 1] is None:
        return Verdict()
    value, centre, spread = 1000.0 * CAR_KM[number - 1], mean(before), stdev(before)
    score, band = abs(value - centre) / spread, Band(centre, centre - 3 * spread, centre + 3 * spread)
    change = {8: ("mode_shift", EXPLANATION), 11: ("other", "A false alarm.")}.get(number)
    return Verdict(
        change and Change(label, label, *change),
        (Anomaly("distance_m.car", value, centre, score),) * (score > 3),
        {"highest z-score": Score(score, 3)},
        {"distance_m.car": band},
    )


def routines_of(number, week, is_broken):
    def expected(dates):
        work = [Prediction(1, day, 8.5 * HOUR_S, 0.94) for day in dates[:5]]
        return (*work, Prediction(2, dates[1], 17.5 * HOUR_S, 0.8), Prediction(2, dates[3], 17.5 * HOUR_S, 0.55))

    def result(visit):
        day = visit.date.weekday()
        return "unobserved" if is_broken and day > 2 else "missed" if (visit.place_id, day) == (2, 3) else "kept"

    observed = 0b111 if is_broken else 0b1111111
    visited = {0: observed, 1: observed & 0b11111, 2: 0b10}
    routines = Routines()
    routines.observed, routines.visited = observed, visited
    if number < 3:
        return routines
    routines.timeslots = (
        Timeslot(1, "RT-RL", (0, 1, 2, 3, 4), 1, 0, 0.94, 1, 8.5 * HOUR_S, 8.5 * HOUR_S, 0.04, 0.97),
        Timeslot(2, "RT-RL", (1, 3), 1, 0, 0.68, 1, 17.5 * HOUR_S, 2 * HOUR_S, 0.09, 0.92),
    )
    routines.outcomes = tuple(Outcome(visit, result(visit)) for visit in expected(week.dates))
    routines.predictions, routines.score = expected(week.following().dates), RunningScore(6, 1, 0, 20, 1)
    return routines


def frames_of(user_id, weeks=12, broken=(4,), at=(47.37, 8.54), monday=MONDAY):
    frames, places = [], places_at(*at)
    for number in range(1, weeks + 1):
        week, is_broken = week_from(monday + timedelta(weeks=number - 1), "Europe/Zurich"), number in broken
        diary = diary_of(week, places, is_broken, "car" if number < 8 else "bike")
        car_m = 1000.0 * (CAR_KM[(number - 1) % 12] or 20)
        features = {"trips": 11.0, "distance_m": 55e3, "co2_kg": car_m / 5000, "distance_m.car": car_m}
        features |= {"distance_m.bike": 55e3 - car_m, "place_anomalies": 2.0 * (number == 6)}
        routines = routines_of(number, week, is_broken)
        days = tuple(
            Day(day, 86400.0 * seen, 4500.0 * (is_broken and index == 6), {}, dict.fromkeys(there, 1.0), (), ())
            for index, day in enumerate(week.dates)
            for seen in [routines.observed >> index & 1]
            for there in [[place for place, mask in routines.visited.items() if mask >> index & 1]]
        )
        visited = tuple(PlaceWeek(place, 2, 9000.0 - place.id, True) for place in places)
        gate = (False, "gaps cover 57.1% of the week (gdur above 0.25)") if is_broken else (True, None)
        summary = Week(week.label, number, 4 / 7 * is_broken, 0.08 * is_broken, features, days, visited, *gate)
        verdict = Verdict() if is_broken or number > 12 else verdict_of(number, week.label)
        frames.append(WeekFrame(user_id, "Europe/Zurich", diary, summary, verdict, routines))
    return tuple(frames)


def person_of(frames, truth=None, true_gaps=None):
    judgement = Judgement(SETTINGS.detector, tuple(frame.verdict for frame in frames), truth)
    return ShownPerson(frames, (judgement,), true_gaps or {})


def fixed_replay(request):
    truth = (MarkedChange(1, "holiday", 3, None), MarkedChange(7, "mode_shift", 9, 7))
    people = {
        "ben": person_of(frames_of("ben"), truth, {3: "phone_off"}),
        "[/x] <b>": person_of(frames_of("[/x] <b>", 5, broken=range(1, 6), monday=date(2024, 1, 15))),
        "Ada 東京": person_of(frames_of("Ada 東京", 9, broken=(), at=(-16.8, 179.98))),
        "nobody": person_of(()),
    }
    knob = DetectorSetting("threshold_sd", 3.0, 3.0, "Deviations that make an anomaly.", 0, None, (2.0, 3.0, 5.0))
    outlines = {name: person.outline for name, person in people.items()}
    return Replay(request, "Ben starts cycling", SETTINGS, tuple(people), outlines, people, ((knob,),))
