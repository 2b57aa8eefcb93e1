"""A second opinion on routines: calendars from a generator that shares nothing with the simulator or the training."""

import argparse
from collections import Counter
from random import Random

import numpy as np

from mobsim.model.vocabulary import WEEKDAYS
from tests.routines.calendars import HOME, days_of, routines_of
from tests.routines.scoring import HISTORY_WEEKS, score_timeslots, scores_of

WEEKS = HISTORY_WEEKS + 1


def person(rng):
    """Work, a third each of routines every one, two and three weeks, frequent places, and places seen once."""
    plans = [(range(5), 1)] + [
        (sorted(rng.sample(range(7), rng.choice((1, 1, 2)))), rng.choice((1, 2, 3))) for _ in range(rng.randint(2, 4))
    ]
    slots, due, visits = {HOME: {(" ".join(WEEKDAYS), 1)}}, {HOME: set(range(7 * WEEKS))}, {}
    for place, (weekdays, period) in enumerate(plans, 1):
        slots[place] = {(" ".join(WEEKDAYS[weekday] for weekday in weekdays), period)}
        due[place] = days_of(weekdays, range(rng.randrange(period), WEEKS, period))
        visits[place] = {day for day in sorted(due[place]) if rng.random() < 0.9}
    for place in range(10, 10 + rng.randint(2, 4)):
        slots[place], rate = set(), rng.uniform(0.08, 0.45)
        visits[place] = {day for day in range(7 * WEEKS) if rng.random() < rate}
    visits |= {100 + once: {rng.randrange(7 * WEEKS)} for once in range(rng.randint(0, 30))}
    return slots, due, visits


def in_week(days_by_place, week):
    return {(place, day % 7) for place, days in days_by_place.items() for day in days if day // 7 == week}


def measure(seed, people, method):
    rng, tally, guesses = Random(seed), Counter(), []
    for _ in range(people):
        slots, due, visits = person(rng)
        # Every place has a usual hour, so the time of day gives no irregular place away.
        usual = {place: rng.uniform(8, 20) for place in visits}
        unobserved = {day for day in range(7 * HISTORY_WEEKS) if rng.random() < 0.02}
        routines = routines_of(
            visits,
            HISTORY_WEEKS,
            {"method": method},
            unobserved=unobserved,
            hour=lambda place, _, usual=usual: usual[place] + rng.gauss(0, 0.3),
        )[-1]
        visits[HOME] = due[HOME]
        coming = in_week(visits, HISTORY_WEEKS)
        last = in_week(visits, HISTORY_WEEKS - 1)
        score_timeslots(tally, routines, slots, coming, in_week(due, HISTORY_WEEKS), last, HOME)
        tally["False RT-IL timeslots per person", "right"] += sum(s.pattern == "RT-IL" for s in routines.timeslots)
        tally["False RT-IL timeslots per person", "of"] += 1
        guesses += [(p.probability, (p.place_id, p.date.weekday()) in coming) for p in routines.predictions]
    return scores_of(tally) | {"Calibration error": calibration_error(*np.array(guesses).T)}


def calibration_error(said, happened):
    """The mean distance between probability and share kept, over ten bins."""
    return np.abs(np.bincount((said * 9.999).astype(int), said - happened)).sum() / len(said)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2021)
    parser.add_argument("--people", type=int, default=500)
    options = parser.parse_args()
    columns = {method: measure(options.seed, options.people, method) for method in ("bayes", "paper")}
    print(f"{'':40}", *(f"{method:>8}" for method in columns))
    for score in columns["bayes"]:
        print(f"{score:40}", *(f"{column[score]:8.3f}" for column in columns.values()))


if __name__ == "__main__":
    main()
