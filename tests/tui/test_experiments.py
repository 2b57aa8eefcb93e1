"""Actions that run the real engine."""

import stat
from pathlib import Path

import polars as pl
import pytest

from mobsim.settings import Settings
from mobsim.simulate import load_scenario
from mobsim.tui.loading import feeds
from mobsim.tui.scene import Scene
from tests.tui.driver import LARGE, launched, piloted

DETECTOR = """
from mobsim.detectors import Change, Verdict

class Every:
    def judge(self, history):
        week = history.current
        return Verdict(Change(week.label, week.label, "other", "[/x]") if week.number % {} == 0 else None)
"""


@pytest.fixture
def engine_runs(monkeypatch):
    """The people whose fixes went through the engine."""
    names, advance = [], feeds.advance

    def counting(states, fixes, settings):
        names.extend(fixes["user_id"].unique(maintain_order=True))
        return advance(states, fixes, settings)

    monkeypatch.setattr(feeds, "advance", counting)
    return names


@piloted
async def test_a_note_pauses_the_replay_and_opens_its_view(scenario):
    async with launched(scenario) as user:
        await user.press(*">>>", "space")
        await user.until(lambda: not user.scene.playing)
        assert (user.scene.week, user.scene.view) == (2, "week")
        assert "Look at [b]this[/x] map." in user.text
        await user.press("x")
        assert "Look at" not in user.text


@piloted
async def test_an_injection_reruns_one_person_and_can_be_undone_or_saved(scenario, engine_runs):
    async with launched(scenario, week="6") as user:
        before = user.text
        await user.inject("phone off")
        assert user.row("accepted")[5] == "✗"
        assert user.row("truth")[5] == "░"
        assert engine_runs == ["ann", "bob", "ann"]
        await user.press("u")
        assert user.text == before

        await user.inject("relocation")
        assert user.row("truth")[5] in "◆◇"
        await user.enter("S", scenario)
        assert "exists. Choose another name" in user.text
        await user.press("escape")
        engine_runs.clear()
        await user.enter("S", "moved.toml")
        (change,) = load_scenario("moved.toml").changes
        assert (change.kind, change.person, change.week) == ("relocation", "ann", 6)
        assert (user.scene.week, user.scene.replay.request.sources, engine_runs) == (5, (Path("moved.toml"),), [])


@piloted
async def test_a_recording_takes_injections_too():
    rows = [f"{name},2024-01-{d:02}T{h:02}:00:00Z,47,8" for name in "ab" for d in range(1, 29) for h in range(22)]
    Path("fixes.csv").write_text("\n".join(["user_id,time,lat,lon", *rows]))
    async with launched("fixes.csv", person="b", week="2") as user:
        assert user.row("accepted") == [*"✓✓✓✓"]
        await user.inject("phone off")
        assert user.row("accepted") == [*"✓✗✓✓"], user.text
        await user.press("u")
        assert (user.row("accepted"), user.scene.user_id, user.scene.replay.user_ids) == ([*"✓✓✓✓"], "b", ("a", "b"))


@piloted
async def test_a_quiz_looks_the_same_whatever_the_names_the_title_and_the_later_weeks(scenario):
    other = scenario.with_name("other.toml")
    later = '[[changes]]\nperson = "mover"\nkind = "relocation"\nweek = 8\n'
    other.write_text(scenario.read_text().replace("secret", "telling").replace("bob", "mover") + later)
    screens = {scenario: [], other: []}
    for source, seen in screens.items():
        async with launched(source, size=LARGE, week="6", scene=Scene(quiz=True)) as user:
            for key in ("1", "2", "3", "4", "5", "6", "7", "question_mark", "escape", "p", "escape"):
                await user.press(key)
                seen.append(user.text)
            await user.press("8")
            assert "Person 2" in user.text
            assert "mover" not in user.text
    assert screens[scenario] == screens[other]


@piloted
async def test_a_folded_timeline_keeps_both_detectors(scenario):
    async with launched(scenario, week="3", rival=Settings().with_detector("adaptive").detector) as user:
        assert user.scene.note
        assert len(user.row("zscore")) == len(user.row("adaptive")) == 10


@piloted
async def test_limits_and_settings_move_without_a_rerun(scenario, engine_runs):
    scenario.write_text(scenario.read_text() + '[[gaps]]\nkind = "phone_off"\nweek = 2\ndays = 3\n')
    async with launched(scenario, size=LARGE) as user:
        assert user.row("accepted")[1] == "✗"
        await user.press("4", "pagedown", "up", "+", "+", "+")  # three days are 0.43 of a week
        assert user.scene.replay.settings.completeness.max_gdur == 0.5
        assert user.row("accepted")[1] == "✓"

        await user.press("pageup", "down")
        await user.enter("enter", "0.001")
        assert user.row("zscore") == [*"·····△△△△△"]
        await user.enter("enter", "-1")
        assert "greater than 0" in user.text
        assert user.row("zscore") == [*"·····△△△△△"]

        await user.enter("d", "adaptive")
        await user.enter("D", "zscore,threshold_sd=0.001,window_weeks=8")
        assert "Scores of adaptive" in user.text
        assert user.row("zscore") == [*"········△△"]
        assert engine_runs == ["ann", "bob"]


@piloted
async def test_saving_the_scenario_reruns_what_it_must_and_an_error_keeps_the_result(scenario, engine_runs):
    async with launched(scenario, person="bob", week="5") as user:
        text = scenario.read_text()
        scenario.write_text(text.replace("A secret", "Another"))
        await user.until(lambda: "Another title" in user.text and not user.scene.busy)
        assert engine_runs == ["bob", "ann"]

        scenario.write_text(text.replace("weeks", "weks"))
        await user.until(lambda: "Did you mean 'weeks'?" in user.text)
        assert "Week 5 of 10" in user.text

        scenario.write_text(text + '[[gaps]]\nperson = "bob"\nkind = "phone_off"\nweek = 5\n')
        await user.until(lambda: "✗ rejected" in user.text and not user.scene.busy)
        assert (user.scene.user_id, user.scene.week, user.scene.error) == ("bob", 4, "")
        assert engine_runs == ["bob", "ann", "bob"]


@piloted
async def test_saving_the_detector_judges_again_and_a_crash_keeps_the_result(scenario, engine_runs):
    (file := Path("mine.py")).write_text(DETECTOR.format(5))
    async with launched(scenario, size=LARGE, settings=Settings().with_detector("mine.py:Every")) as user:
        assert user.row("Every") == [*"····△····△"]
        file.write_text(DETECTOR.format("0.0"))
        await user.until(lambda: "ZeroDivisionError" in user.text)
        assert user.row("Every") == [*"····△····△"]
        file.write_text(DETECTOR.format("04.0"))
        await user.until(lambda: user.row("Every") == [*"···△···△··"] and not user.scene.busy)
        assert engine_runs == ["ann", "bob"]


@piloted
async def test_a_bad_file_leaves_the_replay_alone_and_a_good_one_replaces_it(scenario, awkward):
    Path("bad.csv").write_text("lat,lon\n1,2\n")
    async with launched(scenario, week="5") as user:
        for name in ("bad.csv", "missing.gpx"):
            await user.enter("o", name)
            assert name in user.scene.error
            assert (user.scene.user_id, user.scene.week) == ("ann", 4)
        await user.enter("o", awkward)
        assert (user.scene.replay.title, user.scene.week, user.scene.error) == ("awkward.csv", 0, "")
        await user.enter("o", "lesson 1")
        assert "Lesson 1" in user.text


@piloted
async def test_the_open_dialog_completes_folders_and_files(scenario, awkward):
    Path("data").mkdir()
    awkward.rename("data/odd.csv")
    async with launched(scenario) as user:
        await user.enter("o", "./da")
        assert user.app.focused.value == "./data/"
        await user.press("down", "enter")
        assert user.scene.replay.title == "odd.csv"


@piloted
async def test_exports_are_private_and_match_run(scenario, cli):
    async with launched(scenario) as user:
        await user.enter("e", "screen.svg")
        await user.enter("ctrl+e", "tables")
        await user.app.workers.wait_for_complete()
    svg = Path("screen.svg").read_text(encoding="utf-8")
    assert "secret" in svg
    assert "https://cdn" not in svg
    assert cli("run", scenario, "--out", "run").code == 0
    for path in Path("run").iterdir():
        assert pl.read_parquet(Path("tables", path.name)).equals(pl.read_parquet(path)), path
    assert {stat.S_IMODE(Path(name).stat().st_mode) for name in ("screen.svg", "tables/weeks.parquet")} == {0o600}


@piloted
async def test_a_store_is_followed_as_weeks_close(cli):
    def ingest(first_day, last_day):
        rows = [f"ann,2024-01-{d:02}T{h:02}:00:00Z,47,8" for d in range(first_day, last_day) for h in range(20)]
        Path("fixes.csv").write_text("\n".join(["user_id,time,lat,lon", *rows]))
        assert cli("ingest", "fixes.csv", "--store", "study.db").code == 0

    ingest(1, 13)
    async with launched(None, store="study.db") as user:
        assert "Week 1 of 1" in user.text
        ingest(13, 27)
        await user.until(lambda: "Week 3 of 3" in user.text)


@piloted
async def test_an_injection_takes_a_size(scenario):
    async with launched(scenario, week="6") as user:
        await user.inject("phone off", size="1")
        assert 0.12 < user.scene.frame.week.gdur < 0.17  # a seventh of the week
        await user.inject("mode shift", size="7")
        assert "cannot be injected" in user.told[-1]
        assert len(user.scene.replay.request.injections) == 1


@piloted
async def test_a_note_asks_first_and_a_quiz_shows_the_question_alone(scenario):
    scenario.write_text(scenario.read_text() + '[[notes]]\nweek = 2\ntext = "Why so?"\nanswer = "Because."\n')
    async with launched(scenario, week="2") as user:
        assert ("Why so?" in user.text, "Because" in user.text) == (True, False)
        await user.press("r")
        assert "Because." in user.text
        await user.press("x", "r", "question_mark", "escape")
        assert ("Why so?" in user.text, "Because" in user.text) == (True, False)
        assert user.told == ["Answers are hidden in the quiz."]


@piloted
async def test_an_alarm_in_a_recording_is_false_only_in_a_week_known_to_be_quiet():
    rows = [f"a,2024-01-{d:02}T{h:02}:00:00Z,47,8" for d in range(1, 29) for h in range(22)]
    Path("fixes.csv").write_text("\n".join(["user_id,time,lat,lon", *rows]))
    Path("mine.py").write_text(DETECTOR.format(2))
    people = 'people = [{ name = "a", recording = "fixes.csv" }]\nquiet_periods = [{ person = "a", week = 4 }]'
    Path("real.toml").write_text(f"weeks = 4\n{people}")
    async with launched("real.toml", week="4", settings=Settings().with_detector("mine.py:Every")) as user:
        assert user.row("Every") == [*"·▲·△"]
        assert "0 missed · 1 false" in user.text
