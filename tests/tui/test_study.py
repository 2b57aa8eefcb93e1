"""StudyGroups, effects and long spans."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from mobsim.model.frames.verdict import Anomaly, Verdict
from mobsim.tui.loading import replays
from mobsim.tui.loading.loader import Loader
from mobsim.tui.replay import StudyGroups
from tests.tui.driver import launched, piloted
from tests.tui.lives import fixed_replay, frames_of, person_of

STUDY = """
weeks = 6
logger = "sparse"

[[populations]]
name = "p"
count = 6
profiles = ["car_commuter"]
"""


def answer_with(monkeypatch, **fields):
    def submit(loader, request):
        outlines = {name: person.outline for name, person in fields["people"].items()}
        loader._report(request, replace(fixed_replay(request), user_ids=tuple(outlines), outlines=outlines, **fields))

    monkeypatch.setattr(Loader, "submit", submit)


@piloted
async def test_the_cohort_is_by_group_and_can_be_aligned_on_the_start(monkeypatch):
    def rejections():
        return [line.index("✗") for line in user.text.splitlines() if "%" in line and "✗" in line]

    people = {name: person_of(frames_of(name, broken=(week,))) for name, week in (("a", 4), ("c", 6), ("b", 6))}
    first = (date(2024, 1, 1).toordinal() - 1) // 7
    groups = StudyGroups({"a": "app", "b": "app", "c": "control"}, {"a": first + 3, "b": first + 5})
    answer_with(monkeypatch, people=people, groups=groups)
    async with launched(view="cohort") as user:
        assert [line[2:14].rstrip() for line in user.text.splitlines()[5:10]] == [
            *("app · 2 peop", "a", "b", "control · 1", "c")
        ]
        a, b, c = rejections()
        assert a < b == c
        await user.press("A")
        a, b, c = rejections()
        assert a == b < c  # each was rejected in the week of their start
        assert user.text.splitlines()[4][a] == "0"
        await user.press("down", "down")
        assert user.scene.user_id == "c"
        await user.press("up", "x")
        assert user.scene.user_id == "b"
        assert "control" not in user.text


@piloted
async def test_the_week_is_kept_past_someone_who_has_left(monkeypatch):
    people = {name: person_of(frames_of(name, weeks)) for name, weeks in (("a", 12), ("left", 3), ("b", 12))}
    answer_with(monkeypatch, people=people)
    async with launched(view="cohort", week="10") as user:
        for keys, expected in (("down", "3 of 3"), ("down", "10 of 12"), ("up left down", "2 of 12")):
            await user.press(*keys.split())
            assert f"Week {expected}" in user.text


@piloted
async def test_the_effect_so_far_is_that_of_the_command_and_knows_no_later_week(cli):
    Path("study.toml").write_text(STUDY)
    rows = [f"p-{n:03},app,2024-01-22" if n <= 3 else f"p-{n:03},none," for n in range(1, 7)]
    Path("people.csv").write_text("\n".join(["user_id,group,starts_on", *rows]))
    assert cli("effect", "study.toml", "--people", "people.csv", "--out", "out", "--jobs", "1").code == 0
    trips = pl.read_parquet("out/effects.parquet").filter(feature="trips")["estimate"].item()
    async with launched("study.toml", view="cohort", week="3", people=Path("people.csv"), jobs=1) as user:
        await user.until(lambda: user.scene.replay.effects)
        assert "Nothing can be estimated yet" in user.text
        await user.press("end")
        shown = next(line for line in user.text.splitlines() if "Trips" in line).split()[3]
        assert float(shown.replace("−", "-")) == pytest.approx(trips, rel=0.05)


@piloted
async def test_ten_years_are_paged_with_whole_numbers_and_can_be_seen_at_once(monkeypatch):
    answer_with(monkeypatch, people={"a": person_of(frames_of("a", 520, broken=range(300, 340)))})
    async with launched(week="260") as user:
        assert "260" in user.row("week")
        assert "520" not in user.row("week")
        overview = "".join(user.row("all,"))  # 47 columns of 11 weeks
        assert (overview.index("▲"), overview.index("✗"), overview.count("✗")) == (0, 27, 4)
        await user.press("z")
        assert {"100", "260", "500"} <= set(user.row("week"))
        await user.press("end")
        assert user.row("week")[-1] == "520"


@piloted
async def test_a_week_is_one_column_in_the_timeline_the_chart_and_the_sparklines(fixed):
    async with launched(size=(120, 36), view="features") as user:
        lines = [line for line in user.text.splitlines() if "rejected" not in line]
        assert len(columns := [line.index(mark) for line in lines for mark in "✗×" if mark in line]) > 5
        assert len(set(columns)) == 1


@piloted
async def test_the_first_person_of_a_long_recording_shows_while_it_is_read(monkeypatch):
    rows = [f"{name},2024-01-{d:02}T{h:02}:00:00Z,47,8" for name in "ab" for d in range(1, 15) for h in range(22)]
    Path("fixes.csv").write_text("\n".join(["user_id,time,lat,lon", *rows]))
    monkeypatch.setattr(replays, "_LONG_READ_S", -1)
    news, request = [], None
    async with launched("fixes.csv") as user:
        request = user.scene.replay.request
        assert (user.scene.user_id, user.scene.replay.user_ids, user.scene.week_count) == ("a", ("a", "b"), 2)
    next(filter(None, replays.ReplayBuilder(lambda request, each: news.append(each)).replays(request, str)))
    assert news[0].startswith("Reading")
    assert (news[1].is_complete, list(news[1].people)) == (False, ["a"])


@piloted
async def test_a_deviation_that_comes_from_a_floor_is_said_to(monkeypatch):
    *before, last = frames_of("a", 4, broken=())  # 11 trips in each
    week = replace(last.week, features={**last.week.features, "trips": 14.0})
    last = replace(last, week=week, verdict=Verdict(anomalies=(Anomaly("trips", 14, 11, 3 / 0.33),)))
    answer_with(monkeypatch, people={"a": person_of((*before, last))})
    async with launched(size=(200, 50), week="4", view="changes") as user:
        assert "(11 + 11 + 11) / 3 = 11" in user.text
        assert "0 in these weeks, raised to the detector's floor of 0.33" in user.text
