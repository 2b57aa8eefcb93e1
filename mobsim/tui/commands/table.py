"""Every command. The keys, the palette, the help and the key bar all come from this table."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from mobsim.tui.commands import detectors, files, injecting, moving
from mobsim.tui.views import VIEWS

if TYPE_CHECKING:
    from mobsim.tui.screen import ReplayScreen


class Command(NamedTuple):
    id: str  # its name in a keys file
    keys: str
    title: str
    run: Callable[["ReplayScreen"], object]
    hint: str = ""  # its word in the key bar


def _view(name: str, screen: "ReplayScreen") -> None:
    screen.player.change(view=name)


COMMANDS = {
    "Replay": (
        Command("play", "space", "Play or pause", lambda screen: screen.player.toggle(), "Play"),
        Command("step_back", "left", "Previous week", lambda screen: screen.player.seek(screen.player.scene.week - 1)),
        Command("step", "right", "Next week", moving.step_forward, "Step"),
        Command("first_week", "home", "First week", lambda screen: screen.player.seek(0)),
        Command("last_week", "end", "Last week", lambda screen: screen.player.seek(screen.player.scene.week_count)),
        Command("next_alarm", "n", "Next alarm", partial(moving.to_alarm, direction=1), "Alarm"),
        Command("previous_alarm", "N", "Previous alarm", partial(moving.to_alarm, direction=-1)),
        Command("go_to_week", "g", "Go to a week", moving.go_to_week),
        Command("faster", "greater_than_sign,full_stop", "Play faster", lambda screen: screen.player.change_speed(1)),
        Command("slower", "less_than_sign,comma", "Play slower", lambda screen: screen.player.change_speed(-1)),
        Command("person", "p", "Choose a person", moving.choose_person, "Person"),
        Command("next_person", "right_square_bracket", "Next person", partial(moving.to_person, direction=1)),
        Command("previous_person", "left_square_bracket", "Previous person", partial(moving.to_person, direction=-1)),
        Command("search", "slash", "Filter the cohort", moving.search),
    ),
    "Experiment": (
        Command("open", "o", "Open a scenario or file", files.open_source, "Open"),
        Command("detector", "d", "Switch detector", detectors.choose_detector, "Detector"),
        Command("rival", "D", "Show a second detector", detectors.choose_rival),
        Command("inject", "i", "Inject a change or gap", injecting.inject, "Inject"),
        Command("undo", "u", "Undo the last injection", injecting.undo),
        Command("save", "S", "Save as a scenario", files.save_scenario),
        Command(
            "quiz",
            "x",
            "Quiz mode on or off",
            lambda screen: screen.player.set_quiz(not screen.player.scene.quiz),
            "Quiz",
        ),
        Command("export_screen", "e", "Export the screen as SVG", files.export_screen),
        Command("export_csv", "E", "Export tables as CSV", partial(files.export_tables, format="csv")),
        Command("export_parquet", "ctrl+e", "Export tables as Parquet", partial(files.export_tables, format="parquet")),
    ),
    "Screen": (
        *(
            Command(f"view_{view.name}", str(digit), f"{view.name.title()} view", partial(_view, view.name))
            for digit, view in enumerate(VIEWS, 1)
        ),
        Command("next_panel", "tab", "Next panel", lambda screen: screen.focus_next(), "Panel"),
        Command("previous_panel", "shift+tab", "Previous panel", lambda screen: screen.focus_previous()),
        Command("fill", "f", "Fill the view with a panel", lambda screen: screen.toggle_fill(), "Fill"),
        Command("back", "escape", "Go back", lambda screen: screen.back()),
        Command("theme", "t", "Light or dark theme", lambda screen: screen.toggle_theme()),
        Command("palette", "ctrl+p", "Command palette", lambda screen: screen.app.action_command_palette(), "Palette"),
        Command("help", "question_mark", "Help", lambda screen: screen.show_help(), "Help"),
        Command("quit", "q", "Quit", lambda screen: screen.app.exit(), "Quit"),
    ),
}
BY_ID = {command.id: command for group in COMMANDS.values() for command in group}
