"""The thread that keeps the inspector supplied with the week on screen."""

import threading
from collections.abc import Callable, Mapping
from queue import SimpleQueue

from mobsim.settings import Settings
from mobsim.support.errors import InputError
from mobsim.tui.inspection import Inspected
from mobsim.tui.loading.priority import give_way
from mobsim.tui.scene import Scene


class FixLoader:
    """Of several scenes that wait, only the latest is served."""

    def __init__(self, report: Callable[[Inspected], object]) -> None:
        self._report = report
        self._scenes: SimpleQueue[Scene | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="fixes", daemon=True)
        self._asked: Scene | None = None

    def follow(self, scene: Scene) -> None:
        """Have the scene's fixes loaded if it shows the inspector, and they have not been asked for yet."""
        if scene.view != "inspector" or not scene.week_count:
            return
        if not (self._asked and _is_same_cut(scene, self._asked)):
            self._asked = scene
            self._scenes.put(scene)
            if self._thread.ident is None:
                self._thread.start()

    def stop(self) -> None:
        self._scenes.put(None)

    def _serve(self) -> None:
        from mobsim.tui.loading.fixes import examine

        diary, week = None, None
        while scene := self._scenes.get():
            give_way()
            if not self._scenes.empty():
                continue
            load, trial = scene.replay.load_week, scene.cursor.trial
            try:
                if not load:
                    raise InputError("This source has no fixes.")
                if scene.frame.diary is not diary or week is None:
                    week = None  # two weeks are never held at once
                    diary, week = scene.frame.diary, load(scene.frame, scene.replay.settings)
                settings = with_trial(scene.replay.settings, trial)
                self._report(Inspected(scene.frame.diary, examine(week, settings, bool(trial))))
                if trial and self._scenes.empty():  # the earlier weeks, cut anew, may teach other habits
                    self._report(Inspected(scene.frame.diary, examine(load(scene.frame, settings), settings, True)))
            except BaseException as error:  # a panic in polars is no `Exception`
                problem = str(error) if isinstance(error, InputError) else f"The fixes could not be loaded: {error!r}"
                self._report(Inspected(scene.frame.diary, None, problem))


def _is_same_cut(scene: Scene, other: Scene) -> bool:
    is_same_week = scene.frame.diary is other.frame.diary and scene.cursor.trial == other.cursor.trial
    return is_same_week and (not scene.cursor.trial or scene.replay.settings == other.replay.settings)


def with_trial(settings: Settings, trial: Mapping[str, float]) -> Settings:
    """The settings with values by `section.key` laid over them."""
    changes: dict[str, dict[str, float]] = {}
    for name, value in trial.items():
        section, key = name.split(".")
        changes.setdefault(section, {})[key] = value
    return settings.updated(changes)
