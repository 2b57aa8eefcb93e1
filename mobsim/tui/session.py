"""What has been asked for, and what happens when the answer, or an error, comes back."""

import re
import traceback
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.message_pump import MessagePump

from mobsim.charts.wording import one_line
from mobsim.settings.corrections import Corrections, read_corrections
from mobsim.support.bundled import scenario_or_path
from mobsim.support.errors import InputError
from mobsim.tui.file_watch import FileWatch
from mobsim.tui.inspection import Cursor
from mobsim.tui.launch import land, week_at_launch
from mobsim.tui.loading.loader import Loader
from mobsim.tui.player import Player, find_person
from mobsim.tui.replay import Replay
from mobsim.tui.request import Injection, Request, Spot
from mobsim.tui.scene import Scene

if TYPE_CHECKING:
    from mobsim.output.corrections import CorrectionEdit

_WATCH_EVERY_S = 0.4
_RETRY_AFTER_S = 5
_REFUSAL_S = 8
_PLACE_IN_FILE = re.compile(r"^.*?\b(changes|gaps)\[\d+\][\w.]*: ")


class Session:
    def __init__(self, request: Request, spot: Spot, player: Player, pump: MessagePump) -> None:
        self.request = self.launched_with = request
        self._spot: Spot | None = spot
        self._player, self._pump = player, pump
        self._loader = Loader(lambda *answer: pump.call_later(self._receive, *answer))
        self._loader.want(spot.person or "")
        self._fallback: tuple[Replay, str, int] | None = None  # what to go back to if the request fails
        self._has_failed = False
        self._revisions = count(1)
        self._files = FileWatch()
        self._waiting: list[tuple[Callable[[], object], bool]] = []
        self.saved_injections: tuple[Injection, ...] = ()  # those that were last downloaded
        self.made_corrections: list[tuple[CorrectionEdit, int]] = []  # each with the number of injections before it
        self.downloaded_corrections: Corrections | None = None
        self.detector_files: set[str] = set()  # each that has been in use, to switch back to

    @property
    def has_unsaved_injections(self) -> bool:
        return self.request.injections not in ((), self.saved_injections)

    @property
    def has_unsaved_corrections(self) -> bool:
        """Only a browser session that was given no file can have any."""
        is_kept = self.request.corrections_file or self.request.settings.corrections == self.downloaded_corrections
        return bool(self.made_corrections) and not is_kept

    def start(self) -> None:
        self._submit("Starting the engine")
        if (path := self.request.corrections_file) and not path.exists():  # it may be a slip of the keyboard
            self._pump.app.notify(one_line(f"There is no {path} yet. The first correction makes it."), markup=False)
        self._watch_files()
        self._pump.set_interval(_WATCH_EVERY_S, self._watch_files)

    def stop(self) -> None:
        self._loader.stop()

    def follow(self) -> None:
        """Have the frames of the person on screen loaded."""
        if self._player.scene.replay.request.origin == self.request.origin and not self._spot:
            self._loader.want(self._player.scene.user_id)

    def ask(self, **changes: Any) -> None:
        """Replay the request with these changes. Until that works, the screen stays as it is."""
        scene = self._player.scene
        if scene.replay.request is self.request:
            self._fallback = scene.replay, scene.user_id, scene.week
        self.request, self._has_failed = replace(self.request, **changes), False
        self._submit("Computing")

    def open(self, request: Request) -> None:
        """Replay other sources, read afresh. The corrections stay."""
        self._spot, asked = None, self.request
        if "corrections" in asked.settings.model_fields_set:
            settings = request.settings.corrected(asked.settings.corrections)
            request = replace(request, settings=settings, corrections_file=asked.corrections_file)
        self.ask(**{**vars(request), "revision": next(self._revisions)})

    def when_computed(self, action: Callable[[], object], everyone: bool = False) -> bool:
        """Run the action once the screen shows what was last asked for, and for `everyone` if need be.

        Returns whether it ran at once. It is dropped if the request fails.
        """
        replay = self._player.scene.replay
        if is_ready := replay.request is self.request and (replay.is_complete or not everyone):
            action()
        else:
            self._waiting = [(action, everyone)]
        return is_ready

    def _submit(self, doing: str) -> None:
        self._player.change(busy=doing)
        self._loader.submit(self.request)

    def _receive(self, request: Request, answer: Replay | BaseException | str) -> None:
        if request is not self.request:
            return
        try:
            if isinstance(answer, str):
                self._player.change(busy=answer)
            elif isinstance(answer, Replay):
                self._show(answer)
                waiting, self._waiting = self._waiting, []
                for action, everyone in waiting:
                    self.when_computed(action, everyone)
            else:
                self._waiting = []
                self._fail(answer)
        except InputError as error:
            self._pump.app.exit(error)

    def _show(self, replay: Replay) -> None:
        player, scene = self._player, self._player.scene
        if replay.is_preview and self._spot and (self._spot.week or self._spot.person not in (None, *replay.user_ids)):
            return
        user_id, week = scene.user_id, scene.week
        is_new = replay.request.origin != scene.replay.request.origin and not _is_copy(replay, scene.replay)
        if is_new or user_id not in replay.user_ids:
            user_id, week = next((name for name in replay.user_ids if name in replay.people), ""), 0
        elif replay.request.store and week == scene.week_count - 1 and user_id in replay.people:
            week = len(replay.people[user_id].frames) - 1  # whoever watches the latest week keeps doing so
        if spot := self._spot:
            user_id = user_id if spot.person is None else find_person(replay, spot.person)
            if spot.week is not None:
                week = week_at_launch(replay, user_id, spot.week)
        elif not is_new and user_id not in replay.people and scene.week_count:
            return  # the person on screen comes next
        if not self._has_failed and replay.request is not scene.replay.request:
            player.change(error="")
        if replay.is_preview:
            self._loader.want(user_id)
        else:
            player.change(busy="" if replay.is_complete else _progress(replay))
        player.load(replay, user_id, week)
        if is_new:
            player.change(search="", place_id=0, feature=Scene.feature, cursors={}, filler="", is_whole_span=False)
            player.change(cursor=Cursor(), inspected=None, test="", held_monday=None)
            player.change(playing=scene.playing and bool(self._spot))
            player.arrive()
        if spot:
            land(player, spot)
        self._spot = None
        self.follow()
        if replay.is_complete:
            self._fallback = replay, user_id, week

    def _fail(self, error: BaseException) -> None:
        if self._fallback is None and self.request is self.launched_with:
            self._pump.app.exit(error)
            return
        replay, user_id, week = self._fallback or (Replay(), "", 0)
        scene, asked = self._player.scene, self.request
        if scene.replay.request.origin == replay.request.origin:
            user_id, week = scene.user_id, scene.week
        text = str(error) if isinstance(error, InputError) else "".join(traceback.format_exception(error))
        self._player.load(replay, user_id, week)
        self._player.change(busy="", playing=False)
        if isinstance(error, InputError) and len(asked.injections) > len(replay.request.injections):
            refusal = f"That cannot be injected here: {_PLACE_IN_FILE.sub('', text)}"
            self._pump.app.notify(one_line(refusal), severity="error", markup=False, timeout=_REFUSAL_S)
        else:
            self._player.change(error=text)
        self.request, self._has_failed = replay.request if self._fallback else self.launched_with, True
        if asked is not self.request and (self.request.store or not (self._fallback and replay.has_all_frames)):
            self._submit("Computing")
        elif self.request.store:  # the database may come back
            self._pump.set_timer(_RETRY_AFTER_S, self.ask)

    def _watch_files(self) -> None:
        request = self.request
        detectors = [choice.file for choice in (request.settings.detector, request.rival) if choice and choice.file]
        scenarios = [path for path in map(scenario_or_path, request.sources) if path.suffix.lower() == ".toml"]
        changed = self._files.changed(filter(None, (*detectors, *scenarios, request.corrections_file)))
        if request.corrections_file and request.corrections_file in changed:
            self._reread_corrections(request.corrections_file)
        if changed - {request.corrections_file}:
            self.ask(revision=next(self._revisions) if changed.intersection(scenarios) else request.revision)

    def _reread_corrections(self, path: Path) -> None:
        """They may have been edited by hand, or from another tab."""
        try:
            settings = self.request.settings.corrected(read_corrections(path))
        except InputError as error:
            self._player.change(error=str(error))
        else:
            if settings.corrections != self.request.settings.corrections or self._player.scene.error:
                self.ask(settings=settings)


def _progress(replay: Replay) -> str:
    return f"{len(replay.outlines):,} of {len(replay.user_ids):,} people"


def _is_copy(replay: Replay, of: Replay) -> bool:
    """Whether it is the scenario on screen, just saved under another name."""
    return bool(replay.scenario and of.scenario) and all(
        getattr(replay.scenario, key) == getattr(of.scenario, key)
        for key in ("title", "seed", "people", "populations", "changes", "gaps")
    )
