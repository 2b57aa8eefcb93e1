"""Going to another week or person, and back."""

from functools import partial

from mobsim.support.errors import InputError
from mobsim.support.phrases import counted
from mobsim.tui.dialogs.picker import MOST_ROWS, Choice, Picker, matching
from mobsim.tui.dialogs.prompt import Prompt
from mobsim.tui.host import Host
from mobsim.tui.player import find_week


def step_forward(host: Host) -> None:
    host.player.change(playing=False)
    host.player.step()


def back(host: Host) -> None:
    """Close the note or the error; else leave a filled panel, a filter or the view."""
    scene, change = host.player.scene, host.player.change
    if scene.error:
        change(error="")
    elif scene.note:
        change(note=None)
    elif scene.filler:
        change(filler="")
    elif scene.search and scene.view == "cohort":
        change(search="")
    elif scene.views_before:
        change(view=scene.views_before[-1], views_before=scene.views_before[:-1])


def to_alarm(host: Host, direction: int) -> None:
    scene = host.player.scene
    if not scene.week_count:
        return
    alarms = sorted({week for judgement in scene.person.judgements for week in judgement.alarms})
    if beyond := [week for week in alarms[::direction] if (week - scene.week) * direction > 0]:
        host.player.seek(beyond[0])
        host.player.choose_flagged_feature()
    elif scene.quiz and direction > 0:
        host.tell("Later weeks are hidden in the quiz.")
    else:
        host.tell(f"No {'later' if direction > 0 else 'earlier'} alarm.")


def go_to_week(host: Host) -> None:
    def accept(text: str) -> None:
        scene = host.player.scene
        if not scene.week_count:
            raise InputError("No week is ready yet.")
        host.player.seek(find_week(scene.replay.people[scene.user_id], text))

    host.app.push_screen(Prompt("Go to week", "A number such as 7, or a label such as 2024-W07.", accept))


def to_person(host: Host, direction: int) -> None:
    scene = host.player.scene
    if user_ids := scene.replay.user_ids:
        host.player.choose_person(user_ids[(user_ids.index(scene.user_id) + direction) % len(user_ids)])


def choose_person(host: Host) -> None:
    replay, names = host.player.scene.replay, host.player.scene.names

    def take(user_id: str) -> None:
        if user_id in host.player.scene.replay.user_ids:
            host.player.choose_person(user_id)

    def detail(user_id: str) -> str:
        return counted(len(person.accepted), "week") if (person := replay.outlines.get(user_id)) else "loading…"

    everyone = [Choice(name, "", user_id) for user_id, name in names.items()]

    def choices(text: str) -> list[Choice]:
        found = [(name, str(user_id)) for name, _, user_id in matching(everyone, text)[:MOST_ROWS]]
        return [Choice(name, detail(user_id), partial(take, user_id)) for name, user_id in found]

    title = "Person" if len(names) <= MOST_ROWS else f"One of {len(names):,} people; the first {MOST_ROWS} are listed"
    host.app.push_screen(Picker(title, "Type to filter", choices))


def search(host: Host) -> None:
    def narrow(text: str) -> None:
        host.player.change(search=text.strip())

    host.player.change(view="cohort")
    hint = "Part of a name. An empty filter shows everyone."
    host.app.push_screen(Prompt("Filter people", hint, narrow, host.player.scene.search, on_edit=narrow))
