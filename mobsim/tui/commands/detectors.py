"""Choosing the detector, and a second one to show beside it."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from mobsim.settings import Settings
from mobsim.tui.dialogs.picker import Choice, Picker, matching

if TYPE_CHECKING:
    from mobsim.tui.screen import ReplayScreen


def choose_detector(screen: "ReplayScreen") -> None:
    def take(spelling: str) -> None:
        detector = Settings().with_detector(spelling).detector
        screen.session.ask(settings=screen.session.request.settings.model_copy(update={"detector": detector}))

    _pick(screen, "Detector", take, [])


def choose_rival(screen: "ReplayScreen") -> None:
    def take(spelling: str) -> None:
        screen.session.ask(rival=Settings().with_detector(spelling).detector)

    alone = Choice("none", "Show one detector only", partial(screen.session.ask, rival=None))
    _pick(screen, "Second detector", take, [alone] if screen.session.request.rival else [])


def _pick(screen: "ReplayScreen", title: str, take: Callable[[str], None], more: list[Choice]) -> None:
    from mobsim.support.plugins import installed

    replay = screen.player.scene.replay
    in_use = [detector for detector in (replay.settings.detector, replay.request.rival) if detector]
    screen.detector_files |= {f"{each.file}:{each.name}" for each in in_use if each.file}
    known = [
        Choice(name, "in use" * any(each.name == name for each in in_use), screen.guarded(partial(take, name)))
        for name in (*installed("detector"), *sorted(screen.detector_files))
    ]

    def choices(text: str) -> list[Choice]:
        # A browser session may be someone else's, so it runs no file that the command line did not name.
        is_spelled_out = "," in text or ":" in text
        if is_spelled_out and not (screen.app.is_web and ":" in text):
            return [Choice(text, "", screen.guarded(partial(take, text)))]
        return matching([*more, *known], text)

    screen.app.push_screen(Picker(title, "A name or FILE.py:Class, then any ,key=value", choices))
