"""What the notes and answers of the lessons say is what the engine makes of their data."""

from functools import cache
from pathlib import Path
from statistics import mean, median

import pytest

from mobsim.engine import rejudge
from mobsim.settings import Settings
from mobsim.study import open_study
from mobsim.study.run import frames_of
from mobsim.support.bundled import bundled_scenarios
from mobsim.tui.drawing.canvas import wrap
from tests.tui.driver import launched, piloted

LESSONS = {int(name.split("-")[1]): Path(name) for name in bundled_scenarios() if name.startswith("lesson-")}
TUESDAY, WEDNESDAY = 1, 2


@cache
def weeks_of(lesson):
    """The frames, by the number of their week."""
    return dict(enumerate(frames_of(open_study([LESSONS[lesson]], Settings())), 1))


def alarms(frames, detector):
    judged = rejudge(list(frames.values()), Settings().with_detector(detector))
    return {frame.week.number: frame.verdict for frame in judged if frame.verdict.change}


def usual(frames, feature, weeks):
    return median(frames[week].week.features[feature] for week in weeks)


def purposes_on(frame, weekday):
    return {frame.diary.places[place].purpose for place in frame.week.days[weekday].place_s}


@pytest.mark.parametrize("lesson", sorted(LESSONS))
def test_every_note_asks_first_and_fits_a_small_terminal(lesson):
    for note in open_study([LESSONS[lesson]], Settings()).scenario.notes:
        assert "?" in note.text
        assert max(len(wrap(text, 76)) for text in (note.text, note.answer)) <= 3


def test_lesson_1():
    frames = weeks_of(1)
    longest = sorted(frames[1].week.visited, key=lambda each: -each.duration_s)
    assert [each.place.purpose for each in longest[:2]] == ["home", "work"]
    diary = frames[2].diary
    modes = [[leg.mode == "walk" for leg in diary.legs if leg.trip_id == trip.id] for trip in diary.trips]
    assert [True, False, True] in modes
    assert len(frames[3].diary.stays) > len(frames[3].diary.trips) + 1
    assert frames[4].diary.dropped["spike"] > 10


def test_lesson_2():
    frames = weeks_of(2)
    first, off, missed, left = (frames[week] for week in (1, 4, 8, 12))
    to_work = usual(frames, "distance_m.work", (1, 2, 3, 5, 6, 7))
    assert (first.week.gdur, first.week.gdist) == (0, 0)

    assert (off.week.accepted, round(7 * off.week.gdur)) == (False, 4)
    assert off.week.features["distance_m.work"] < to_work / 2

    assert (missed.week.accepted, missed.week.gdur < 0.1, missed.week.gdist > 1) == (False, True, True)
    assert mean(gap.kind == "spatio_temporal" for gap in missed.diary.gaps) > 0.8

    assert (left.week.accepted, left.diary.gaps) == (True, ())
    assert left.week.features["distance_m.work"] < 0.7 * to_work
    assert purposes_on(left, TUESDAY) == purposes_on(left, WEDNESDAY) == {"home"}


@piloted
async def test_the_keys_that_lesson_2_names_accept_the_week_and_chart_its_distance_to_work():
    async with launched(LESSONS[2], week="4") as user:
        await user.press("4")
        while "▸Most time missing" not in user.text:
            await user.press("down")
        await user.press(*"++++", "2")
        assert user.scene.frame.week.accepted
        assert "Distance to work (km)" in user.text


def test_lesson_3():
    frames = weeks_of(3)
    judged = [frame.verdict for frame in frames.values() if frame.verdict.bands]
    assert (len(judged), bool(frames[6].verdict.bands)) == (21, True)
    assert 0.5 < mean(bool(verdict.change) for verdict in judged) < 0.8

    widths = [verdict.bands["distance_m"].high - verdict.bands["distance_m"].low for verdict in judged]
    assert max(widths) > 2 * min(widths)
    varying = [{name for name, band in verdict.bands.items() if band.high > band.low} for verdict in judged]
    assert round(mean(len(verdict.bands) for verdict in judged), -1) == 40
    assert round(mean(map(len, varying)), -1) == 30
    flagged = sum(
        each.feature in names for verdict, names in zip(judged, varying, strict=True) for each in verdict.anomalies
    )
    assert 0.075 < flagged / sum(map(len, varying)) < 0.125

    stubborn = [each for verdict in alarms(frames, "zscore,threshold_sd=50").values() for each in verdict.anomalies]
    assert any(each.feature.endswith((".bus", ".train", ".tram", ".car")) and not each.expected for each in stubborn)
    assert alarms(frames, "adaptive") == {}


def test_lesson_4():
    frames = weeks_of(4)
    found = {week: frame.verdict.change.kind for week, frame in frames.items() if frame.verdict.change}
    assert list(found.values()) == ["holiday", "mode_shift"]
    assert not found.keys() & {10, 11, 12}

    away = frames[8]
    assert max(range(1, 9), key=lambda week: frames[week].week.features["co2_kg"]) == 8
    assert [purposes_on(away, day) & {"home", "work"} for day in range(7)] == [{"home"}, *[set()] * 6]
    assert max(trip.distance_m for trip in away.diary.trips) > 300_000

    to_work = usual(frames, "distance_m.work", range(1, 8))
    assert frames[11].week.features["distance_m.work"] == pytest.approx(to_work, rel=0.1)

    habit = frames[17]
    assert habit.week.features["co2_kg"] < usual(frames, "co2_kg", range(1, 8)) / 2
    anchors = [
        {each.place.id for each in frames[week].week.visited if each.place.purpose in ("home", "work")}
        for week in (7, 17)
    ]
    assert anchors[0] == anchors[1] != set()
    assert (
        mean(trip.mode == "bike" for trip in habit.diary.trips if trip.purpose == "work" and trip.distance_m > 3000)
        > 0.5
    )


def test_lesson_5():
    def slots(week):
        return {(slot.weekday_names, slot.period_weeks, slot.pattern): slot for slot in frames[week].routines.timeslots}

    frames, gym, parents = weeks_of(5), ("Tue Thu", 1, "RT-RL"), ("Sat", 2, "RT-RL")
    assert (gym in slots(4), parents in slots(4)) == (True, False)
    assert {parents, (None, None, "IT-RL")} <= slots(8).keys()
    assert frames[11].routines.marks(slots(11)[gym].place_id)[TUESDAY] == "unobserved"
    assert slots(11)[gym].probability >= slots(10)[gym].probability - 0.01
    assert ("Fri", 1, "RT-IL") in slots(16)
