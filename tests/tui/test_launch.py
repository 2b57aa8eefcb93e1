"""The commands as a user starts them."""

import subprocess
import sys
from pathlib import Path

import pytest

from mobsim.model.vocabulary import VIEW_NAMES
from mobsim.support.errors import InputError
from mobsim.tui.keys import read_keys
from mobsim.tui.views import VIEWS
from tests.tui.driver import LARGE, launched, piloted
from tests.tui.terminal import Terminal


@pytest.mark.parametrize("args", [(), ("replay", "demo")])
def test_without_a_terminal_it_points_to_run(cli, args):
    code, out, err = cli(*args)
    assert (code, out) == (2, "")
    assert "mobsim run" in err


def test_the_first_frame_needs_no_heavy_import():
    script = "import sys, mobsim.tui.app; print(*{'polars', 'numba', 'sklearn', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_bare_mobsim_plays_the_demo_and_quits_cleanly():
    with Terminal(env={"NO_COLOR": "1"}) as terminal:
        terminal.wait_for("Week 1 of")
        terminal.wait_for("replayed one week at a time")
        assert "▶ 1 wk/s" in terminal.text
        terminal.press("q")
        assert terminal.exit_code() == 0


def test_a_missing_file_ends_in_exit_2_and_a_message():
    with Terminal("replay", "missing.csv") as terminal:
        assert terminal.exit_code() == 2
        assert terminal.output.rpartition(b"\x1b[?1049l")[2].count(b"mobsim: missing.csv") == 1


def test_ctrl_c_while_loading_exits_130():
    with Terminal() as terminal:
        terminal.wait_for("Quit")
        terminal.press("\x03")
        assert terminal.exit_code() == 130


@pytest.mark.parametrize(
    ("spot", "message"),
    [({"person": "anne"}, "Did you mean 'ann'?"), ({"week": "11"}, "Give 1 to 10, or 2024-W01 to 2024-W10")],
)
@piloted
async def test_an_unknown_person_or_week_ends_the_app(scenario, spot, message):
    async with launched(scenario, **spot) as user:
        assert isinstance(user.app.return_value, InputError)
        assert message in str(user.app.return_value)


@piloted
async def test_the_view_asked_for_wins_over_that_of_a_note(scenario):
    async with launched(scenario, week="3", view="changes") as user:
        assert user.scene.view == "changes"
        assert "Look at" in user.text


@piloted
async def test_a_scenario_week_before_the_first_fix_opens_at_the_nearest(scenario):
    scenario.write_text(scenario.read_text() + '[[gaps]]\nperson = "bob"\nkind = "phone_off"\nweek = 1\ndays = 9')
    async with launched(scenario, person="bob", week="2024-W01") as user:
        assert user.scene.frame.week.label == "2024-W02"
        assert "No fix of bob is this early" in user.text


@piloted
async def test_travel_of_unknown_mode_is_not_said_to_emit_nothing(scenario):
    async with launched(scenario, size=LARGE, week="2") as user:
        assert "co2_kg" not in user.scene.frame.week.features
        assert "km, CO2 unknown" in user.text


def test_notes_can_name_every_view_and_no_other():
    assert tuple(view.name for view in VIEWS) == VIEW_NAMES


@piloted
async def test_other_processes_load_the_same_weeks(scenario):
    async with launched(scenario, jobs=1) as alone:
        pass
    async with launched(scenario, jobs=2) as spread:
        weeks = [[frame.week for frame in user.scene.replay.people["bob"].frames] for user in (alone, spread)]
        assert weeks[0] == weeks[1] != []


@pytest.mark.parametrize(
    ("line", "message"),
    [('pley = "b"', "Did you mean 'play'"), ('play = "spacebar"', "not a key"), ("play = 1", "key")],
)
def test_a_mistake_in_the_keys_is_named(line, message):
    Path("keys.toml").write_text(line)
    with pytest.raises(InputError, match=message):
        read_keys(Path("keys.toml"))


def test_keys_are_found_in_the_configuration_folder(tmp_path):
    (folder := tmp_path / "config" / "mobsim").mkdir(parents=True)
    (folder / "keys.toml").write_text('step = "l,right"\nplay = "f5"\nopen = "ctrl+o"\nhelp = "comma"')
    assert read_keys(None) == {"step": "l,right", "play": "f5", "open": "ctrl+o", "help": "comma"}
