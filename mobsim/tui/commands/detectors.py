"""Choosing the detector, and a second one to show beside it."""

from collections.abc import Callable
from functools import partial

from mobsim.settings import Settings
from mobsim.tui.dialogs.picker import Choice, Picker, matching
from mobsim.tui.host import Host


def choose_detector(host: Host) -> None:
    def take(spelling: str) -> None:
        detector = Settings().with_detector(spelling).detector
        host.session.ask(settings=host.session.request.settings.model_copy(update={"detector": detector}))

    _pick(host, "Detector", take, [])


def choose_rival(host: Host) -> None:
    def take(spelling: str) -> None:
        host.session.ask(rival=Settings().with_detector(spelling).detector)

    alone = Choice("none", "Show one detector only", partial(host.session.ask, rival=None))
    _pick(host, "Second detector", take, [alone] if host.session.request.rival else [])


def _pick(host: Host, title: str, take: Callable[[str], None], more: list[Choice]) -> None:
    from mobsim.support.plugins import installed

    replay = host.player.scene.replay
    in_use = [detector for detector in (replay.settings.detector, replay.request.rival) if detector]
    host.session.detector_files |= {f"{each.file}:{each.name}" for each in in_use if each.file}
    known = [
        Choice(name, "in use" * any(each.name == name for each in in_use), host.guarded(partial(take, name)))
        for name in (*installed("detector"), *sorted(host.session.detector_files))
    ]

    def choices(text: str) -> list[Choice]:
        # A browser session may be someone else's, so it runs no file that the command line did not name.
        is_spelled_out = "," in text or ":" in text
        if is_spelled_out and not (host.app.is_web and ":" in text):
            return [Choice(text, "", host.guarded(partial(take, text)))]
        return matching([*more, *known], text)

    host.app.push_screen(Picker(title, "A name or FILE.py:Class, then any ,key=value", choices))
