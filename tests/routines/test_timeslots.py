from datetime import date
from random import Random

import numpy as np
import pytest

from mobsim.engine.routines.paper_features import c_dpw, cv_vpd
from mobsim.model.frames.routines import calendar
from tests.routines.calendars import FRI, HOME, MON, SAT, SUN, THU, TUE, WED, days_of, likely_at, routines_of, slots_at

GYM = 1
both_methods = pytest.mark.parametrize("rules", [{"method": "bayes"}, {"method": "paper"}], ids=["bayes", "paper"])
# Tuesdays and Thursdays for six weeks, with a Monday too in the third and no Thursday in the fifth.
TABLE_2 = days_of([TUE, THU], range(6)) - days_of([THU], [4]) | days_of([MON], [2])


def slot_at(routines, place):
    (slot,) = (slot for slot in routines.timeslots if slot.place_id == place)
    return slot


@pytest.mark.parametrize(("weekdays", "cv", "c"), [([TUE, THU], 0.09, 0.92), ([MON, TUE, THU], 0.54, 0.67)])
def test_the_papers_table_2(weekdays, cv, c):
    counts = np.bincount([day % 7 for day in TABLE_2], minlength=7), np.full(7, 6), np.isin(range(7), weekdays)
    assert (cv_vpd(*counts), c_dpw(*counts)) == pytest.approx((cv, c), abs=0.005)


@both_methods
def test_table_2_gives_the_papers_timeslot(rules):
    slot = slot_at(routines_of({GYM: TABLE_2}, 6, rules)[-1], GYM)
    assert (slot.pattern, slot.weekday_names, slot.period_weeks) == ("RT-RL", "Tue Thu", 1)
    assert (slot.cv_vpd, slot.c_dpw) == pytest.approx((0.5 / 5.5, 11 / 12), abs=1e-4)


@both_methods
def test_an_unobserved_day_is_neither_visit_nor_absence(rules):
    routines = routines_of({GYM: TABLE_2}, 6, rules, unobserved=days_of([THU], [4]))
    slot = slot_at(routines[-1], GYM)
    assert (slot.cv_vpd, slot.c_dpw) == (0, 1)
    assert calendar(routines, GYM)[4] == ("absent", "visited", "absent", "unobserved", "absent", "absent", "absent")


def test_weeks_without_data_do_not_wear_a_routine_down():
    routines = routines_of({GYM: days_of([TUE], range(6))}, 12, unobserved=set(range(42, 84)))
    assert slots_at(routines[-1], GYM) == [("RT-RL", "Tue", 1)]


def test_a_phone_that_is_off_every_night_still_shows_routines():
    assert slots_at(routines_of({GYM: TABLE_2}, 6, observed_h=15)[-1], GYM) == [("RT-RL", "Tue Thu", 1)]


@both_methods
@pytest.mark.parametrize(("period", "first"), [(2, 0), (2, 1), (3, 2), (4, 0)])
def test_period_and_phase(period, first, rules):
    routines = routines_of({GYM: days_of([SAT], range(first, 20, period))}, 20, rules)
    assert slots_at(routines[-1], GYM) == [("RT-RL", "Sat", period)]
    for week in range(15, 20):
        assert likely_at(routines[week], GYM) == [SAT] * ((week + 1 - first) % period == 0)


@pytest.mark.parametrize("period", [6, 13, 53])
def test_a_long_period_needs_three_occurrences_and_ends_after_two_misses(period):
    routines = routines_of({GYM: days_of([SAT, SUN], [0, period, 2 * period])}, 4 * period + 1)
    assert not any(slot.weekdays for slot in routines[2 * period - 1].timeslots if slot.place_id == GYM)
    assert slots_at(routines[2 * period], GYM) == [("RT-RL", "Sat Sun", period)]
    assert [likely_at(routines[3 * period + ahead], GYM) for ahead in (-2, -1, 0)] == [[], [SAT, SUN], []]
    assert not any(slot.weekdays for slot in routines[-1].timeslots if slot.place_id == GYM)


def test_phase_holds_across_a_year_with_53_weeks():
    slot = slot_at(routines_of({GYM: days_of([SAT], range(1, 160, 2))}, 156)[-1], GYM)
    assert slot.next_due(date(2026, 12, 27)) == date(2027, 1, 9)  # 157 weeks after 6 January 2024


@both_methods
def test_several_timeslots_at_one_place(rules):
    alternating = days_of([MON], range(0, 14, 2)) | days_of([TUE], range(1, 14, 2))
    mixed = days_of([WED], range(14)) | days_of([SAT], range(0, 14, 2))
    last = routines_of({1: alternating, 2: mixed}, 14, rules)[-1]
    assert slots_at(last, 1) == [("RT-RL", "Mon", 2), ("RT-RL", "Tue", 2)]
    assert slots_at(last, 2) == [("RT-RL", "Wed", 1), ("RT-RL", "Sat", 2)]
    assert (likely_at(last, 1), likely_at(last, 2)) == ([MON], [WED, SAT])


def test_usual_arrival_and_dwell_are_each_timeslots_own():
    visits = {GYM: days_of([WED], range(12)) | days_of([SAT], range(0, 12, 2))}
    last = routines_of(visits, 12, hour=lambda _, day: 7 if day == 72 else 19 if day % 7 == WED else 10)[-1]
    expected = [(19 * 3600, 5400), (10 * 3600, 5400)]
    assert [(slot.arrival_s, slot.dwell_s) for slot in last.timeslots if slot.place_id == GYM] == expected
    assert [p.arrival_s for p in last.predictions if p.place_id == GYM and p.probability > 0.5] == [68_400, 36_000]


def test_all_four_patterns():
    rng = Random(3)
    visits = {GYM: days_of([TUE], range(13)), 2: {day for day in range(91) if rng.random() < 0.3}}
    visits |= {100 + week: days_of([FRI], [week]) for week in range(13)}
    visits |= {200 + day: {day} for day in range(91) if rng.random() < 0.2}
    last = routines_of(visits, 13, hour=lambda place, _: 20.5 if 100 <= place < 200 else rng.uniform(9, 17))[-1]
    assert [(slot.place_id, slot.pattern, slot.weekday_names) for slot in last.timeslots] == [
        (HOME, "RT-RL", "Mon Tue Wed Thu Fri Sat Sun"),
        (GYM, "RT-RL", "Tue"),
        (2, "IT-RL", None),
        (None, "IT-IL", None),
        (None, "RT-IL", "Fri"),
    ]
    assert last.timeslots[-1].arrival_s == 20.5 * 3600
    assert likely_at(last, None) == [FRI]


def test_a_place_seen_twice_has_no_timeslot_but_a_small_chance():
    last = routines_of({GYM: days_of([TUE], [8, 9])}, 10)[-1]
    assert slots_at(last, GYM) == []
    best = max((p for p in last.predictions if p.place_id == GYM), key=lambda p: p.probability)
    assert best.date.weekday() == TUE


def test_a_routine_that_stops_fades_and_a_new_one_appears():
    routines = routines_of({GYM: days_of([TUE], range(20)), 2: days_of([THU], range(20, 34))}, 34)
    assert likely_at(routines[20], GYM) == [TUE]  # one miss is no end
    assert likely_at(routines[22], GYM) == []
    assert all(("RT-RL", "Tue", 1) not in slots_at(week, GYM) for week in routines[22:])
    assert slots_at(routines[-1], GYM) == []
    assert all(slots_at(week, 2) == [("RT-RL", "Thu", 1)] for week in routines[23:])


@pytest.mark.parametrize(("after", "names"), [([THU], "Thu"), ([MON], "Mon"), ([MON, TUE, FRI], "Mon Tue Fri")])
def test_weekdays_change_at_one_place(after, names):
    routines = routines_of({GYM: days_of([MON, TUE], range(20)) | days_of(after, range(20, 50))}, 50)
    assert all(slots_at(week, GYM) == [("RT-RL", names, 1)] for week in routines[23:])


def test_routines_outlast_a_holiday():
    holiday = set(range(70, 91))
    routines = routines_of({GYM: days_of([TUE], range(14)) - holiday, 9: holiday}, 14, away=holiday)
    assert slots_at(routines[12], GYM) == [("RT-RL", "Tue", 1)]
    assert likely_at(routines[13], GYM) == [TUE]
