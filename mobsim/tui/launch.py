"""Opening at the person and week that the command line names."""

from mobsim.model.weeks import week_label
from mobsim.support.errors import InputError
from mobsim.tui.player import Player, find_person, find_week
from mobsim.tui.replay import Replay
from mobsim.tui.request import Request, Spot
from mobsim.tui.scene import ShownNote


def check(request: Request, spot: Spot) -> None:
    """Raise the `InputError` that opening the app would end in. Only the person to open at is computed."""
    from mobsim.tui.loading.replays import ReplayBuilder

    replay = next(ReplayBuilder().replays(request, lambda: spot.person or ""))
    user_id = next(iter(replay.people), "") if spot.person is None else find_person(replay, spot.person)
    if spot.week is not None:
        week_at_launch(replay, user_id, spot.week)


def _is_silent(replay: Replay, user_id: str, label: str) -> bool:
    """Whether the scenario has that week before the person's first fix or after their last. A test may name one."""
    person, scenario = replay.people[user_id], replay.scenario
    if not (scenario and person.frames) or person.week_of(label) is not None:
        return False
    return any(week_label(scenario.calendar.date_of(7 * week)) == label for week in range(scenario.weeks))


def week_at_launch(replay: Replay, user_id: str, text: str) -> int:
    if user_id not in replay.people:
        raise InputError(f"--week {text}: no week has been processed yet.")
    if _is_silent(replay, user_id, text):
        frames = replay.people[user_id].frames
        return 0 if text < frames[0].week.label else len(frames) - 1
    try:
        return find_week(replay.people[user_id], text)
    except InputError as error:
        raise InputError(f"--week {text}: for {user_id!r}, {error}") from None


def land(player: Player, spot: Spot) -> None:
    """Once the week is on screen. What the command line asks for wins over a note."""
    scene = player.scene
    player.change(view=spot.view or scene.view)
    if spot.week and _is_silent(scene.replay, scene.user_id, spot.week):
        side = "late" if scene.week else "early"
        text = f"No fix of {scene.names[scene.user_id]} is this {side}. This is the nearest week with one."
        player.change(note=ShownNote(spot.week, text))
    elif spot.week and not scene.note:
        player.choose_flagged_feature()
