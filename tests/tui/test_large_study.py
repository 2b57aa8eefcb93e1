"""A study whose frames are not all kept. Here there is room for those of one person only."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from mobsim.model.vocabulary import VIEW_NAMES
from mobsim.tui.commands.table import BY_ID
from mobsim.tui.loading import people
from tests.tui.driver import LARGE, launched, piloted
from tests.tui.test_inspector import write_commutes

STUDY = """
seed = 3
weeks = 8
detector = "zscore"
logger = "sparse"
people = [
    { name = "ann", profile = "car_commuter" },
    { name = "bob", profile = "car_commuter" },
    { name = "cem", profile = "car_commuter" },
]
changes = [{ person = "bob", kind = "relocation", week = 6 }, { person = "cem", kind = "relocation", week = 8 }]
gaps = [{ person = "bob", kind = "phone_off", week = 2 }, { person = "cem", kind = "withdrawal", week = 5 }]
"""


@pytest.fixture(autouse=True)
def _little_room(monkeypatch):
    monkeypatch.setattr(people, "MOST_KEPT_WEEKS", 3)
    Path("study.toml").write_text(STUDY)


async def export(user, folder):
    await user.enter("ctrl+e", folder)
    await user.app.workers.wait_for_complete()


@piloted
async def test_everyone_is_listed_judged_again_and_exported(cli):
    assert cli("run", "study.toml", "--detector", "zscore,threshold_sd=1", "--out", "run", "--jobs", "1").code == 0
    changes, weeks = (pl.read_parquet(f"run/{name}.parquet") for name in ("changes", "weeks"))
    async with launched("study.toml", view="cohort", week="3", jobs=1) as user:
        await user.press("down")
        await user.until(lambda: user.scene.week_count)
        assert (user.scene.frame.user_id, user.scene.week, list(user.scene.replay.people)) == ("bob", 2, ["bob"])

        await user.inject("phone off", size=0)  # it is refused, and people can still be chosen
        await user.press("up")
        await user.until(lambda: user.scene.week_count)
        assert (user.scene.frame.user_id, user.scene.replay.request.injections) == ("ann", ())

        before = user.text
        await user.enter("d", "zscore,threshold_sd=1")
        assert user.text != before
        for name in ("ann", "bob", "cem"):
            row = next(line for line in user.text.splitlines() if f"{name} " in line and "%" in line)
            accepted = weeks.filter(user_id=name)["accepted"].mean()
            assert row.split(name)[1].split()[:2] == [str(len(changes.filter(user_id=name))), f"{accepted:.0%}"]

        await export(user, "app")
        assert list(user.scene.replay.people) == ["ann"]
    for file in Path("run").glob("*.parquet"):
        assert pl.read_parquet(Path("app", file.name)).equals(pl.read_parquet(file)), file


@piloted
async def test_a_recorded_person_is_read_again_without_the_others_of_their_batch():
    write_commutes(Path("three.csv"), days=10, people=("ann", "bob", "cem"))
    async with launched("three.csv", jobs=1) as user:
        await user.press("[")
        await user.until(lambda: user.scene.week_count)
        assert [frame.user_id for frame in user.scene.person.frames] == ["cem", "cem"]
        assert list(user.scene.replay.people) == ["cem"]
        await export(user, "app")
    assert pl.read_parquet("app/weeks.parquet")["user_id"].to_list() == ["ann", "ann", "bob", "bob", "cem", "cem"]


@piloted
async def test_the_people_before_and_after_are_computed_ahead():
    write_commutes(Path("six.csv"), days=2, people="abcdef")
    async with launched("six.csv", person="d", jobs=1) as user:
        await user.until(lambda: set(user.scene.replay.people) == set("cde"))
        await user.press("]")
        await user.until(lambda: set(user.scene.replay.people) == set("def"))


@piloted
async def test_every_command_can_be_given_while_the_frames_are_on_their_way(fixed):
    async with launched(size=LARGE, week="8") as user:
        main = user.app.main
        waiting = user.scene.replace(replay=replace(user.scene.replay, people={}))
        for view in VIEW_NAMES:
            for name in sorted(BY_ID.keys() - {"quit", "palette"}) if view in ("cohort", "inspector") else ():
                main.player.scene = waiting.replace(view=view)
                main.runner(name)()
                if user.app.screen is not main:
                    await user.pilot.press("escape")
            main.player.change(**{**vars(replace(waiting)), "view": view, "week": 7})
            await user.press("down", "right")
            assert user.app.is_running
            assert "Loading…" in user.text, view


@piloted
async def test_a_change_after_the_last_fix_is_missed_as_in_a_test():
    async with launched("study.toml", person="cem", week="5", jobs=1) as user:
        assert user.scene.week_count == 5
        assert "1 missed" in user.text
        assert "Missed: relocation after the last fix" in user.text
