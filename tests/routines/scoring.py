"""Scores of routines, worked out from frames and truth alone."""

import time
from collections import Counter, defaultdict
from datetime import timedelta

import numpy as np

from mobsim.engine.routines import find_routines, visit_log
from mobsim.evaluation.routine_scores import match_places
from mobsim.simulate import parse_scenario

PAPER_CHAIN = {
    "filter": {"method": "isolation_forest"},
    "places": {"method": "poi"},
    "routines": {"method": "paper"},
}
CHAINS = {"default": {}, "paper-classifier": {"routines": PAPER_CHAIN["routines"]}, "paper": PAPER_CHAIN}
HISTORY_WEEKS = 13


def population(seed, count, logger="standard", weeks=HISTORY_WEEKS + 1):
    values = {"seed": seed, "weeks": weeks, "reliability": 0.9, "logger": logger, "populations": [{"count": count}]}
    return parse_scenario(values)


def add_pairs(tally, name, said, true):
    tally[name, "right"] += len(said & true)
    tally[name, "of"] += (len(said) + len(true)) / 2


def add_share(tally, name, flags):
    flags = list(flags)
    tally[name, "right"] += sum(flags)
    tally[name, "of"] += len(flags)


def scores_of(tally):
    return {name: tally[name, "right"] / total for (name, part), total in tally.items() if part == "of" and total}


def score_timeslots(tally, routines, true_slots, true_visits, due, last_week, home):
    """`true_slots` maps a place to its set of (weekdays, period), empty if irregular. Visits are (place, weekday)."""
    slots = defaultdict(set)
    for slot in routines.timeslots:
        if slot.pattern == "RT-RL":
            slots[slot.place_id].add((slot.weekday_names, slot.period_weeks))
    regular = {place for place, its in true_slots.items() if its}
    add_pairs(tally, "Regular against irregular, F1", set(slots), regular)
    add_share(tally, "Weekdays and period exactly right", (slots.get(p) == true_slots[p] for p in regular))
    likely = {(p.place_id, p.date.weekday()) for p in routines.predictions if p.probability >= 0.5}
    for name, said, places in (
        ("Next week, F1", likely, regular),
        ("  same as last week", last_week, regular),
        ("  knowing the true routines", due, regular),
        ("Next week without home, F1", likely, regular - {home}),
        ("Next week with irregular places, F1", likely, set(true_slots)),
    ):
        add_pairs(tally, name, *({pair for pair in pairs if pair[0] in places} for pairs in (said, true_visits)))


def score_person(tally, frames, truth, zone):
    """A simulated person's 13 weeks, and the week after. A true visit is an arrival, or a whole day at the place."""
    frame = frames[HISTORY_WEEKS - 1]
    monday = frame.week.days[0].date + timedelta(weeks=1)
    places = truth["places"].filter("is_routine")
    places = places.filter(places["first_week"] <= frame.week.label)
    matches = match_places(places, frame.diary.places)
    add_share(tally, "Routine places found", (true_id in matches for true_id in places["id"]))
    ids = {true_id: matches.get(true_id, ("lost", true_id)) for true_id in places["id"]}

    true_slots, roaming = {place: set() for place in ids.values()}, set()
    for slot in truth["timeslots"].rows(named=True):
        if slot["pattern"] == "RT-RL" and slot["place_id"] in ids:
            true_slots[ids[slot["place_id"]]].add((slot["weekdays"], slot["period_weeks"]))
        elif slot["pattern"] == "RT-IL":
            roaming.add((slot["weekdays"], slot["period_weeks"]))
    said = {(s.weekday_names, s.period_weeks) for s in frame.routines.timeslots if s.pattern == "RT-IL"}
    add_pairs(tally, "Regular time at irregular places, F1", said, roaming)

    stays, days = truth["staypoints"].drop_nulls("place_id"), set()
    starts, ends = (stays[name].dt.convert_time_zone(zone).dt.date() for name in ("started_at", "finished_at"))
    for true_id, start, end in zip(stays["place_id"], starts, ends, strict=True):
        days |= {(ids.get(true_id), (start - monday).days + day) for day in range(max(1, (end - start).days))}
    home = ids[places.filter(purpose="home")["id"][0]]
    due = {(ids.get(p), (day - monday).days) for p, day in truth["routine_visits"].select("place_id", "date").rows()}
    due = {(p, day) for p, day in due if 0 <= day < 7} | {(home, day) for day in range(7)}
    coming, last = ({(p, day % 7) for p, day in days if day // 7 == week} for week in (0, -1))
    score_timeslots(tally, frame.routines, true_slots, coming, due, last, home)
    return true_slots


def brier_errors(frames, any_presence=True):
    """Squared errors of mobsim and three baselines, a row for each pair of observed day and revisited place.

    A visit is any time in an activity at the place, or with `any_presence` off, an arrival there.
    """
    days = [day for frame in frames for day in frame.week.days]
    visited = [set(day.place_s) if any_presence else {arrival.place_id for arrival in day.arrivals} for day in days]
    observed = np.array([day.observed_s >= 18 * 3600 for day in days])
    first_full_week = int(frames[0].week.days[0].observed_s < 18 * 3600)
    rows = []
    for week in range(first_full_week + 3, len(frames)):
        said = {(p.place_id, p.date): p.probability for p in frames[week - 1].routines.predictions}
        counts = Counter(place for places in visited[: 7 * week] for place in places)
        seen = observed[: 7 * week].reshape(-1, 7)
        fade = 0.85 ** np.arange(week)[::-1, None] * seen
        for place in (place for place, count in counts.items() if count >= 2):
            past = np.array([place in places for places in visited[: 7 * week]]).reshape(-1, 7)
            plain = (past & seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)
            rate = (past * fade).sum() / max(fade.sum(), 1)
            shrunk = ((past * fade).sum(axis=0) + 3 * rate) / (fade.sum(axis=0) + 3)
            for weekday in np.flatnonzero(observed[7 * week : 7 * week + 7]):
                day = 7 * week + weekday
                guesses = said.get((place, days[day].date), 0), plain[weekday], past[-1, weekday], shrunk[weekday]
                rows.append((np.array(guesses, float) - (place in visited[day])) ** 2)
    return np.array(rows).reshape(-1, 4)


def routines_cpu_s(frames, settings):
    """CPU time of the routines step alone: one person's share of their batch."""
    measures, start = frames[0].diary.measures, time.process_time()
    find_routines(visit_log(measures, settings.routines), settings.routines)
    return (time.process_time() - start) * len(frames) / len(measures.weeks)
