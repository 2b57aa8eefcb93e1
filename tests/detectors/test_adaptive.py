import numpy as np
import pytest

from tests.benchmarks.student_changes import shuffled_alarm_rate, splices_found
from tests.benchmarks.student_mixes import read_students
from tests.detectors.diaries import (
    AWAY,
    FAR_WORK,
    GYM,
    HOME,
    HOTEL,
    INDOORS,
    NEW_HOME,
    NEW_WORK,
    SHOP,
    UNSEEN,
    WORK,
    changes,
    commuting,
    day,
    verdicts,
)

USUAL = commuting()
WITH_GYM = [day({HOME: 13, WORK: 8, GYM: 2}) if i in (0, 2, 4) else one for i, one in enumerate(USUAL)]
BUSY = [day(hours, km=3 * travel["distance_m"] / 1000, trips=6) for _, hours, travel in USUAL]


@pytest.mark.parametrize(
    ("before", "after", "kind", "sentence"),
    [
        (
            USUAL,
            commuting(mode="bike"),
            "mode_shift",
            "Cycled to Work on 10 of 10 days, up from 0 in 40; car distance fell from 104 to 4 km a week.",
        ),
        (
            USUAL,
            commuting(kmh=20),
            "mode_shift",
            "Travelled at 20 km/h on days at Work, against 40 before.",
        ),
        (
            USUAL,
            commuting(home=NEW_HOME),
            "relocation",
            "Spent 17 h a day at Place 3, 4.0 km from Home, where time fell from 17 to 0 h a day.",
        ),
        (
            USUAL,
            commuting(work=NEW_WORK),
            "job_change",
            "Spent 8 h at Place 4 on 10 of 14 days, 3.0 km from Work, where days fell from 5.0 to 0.0 a week.",
        ),
        (
            USUAL,
            commuting(days=2),
            "remote_work",
            "Went to Work on 2.0 days a week, down from 5.0; time at Home rose from 121 to 145 h a week.",
        ),
        (USUAL, WITH_GYM, "new_routine", "Went to Leisure 2 on 6 of 14 days, up from 0 in 56; mostly on Mon Wed Fri."),
        (
            WITH_GYM,
            USUAL,
            "dropped_routine",
            "Went to Leisure 2 on 0 of 21 days, down from 24 in 56; it used to be on Mon Wed Fri.",
        ),
        (
            USUAL,
            BUSY,
            "travel_volume",
            "Made more trips: 42 trips and 312 km a week, against 14 trips and 104 km before.",
        ),
        (USUAL, commuting(leaves_h=11.5), "other", "Set out at about 11:30 on days at Work, against 08:00 before."),
    ],
)
def test_a_change_raises_one_alarm_with_its_onset_kind_and_evidence(before, after, kind, sentence):
    (change,) = changes([before] * 8 + [after] * 30)
    assert (change.onset_week, change.kind, change.explanation) == ("2024-W09", kind, sentence)
    assert change.week <= "2024-W11"


@pytest.mark.parametrize("weeks_away", [1, 2, 5])
def test_a_holiday_is_news_once_and_coming_home_is_not(weeks_away):
    (change,) = changes([USUAL] * 6 + [[AWAY] * 7] * weeks_away + [USUAL] * 25)
    assert change[:4] == ("2024-W07", "2024-W07", "holiday", "Away for 7 days so far, mostly 300 km from Home.")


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
    def cycling(days):
        return commuting(mode="bike")[:days] + USUAL[days:]

    ramp = [cycling(days) for days in (2, 2, 2, 2, 2, 2, 2, 4, 5, 5, 5, 5, 5, 5, 5, 5)]
    found = changes([USUAL] * 8 + ramp + [USUAL] * 4)
    assert [change.explanation.split()[0] for change in found] == ["Cycled", "Drove"]


@pytest.mark.parametrize("opening", [USUAL, [UNSEEN] * 5 + USUAL[5:]], ids=["ordinary", "unobserved"])
def test_the_onset_does_not_reach_back_over_a_week_without_evidence(opening):
    def cycling(days):
        return commuting(mode="bike")[:days] + USUAL[days:]

    life = [USUAL, cycling(1)] * 4 + [opening] + [cycling(4)] * 4
    (change,) = changes(life, "adaptive,false_alarms_per_year=0.4")
    assert change.onset_week == "2024-W10"


def test_twice_the_trips_are_found_in_a_life_whose_weeks_differ():
    def week(trips):
        """Six a day on the first days, and two on the rest, over the same distance."""
        return [day({HOME: 20, SHOP: 1}, trips=6 if i < (trips - 14) / 4 else 2) for i in range(7)]

    (change,) = changes([week(trips) for trips in (18, 14, 26, 18, 22, 14, 26, 14, 18, 22, 38, 34, 42, 38, 38)])
    assert change[:3] == ("2024-W13", "2024-W11", "travel_volume")
    assert change.explanation.startswith("Made more trips: 38 trips and 140 km a week, against 19 trips")


def test_fewer_office_days_are_named_even_if_trips_multiply_at_once():
    (change,) = changes([USUAL] * 8 + [[day(hours, trips=8) for _, hours, _ in commuting(days=2)]] * 6)
    assert change.kind == "remote_work"


def test_the_same_trips_three_times_as_long_are_told_as_distance():
    (change,) = changes([USUAL] * 8 + [commuting(km=60)] * 6)
    assert change.explanation == "Travelled farther: 14 trips and 304 km a week, against 14 trips and 104 km before."


def test_a_part_timer_who_often_skips_work_is_seen_to_give_up_two_weekdays():
    def week(*workdays):
        return [USUAL[0] if i in workdays else USUAL[6] for i in range(7)]

    before = [week(*({0, 1, 2, 3} - {skipped})) for skipped in (None, 2, None, 1, 3)]
    (change,) = changes(before + [week(0, 1)] * 6)
    assert change[:3] == ("2024-W08", "2024-W06", "remote_work")


def test_days_at_either_of_two_workplaces_are_days_at_work():
    both = USUAL[:3] + commuting(work=NEW_WORK)[3:]
    (change,) = changes([both] * 8 + [commuting(days=2)] * 6)
    assert change[:3] == ("2024-W11", "2024-W09", "remote_work")
    assert change.explanation.startswith("Went to Work or Place 4 on 2.0 days a week, down from 5.0")


def test_a_second_home_is_not_taken_for_the_workplace():
    def week(work):
        return [day({HOME: 9, NEW_HOME: 7, work: 7})] * 5 + [day({HOME: 16, NEW_HOME: 7})] * 2

    assert [change.kind for change in changes([week(WORK)] * 8 + [week(NEW_WORK)] * 6)] == ["job_change"]


def test_a_bus_taken_for_a_tram_on_some_days_is_no_change_but_on_all_days_it_is():
    bus, tram = commuting(mode="bus"), commuting(mode="tram")
    assert changes([bus] * 8 + [tram[:2] + bus[2:]] * 3 + [bus] * 3) == []
    assert [change.kind for change in changes([bus] * 8 + [tram] * 3)] == ["mode_shift"]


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


def test_three_days_in_a_new_life_are_enough_only_after_weeks_unseen():
    moved = [day({NEW_HOME: 15, NEW_WORK: 8})] * 3 + [UNSEEN] * 4
    assert changes([USUAL] * 7 + [moved]) == []
    assert [change.kind for change in changes([USUAL] * 7 + [[UNSEEN] * 7] * 2 + [moved])] == ["relocation"]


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
    weeks = [changes(life, f"adaptive,false_alarms_per_year={rate}")[0].week for rate in (2, 0.2, 0.02)]
    assert weeks == ["2024-W10", "2024-W11", "2024-W12"]


def test_bands_anomalies_and_scores_show_the_working():
    *_, verdict = verdicts([commuting(km=km) for km in (18, 22, 18, 22, 20, 60)])
    # Weeks of 94, 114, 94, 114 and 104 km: a mean of 104 and a deviation of 10.
    band = verdict.bands["distance_m"]
    assert (band.expected, band.high) == pytest.approx((104_000, 104_000 + 10_000 * 1.2**0.5 * (3 + 7.5 / 4)))
    assert [anomaly for anomaly in verdict.anomalies if anomaly.feature == "distance_m"] == [
        ("distance_m", 304_000, 104_000, pytest.approx(20))
    ]
    assert verdict.change is None
    assert all(score.value < score.threshold for score in verdict.scores.values())
    assert verdict.scores["modes"].threshold == pytest.approx(np.log(52 / 0.2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_any_jumble_of_days_gets_a_readable_verdict(seed):
    rng = np.random.default_rng(seed)
    kinds = [UNSEEN, INDOORS, AWAY, NIGHTS_ONLY[0], day({}), day({SHOP: 0.3}, seen_h=1), *BUSY[4:6], WITH_GYM[0]]
    kinds += [commuting(**how)[0] for how in ({}, {"mode": "bike"}, {"mode": "unknown"}, {"home": NEW_HOME})]
    plans = []
    for _ in range(8):
        few = rng.choice(len(kinds), rng.integers(1, 4))
        plans += [[kinds[i] for i in rng.choice(few, 7)] for _ in range(rng.integers(1, 8))]
    found = changes(plans, f"adaptive,false_alarms_per_year={26 if seed % 2 else 0.2}")
    assert found
    assert not [change for change in found if {"nan", "inf"} & set(change.explanation.split())]


def test_real_students_are_told_from_each_other_and_not_from_themselves(real_data):
    students = read_students(real_data)
    assert splices_found(students) >= 0.95
    assert shuffled_alarm_rate(students, orders=4) <= 0.02
