"""Opening another source, and asking first if something would be lost."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice, pairwise
from pathlib import Path

from mobsim.settings import read_toml
from mobsim.support.bundled import bundled_scenarios
from mobsim.support.phrases import counted
from mobsim.tui.commands.saving import is_exporting, typed_path
from mobsim.tui.dialogs.picker import Choice, Picker, Question, matching
from mobsim.tui.host import Host
from mobsim.tui.request import Request

_MOST_ENTRIES = 5000


def unless_unsaved(host: Host, verb: str, action: Callable[[], object]) -> None:
    """Do something that ends the replay, after asking if injections would be lost."""
    if verb == "quit" and (loss := _lost_by_quitting(host)) and not isinstance(host.app.screen, Question):
        answers = [Choice("Keep working", "", lambda: None), Choice("Discard and quit", "", action)]
        host.app.push_screen(Question(loss, answers))
    elif not host.session.has_unsaved_injections:
        action()
    elif not isinstance(host.app.screen, Question):
        answers = [
            Choice("Keep working", "", lambda: None),
            Choice("Save as a scenario", "", host.runner("save")),
            Choice(f"Discard and {verb}", "", action),
        ]
        host.app.push_screen(Question(f"{counted(len(host.session.request.injections), 'unsaved injection')}", answers))


def _lost_by_quitting(host: Host) -> str:
    if is_exporting(host):
        return "The tables are still being written"
    return f"Corrections not downloaded; {host.key_for('correct')} offers that" * host.session.has_unsaved_corrections


def open_source(host: Host) -> None:
    launch = host.session.launched_with

    def replay(request: Request) -> None:
        unless_unsaved(host, "open", partial(host.session.open, request))

    def take(path: Path) -> None:
        """Settings that were moved for the last source would spoil a lesson's own."""
        replay(replace(launch, sources=(path,), store=None, seed=None, people=None))

    scenarios = sorted(bundled_scenarios().items(), key=lambda item: not item[0].startswith(("demo", "lesson")))
    bundled = [Choice(name, _title_of(path), partial(take, path)) for name, path in scenarios]
    if host.session.request.origin != launch.origin:
        names = ", ".join(path.absolute().name for path in launch.sources) or "The store"
        bundled.insert(0, Choice(names, "What this session began with", partial(replay, launch)))
    next_lesson = _lesson_after(host.session.request)
    bundled.sort(key=lambda choice: choice.label != next_lesson)

    def choices(text: str) -> list[Choice]:
        if host.app.is_web or not text.strip():
            return matching(bundled, text)
        found = [*matching(bundled, text), *_paths(text, take)]
        path = typed_path(text)
        typed = Choice(text, "Open this folder" if os.path.isdir(path) else "Open this file", partial(take, path))  # noqa: PTH112
        return [typed, *found] if os.path.exists(path) or not found else found  # noqa: PTH110

    hint = "A bundled scenario" + ("" if host.app.is_web else ", or the path of a file or folder, such as ./")
    host.app.push_screen(Picker("Open", hint, choices))


def _lesson_after(request: Request) -> str | None:
    lessons = [name for name in bundled_scenarios() if name.startswith("lesson")]
    return dict(pairwise(lessons)).get(request.sources[0].stem) if request.sources else None


@cache
def _title_of(scenario: Path) -> str:
    return str(read_toml(scenario).get("title", ""))


def _paths(text: str, take: Callable[[Path], None]) -> list[Choice]:
    """What the text could go on to."""
    start = text.rpartition(os.sep)[2]
    folder, choices = text.removesuffix(start), []
    with suppress(OSError, ValueError):
        for path in sorted(islice(typed_path(folder).iterdir(), _MOST_ENTRIES)):
            if path.name.startswith(start) and path.name != start and (start or not path.name.startswith(".")):
                label = f"{folder}{path.name}{os.sep * path.is_dir()}"
                choices.append(Choice(label, "", label if path.is_dir() else partial(take, path)))
    return choices
