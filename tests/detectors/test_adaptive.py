import pickle
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest

from mobsim.detectors import Week
from mobsim.detectors.adaptive import Adaptive
from mobsim.detectors.adaptive.bands import compare_features
from mobsim.engine.judge import judge, judge_all
from mobsim.model.frames import WeekFrame
from mobsim.settings import Settings
from tests.benchmarks.student_changes import alarm_rate, as_cases, share_alarmed
from tests.benchmarks.student_mixes import read_students, shuffles, splices
from tests.detectors.diaries import (
    AWAY,
    COTTAGE,
    FAR_WORK,
    GYM,
    HAUNTS,
    HOME,
    HOTEL,
    INDOORS,
    NEW_HOME,
    NEW_WORK,
    SHOP,
    UNSEEN,
    WORK,
    ZERO_SUMS,
    changes,
    commuting,
    day,
    verdicts,
    weeks_of,
)

USUAL = commuting()
BUSY = [day(hours, km=3 * travel["distance_m"] / 1000, trips=6) for _, hours, travel in USUAL]


def going_out(*counts):
    """Usual weeks with this many outings each, to places that do not come round for weeks."""
    places, weeks = cycle(HAUNTS), []
    for count in counts:
        outings = [{next(places): 1 for _ in range(weekday, count, 7)} for weekday in range(7)]
        weeks.append(
            [(seen_h, hours | more, travel) for (seen_h, hours, travel), more in zip(USUAL, outings, strict=True)]
        )
    return weeks


def cycling(days):
    return commuting(mode="bike")[:days] + USUAL[days:]


def with_gym(*weekdays):
    return [
        (seen_h, hours | ({GYM: 2} if i in weekdays else {}), travel) for i, (seen_h, hours, travel) in enumerate(USUAL)
    ]


@pytest.mark.parametrize(
    ("before", "after", "kind", "sentence"),
    [
        (USUAL, commuting(mode="bike"), "mode_shift",
         "Mode shift: bike on 100% of working days, up from 0%; car on 0% of working days, down from 100%."),
        (USUAL, commuting(kmh=20), "mode_shift", "Mode shift: speed on working days fell from 40 to 20 km/h."),
        (USUAL, commuting(home=NEW_HOME), "relocation",
         "Moved: Place 3 on 100% of nights, up from 0%; Home (place 0) on 0% of nights, down from 100%, 4 km apart."),
        (USUAL, commuting(work=NEW_WORK), "job_change",
         "New workplace: Place 4 on 100% of working days, up from 0%; "
         "Work (place 1) on 0% of working days, down from 100%, 3 km apart."),
        (USUAL, [*USUAL[:2], *[INDOORS] * 3, *USUAL[5:]], "remote_work",
         "Fewer days at work: Work (place 1) on 2.0 days a week, down from 5.0; "
         "Work (place 1) on 0% of Wednesdays, Thursdays and Fridays, down from 100%."),
        (USUAL, with_gym(0, 2, 4), "new_routine",
         "New routine: Leisure 2 on 100% of Mondays, Wednesdays and Fridays, up from 0%."),
        (with_gym(0, 2, 4), USUAL, "dropped_routine",
         "Routine dropped: Leisure 2 on 0.0 days a week, down from 3.0."),
        (USUAL, commuting(km=60), "travel_volume", "Distance rose from 104 to 304 km a week."),
        (USUAL, commuting(leaves_h=11.5), "other", "Arrival at Work (place 1) at about 12:00, against 08:30 before."),
    ],
)  # fmt: skip
def test_a_change_raises_one_alarm_with_its_onset_kind_and_evidence(before, after, kind, sentence):
    (change,) = changes([before] * 8 + [after] * 30)
    assert (change.onset_week, change.kind, change.explanation.partition(" Also")[0]) == ("2024-W09", kind, sentence)
    assert change.week <= ("2024-W12" if "km" in change.evidence[0].unit else "2024-W11")


@pytest.mark.parametrize("weeks_away", [1, 2, 5])
def test_a_holiday_is_news_once_and_coming_home_is_not(weeks_away):
    (change,) = changes([USUAL] * 6 + [[AWAY] * 7] * weeks_away + [USUAL] * 25)
    assert change[:4] == (
        "2024-W07",
        "2024-W07",
        "holiday",
        "Holiday: 7 days away from Home (place 0), 300 km from there.",
    )


@pytest.mark.parametrize("weeks_away", [1, 2, 4])
def test_a_holiday_nearby_is_no_move(weeks_away):
    (change,) = changes([USUAL] * 8 + [[day({COTTAGE: 23}, km=10)] * 7] * weeks_away + [USUAL] * 12)
    assert change[1:4] == ("2024-W09", "holiday", "Holiday: 7 days away from Home (place 0), 15 km from there.")


def test_living_there_and_going_to_work_as_before_is_a_move():
    (change,) = changes([USUAL] * 8 + [commuting(home=COTTAGE)] * 12)
    assert change[:3] == ("2024-W10", "2024-W09", "relocation")


def test_a_week_off_to_settle_in_round_the_corner_is_no_holiday():
    settling = [day({GYM: 23}, km=5)] * 7  # 2 km from the old home
    assert [change.kind for change in changes([USUAL] * 8 + [settling] + [commuting(home=GYM)] * 6)] == ["relocation"]


def test_a_phone_that_never_moves_again_is_told_of_once_and_as_no_kind_of_life():
    (verdict,) = (one for one in verdicts([USUAL] * 8 + [[INDOORS] * 7] * 40) if one.change)
    change = verdict.change
    assert verdict.scores["weeks at rest"] == pytest.approx((sum(verdict.traces["weeks at rest"].contributions), 6))
    assert change[:3] == ("2024-W15", "2024-W09", "other")
    assert change.explanation == "The phone lies unused, or the person stays in: 49 days at one spot."


@pytest.mark.parametrize(("leaves_h", "kind"), [(18, "remote_work"), (11, "other")])
def test_weeks_without_work_are_home_working_only_if_working_hours_are_spent_at_home(leaves_h, kind):
    (change,) = changes([USUAL] * 8 + [[day({HOME: 23, SHOP: 0.5}, km=20, leaves_h=leaves_h)] * 7] * 3)
    assert change.kind == kind
    assert change.explanation.startswith("No days at work, on leave or working from home: Work (place 1) on 0.0 days")


def test_two_long_outings_in_a_leave_are_no_new_workplace():
    off = [day({HOME: 23, SHOP: 0.5}, km=20)] * 7
    found = changes([USUAL] * 10 + [[day({HOME: 17, GYM: 6}), *off[1:]]] * 5)
    assert found
    assert "job_change" not in [change.kind for change in found]


def test_a_holiday_that_is_told_a_week_late_still_shows_its_days():
    weeks = [USUAL] * 4 + [[AWAY] * 7] + [USUAL]  # the detector is silent in the first five
    (verdict,) = (verdict for verdict in verdicts(weeks) if verdict.change)
    assert (verdict.change.week, verdict.change.onset_week) == ("2024-W06", "2024-W05")
    assert verdict.scores["days away"].value == pytest.approx(7)
    assert verdict.traces["days away"].contributions == pytest.approx([1] * 7)


def test_coming_home_is_not_news_even_if_the_holiday_was_too_early_to_tell():
    assert changes([USUAL] + [[AWAY] * 7] * 2 + [USUAL] * 9) == []


def test_a_weekly_stay_at_a_distant_workplace_is_no_holiday():
    assert changes([[day({HOTEL: 15, FAR_WORK: 8})] * 5 + USUAL[5:]] * 12) == []


def test_a_change_made_on_coming_home_is_measured_against_life_before_the_holiday():
    found = changes([USUAL] * 6 + [[AWAY] * 7] * 2 + [commuting(mode="bike")] * 3)
    assert [change.kind for change in found] == ["holiday", "mode_shift"]


def test_leaving_on_a_saturday_dates_the_holiday_from_the_week_after():
    (change,) = changes([USUAL] * 6 + [USUAL[:5] + [AWAY] * 2, [AWAY] * 5 + USUAL[5:]] + [USUAL] * 3)
    assert change[:3] == ("2024-W08", "2024-W08", "holiday")


def test_a_working_life_far_away_is_a_move():
    (change,) = changes([USUAL] * 6 + [[day({HOTEL: 15, FAR_WORK: 8})] * 5 + [AWAY] * 2] * 12)
    assert change[:3] == ("2024-W07", "2024-W07", "relocation")


def test_a_holiday_that_never_ends_is_put_right():
    found = changes([USUAL] * 6 + [[AWAY] * 7] * 30)
    assert [change[:3] for change in found] == [
        ("2024-W07", "2024-W07", "holiday"),
        ("2024-W13", "2024-W07", "relocation"),
    ]


def test_a_gradual_change_is_announced_once_and_its_reversal_again():
    ramp = [cycling(days) for days in (2, 2, 2, 2, 2, 2, 2, 4, 5, 5, 5, 5, 5, 5, 5, 5)]
    found = changes([USUAL] * 8 + ramp + [USUAL] * 4)
    assert [change.evidence[0].subject for change in found] == ["bike", "car"]


@pytest.mark.parametrize("opening", [USUAL, [UNSEEN] * 5 + USUAL[5:]], ids=["ordinary", "unobserved"])
def test_the_onset_does_not_reach_back_over_a_week_without_evidence(opening):
    life = [USUAL, cycling(1)] * 4 + [opening] + [cycling(4)] * 4
    (change,) = changes(life, "adaptive,false_alarms_per_year=0.4")
    assert change.onset_week == "2024-W10"


def test_twice_the_outings_are_found_in_a_life_whose_weeks_differ():
    (change,) = changes(going_out(6, 4, 9, 6, 7, 4, 9, 4, 6, 7, 17, 15, 19, 17, 17))
    assert change[:3] == ("2024-W14", "2024-W11", "travel_volume")
    assert change.explanation == "Outings rose from 8.2 to 19 visits a week."  # with the two visits to the shop


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (USUAL, cycling(2), "mode_shift"),
        (USUAL, [*USUAL[:4], INDOORS, *USUAL[5:]], "remote_work"),
        (with_gym(1), USUAL, "dropped_routine"),
        (USUAL, with_gym(1), "new_routine"),
        (USUAL, commuting(leaves_h=9.25), "other"),
    ],
)
def test_a_small_change_is_found_within_six_weeks(before, after, kind):
    assert [change[1:3] for change in changes([before] * 10 + [after] * 6)] == [("2024-W11", kind)]


def test_a_move_leaves_the_baseline_of_modes_in_place():
    moved = commuting(home=NEW_HOME)
    cycles = commuting(home=NEW_HOME, mode="bike")[:2] + moved[2:]
    move, shift = changes([USUAL] * 10 + [moved] * 3 + [cycles] * 6)
    assert (move[1:3], shift[1:3]) == (("2024-W11", "relocation"), ("2024-W14", "mode_shift"))
    assert verdicts([USUAL] * 10 + [moved] * 3 + [cycles] * 2)[-1].traces["modes"].baseline_week == "2024-W01"


def test_what_a_move_brings_with_it_is_no_second_change():
    by_bus = commuting(home=NEW_HOME, mode="bus")
    assert [change.kind for change in changes([with_gym(1)] * 10 + [by_bus] * 20)] == ["relocation"]


def test_one_routine_restarts_no_other():
    pool = [
        (seen_h, hours | {HAUNTS[0]: 1} if i == 3 else hours, travel) for i, (seen_h, hours, travel) in enumerate(USUAL)
    ]
    both = with_gym(1)[:3] + pool[3:]
    found = changes([with_gym(1)] * 10 + [both] * 2 + [pool] * 8)
    assert [change[1:3] for change in found] == [("2024-W11", "new_routine"), ("2024-W13", "dropped_routine")]


def test_other_modes_from_another_phone_are_no_change():
    def new_phone(week):
        return replace(week, features={**week.features, "inferred_legs": 0.9 * (week.number > 10)})

    life = [USUAL] * 10 + [commuting(mode="bus")] * 12
    assert [change.kind for change in changes(life)] == ["mode_shift"]
    assert changes(life, edit=new_phone) == []


def test_a_sleeping_logger_that_misses_trips_needs_longer_to_be_believed():
    def logger(missed_m):
        def edit(week):
            days = [replace(day, inferred_s=80_000, missed_m=missed_m * (i == 6)) for i, day in enumerate(week.days)]
            return replace(week, days=tuple(days))

        return edit

    life = [USUAL] * 10 + [commuting(home=NEW_HOME)] * 8
    (sure,), (forgetful,) = (changes(life, edit=logger(missed_m)) for missed_m in (0, 2000))
    assert sure[:3] == ("2024-W12", "2024-W11", "relocation")
    assert forgetful[1:3] == sure[1:3]
    assert forgetful.week > sure.week


def test_a_place_is_named_as_it_was_before_the_change():
    def relabelled(week):
        purposes = {WORK: "other", NEW_WORK: "work"} if week.number > 8 else {}
        places = [one.place._replace(purpose=purposes.get(one.place.id, one.place.purpose)) for one in week.visited]
        return replace(
            week, visited=tuple(one._replace(place=new) for one, new in zip(week.visited, places, strict=True))
        )

    (change,) = changes([USUAL] * 8 + [commuting(work=NEW_WORK)] * 4, edit=relabelled)
    assert [(row.subject, row.place_id) for row in change.evidence[:2]] == [("Place 4", 4), ("Work (place 1)", 1)]


def test_an_alarm_rests_on_its_rows():
    (change,) = changes([USUAL] * 8 + [cycling(4)] * 4)
    bike, car = change.evidence
    assert bike[:5] == ("modes", "bike", 0, pytest.approx(80), "% of working days")
    assert car[:5] == ("modes", "car", pytest.approx(100), pytest.approx(20), "% of working days")
    assert bike.score > bike.threshold == pytest.approx(np.log(52 / 0.2))


def test_a_trace_adds_up_day_by_day_to_its_score_before_any_alarm():
    verdict = pickle.loads(pickle.dumps(verdicts([USUAL] * 8 + [cycling(4)] * 2)[-1]))
    assert verdict.change is None
    trace = verdict.traces["modes"]
    assert (trace.baseline_week, trace.onset_week) == ("2024-W01", "2024-W09")
    assert [str(date) for date in trace.dates[::13]] == ["2024-02-26", "2024-03-10"]
    assert np.sign(trace.contributions[:5]).tolist() == [1, 1, 1, 1, -1]  # four days by bike, and one by car
    assert 0 < verdict.scores["modes"].value == pytest.approx(trace.start + sum(trace.contributions))
    assert set(verdict.traces) == {"workdays", "places", "modes", "timing", "volume"}


def test_fewer_office_days_are_named_even_if_trips_multiply_at_once():
    (change,) = changes([USUAL] * 8 + [[day(hours, trips=8) for _, hours, _ in commuting(days=2)]] * 6)
    assert change.kind == "remote_work"


def test_a_part_timer_who_often_skips_work_is_seen_to_give_up_two_weekdays():
    def week(*workdays):
        return [USUAL[0] if i in workdays else USUAL[6] for i in range(7)]

    before = [week(*({0, 1, 2, 3} - {skipped})) for skipped in (None, 2, None, 1, 3)]
    (change,) = changes(before + [week(0, 1)] * 6)
    assert change[1:3] == ("2024-W06", "remote_work")
    assert change.week <= "2024-W09"


def test_days_at_either_of_two_workplaces_are_days_at_work():
    both = USUAL[:3] + commuting(work=NEW_WORK)[3:]
    (change,) = changes([both] * 8 + [commuting(days=2)] * 6)
    assert change[1:3] == ("2024-W09", "remote_work")
    assert "Work (place 1) or Place 4 on 2.0 days a week, down from 5.0" in change.explanation


def test_a_second_home_is_not_taken_for_the_workplace():
    def week(work):
        return [day({HOME: 9, NEW_HOME: 7, work: 7})] * 5 + [day({HOME: 16, NEW_HOME: 7})] * 2

    assert [change.kind for change in changes([week(WORK)] * 8 + [week(NEW_WORK)] * 6)] == ["job_change"]


def test_a_bus_taken_for_a_tram_on_some_days_is_no_change_but_on_all_days_it_is():
    bus, tram = commuting(mode="bus"), commuting(mode="tram")
    assert changes([bus] * 8 + [tram[:2] + bus[2:]] * 3 + [bus] * 3) == []
    assert [change.kind for change in changes([bus] * 8 + [tram] * 4)] == ["mode_shift"]


NIGHTS_ONLY = [day({HOME: 10}, km=0, seen_h=10)] * 7


@pytest.mark.parametrize(
    "trouble",
    [
        pytest.param([[UNSEEN] * 7] * 4, id="nothing recorded"),
        pytest.param([[UNSEEN] * 4 + USUAL[4:]] * 5, id="off on working days"),
        pytest.param([NIGHTS_ONLY] * 5, id="off by day"),
        pytest.param([commuting(mode="unknown")] * 5, id="too sparse for modes"),
        pytest.param([[INDOORS] * 7], id="a week in bed"),
        pytest.param([USUAL[:3] + [INDOORS] * 4, [INDOORS] * 2 + USUAL[2:]], id="ill over a weekend"),
        pytest.param([[INDOORS] * 4 + USUAL[4:]] * 2, id="phone left at home twice"),
        pytest.param([USUAL[:2] + [INDOORS] * 5, *[[INDOORS] * 7] * 4], id="phone left at home for a month"),
        pytest.param([[INDOORS] * 3 + [day({HOME: 24}, km=1)] + [INDOORS] * 3] * 4, id="the same with stray fixes"),
        pytest.param([commuting(days=0)] * 2, id="a fortnight's leave at home"),
        pytest.param([USUAL[:4] + [AWAY] * 3], id="a long weekend"),
        pytest.param([USUAL[:5] + [AWAY] * 2, [UNSEEN] * 5 + USUAL[5:]], id="a weekend away, then a gap"),
        pytest.param([commuting(work=NEW_WORK)], id="a week on a course"),
        pytest.param([commuting(mode="bike")], id="a week without the car"),
        pytest.param([commuting(mode="bike")[:3] + USUAL[3:]] * 2, id="a fine fortnight"),
        pytest.param([BUSY] * 2, id="a busy fortnight"),
    ],
)
def test_gaps_and_odd_weeks_are_no_change(trouble):
    assert changes([USUAL] * 10 + trouble + [USUAL] * 10) == []


def test_recording_more_of_the_day_is_no_change():
    assert changes([NIGHTS_ONLY] * 6 + [USUAL] * 6) == []


def test_well_observed_days_count_in_rejected_weeks():
    before, after = ([*week[:4], UNSEEN, UNSEEN, UNSEEN] for week in (USUAL, commuting(mode="bike")))
    (change,) = changes([before] * 6 + [after] * 3)
    assert change.kind == "mode_shift"


def test_it_speaks_from_the_sixth_week():
    (change,) = changes([USUAL] * 3 + [commuting(home=NEW_HOME)] * 9)
    assert change[:3] == ("2024-W06", "2024-W04", "relocation")


def test_the_same_weeks_are_news_only_for_a_steady_person():
    erratic = [commuting(days) for days in (5, 1, 1, 5, 5, 0, 5, 1, 5, 5, 0, 5)]
    steady = [commuting(days) for days in (3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 4, 4)]
    assert changes(erratic + [commuting(1)] * 3) == []
    assert [change.kind for change in changes(steady + [commuting(1)] * 3)] == ["remote_work"]


def test_putting_up_with_more_false_alarms_finds_a_change_sooner():
    life = [USUAL] * 8 + [commuting(days=2)] * 8
    weeks = [changes(life, f"adaptive,false_alarms_per_year={rate}")[0].week for rate in (5, 0.2, 0.0002)]
    assert weeks[0] < weeks[1] < weeks[2]


def test_bands_and_anomalies_show_the_working():
    *_, verdict = verdicts([commuting(km=km) for km in (18, 22, 18, 22, 20, 60)])
    # Weeks of 94, 114, 94, 114 and 104 km: a mean of 104 and a deviation of 10. Tables give t = 6.620 for 4 degrees.
    band = verdict.bands["distance_m"]
    assert (band.expected, band.high) == pytest.approx((104_000, 104_000 + 10_000 * 1.2**0.5 * 6.620), rel=1e-4)
    assert [anomaly for anomaly in verdict.anomalies if anomaly.feature == "distance_m"] == [
        ("distance_m", 304_000, 104_000, pytest.approx(20))
    ]
    assert verdict.change is None


@pytest.mark.parametrize("weeks", [3, 4, 6, 12])
def test_a_band_misses_ordinary_weeks_as_often_as_three_standard_deviations_do(weeks):
    rng, names, trials = np.random.default_rng(weeks), list(ZERO_SUMS), 1000
    runs = [
        [Week("", 1, 0, 0, dict(zip(names, row, strict=True)), (), (), True) for row in values]
        for values in rng.normal(1, 30, (trials, weeks + 1, len(names))).tolist()
    ]
    misses = sum(len(anomalies) for anomalies, _ in compare_features(runs))
    assert misses / trials / len(names) == pytest.approx(0.0027, abs=0.001)


def jumble(seed):
    rng = np.random.default_rng(seed)
    kinds = [UNSEEN, INDOORS, AWAY, NIGHTS_ONLY[0], day({}), day({SHOP: 0.3}, seen_h=1), *BUSY[4:6], with_gym(0)[0]]
    kinds += [commuting(**how)[0] for how in ({}, {"mode": "bike"}, {"mode": "unknown"}, {"home": NEW_HOME})]
    plans = []
    for _ in range(8):
        few = rng.choice(len(kinds), rng.integers(1, 4))
        plans += [[kinds[i] for i in rng.choice(few, 7)] for _ in range(rng.integers(1, 8))]
    return plans


def test_a_verdict_is_the_same_alone_as_among_other_people_and_weeks():
    class WeekByWeek(Adaptive):
        """A subclass is asked about one history at a time."""

        def judge(self, history):
            asked.append(history)
            return super().judge(history)

    def plain(frame):
        return replace(frame.verdict, traces={})

    settings, asked = Adaptive.Settings(false_alarms_per_year=5), []
    people = [[WeekFrame("a", "UTC", None, week) for week in weeks_of(jumble(seed))] for seed in range(6)]
    together = judge_all(people, Adaptive(settings), Settings())
    for own, frames in zip(people, together, strict=True):
        assert list(map(plain, judge(own, WeekByWeek(settings), Settings()))) == list(map(plain, frames))
    assert len(asked) == sum(map(len, people))
    assert asked[-1].alarms


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_any_jumble_of_days_gets_a_readable_verdict(seed):
    judged = verdicts(jumble(seed), f"adaptive,false_alarms_per_year={26 if seed % 2 else 0.2}")
    found = [verdict.change for verdict in judged if verdict.change]
    assert found
    assert all(change.evidence[0].score > 0 for change in found)
    assert all(np.isfinite([*one.contributions, *one.evidence[2:4]]).all() for one in judged[-1].traces.values())
    assert not [change for change in found if {"nan", "inf"} & set(change.explanation.split())]


def test_real_students_are_told_from_each_other_and_not_from_themselves(real_data):
    students = read_students(real_data)
    assert share_alarmed(as_cases(splices(students))) >= 0.95
    assert alarm_rate(as_cases(shuffles(students, orders=4, seed=7))) <= 0.02
