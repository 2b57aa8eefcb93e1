"""Injecting a change or a gap at the current week."""

import inspect
from contextlib import suppress
from functools import partial
from typing import Any

from mobsim.charts.wording import sentence_case
from mobsim.settings.descriptions import description_of
from mobsim.support.errors import InputError
from mobsim.tui.dialogs.picker import Choice, Picker, matching
from mobsim.tui.host import Host
from mobsim.tui.request import Injection
from mobsim.tui.scene import Scene

_GAP_DAYS, _GAP_SHARES = (1, 2, 3, 5, 7), (0.1, 0.25, 0.5, 0.75, 0.9)


def inject(host: Host) -> None:
    scene, session = host.player.scene, host.session
    if not scene.week_count:
        return
    from mobsim.simulate import CHANGES, GAPS

    if scene.replay.scenario:
        week, recorded = scene.replay.scenario_week(scene.user_id, scene.week), scene.replay.request.recorded
    else:
        week, recorded = scene.week + 1, scenario_around(scene)

    def add(section: str, values: dict[str, Any]) -> None:
        if session.request.origin == scene.replay.request.origin:
            injection = Injection(section, {"person": scene.user_id, "week": week, **values})
            session.ask(injections=(*session.request.injections, injection), recorded=recorded)

    def take(section: str, kind: str) -> None:
        model = (CHANGES if section == "changes" else GAPS)[kind]
        if kind in CHANGES:
            key, sizes = CHANGES[kind].sweep_key, CHANGES[kind].sweep_sizes
        else:
            key, sizes = ("share", _GAP_SHARES) if "share" in model.model_fields else ("days", _GAP_DAYS)
        usual = model.model_fields[key].default

        def sized(size: float) -> Choice:
            return Choice(f"{size:g}", key.replace("_", " "), partial(add, section, {"kind": kind, key: size}))

        def choices(text: str) -> list[Choice]:
            with suppress(ValueError):
                size = float(text.replace(",", "."))
                return [sized(int(size) if size.is_integer() else size)]
            default = Choice("Usual", "" if usual is None else f"{usual:g}", partial(add, section, {"kind": kind}))
            return [] if text.strip() else [default, *map(sized, sizes)]

        hint = f"{description_of(model, key)} Type a number, or choose one."
        host.app.push_screen(Picker(f"Size of the {kind.replace('_', ' ')}", hint, choices))

    choices = [
        Choice(f"{noun}: {sentence_case(kind).lower()}", _summary(model), partial(take, section, kind))
        for noun, section, kinds in (("Change", "changes", CHANGES), ("Gap", "gaps", GAPS))
        for kind, model in kinds.items()
        if kind != "withdrawal"  # it is drawn for a share of a population
    ]
    title = f"Inject into week {scene.week + 1} of {scene.names[scene.user_id]}"
    host.app.push_screen(Picker(title, "Type to filter", partial(matching, choices)))


def undo(host: Host) -> None:
    if injections := host.session.request.injections:
        host.session.ask(injections=injections[:-1])
    else:
        host.tell("There is no injection or correction to undo.")


def scenario_around(scene: Scene) -> dict[str, Any]:
    """A scenario of the recorded person on screen, on their own calendar."""
    replay, first = scene.replay, scene.person.frames[0]
    if len(replay.request.sources) != 1:
        raise InputError("Injections need a scenario, or a recording that is one file or folder.")
    person = {"name": scene.user_id, "recording": str(replay.request.sources[0].absolute()), "user_id": scene.user_id}
    reading = replay.settings.reading.model_dump(mode="json", exclude_unset=True)
    return {
        "title": replay.title,
        "start": first.week.days[0].date,
        "weeks": scene.week_count,
        "timezone": first.zone,
        "people": [person],
        **({"settings": {"reading": reading}} if reading else {}),
    }


def _summary(model: type) -> str:
    return (inspect.getdoc(model) or "").partition("\n")[0]
