"""A person's confirmed and dismissed alarms as the known truth of their recording, in a scenario file."""

import datetime
import os
from pathlib import Path

from mobsim.support.errors import InputError
from mobsim.tui.commands.injecting import scenario_around
from mobsim.tui.commands.saving import offer_text, write_scenario
from mobsim.tui.host import Host


def save_known_truth(host: Host) -> None:
    """A confirmed alarm is a known change in its onset week, and a dismissed one makes its week a quiet period."""
    from mobsim.simulate import parse_scenario, scenario_to_toml

    scene = host.player.scene
    if scene.replay.scenario or scene.replay.request.store or len(scene.replay.request.sources) != 1:
        raise InputError("Known truth is saved for a recording that is one file or folder.")
    corrections = scene.replay.settings.corrections.of(scene.user_id)
    if not corrections.alarms:
        raise InputError(f"No alarm of {scene.user_id} is confirmed or dismissed yet.")

    def week_of(date: datetime.date) -> int:
        return max(1, min(scene.week_count, scene.person.outline.week_from(date) + 1))

    known, quiet, delays = [], [], []
    for review in {(each.raised_on, each.kind): each for each in corrections.alarms}.values():
        raised, onset = week_of(review.raised_on), week_of(review.onset_on or review.raised_on)
        if review.verdict == "confirmed":
            known.append({"person": scene.user_id, "week": onset, "kind": review.kind or "other"})
            delays.append(raised - onset)
        else:
            quiet.append({"person": scene.user_id, "week": raised})
    values = scenario_around(scene) | {"known_changes": known, "quiet_periods": quiet}
    values["expect"] = {"max_false_alarms": 0} | (
        {"min_recall": 1.0, "window_weeks": max(2, *delays)} if delays else {}
    )
    scenario, recording = parse_scenario(values), scene.replay.request.sources[0].absolute()

    def text_naming(name: str) -> str:
        people = tuple(person.model_copy(update={"recording": name}) for person in scenario.people)
        return scenario_to_toml(scenario.model_copy(update={"people": people}))

    def save(path: Path) -> None:
        is_near = path.absolute().anchor == recording.anchor
        name = os.path.relpath(recording.resolve(), path.parent.resolve()) if is_near else recording
        write_scenario(host, path, text_naming(str(name)))

    offer_text(host, "Save the known truth", "known-truth.toml", text_naming(recording.name), save)
