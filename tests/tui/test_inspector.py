"""The inspector and the Why view, on a recording whose every fix is known."""

import math
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

from mobsim.settings import Settings
from mobsim.store.ingest import ingest
from mobsim.study import open_study
from mobsim.study.run import frames_of
from mobsim.tui.inspector.position import CursorPosition
from mobsim.tui.loading.fixes import examine, week_of_study
from tests.tui.driver import LARGE, launched, piloted

UTC_WEEKS = Settings().updated({"time": {"zone": "UTC"}})
MONDAY = datetime(2024, 1, 1, tzinfo=UTC)
M_PER_DEGREE = 111_195


def north_m(minute):
    """Home, a drive of 9 km at 54 km/h from 08:00, work, and the drive back from 17:00."""
    return np.interp(minute % 1440, (480, 490, 1020, 1030), (0, 9000, 9000, 0))


def write_commutes(path, days=14, people=("ann",), east_m=lambda minute: 0):
    """A fix a minute. Tuesday's at 12:00 has a poor accuracy, and the first Wednesday has none from 06:00 to 20:00."""
    rows = ["user_id,time,lat,lon,accuracy"]
    for person in people:
        for minute in range(days * 1440):
            if not 2 * 1440 + 360 < minute < 2 * 1440 + 1200:
                north, east = north_m(minute) + 3 * math.sin(minute), east_m(minute) + 3 * math.cos(1.7 * minute)
                position = f"{north / M_PER_DEGREE + 1:.6f},{east / M_PER_DEGREE + 20:.6f}"
                accuracy = 900 if minute == 1440 + 720 else 5
                rows.append(f"{person},{MONDAY + timedelta(minutes=minute):%Y-%m-%dT%H:%M:%SZ},{position},{accuracy}")
    Path(path).write_text("\n".join(rows))
    return Path(path)


@pytest.fixture(scope="module")
def commutes(tmp_path_factory):
    return write_commutes(tmp_path_factory.mktemp("inspector") / "ann.csv")


async def loaded(user):
    await user.until(lambda: user.scene.inspected_week)


def said(user):
    """The words of the panel with the reasons."""
    panel = next(each for each in user.app.main.query("Reasons, Explanation") if each.region.area and each.is_on_screen)
    x, y, width, height = panel.content_region
    return " ".join(" ".join(line[x : x + width] for line in user.text.splitlines()[y : y + height]).split())


@piloted
async def test_enter_goes_down_the_arrows_step_and_escape_goes_up(commutes):
    async with launched(commutes, settings=UTC_WEEKS, view="week") as user:
        assert user.scene.inspected is None
        await user.press("enter")
        await loaded(user)
        assert "Week 1 › Mon 1 Jan ━" in user.text
        assert len(user.scene.inspected.fixes.time_s) == 7 * 1440 - 839
        await user.press("right", "enter")
        assert "Tue 2 Jan › trip 08:00–08:" in user.text
        assert said(user).startswith("Car, 08:00–")
        assert "54 km/h on average" in said(user)
        assert "%" in said(user)
        await user.press("right")
        assert "Tue 2 Jan › trip 17:00–17:" in user.text
        await user.press("enter", "right", "right", "right", "left")
        assert "› fix 17:02:00" in user.text
        assert "±5 m · 54 km/h" in said(user)
        await user.press("N")
        assert "› fix 12:00:00" in user.text
        assert "Dropped: poor accuracy" in said(user)
        assert "× 1 poor accuracy" in user.text
        await user.press("escape", "escape")
        assert "keeps within 100 m of one spot" in said(user)
        await user.press("right")
        assert "Gap, 06:00–20:00" in said(user)
        assert "A gap, as" in said(user)
        await user.press(*["right"] * 5)
        await loaded(user)
        assert "Week 2 › Mon 8 Jan" in user.text
        assert user.scene.inspected.fixes.time_s[0] == (MONDAY + timedelta(weeks=1)).timestamp()
        await user.press("escape")
        assert user.scene.view == "week"


@piloted
async def test_the_mouse_and_play_move_one_cursor_through_chart_and_map(commutes):
    def on_map():
        return next(y for y, line in enumerate(user.text.splitlines()) if "◉" in line)

    async with launched(commutes, LARGE, settings=UTC_WEEKS, view="week") as user:
        await user.click("Tue 17:00")
        await user.click("Tue 17:00")
        await loaded(user)
        assert "Tue 2 Jan" in user.text
        at_work = on_map()
        await user.click("╵21:00")
        assert said(user).startswith("Home, 17:10–")
        assert on_map() > at_work + 10
        await user.click("08:00  ")
        await user.press("enter", *">>>", "space")
        await user.until(lambda: not user.scene.cursor.is_playing)
        assert (user.scene.week, CursorPosition(user.scene).clock(CursorPosition(user.scene).at)) == (0, "08:09")
        assert on_map() < at_work + 5


@piloted
async def test_a_setting_is_tried_on_the_week_and_then_applied(commutes):
    async with launched(commutes, settings=UTC_WEEKS, view="inspector") as user:
        await loaded(user)
        replay = user.scene.replay
        await user.press("right", "T", "down")
        await user.enter("enter", -5)
        assert "should be greater" in user.text
        await user.press("escape")
        await user.enter("enter", 36_000)
        await user.until(lambda: user.scene.inspected.fixes.tried)
        assert "Work" not in user.text
        assert user.scene.replay is replay
        await user.press("0")
        assert "Work" in user.text
        await user.press("plus", "a")
        assert (user.scene.replay.settings.stays.min_duration_s, user.scene.cursor.trial) == (600, {})
        assert "--set stays.min_duration_s=600" in user.told[-1]


@piloted
async def test_a_trial_ends_up_with_the_week_that_applying_it_gives(commutes):
    """Nobody stays at work for ten hours, so that place goes from the earlier week too."""
    async with launched(commutes, settings=UTC_WEEKS, view="inspector", week="2") as user:
        await loaded(user)
        assert len(user.scene.frame.diary.places) == 2
        await user.press("T", "down")
        await user.enter("enter", 36_000)
        await user.until(lambda: (tried := user.scene.inspected.fixes.tried) and len(tried.diary.places) == 1)
        tried = user.scene.inspected.fixes.tried
        await user.press("a")
        assert (user.scene.frame.diary.places, user.scene.frame.diary.stays) == (tried.diary.places, tried.diary.stays)


@pytest.mark.parametrize("keeps_fixes", [False, True])
@piloted
async def test_a_store_has_the_fixes_or_says_that_it_deleted_them(commutes, keeps_fixes):
    ingest("study.db", [commutes], UTC_WEEKS.updated({"store": {"keep_fixes": keeps_fixes}}), flush=True, jobs=1)
    async with launched(None, store="study.db", view="inspector", week="2") as user:
        await loaded(user)
        assert said(user).startswith("Car, 08:00–")
        assert ("1,440 kept" in user.text, "store has deleted this week's fixes" in user.text) == (
            keeps_fixes,
            not keeps_fixes,
        )


@piloted
async def test_a_scenario_shows_the_truth_unless_it_is_a_quiz(scenario):
    async with launched(scenario, view="inspector", week="2") as user:
        await loaded(user)
        assert "◆ Truth: " in said(user)
        await user.press("x")
        assert "truth" not in user.text.lower()


def test_the_inspected_week_is_cut_as_in_the_replay_whatever_the_phone_has_taught():
    study = open_study([Path("lesson-6-phones")], Settings())
    for frame in list(frames_of(study))[3:6]:
        tried = examine(week_of_study(study, frame, study.settings), study.settings, is_trial=True).tried
        assert (tried.diary.stays, tried.diary.trips) == (frame.diary.stays, frame.diary.trips)


@piloted
async def test_the_why_view_shows_the_evidence_grow_and_before_against_after():
    async with launched("lesson-7-evidence", (120, 36), week="22", view="changes") as user:
        await user.press("N", "N", "enter")
        trace, alarm_week = user.scene.frame.verdict.traces["places"], user.scene.week + 1
        assert f"Why an alarm in week {alarm_week}" in user.text
        assert f"▲ {round(trace.evidence.score, 1):g}" in user.text
        assert f"After, weeks 10–{alarm_week}" in user.text
        assert "○" in user.text.partition("Before and after")[2]
        days = next(line for line in user.text.splitlines() if " day " in line)
        assert days.count("+") == sum(added > 0.05 for added in trace.contributions)
        await user.press("left")
        assert f"Why no alarm in week {alarm_week - 1}" in user.text
        assert "and an alarm needs over" in said(user)
        await user.press("home")
        assert "needs some weeks to learn" in said(user)
        await user.press("end", "N")
        before, after = next(line for line in user.text.splitlines() if "│ Wed" in line).split()[2:4]
        assert (before.count("c"), before.count("b"), after.count("c"), after.count("b")) == (2, 0, 0, 2)
        await user.press("escape")
        assert " at first + " in user.text
        assert "model" not in user.text


@piloted
async def test_a_detector_without_traces_shows_its_score_by_week(fixed):
    async with launched(week="8") as user:
        await user.press("w")
        assert "Evidence: highest z-score" in user.text
        assert "Before, weeks 2–7" in user.text
