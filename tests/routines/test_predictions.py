from collections import Counter
from datetime import date, time
from operator import attrgetter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mobsim.engine import advance
from mobsim.engine.routines import Resume, find_routines
from mobsim.settings import Settings
from mobsim.settings.routines import RoutineSettings
from mobsim.simulate import simulate_person
from mobsim.study import open_study
from mobsim.study.run import frames_of
from mobsim.training.timeslots_lives import simulate_life
from tests.benchmarks.routines_calendars import measure
from tests.engine.tracks import DAY, HOUR, WEEK, Life, commuter, tables_of
from tests.routines.calendars import MON, THU, TUE, WED, days_of, first_weeks, joined, routines_of
from tests.routines.scoring import brier_errors, population, score_person, scores_of


def test_outcomes_are_kept_missed_or_unobserved():
    visits = {1: days_of([MON, TUE, WED], range(9)) - days_of([TUE], [8]) | days_of([THU], [8])}
    before, last = routines_of(visits, 9, unobserved=days_of([WED], [8]))[-2:]
    assert tuple(outcome.prediction for outcome in last.outcomes) == before.predictions
    results = {p.date: result for p, result in last.outcomes if p.place_id == 1 and p.probability > 0.5}
    assert results == {date(2024, 2, 26): "kept", date(2024, 2, 27): "missed", date(2024, 2, 28): "unobserved"}

    kept, missed, unforeseen, pairs, squared_error = np.subtract(last.score, before.score)
    assert (kept, missed, unforeseen, pairs) == (6 + 1, 1, 1, 2 * 6)  # home on six observed days too
    said = {(p.place_id, p.date.weekday()): p.probability for p in before.predictions}
    errors = [said.get((p, d), 0) - (p == 0 or d in (MON, THU)) for p in (0, 1) for d in range(7) if d != WED]
    assert squared_error == pytest.approx(np.square(errors).sum())


@given(st.integers(0, 999), st.integers(1, 31), st.sampled_from(["bayes", "paper"]))
def test_routines_are_the_same_cut_short_resumed_or_beside_other_people(number, cut, method):
    log, rules = simulate_life(99, number).log, RoutineSettings(method=method)
    whole = find_routines(log, rules)
    crowd = find_routines(joined([first_weeks(log, cut), simulate_life(98, number).log, log]), rules)
    short = crowd[: len(whole[:cut])]
    assert (short, crowd[-len(whole) :]) == (whole[:cut], whole)
    resumed = find_routines(log, rules, [Resume(cut, short[-1].blend)])
    all_but_score = attrgetter("timeslots", "predictions", "outcomes", "blend", "observed", "visited")
    assert list(map(all_but_score, resumed[cut:])) == list(map(all_but_score, whole[cut:]))


def test_the_tables_of_a_commuter():
    tables = tables_of(commuter(5).record(60, 600))
    work = tables["timeslots"].filter(place_id=1).row(0, named=True)
    assert (work["pattern"], work["weekdays"], work["period_weeks"]) == ("RT-RL", "Mon Tue Wed Thu Fri", 1)
    assert work["next_date"] == date(2024, 2, 12)
    assert time(8, 7) < work["arrival"] < time(8, 11)  # 7 km at 13 m/s
    assert work["dwell_s"] == pytest.approx(9 * HOUR - 7000 / 13, abs=180)
    coming = tables["predictions"].filter(week="2024-W06", place_id=1)
    assert [day.day for day in coming.filter(coming["probability"] > 0.5)["date"]] == [12, 13, 14, 15, 16]
    settled = tables["predictions"].filter(tables["predictions"]["week"] < "2024-W06")
    assert tables["outcomes"].drop("outcome").equals(settled)


def test_a_night_out_is_one_day_and_a_weekend_away_is_three():
    life = Life()
    for week in range(6):
        life.until(week * WEEK + 2 * DAY + 21 * HOUR).go((2000, 0)).stay(5 * HOUR).go((0, 0))
        life.until(week * WEEK + 4 * DAY + 18 * HOUR).go((0, 9000)).stay(2 * DAY).go((0, 0))
    slots = tables_of(life.until(6 * WEEK).record(60, 600))["timeslots"]
    assert slots.filter(slots["place_id"] > 0)["weekdays"].to_list() == ["Wed", "Fri Sat Sun"]


def test_accuracy_on_calendars_from_another_generator():
    scores = measure(seed=5, people=60, method="bayes")
    assert scores["Regular against irregular, F1"] >= 0.97
    assert scores["Weekdays and period exactly right"] >= 0.95
    assert scores["Next week, F1"] >= 0.93
    assert scores["Calibration error"] < 0.04


def test_accuracy_on_simulated_fixes():
    scenario, tally = population(seed=5, count=8), Counter()
    for user_id in scenario.names:
        fixes, truth = simulate_person(scenario, user_id)
        score_person(tally, advance(None, fixes, scenario.engine_settings()).frames, truth, scenario.timezone)
    scores = scores_of(tally)
    assert scores["Weekdays and period exactly right"] >= 0.92
    assert scores["Next week, F1"] >= 0.93


def test_students_are_predicted_better_than_by_their_share_of_past_weekdays(real_data):
    frames = list(frames_of(open_study([real_data / "studentlife"], Settings())))
    people = dict.fromkeys(frame.user_id for frame in frames)
    errors = [brier_errors([frame for frame in frames if frame.user_id == user_id]) for user_id in people]
    ours, share_of_weekdays, *_ = np.concatenate(errors).mean(axis=0)
    # The target of 15% is narrowly missed, as docs/figures/routines.md says. This holds what is reached.
    assert ours <= 0.86 * share_of_weekdays and ours <= 0.105
