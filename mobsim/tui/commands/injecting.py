"""Injecting a change or a gap at the current week."""

import inspect
from functools import partial
from typing import TYPE_CHECKING

from mobsim.errors import InputError
from mobsim.tui.dialogs.picker import Choice, Picker, matching
from mobsim.tui.scene import Injection
from mobsim.tui.wording import sentence_case

if TYPE_CHECKING:
    from mobsim.tui.screen import ReplayScreen


def inject(screen: "ReplayScreen") -> None:
    scene, session = screen.player.scene, screen.session
    if not scene.week_count:
        return
    if not scene.replay.scenario:
        raise InputError(
            "Only a scenario takes injections. To inject into this recording, name it in one as a person's `recording`."
        )
    from mobsim.simulate import CHANGES, GAPS

    where = {"person": scene.user_id, "week": scene.replay.scenario_week(scene.user_id, scene.week)}

    def take(section: str, kind: str) -> None:
        if session.request.origin == scene.replay.request.origin:
            session.ask(injections=(*session.request.injections, Injection(section, {"kind": kind, **where})))

    choices = [
        Choice(f"{noun}: {sentence_case(kind).lower()}", _summary(model), partial(take, section, kind))
        for noun, section, kinds in (("Change", "changes", CHANGES), ("Gap", "gaps", GAPS))
        for kind, model in kinds.items()
    ]
    title = f"Inject into week {scene.week + 1} of {scene.user_id}"
    screen.app.push_screen(Picker(title, "Type to filter", partial(matching, choices)))


def undo(screen: "ReplayScreen") -> None:
    if injections := screen.session.request.injections:
        screen.session.ask(injections=injections[:-1])
    else:
        screen.tell("There is no injection to undo.")


def _summary(model: type) -> str:
    return (inspect.getdoc(model) or "").partition("\n")[0]
