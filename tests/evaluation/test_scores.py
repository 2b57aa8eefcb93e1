import polars as pl
from pytest import approx

from mobsim.evaluation.diary_scores import score_diary
from mobsim.evaluation.scores import Alarm, score_person, total, true_change
from mobsim.settings import Settings
from mobsim.simulate import parse_scenario, truth_of
from mobsim.study import study_of
from mobsim.study.run import frames_of


def scored(changes, alarms, weeks=20):
    return score_person("a", [true_change(*change) for change in changes], [Alarm(*alarm) for alarm in alarms], weeks)


def test_an_alarm_finds_a_change_in_its_onset_week_or_the_next_two():
    delays = [scored([(10, "holiday")], [(week, "holiday")]).findings[0].delay_weeks for week in range(9, 14)]
    assert delays == [None, 0, 1, 2, None]


def test_one_alarm_finds_one_change_and_a_repeat_is_false():
    score = scored([(10, "holiday"), (11, "relocation")], [(11, "relocation")])
    assert [finding.alarm for finding in score.findings] == [Alarm(11, "relocation"), None]
    assert scored([(10, "holiday")], [(10, "other"), (11, "holiday")]).false_alarms == (Alarm(11, "holiday"),)


def test_the_window_of_a_gradual_change_extends_through_its_ramp():
    assert total([scored([(10, "mode_shift", 6)], [(16, "mode_shift")])]).recall == 1


def test_totals():
    totals = total(
        [
            scored([(10, "holiday"), (15, "relocation")], [(7, "other"), (11, "holiday"), (17, "job_change")]),
            scored([(10, "holiday")], []),
            scored([], [(5, "other"), (6, "other"), (20, "other")]),
        ]
    )
    assert (totals.recall, totals.right_kind_share, totals.mean_delay_weeks) == (approx(2 / 3), 0.5, 1.5)
    assert (totals.false_alarms, totals.false_alarm_rate) == (4, approx(2 / 15))


def test_a_diary_is_scored_against_a_truth_that_was_altered_in_known_ways():
    scenario = parse_scenario({"weeks": 2, "logger": "dense", "people": [{"name": "a", "profile": "retiree"}]})
    frames, truth = list(frames_of(study_of(scenario, Settings()))), truth_of(scenario)
    stays = truth["staypoints"].filter("is_activity")
    third = pl.col("started_at") + (pl.col("finished_at") - pl.col("started_at")) / 3
    truth["staypoints"] = pl.concat([stays[:1].with_columns(finished_at=third), stays[1:-1]])
    truth["triplegs"] = truth["triplegs"].with_columns(pl.col("distance_m") * 2)
    truth["gaps"] = stays[-1:]
    score = score_diary(truth, frames, scenario.calendar)
    assert (score.matched_stays, score.missed_stays, score.invented_stays) == (len(stays) - 2, [1], [1, 2])
    assert score.distance_errors == approx({1: -0.5, 2: -0.5}, abs=0.03)
    assert score.weeks_without_gap == [1]
