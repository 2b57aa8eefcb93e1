"""Going to another week or person."""

from functools import partial
from typing import TYPE_CHECKING

from mobsim.support.errors import InputError
from mobsim.support.phrases import counted
from mobsim.tui.dialogs.picker import Choice, Picker, matching
from mobsim.tui.dialogs.prompt import Prompt
from mobsim.tui.player import find_week

if TYPE_CHECKING:
    from mobsim.tui.screen import ReplayScreen


def step_forward(screen: "ReplayScreen") -> None:
    screen.player.change(playing=False)
    screen.player.step()


def to_alarm(screen: "ReplayScreen", direction: int) -> None:
    scene = screen.player.scene
    if not scene.week_count:
        return
    alarms = sorted({week for judgement in scene.person.judgements for week in judgement.alarms})
    if beyond := [week for week in alarms[::direction] if (week - scene.week) * direction > 0]:
        screen.player.seek(beyond[0])
        screen.player.choose_flagged_feature()
    elif scene.quiz and direction > 0:
        screen.tell("Later weeks are hidden in the quiz.")
    else:
        screen.tell(f"No {'later' if direction > 0 else 'earlier'} alarm.")


def go_to_week(screen: "ReplayScreen") -> None:
    def accept(text: str) -> None:
        scene = screen.player.scene
        if not scene.week_count:
            raise InputError("No week is ready yet.")
        screen.player.seek(find_week(scene.replay.people[scene.user_id], text))

    screen.app.push_screen(Prompt("Go to week", "A number such as 7, or a label such as 2024-W07.", accept))


def to_person(screen: "ReplayScreen", direction: int) -> None:
    scene = screen.player.scene
    if user_ids := scene.replay.user_ids:
        screen.player.choose_person(user_ids[(user_ids.index(scene.user_id) + direction) % len(user_ids)])


def choose_person(screen: "ReplayScreen") -> None:
    replay, names = screen.player.scene.replay, screen.player.scene.names

    def take(user_id: str) -> None:
        if user_id in screen.player.scene.replay.user_ids:
            screen.player.choose_person(user_id)
            screen.session.attend()

    def detail(user_id: str) -> str:
        return counted(len(person.frames), "week") if (person := replay.people.get(user_id)) else "loading…"

    choices = [Choice(name, detail(user_id), partial(take, user_id)) for user_id, name in names.items()]
    screen.app.push_screen(Picker("Person", "Type to filter", partial(matching, choices)))


def search(screen: "ReplayScreen") -> None:
    def narrow(text: str) -> None:
        screen.player.change(search=text.strip())

    screen.player.change(view="cohort")
    hint = "Part of a name. An empty filter shows everyone."
    screen.app.push_screen(Prompt("Filter people", hint, narrow, screen.player.scene.search, on_edit=narrow))
