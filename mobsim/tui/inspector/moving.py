"""Moving the inspector's cursor: between the levels, along each, and by playing."""

from typing import Any

import numpy as np

from mobsim.model.frames.spans import Interval
from mobsim.support.errors import InputError
from mobsim.tui.host import Host
from mobsim.tui.inspector.position import CursorPosition, overlaps
from mobsim.tui.player import Player

_TICK_S = 0.1
_TICKS = 150  # to play a day's trips, or one trip, at the usual speed
_STILL_PACE = 20  # a day plays this much faster between its trips


def is_inspecting(host: Host) -> bool:
    return host.player.scene.view == "inspector" and host.player.scene.week_count > 0


def move_to(player: Player, instant: float, **changes: Any) -> None:
    """To an instant of the week on screen. At the level of fixes, to the nearest fix."""
    position = CursorPosition(player.scene)
    cursor = player.scene.cursor._replace(**{"is_playing": False, **changes})
    if cursor.level == "fix" and position.fixes and len(time_s := position.fixes.time_s):
        row = int(time_s.searchsorted(instant))
        instant = min(time_s[max(0, row - 1) : row + 1].tolist(), key=lambda at: abs(at - instant))
    player.change(cursor=cursor._replace(week_s=max(0.0, instant - position.week.start)))


def open_day(host: Host) -> None:
    """The weekday that was last inspected, or else that of the week's first trip."""
    if host.player.scene.week_count and not is_inspecting(host):
        position = CursorPosition(host.player.scene)
        host.player.inspect(position.start_in(position.day_span))


def go_down(host: Host) -> None:
    """From any other view to a day of this week, then to its trip, then to a fix."""
    if not is_inspecting(host):
        open_day(host)
        return
    player, position = host.player, CursorPosition(host.player.scene)
    if position.level == "day":
        move_to(player, position.at, level="trip")
    elif position.level == "trip":
        if not (position.fixes and len(position.fixes.time_s)):
            raise InputError(position.problem or "This week has no fix.")
        own_s = position.fixes.time_s[position.rows_in(position.episode)]  # the nearest could lie in the stay before
        move_to(player, float(np.clip(position.at, own_s[0], own_s[-1])) if len(own_s) else position.at, level="fix")


def go_up(player: Player) -> bool:
    """Returns whether there was a level above, short of leaving the inspector."""
    cursor = player.scene.cursor
    if is_below := player.scene.view == "inspector" and cursor.level != "day":
        player.change(cursor=cursor._replace(level="trip" if cursor.level == "fix" else "day", is_playing=False))
    return is_below


def step(host: Host, direction: int) -> None:
    """To the next day, trip or fix. Past the week's last, to the first of the next week."""
    player, position = host.player, CursorPosition(host.player.scene)
    if position.level == "fix":
        if position.fixes:
            row = -1 if position.fix is None else position.fix + (direction < 0 and not position.is_on_fix)
            if 0 <= row + direction < len(position.fixes.time_s):
                move_to(player, position.fixes.time_s[row + direction])
            else:
                host.tell(f"That was the week's {'last' if direction > 0 else 'first'} fix.")
        return
    start = (position.day_span if position.level == "day" else position.episode).started_at
    if beyond := [stop for stop in _stops(position)[::direction] if (stop.started_at - start) * direction > 0]:
        move_to(player, position.start_in(beyond[0]))
    elif 0 <= player.scene.week + direction < player.scene.week_count:
        player.seek(player.scene.week + direction)
        position = CursorPosition(player.scene)
        stops = _stops(position) or [Interval(position.week.start, position.week.end)]
        move_to(player, position.start_in(stops[::direction][0]))


def step_span(player: Player, direction: int) -> None:
    """To the next stay, leg or gap of the day."""
    position = CursorPosition(player.scene)
    starts = [max(span.started_at, position.day_span.started_at) for span in position.spans_in(position.day_span)]
    here = max((start for start in starts if start <= position.at), default=position.at)
    if beyond := [start for start in starts[::direction] if (start - here) * direction > 0]:
        enter_span(player, beyond[0])


def enter_span(player: Player, started_at: float) -> None:
    """At the level of fixes, to the span's first fix: the nearest could lie in the span before."""
    fixes = CursorPosition(player.scene).fixes
    if fixes and player.scene.cursor.level == "fix":
        started_at = next(iter(fixes.time_s[fixes.time_s.searchsorted(started_at) :]), started_at)
    move_to(player, started_at)


def to_dropped(host: Host, direction: int) -> None:
    position = CursorPosition(host.player.scene)
    if not position.fixes:
        raise InputError(position.problem)
    time_s = position.fixes.time_s[~position.fixes.is_kept][::direction]
    if len(beyond := np.flatnonzero((time_s - position.at) * direction > 1e-3)):
        move_to(host.player, time_s[beyond[0]], level="fix")
    else:
        host.tell(f"No {'later' if direction > 0 else 'earlier'} fix of this week was dropped.")


def toggle_play(host: Host) -> None:
    """Play the day, or the trip. From its end, it begins again."""
    player, position = host.player, CursorPosition(host.player.scene)
    if player.scene.cursor.is_playing:
        move_to(player, position.at)
        return
    level = "day" if position.level == "day" else "trip"
    start, end = position.day_span if level == "day" else position.episode
    trips = [trip for trip in position.diary.trips if overlaps(trip, Interval(start, end))]
    travel_s = sum(min(end, trip.finished_at) - max(start, trip.started_at) for trip in trips)
    stride_s = (travel_s + (end - start - travel_s) / _STILL_PACE) / _TICKS
    move_to(player, start if position.at >= end - 1 else position.at, level=level, is_playing=True)
    diary, played = player.scene.frame.diary, player.scene.cursor

    def tick() -> None:
        nonlocal played
        scene = player.scene
        if not (is_inspecting(host) and scene.cursor is played and scene.frame.diary is diary):
            timer.stop()
            if scene.cursor is played:
                player.change(cursor=played._replace(is_playing=False))
            return
        now = CursorPosition(scene)
        ahead = now.at + stride_s * scene.weeks_per_s * (1 if now.trip else _STILL_PACE)
        at = min(ahead, end - 1, *(trip.started_at for trip in trips if trip.started_at > now.at))
        move_to(player, at, is_playing=at < end - 1)
        played = player.scene.cursor
        if not played.is_playing:
            timer.stop()

    timer = host.set_interval(_TICK_S, tick)


def _stops(position: CursorPosition) -> list[Interval]:
    """The week's days, or its trips."""
    if position.level == "day":
        return [Interval(*position.week.midnights[day : day + 2]) for day in range(7)]
    return [Interval(max(trip.started_at, position.week.start), trip.finished_at) for trip in position.diary.trips]
