"""Nothing is lost, stale or carried over, and the mouse does what it seems to."""

import threading
from pathlib import Path

import polars as pl
import pytest

from mobsim.simulate import load_scenario
from mobsim.tui.app import Mobsim
from mobsim.tui.loading.replays import ReplayBuilder
from tests.tui.driver import launched, piloted


@pytest.fixture
def engine_free(monkeypatch):
    """While this event is cleared, the app is left computing."""
    (free := threading.Event()).set()
    replays = ReplayBuilder.replays
    monkeypatch.setattr(ReplayBuilder, "replays", lambda *args: free.wait() and replays(*args))
    yield free
    free.set()


@piloted
async def test_saving_and_exporting_wait_for_the_last_injection_or_undo(scenario, engine_free):
    async def answer_prompt(name):
        assert user.app.screen is user.app.main
        engine_free.set()
        await user.until(lambda: user.app.screen is not user.app.main)
        user.app.focused.value = name
        await user.press("enter")
        await user.app.workers.wait_for_complete()

    async with launched(scenario, week="6") as user:
        await user.inject("phone off")
        engine_free.clear()
        await user.pilot.press("u", "ctrl+e")
        await answer_prompt("tables")
        assert pl.read_parquet("tables/weeks.parquet").filter(week="2024-W06")["accepted"].all()

        engine_free.clear()
        await user.inject("phone off", wait=False)
        await user.pilot.press("S")
        await answer_prompt("saved.toml")
        assert [(gap.kind, gap.week) for gap in load_scenario("saved.toml").gaps] == [("phone_off", 6)]


@piloted
async def test_quitting_asks_while_the_tables_are_being_written(fixed, monkeypatch):
    may_end = threading.Event()
    monkeypatch.setattr("mobsim.tui.commands.saving._write_tables", lambda *args: may_end.wait(60))
    async with launched() as user:
        await user.enter("E", "tables")
        await user.press("q")
        text = user.text
        may_end.set()
        assert "The tables are still being written" in text
        await user.press("enter")
        await user.app.workers.wait_for_complete()
        await user.pilot.press("q")
        assert user.app.return_code == 0


@piloted
async def test_quitting_and_opening_ask_before_injections_are_lost(scenario):
    async with launched(scenario, week="6") as user:
        await user.inject("phone off")
        for key in ("q", "ctrl+c", "ctrl+q"):
            await user.press(key)
            assert "1 unsaved injection" in user.text, key
            await user.press("enter")
        await user.enter("o", "lesson 1")
        assert "Discard and open" in user.text
        await user.press("escape")
        assert len(user.scene.replay.request.injections) == 1
        await user.press("q", "down", "down", "enter")
        assert user.app.return_code == 0


@piloted
async def test_a_refused_injection_is_told_in_plain_words_and_hides_no_note(scenario):
    async with launched(scenario) as user:
        await user.inject("holiday")
        (told,) = user.told
        assert told.startswith("That cannot be injected here: week 1 has no life before it")
        assert user.app.main.session.request.injections == ()
        await user.enter("o", "missing.gpx")
        await user.press("right", "right")
        assert "missing.gpx" in user.text
        assert "Look at" in user.text


@piloted
async def test_the_next_source_starts_at_its_own_row_and_feature(fixed):
    async with launched() as user:
        await user.press("down", "4", "down", "down")
        assert "▸Most time missing" in user.text
        await user.enter("o", "lesson 3")
        assert "▸  threshold_sd" in user.text
        assert user.scene.feature == "distance_m"


@piloted
async def test_the_next_lesson_is_the_first_to_open(fixed):
    async with launched("lesson-1-fixes-to-trips") as user:
        for name in ("lesson-2-completeness", "lesson-3-three-sigma"):
            await user.press("o", "enter")
            assert user.scene.replay.request.sources[0].stem == name


@piloted
async def test_a_browser_session_survives_ctrl_c_and_can_open_its_recording_again(fixed, monkeypatch):
    monkeypatch.setattr(Mobsim, "is_web", True)
    async with launched("mine.csv") as user:
        await user.press("ctrl+c")
        await user.enter("o", "lesson 1")
        assert user.scene.replay.request.sources[0].stem.startswith("lesson-1")
        await user.enter("o", "mine")
        assert (user.app.return_value, user.scene.replay.request.sources) == (None, (Path("mine.csv"),))


@piloted
async def test_the_footer_steps_both_ways_and_keeps_the_palette_in_a_narrow_window(fixed):
    async with launched(week="5") as user:
        await user.click("←")
        assert user.scene.week == 3
        await user.click("→")
        assert user.scene.week == 4
        assert "needs 80×24" not in user.text
        await user.pilot.resize_terminal(50, 24)
        await user.press("8")
        assert "Cut off at 50×24: the app needs 80×24." in user.text
        await user.until(lambda: "8 Cohort" in user.text)
        await user.click("palette")
        assert user.app.screen is not user.app.main


@piloted
async def test_a_double_click_in_a_dialog_stays_out_of_the_timeline(fixed):
    async with launched(week="12") as user:
        await user.press("p")
        assert 3 < user.spot("12 weeks")[1] < 9  # over the timeline's rows
        await user.click("weeks", times=2)
        assert (user.app.screen, user.scene.week) == (user.app.main, 11)


@piloted
async def test_a_click_on_an_arrow_moves_that_setting(fixed):
    async with launched(view="detector") as user:
        await user.click("‹ 3")
        assert user.app.main.session.request.settings.detector.model_extra == {"threshold_sd": 2.0}


@piloted
async def test_a_former_home_is_not_said_to_have_too_few_visits(fixed):
    async with launched(size=(160, 30), week="12", view="places") as user:
        user.scene.person.place_days[8:] = [[1]] * 4  # from week 9 on, only work
        await user.press("left")
        assert "No routine now. Visited on 52 days, last in week 8." in user.text
        await user.press("home", "down", "down")
        assert "Visits: Gym" in user.text
        assert "too few" in user.text
