"""Every command. The keys, the palette, the help and the footer all come from this table."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from mobsim.tui.commands import detectors, injecting, moving, opening, saving
from mobsim.tui.commands.correcting import keeping, menu
from mobsim.tui.dialogs.help import Help, Topic
from mobsim.tui.drawing.palette import DARK, LIGHT
from mobsim.tui.host import Host
from mobsim.tui.inspector import moving as cursor
from mobsim.tui.inspector.trial import toggle_settings
from mobsim.tui.panels import timeline
from mobsim.tui.panels.base import Panel
from mobsim.tui.views import TABS
from mobsim.tui.why.evidence import explain


class Command(NamedTuple):
    id: str  # its name in a keys file
    keys: str
    title: str
    run: Callable[[Host], object]


def _view(name: str, host: Host) -> None:
    host.player.change(view=name)


def _play(host: Host) -> None:
    scene = host.player.scene
    if cursor.is_inspecting(host) and not (scene.note or scene.playing):  # a note says that this key goes on
        cursor.toggle_play(host)
    else:
        host.player.toggle()


def _step(host: Host, direction: int) -> None:
    if cursor.is_inspecting(host):
        cursor.step(host, direction)
    elif direction > 0:
        moving.step_forward(host)
    else:
        host.player.seek(host.player.scene.week - 1)


def _to_next(host: Host, direction: int) -> None:
    (cursor.to_dropped if cursor.is_inspecting(host) else moving.to_alarm)(host, direction)


def _back(host: Host) -> None:
    if not cursor.go_up(host.player):
        moving.back(host)


def _undo(host: Host) -> None:
    if not keeping.undo_correction(host):
        injecting.undo(host)


def _toggle_span(host: Host) -> None:
    host.player.change(is_whole_span=not host.player.scene.is_whole_span)


def _toggle_fill(host: Host) -> None:
    host.player.change(filler="" if host.player.scene.filler else type(host.focused).__name__)


def _toggle_theme(host: Host) -> None:
    host.app.theme = (LIGHT if host.app.current_theme.dark else DARK).name


def _export_tables(format: str, host: Host) -> None:
    saving.once_computed(host, partial(saving.export_tables, format=format), everyone=True)


def _show_help(host: Host) -> None:
    scene = host.player.scene
    topics = [Topic("The last error", scene.error)] if scene.error else []
    topics += [Topic(scene.note.title, scene.note.text)] if scene.note else []
    if isinstance(panel := host.app.focused, Panel):
        keys = [(host.key_for(each.id), each.description) for each in panel.own_bindings() if each.id]
        topics.append(Topic(panel.heading, " ".join((inspect.getdoc(panel) or "").replace("`", "").split()), keys))
    for group, commands in COMMANDS.items():
        topics.append(Topic(group, keys=[(host.key_for(command.id), command.title) for command in commands]))
    topics.append(Topic("Timeline", timeline.LEGEND))
    if scene.replay.about and not scene.quiz:
        topics.append(Topic(scene.replay.title, scene.replay.about))
    host.app.push_screen(Help(topics))


COMMANDS: dict[str, tuple[Command, ...]] = {
    "Replay": (
        Command("play", "space", "Play or pause", _play),
        Command("step_back", "left", "Previous week", partial(_step, direction=-1)),
        Command("step", "right", "Next week", partial(_step, direction=1)),
        Command("first_week", "home", "First week", lambda host: host.player.seek(0)),
        Command("last_week", "end", "Last week", lambda host: host.player.seek(host.player.scene.week_count)),
        Command("next_alarm", "n", "Next alarm", partial(_to_next, direction=1)),
        Command("previous_alarm", "N", "Previous alarm", partial(_to_next, direction=-1)),
        Command("go_to_week", "g", "Go to a week", moving.go_to_week),
        Command("whole_span", "z", "All weeks, or those nearby", _toggle_span),
        Command("faster", "greater_than_sign,full_stop", "Play faster", lambda host: host.player.change_speed(1)),
        Command("slower", "less_than_sign,comma", "Play slower", lambda host: host.player.change_speed(-1)),
        Command("person", "p", "Choose a person", moving.choose_person),
        Command("next_person", "right_square_bracket", "Next person", partial(moving.to_person, direction=1)),
        Command("previous_person", "left_square_bracket", "Previous person", partial(moving.to_person, direction=-1)),
        Command("search", "slash", "Filter the cohort", moving.search),
        Command("reveal", "r", "Reveal a note's answer", lambda host: host.player.reveal()),
    ),
    "Why, and putting it right": (
        Command("inspect", "I", "Inspect this week's days", cursor.open_day),
        Command("go_down", "enter", "Down to day, trip and fix", cursor.go_down),
        Command("try_settings", "T", "Try segmentation settings", toggle_settings),
        Command("why", "w", "Why an alarm, or why none", explain),
        Command("correct", "c", "Correct what is on screen", menu.offer_corrections),
        Command("save_truth", "K", "Save alarms as known truth", menu.save_truth),
    ),
    "Experiment": (
        Command("open", "o", "Open a scenario or file", opening.open_source),
        Command("detector", "d", "Switch detector", detectors.choose_detector),
        Command("rival", "D", "Show a second detector", detectors.choose_rival),
        Command("inject", "i", "Inject a change or gap", injecting.inject),
        Command("undo", "u", "Undo injection, correction", _undo),
        Command("save", "S", "Save as a scenario", partial(saving.once_computed, write=saving.save_scenario)),
        Command("quiz", "x", "Quiz mode on or off", lambda host: host.player.set_quiz(not host.player.scene.quiz)),
        Command("export_screen", "e", "Export the screen as SVG", saving.export_screen),
        Command("export_csv", "E", "Export tables as CSV", partial(_export_tables, "csv")),
        Command("export_parquet", "ctrl+e", "Export tables as Parquet", partial(_export_tables, "parquet")),
    ),
    "Screen": (
        *(
            Command(f"view_{name}", str(digit), f"{name.title()} view", partial(_view, name))
            for digit, name in enumerate(TABS, 1)
        ),
        Command("next_panel", "tab", "Next panel", lambda host: host.app.action_focus_next()),
        Command("previous_panel", "shift+tab", "Previous panel", lambda host: host.app.action_focus_previous()),
        Command("fill", "f", "Fill the view with a panel", _toggle_fill),
        Command("back", "escape", "Go back", _back),
        Command("theme", "t", "Light or dark theme", _toggle_theme),
        Command("palette", "ctrl+p", "Command palette", lambda host: host.app.action_command_palette()),
        Command("help", "question_mark", "Help", _show_help),
        Command("quit", "q", "Quit", lambda host: host.app.call_next(host.app.action_quit)),
    ),
}
BY_ID = {command.id: command for group in COMMANDS.values() for command in group}

# The footer's words, in its order. A narrow terminal leaves off the last ones, and always has the palette.
FOOTER = {
    "play": "Play",
    "step_back": "Step",
    "step": "Step",
    "help": "Help",
    "quit": "Quit",
    "next_alarm": "Alarm",
    "why": "Why",
    "open": "Open",
    "inspect": "Inspect",
    "inject": "Inject",
    "correct": "Correct",
    "person": "Person",
    "detector": "Detector",
    "quiz": "Quiz",
    "next_panel": "Panel",
    "fill": "Fill",
}
