"""What the lessons on the inspector and on evidence say is what the engine makes of their data."""

from statistics import median

import numpy as np
import pytest

from mobsim.engine import rejudge
from mobsim.settings import Settings
from mobsim.study import open_study
from mobsim.tui.loading.fix_loader import with_trial
from mobsim.tui.loading.fixes import examine, week_of_study
from tests.tui.test_lessons import LESSONS, alarms, weeks_of

TUESDAY, THURSDAY = 1, 3


def inspected(week, **trial):
    study = open_study([LESSONS[6]], Settings())
    settings = with_trial(study.settings, {f"stays.{key}": value for key, value in trial.items()})
    return examine(week_of_study(study, weeks_of(6)[week], settings), settings, bool(trial))


def rows_during(fixes, span):
    return (fixes.time_s > span.started_at) & (fixes.time_s <= span.finished_at) & fixes.is_kept


def test_lesson_6_a_bus_is_faster_than_a_walk_and_halts():
    fixes, diary = inspected(1), weeks_of(6)[1].diary
    trip = diary.trips[0]
    assert trip.started_at < diary.started_at + 86_400
    legs = [leg for leg in diary.legs if leg.trip_id == trip.id]
    assert {leg.mode for leg in legs} == {"walk", "bus"}
    kmh = {
        mode: np.concatenate([3.6 * fixes.speed_mps[rows_during(fixes, leg)] for leg in legs if leg.mode == mode])
        for mode in ("walk", "bus")
    }
    assert np.nanpercentile(kmh["walk"], 95) < 10
    assert kmh["bus"].max() > 30
    assert np.count_nonzero(np.diff((kmh["bus"] < 8).astype(int)) == 1) >= 3
    assert all(0.5 < leg.mode_probability < 1 for leg in legs if leg.mode == "bus")


def test_lesson_6_a_longer_shortest_stay_loses_the_shop():
    before, after = (frame.week.days[0] for frame in (weeks_of(6)[2], inspected(2, min_duration_s=3600).tried))
    places = weeks_of(6)[2].diary.places
    (shop,) = [each for each in before.arrivals if places[each.place_id].purpose == "errand"]
    assert (shop.clock_s > 17 * 3600, shop.duration_s < 3600) == (True, True)
    assert not any(abs(each.clock_s - shop.clock_s) < 900 for each in after.arrivals)
    assert len(after.journeys) < len(before.journeys)


def test_lesson_6_masts_are_the_same_few_spots():
    fixes = inspected(3)
    rows = [row for row, reason in fixes.dropped_for.items() if reason == "mast"]
    assert len(rows) > 100
    assert len(np.unique(fixes.degrees[rows], axis=0)) < len(rows) / 10
    kept = np.flatnonzero(fixes.is_kept)
    apart_km = np.linalg.norm(
        (fixes.degrees[rows] - fixes.degrees[kept[kept.searchsorted(rows) - 1]]) * (111, 75), axis=1
    )
    assert 0.5 < np.median(apart_km) < 2.5


def test_lesson_6_a_sleeping_phone_and_a_sparse_one():
    frames = weeks_of(6)
    dozing, sparse = frames[5], frames[8]
    assert dozing.diary.fixes == pytest.approx(frames[1].diary.fixes / 10, rel=0.25)
    assert dozing.week.accepted
    assert dozing.week.inferred_s > 84 * 3600
    assert dozing.week.features["inferred_m"] > dozing.week.features["distance_m"] / 2

    fixes = inspected(8)
    assert np.median(np.diff(fixes.time_s)) == pytest.approx(900, abs=30)
    first = next(span for span in fixes.truth if span.kind == "leg" and span.name != "walk")
    assert (first.name, sparse.diary.legs[0].mode) == ("bus", "motorised")
    rides = [leg for leg in sparse.diary.legs if leg.mode == "motorised" and leg.distance_m > 5000]
    assert 2 <= median(rows_during(fixes, leg).sum() for leg in rides) <= 3


def test_lesson_7_only_observed_gym_days_count():
    frames = weeks_of(7)
    assert [week for week in range(1, 7) if frames[week].verdict.scores] == [6]
    missed = frames[12].verdict.traces["places"]
    assert missed.evidence.score == max(trace.evidence.score for trace in frames[12].verdict.traces.values())
    assert (missed.onset_week, missed.evidence.score < missed.evidence.threshold) == (frames[10].week.label, True)
    raised_on = [day.weekday() for day, added in zip(missed.dates, missed.contributions, strict=True) if added > 0.05]
    assert raised_on == [TUESDAY, THURSDAY] * 2
    alarm = next(iter(alarms(frames, "adaptive").values()))
    assert alarm.traces["places"].contributions[7:14] == pytest.approx([0] * 7, abs=0.05)
    assert all(score.value < 0.6 * score.threshold for score in frames[17].verdict.scores.values())


def test_lesson_7_more_days_a_week_reach_the_threshold_sooner():
    frames = weeks_of(7)
    (gym_week, gym), (bike_week, bike) = alarms(frames, "adaptive").items()
    assert (gym.change.kind, bike.change.kind) == ("dropped_routine", "mode_shift")
    assert 13 <= gym_week < 15
    assert 20 <= bike_week < 22
    assert bike_week - 20 < gym_week - 10
    assert gym.scores["places"].threshold == bike.scores["modes"].threshold
    assert sum(added > 0.05 for added in bike.traces["modes"].contributions[-7:]) >= 5
    eager = rejudge(list(frames.values()), Settings().with_detector("adaptive,false_alarms_per_year=10"))
    assert eager[9].verdict.scores["places"].threshold < gym.scores["places"].threshold
    assert next(frame.week.number for frame in eager if frame.verdict.change) < gym_week
