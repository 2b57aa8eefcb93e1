"""Keys and clicks that only change what is shown."""

import pytest
from textual import events

from mobsim.tui.app import Mobsim
from mobsim.tui.commands.table import BY_ID
from mobsim.tui.scene import Scene
from tests.tui.driver import LARGE, launched, piloted
from tests.tui.lives import EXPLANATION

pytestmark = pytest.mark.usefixtures("fixed")


@piloted
async def test_keys_step_and_seek_within_the_weeks():
    async with launched() as user:
        assert "Week 1 of 12 · 2024-W01 · 1–7 Jan 2024" in user.text
        for key, week in zip(
            ["left", "right", "n", "n", "n", "N", "end", "right", "left", "home"],
            [1, 2, 8, 11, 11, 8, 12, 12, 11, 1],
            strict=True,
        ):
            await user.press(key)
            assert f"Week {week} of 12" in user.text, key
        assert user.told == ["No later alarm."]


@piloted
async def test_go_to_week_takes_a_number_or_a_label_and_explains_anything_else():
    async with launched() as user:
        await user.enter("g", "5")
        assert "Week 5 of 12 · 2024-W05 · 29 Jan–4 Feb 2024" in user.text
        await user.enter("g", "2024-w7")
        assert user.scene.week == 6
        await user.enter("g", "[/x]")
        assert "no week '[/x]'. Give 1 to 12, or 2024-W01 to 2024-W12" in user.text
        await user.press("escape")
        assert user.scene.week == 6


@piloted
async def test_playing_stops_at_the_end_and_starts_over():
    async with launched(week="9") as user:
        await user.press(*">>>>")
        assert user.scene.weeks_per_s == 8
        await user.press("space")
        await user.until(lambda: not user.scene.playing)
        assert user.scene.week == 11
        await user.press(*"<<<<<<", "space", "space")
        assert (user.scene.week < 11, user.scene.playing, user.scene.weeks_per_s) == (True, False, 0.25)


@piloted
async def test_another_person_opens_in_the_same_calendar_week():
    async with launched(week="4") as user:
        await user.press("]")
        assert "[/x] <b> 2/4" in user.text
        assert "Week 2 of 5 · 2024-W04" in user.text
        assert "No week is accepted" in user.text
        await user.enter("p", "nob")
        assert "No usable fix" in user.text
        await user.press("[")
        assert user.scene.user_id == "Ada 東京"


@piloted
async def test_the_mouse_seeks_switches_views_and_plays():
    async with launched() as user:
        await user.click("△ ")
        assert user.scene.week == 10
        await user.click("Routines")
        await user.click("Gym")
        assert "Visits: Gym" in user.text
        assert "Uneven days 0.09" in user.text
        assert "Days kept   0.92" in user.text
        await user.click("Play")
        assert user.scene.week == 11


@piloted
async def test_a_finding_goes_to_its_week_and_feature_and_shows_its_arithmetic():
    async with launched(size=LARGE) as user:
        await user.press("3")
        await user.click("Car distance 10 km")
        assert (user.scene.week, user.scene.feature) == (7, "distance_m.car")
        assert EXPLANATION in user.text
        assert "(54 + 46 + 52 + 48 + 50) / 5 = 50, weeks 2–3, 5–7" in user.text
        assert "|10 − 50| / sd 3.16 = 12.6" in user.text  # the variance is (16 + 16 + 4 + 4) / 4
        await user.press("enter")
        assert user.scene.view == "features"


@piloted
async def test_the_running_score_counts_only_what_is_settled():
    async with launched() as user:
        for week, score in ((3, (0, 0, 0)), (4, (0, 1, 0)), (8, (1, 1, 0)), (11, (1, 1, 1))):
            await user.enter("g", week)
            assert "{} found · {} missed · {} false".format(*score) in user.text


@piloted
async def test_a_feature_opens_as_a_full_chart_and_escape_only_goes_back():
    async with launched() as user:
        await user.press("down", "enter", "enter")
        assert "Trips ━" in user.text
        assert "CO2" not in user.text
        await user.press("escape")
        assert "CO2" in user.text
        await user.press("escape", "escape", "escape")
        assert user.scene.view == "overview"
        await user.press("tab", "f")
        assert "┏━ Completeness" in user.text
        assert "This week" not in user.text
        await user.press("q")
        assert user.app.return_code == 0


@piloted
async def test_the_map_zooms_pans_and_fits_again():
    async with launched(size=LARGE, person="Ada 東京") as user:
        await user.press("7")
        panel, fitted = user.app.focused, user.text
        start = panel.viewport
        assert start.m_per_dot < 50  # 4 km across the antimeridian, not the long way round
        await user.press("+")
        assert panel.viewport.m_per_dot == pytest.approx(start.m_per_dot / 1.6)
        start = panel.viewport
        await user.press("k", "l")
        assert panel.viewport.latitude > start.latitude
        assert panel.viewport.longitude > start.longitude
        before = panel.viewport
        panel.post_message(events.MouseMove(panel, 10, 10, 5, 0, 1, False, False, False))
        await user.pilot.pause()
        assert panel.viewport.longitude < before.longitude
        await user.press("0")
        assert user.text == fitted


@piloted
async def test_the_cohort_sorts_and_filters():
    def names():
        return [line[2:5] for line in user.text.splitlines()[5:9] if line[2] != " "]

    async with launched(scene=Scene(view="cohort")) as user:
        assert names() == ["ben", "[/x", "Ada", "nob"]
        await user.press("s")
        assert names() == ["ben", "Ada", "[/x", "nob"]
        await user.press("s")
        assert names() == ["[/x", "nob", "ben", "Ada"]
        await user.enter("slash", "B")
        assert names() == ["[/x", "nob", "ben"]
        await user.press("down", "down", "enter")
        assert (user.scene.user_id, user.scene.view) == ("ben", "overview")


@piloted
async def test_a_quiz_shows_nothing_of_the_truth_the_title_or_later_weeks():
    async with launched(size=LARGE, week="7", scene=Scene(quiz=True)) as user:
        for key in "n12345678":
            await user.press(key)
            assert user.scene.week == 6
            for secret in ("cycling", "◆", "◇", "△", "░", "found", "ruth", "Cycled", "Mode shift"):
                assert secret not in user.text, key
        await user.press("x")
        assert "Ben starts cycling" in user.text


@piloted
async def test_a_quiz_saves_neither_the_scenario_nor_later_weeks():
    async with launched(scene=Scene(quiz=True)) as user:
        await user.press("S", "E", "ctrl+e")
        assert user.told == ["That would give the quiz away. x ends it."] * 3
        assert user.app.screen is user.app.main


@piloted
async def test_opening_at_a_flagged_week_shows_its_feature():
    async with launched(week="2024-W08") as user:
        assert "▸Car distance" in user.text


@piloted
async def test_a_rejection_names_its_gaps_and_the_map_shows_them_at_places():
    async with launched(week="4") as user:
        assert "1 gap, 96 h in all." in user.text
        await user.press("3")
        assert "gaps     Thu 00:00, 96 h, 4.5 km apart" in user.text
        await user.press("7")
        await user.press("f")
        assert "╳ Home" in user.text or "Home ╳" in user.text


@piloted
async def test_the_list_the_arithmetic_and_the_chart_speak_of_one_flag():
    async with launched(size=LARGE, week="7", view="changes") as user:
        await user.press("right")
        assert user.scene.feature == "distance_m"
        assert "Car distance (km)" in user.text
        assert "Car distance: 10 km" in user.text
        await user.press("right")  # nothing stands out in week 9
        assert not any(line.startswith("┃▸") for line in user.text.splitlines())
        await user.press("up")
        assert "┃▸ 8  ↓ Car distance 10 km" in user.text


@piloted
async def test_help_starts_with_the_focused_panel_and_lists_every_command():
    async with launched(size=(100, 60)) as user:
        await user.press("7", "question_mark")
        assert "Zoom in" in user.text
        assert [command.title for command in BY_ID.values() if command.title not in user.text] == []


@piloted
async def test_the_palette_runs_a_command_and_themes_switch():
    async with launched() as user:
        await user.press("t")
        assert not user.app.current_theme.dark
        await user.press("ctrl+p", *"last week")
        await user.until(lambda: "Key: end" in user.text and "Key: space" not in user.text)
        await user.press("enter")
        await user.until(lambda: user.scene.week == 11)


@piloted
async def test_a_browser_session_names_no_file_of_the_server(monkeypatch):
    monkeypatch.setattr(Mobsim, "is_web", True)
    async with launched() as user:
        before = user.scene.replay.request
        for key, text in (("o", "./"), ("d", "mine.py:Mine"), ("D", "a,/mine.py:Mine")):
            await user.enter(key, text)
            await user.press("escape")
        assert user.app.main.session.request is before


@piloted
async def test_remapped_keys_work_and_are_the_ones_shown():
    async with launched(size=LARGE, keys={"next_alarm": "b", "zoom_to_fit": "f5"}) as user:
        await user.press("n")
        assert user.scene.week == 0
        await user.press("b", "7")
        assert user.scene.week == 7
        assert "b Alarm" in user.text
        assert "f5 fit" in user.text
