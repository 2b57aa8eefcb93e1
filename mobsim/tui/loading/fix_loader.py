"""The thread that keeps the inspector supplied with the week on screen."""

import threading
from collections.abc import Callable, Mapping
from queue import SimpleQueue

from mobsim.settings import Settings
from mobsim.support.errors import InputError
from mobsim.tui.inspection import Inspected
from mobsim.tui.scene import Scene


class FixLoader:
    """Of several scenes that wait, only the latest is served. Moving a setting does not read the fixes again."""

    def __init__(self, report: Callable[[Inspected], object]) -> None:
        self._report = report
        self._scenes: SimpleQueue[Scene | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="fixes", daemon=True)
        self._asked: object = None

    def follow(self, scene: Scene) -> None:
        """Have the scene's fixes loaded if it shows the inspector, and they have not been asked for yet."""
        if scene.view != "inspector" or not scene.week_count:
            return
        tried = dict(scene.cursor.trial)
        if (asked := (scene.subject, tried, scene.replay.settings if tried else None)) != self._asked:
            self._asked = asked
            self._scenes.put(scene)
            if self._thread.ident is None:
                self._thread.start()

    def stop(self) -> None:
        self._scenes.put(None)

    def _serve(self) -> None:
        from mobsim.tui.loading.fixes import examine

        subject, week = None, None
        while scene := self._scenes.get():
            if not self._scenes.empty():
                continue
            try:
                if scene.subject != subject or week is None:
                    week = None  # two weeks are never held at once
                    if not scene.replay.load_week:
                        raise InputError("This source has no fixes.")
                    subject, week = scene.subject, scene.replay.load_week(scene.frame)
                trial = scene.cursor.trial
                answer = Inspected(subject, examine(week, with_trial(scene.replay.settings, trial), bool(trial)))
            except BaseException as error:  # a panic in polars is no `Exception`
                problem = str(error) if isinstance(error, InputError) else f"The fixes could not be loaded: {error!r}"
                answer = Inspected(scene.subject, None, problem)
            self._report(answer)


def with_trial(settings: Settings, trial: Mapping[str, float]) -> Settings:
    """The settings with values by `section.key` laid over them."""
    changes: dict[str, dict[str, float]] = {}
    for name, value in trial.items():
        section, key = name.split(".")
        changes.setdefault(section, {})[key] = value
    return settings.updated(changes)
