"""The position in a replay, and playback. Every change makes a new `Scene`."""

import re
from collections.abc import Callable
from typing import Any

from textual.message_pump import MessagePump
from textual.timer import Timer

from mobsim.support.errors import InputError, suggest
from mobsim.tui.inspection import Cursor
from mobsim.tui.person import ShownPerson
from mobsim.tui.replay import Replay
from mobsim.tui.scene import Scene, ShownNote

SPEEDS = (0.25, 0.5, 1, 2, 4, 8)  # weeks a second
_LINGER = 2.5  # an alarm or a rejected week stays on screen this many times longer


class Player:
    def __init__(self, scene: Scene, clock: MessagePump, on_change: Callable[[], None]) -> None:
        self.scene = scene
        self._clock, self._on_change = clock, on_change
        self._timer: Timer | None = None

    def change(self, **changes: Any) -> None:
        self.scene = self.scene.replace(**changes)
        self._on_change()

    def seek(self, week: int, **changes: Any) -> None:
        """Pause at a week, with its note if it has one. The view stays as it is."""
        if self.scene.outline:
            self.change(week=week, held_monday=None, playing=False, **changes)
            self._show_notes(guided=False)

    def choose_flagged_feature(self) -> None:
        """And the test that raised the week's alarm."""
        verdict = self.scene.frame.verdict
        if verdict.anomalies:
            self.change(feature=verdict.anomalies[0].feature)
        if verdict.change and verdict.change.evidence:
            self.change(test=verdict.change.evidence[0].test)

    def inspect(self, instant: float) -> None:
        """Open the inspector on the day of an instant of the current week."""
        self.change(view="inspector", cursor=Cursor(instant - self.scene.frame.diary.started_at), playing=False)

    def step(self) -> None:
        """On to the next week, where a note may also choose the view."""
        if (outline := self.scene.outline) and self.scene.week + 1 < len(outline.accepted):
            self.change(week=self.scene.week + 1)
            self.arrive()
        elif self.scene.week_count:
            self.change(playing=False)

    def arrive(self) -> None:
        """Show the current week's note, and go on playing when it allows."""
        reading_s, scene = self._show_notes(guided=True), self.scene
        has_news = scene.week_count and (scene.frame.verdict.change or not scene.frame.week.accepted)
        self._wait(max(reading_s, (_LINGER if has_news else 1) / scene.weeks_per_s))

    def toggle(self) -> None:
        self.change(playing=not self.scene.playing)
        if self.scene.playing and self.scene.week_count:
            if self.scene.week + 1 == self.scene.week_count:
                self.change(week=0)
                self.arrive()
            else:
                self.step()

    def change_speed(self, steps: int) -> None:
        position = SPEEDS.index(self.scene.weeks_per_s) + steps
        self.change(weeks_per_s=SPEEDS[max(0, min(position, len(SPEEDS) - 1))])

    def choose_person(self, user_id: str) -> None:
        """Stay in the same calendar week. If this person lacks it, it is kept for the next who has it."""
        scene, week = self.scene, self.scene.week
        monday = scene.held_monday or (scene.monday if scene.outline else None)
        other = scene.replay.outlines.get(user_id)
        if monday and other and 0 <= other.week_from(monday) < len(other.accepted):
            week, monday = other.week_from(monday), None
        self.change(user_id=user_id, week=week, held_monday=monday)
        self._show_notes(guided=False)

    def set_quiz(self, quiz: bool) -> None:
        self.change(quiz=quiz)
        self._show_notes(guided=False)

    def load(self, replay: Replay, user_id: str, week: int) -> None:
        """Notes follow the scenario's file as it is edited, but one that was closed stays closed."""
        before = self.scene.replay.notes_at(self.scene.user_id, self.scene.week)
        self.change(replay=replay, user_id=user_id, week=week)
        if replay.notes_at(user_id, self.scene.week) != before:
            self._show_notes(guided=False)

    def reveal(self) -> None:
        """Turn the note between its question and its answer."""
        if self.scene.quiz:
            raise InputError("Answers are hidden in the quiz.")
        if not ((note := self.scene.note) and note.answer):
            raise InputError("There is no question to answer.")
        self.change(note=note._replace(is_revealed=not note.is_revealed), playing=False)

    def _show_notes(self, guided: bool) -> float:
        """Returns how long playback should wait for the reader. A quiz shows only notes that are questions."""
        scene = self.scene
        notes = [note for note in scene.replay.notes_at(scene.user_id, scene.week) if note.answer or not scene.quiz]
        text = "\n".join(" ".join(note.text.split()) for note in notes)
        answer = "\n".join(" ".join(note.answer.split()) for note in notes if note.answer)
        changes: dict[str, Any] = {"note": ShownNote(f"Week {scene.week + 1}", text, answer) if notes else None}
        for note in notes if guided else ():
            changes |= {key: value for key, value in (("view", note.view), ("feature", note.feature)) if value}
            changes |= {"cursor": Cursor(), "test": ""} if note.view else {}  # the view opens as its author saw it
            changes |= {"playing": False} if note.pause_s is None else {}
        self.change(**changes)
        return sum(note.pause_s or 0 for note in notes)

    def _wait(self, seconds: float) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = self._clock.set_timer(seconds, self._tick) if self.scene.playing else None

    def _tick(self) -> None:
        if not self.scene.playing:
            return
        if self.scene.week_count and self._clock.app.screen is self._clock:
            self.step()
        else:  # the person is still loading, or a dialog is open
            self._wait(1 / self.scene.weeks_per_s)


def find_person(replay: Replay, text: str) -> str:
    if text not in replay.user_ids:
        raise InputError(f"--person {text}: there is no such person. {suggest(text, replay.user_ids)}")
    return text


def find_week(person: ShownPerson, text: str) -> int:
    """The index of a week given as a number from 1, or as a label such as 2024-W07."""
    text, frames = text.strip(), person.frames
    if not frames:
        raise InputError("this person has no usable fix, and so no weeks.")
    if re.fullmatch(r"[0-9]{1,4}", text) and 1 <= int(text) <= len(frames):
        return int(text) - 1
    label = re.fullmatch(r"([0-9]{4})[- ]?W([0-9]{1,2})", text.upper())
    if label and (week := person.week_of(f"{label[1]}-W{int(label[2]):02}")) is not None:
        return week
    raise InputError(
        f"there is no week {text!r}. Give 1 to {len(frames)}, or {frames[0].week.label} to {frames[-1].week.label}."
    )
