"""Correcting a diary from the app, and the file that keeps it."""

import tomllib
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

import mobsim
from mobsim.output.corrections import CorrectionEdit, edit_corrections
from mobsim.settings import Settings
from mobsim.settings.corrections import Corrections, IgnoredPeriod, read_corrections
from mobsim.store import open_store
from mobsim.store.ingest import ingest
from mobsim.support.errors import InputError
from mobsim.tui.app import Mobsim
from tests.tui.driver import launched, piloted
from tests.tui.test_inspector import UTC_WEEKS, loaded, said, write_commutes

BY_HAND = """# Checked with Bob in May
[[ignored]]  # he lent it to his sister
person = "bob"
from = 2024-01-09
to = 2024-01-09
"""
FILE = Path("mine.toml")


@pytest.fixture(scope="module")
def commutes(tmp_path_factory):
    """On Thursdays, work is in a building 70 m to the east."""

    def east_m(minute):
        return 70 * (minute // 1440 % 7 == 3 and 490 <= minute % 1440 <= 1020)

    return write_commutes(tmp_path_factory.mktemp("correcting") / "two.csv", people=("ann", "bob"), east_m=east_m)


async def choose(user, *texts):
    """Open the corrections, and type and accept one text in each dialog. None takes the first choice."""
    await user.press("c")
    for text in texts:
        if text is not None:
            user.app.focused.value = text
            await user.pilot.pause()
        await user.pilot.press("enter")
        await user.pilot.pause()
    await user.settle()


def titles(user):
    return [place.title for place in user.scene.frame.diary.places]


@piloted
async def test_a_mode_and_a_period_are_added_to_the_users_file_and_undone(commutes):
    FILE.write_text(BY_HAND)
    settings = UTC_WEEKS.corrected(read_corrections(FILE))
    async with launched(commutes, settings=settings, corrections_file=FILE, view="inspector") as user:
        bob = user.scene.replay.people["bob"]
        await user.press("right")
        await choose(user, "mode", "tram")
        await loaded(user)
        assert "Corrected to tram" in said(user)
        modes = [leg.mode for leg in user.scene.frame.diary.legs]
        assert ("tram" in modes[:2], set(modes[2:])) == (False, {"tram"})
        assert user.scene.replay.people["bob"] is bob
        (entry,) = read_corrections(FILE).modes
        assert abs(entry.at - datetime(2024, 1, 2, 8, 5, tzinfo=UTC)).total_seconds() < 30

        await choose(user, "phone", "2024-01-02 to yesterday")
        assert "✗" in user.text
        await user.press("escape")
        await choose(user, "phone", None)
        assert user.scene.frame.week.days[1].observed_s == 0
        assert FILE.read_text().startswith(BY_HAND)
        legs = mobsim.run(commutes, settings=UTC_WEEKS, corrections=FILE)["triplegs"].filter(user_id="ann")
        assert len(legs) == sum(len(frame.diary.legs) for frame in user.scene.person.frames)

        await user.press("u", "u")
        assert FILE.read_text() == BY_HAND
        assert "tram" not in {leg.mode for leg in user.scene.frame.diary.legs}

        FILE.write_text(BY_HAND.replace("bob", "ann").replace("09", "01"))
        await user.until(lambda: user.scene.frame.week.days[0].observed_s == 0)
        await choose(user, "remove", None)
        assert FILE.read_text() == "# Checked with Bob in May\n# he lent it to his sister\n"


@piloted
async def test_places_are_named_split_merged_and_made_home(commutes):
    async with launched(commutes, settings=UTC_WEEKS, view="places") as user:
        assert titles(user) == ["Home", "Work"]
        await user.press("down")
        await choose(user, "name", '[b]"Lab"')
        assert "Keep corrections in" in user.text
        await user.press("enter")
        assert titles(user) == ["Home", '[b]"Lab"']
        await choose(user, "split", None)
        work, annex = user.scene.frame.diary.places[1:]
        assert (work.name, annex.name) == ('[b]"Lab"', None)
        assert [annex.id in day.place_s for day in user.scene.frame.week.days].index(True) == 3
        await choose(user, "merge", None)
        assert titles(user) == ["Home", '[b]"Lab"']
        await choose(user, "purpose", None)
        assert user.scene.frame.diary.places[1].purpose == "home"
        assert user.scene.frame.diary.places[0].purpose != "home"
        (entry,) = read_corrections(Path("corrections.toml")).places
        assert (entry.name, entry.purpose, len(entry.also_at)) == ('[b]"Lab"', "home", 1)
        await user.press("u", "u")
        assert len(titles(user)) == 3


@piloted
async def test_reviewed_alarms_become_the_known_truth_of_a_recording(cli):
    Path("life.toml").write_text(
        'weeks = 12\nlogger = "sparse"\npeople = [{ name = "ann", profile = "car_commuter" }]\n'
        'changes = [{ kind = "relocation", week = 9 }]'
    )
    assert cli("simulate", "life.toml", "--out", "data", "--no-truth").code == 0
    async with launched("data/fixes.parquet", corrections_file=FILE) as user:
        await user.press("K")
        assert "No alarm of ann" in user.told[-1]
        await user.press("n")
        week = user.scene.week + 1
        await choose(user, "dismiss")
        assert "✎ dismissed" in user.text
        await user.enter("K", "truth/quiet.toml")
        assert user.told[-1] == "Wrote truth/quiet.toml"
        await choose(user, "confirm")
        await user.enter("K", "truth/moved.toml")
    assert [review.verdict for review in read_corrections(FILE).alarms] == ["confirmed"]
    quiet, moved = (tomllib.loads(Path(f"truth/{name}.toml").read_text()) for name in ("quiet", "moved"))
    assert quiet["quiet_periods"] == [{"person": "ann", "week": week}]
    assert moved["known_changes"] == [{"person": "ann", "week": 9, "kind": "relocation"}]
    assert moved["people"][0]["recording"] == "../data/fixes.parquet"
    assert [cli("test", f"truth/{name}.toml", "--jobs", "1").code for name in ("moved", "quiet")] == [0, 1]


@piloted
async def test_a_new_file_for_a_store_begins_with_what_the_store_remembers(commutes):
    FILE.write_text(BY_HAND)
    ingest("study.db", [commutes], UTC_WEEKS.corrected(read_corrections(FILE)), flush=True, jobs=1)
    async with launched(None, store="study.db", view="places") as user:
        await choose(user, "name", "Flat", None)
        assert titles(user)[0] == "Flat"
        assert "mobsim ingest" in user.told[-1]
    assert read_corrections(Path("corrections.toml")).people == {"ann", "bob"}
    assert open_store("study.db").settings().corrections.people == {"bob"}


@piloted
async def test_a_browser_without_a_file_writes_nothing_and_offers_a_download(commutes, monkeypatch):
    downloads = []
    monkeypatch.setattr(Mobsim, "is_web", True)
    monkeypatch.setattr(Mobsim, "deliver_text", lambda app, text, **options: downloads.append(text.read()))
    async with launched(commutes, settings=UTC_WEEKS, view="places") as user:
        await choose(user, "name", "Flat")
        await user.press("q")
        assert "Corrections not downloaded" in user.text
        await user.press("escape")
        await choose(user, "download")
        assert tomllib.loads(downloads[0])["places"][0]["name"] == "Flat"
        assert not list(Path().glob("*.toml"))


@pytest.mark.parametrize(
    "text",
    [
        BY_HAND.rstrip(),
        "\ufeff" + BY_HAND.replace("\n", "\r\n"),
        '# Checked with Bob in May\nignored = [{ person = "bob", from = 2024-01-09, to = 2024-01-09 }]',
    ],
    ids=["no last newline", "notepad", "inline tables"],
)
def test_a_file_keeps_its_entries_comments_and_permissions(text):
    FILE.write_bytes(text.encode())
    FILE.chmod(0o640)
    Path("link.toml").symlink_to(FILE)
    period = IgnoredPeriod(person="ann", start=date(2024, 1, 2), end=date(2024, 1, 3))
    edit = CorrectionEdit(Corrections(ignored=(period,)), Corrections())
    edit_corrections(Path("link.toml"), edit)
    assert [entry.person for entry in read_corrections(FILE).ignored] == ["bob", "ann"]
    edit_corrections(FILE, edit.inverse)
    assert [entry.person for entry in read_corrections(FILE).ignored] == ["bob"]
    assert (FILE.read_text().splitlines()[0], FILE.stat().st_mode & 0o777) == ("# Checked with Bob in May", 0o640)


def test_a_file_that_holds_something_else_is_left_alone(cli):
    FILE.write_text('title = "A scenario"')
    with pytest.raises(InputError, match="unknown setting 'title'"):
        edit_corrections(FILE, CorrectionEdit(Settings().corrections, Corrections()))
    assert FILE.read_text() == 'title = "A scenario"'
    assert "there is no folder" in cli("replay", "demo", "--corrections", "nowhere/new.toml").err
    assert "unknown setting 'title'" in cli("serve", "demo", "--corrections", FILE, "--port", "0").err
