"""Computing a replay, and of a changed one only what has changed."""

import gc
import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import redirect_stderr
from dataclasses import replace
from typing import Any

from mobsim.detectors import DetectorSetting, list_settings
from mobsim.evaluation.effects import people_of
from mobsim.readers.recording import ReadProgress
from mobsim.study import Study, open_study
from mobsim.support.plugins import installed
from mobsim.tui.loading.feeds import JUDGING, Feed, LoadTask, PersonWeeks, from_store, from_study
from mobsim.tui.loading.groups import effects_so_far, groups_in
from mobsim.tui.loading.judging import CachedPerson, Judge
from mobsim.tui.scene import Replay, Request

_POLL_S = 0.05
_PREVIEW_AFTER_S = 0.5
_IDLE_WORKER_S = 10  # so that none outlives an app that was killed


class ReplayBuilder:
    def __init__(self, on_progress: Callable[[Request, Replay | str], object] = lambda request, news: None) -> None:
        """`on_progress` hears what is being done before anyone is ready, and of a first look at a long recording."""
        self._on_progress = on_progress
        self.feed: Feed | None = None
        self._studies: dict[tuple[object, int], Study] = {}
        self._known: dict[str, CachedPerson] = {}
        self._pool: Any = None

    def replays(self, request: Request, wanted: Callable[[], str]) -> Iterator[Replay | None]:
        """The replay each time it grows, from when it has the person who is `wanted`. None means: still at work."""
        feed = self._open(request)
        replay, judge = _empty_replay(request, feed), Judge(feed, request.rival)
        is_whole_study = not (request.recorded and request.injections)  # or else it is one recorded person
        study_table = people_of(request.people, replay.user_ids, feed.scenario) if is_whole_study else None
        replay = replace(replay, groups=None if study_table is None else groups_in(study_table))
        engine, corrections = (
            feed.settings.model_dump(exclude=JUDGING | {"corrections": True}),
            feed.settings.corrections,
        )
        corrected = {user_id: corrections.of(user_id) for user_id in corrections.people}
        bases = {user_id: (version, engine, corrected.get(user_id)) for user_id, version in feed.versions.items()}
        lead = wanted() if wanted() in bases else next(iter(bases), "")

        weeks = {name: known for name, known in self._known.items() if known.basis == bases.get(name)}
        people = {name: person for name, known in weeks.items() if (person := judge.still_valid(name, known))}
        waiting = [user_id for user_id in weeks if user_id not in people]
        missing = sorted((name for name in bases if name not in weeks), key=lambda name: name != lead)
        if lead in missing:
            self._on_progress(request, "Computing the weeks")
        arrivals = self._run(feed.tasks(missing) if missing else [], feed.jobs, wanted)
        if lead in people or not bases:
            yield replace(replay, people=dict(people))
        while len(people) < len(bases):
            if waiting and (lead in people or lead in waiting):
                user_id = next((name for name in (lead, wanted()) if name in waiting), waiting[0])
                waiting.remove(user_id)
                self._known[user_id], people[user_id] = judge.person(user_id, self._known[user_id])
                people[user_id].prepare(is_on_screen=user_id in (lead, wanted()))
                yield replace(replay, people=dict(people))
                continue
            for user_id, life in next(arrivals).items():
                if user_id not in people and user_id not in waiting:
                    self._known[user_id] = CachedPerson(bases[user_id], life, judge.as_fed)
                    waiting.append(user_id)
                gc.freeze()  # or each full collection would walk every frame, and stall the keys
            yield None
        self.feed, self._known = feed, {user_id: self._known[user_id] for user_id in bases}
        self.close()
        if study_table is not None:
            replay, effects = replace(replay, people=people), {}
            for label, rows in effects_so_far(replay, study_table):
                effects[label] = rows
                yield None
            yield replace(replay, effects=effects)

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(wait=True, kill_workers=True)

    def _open(self, request: Request) -> Feed:
        """The study before the latest is kept too: it is the one on screen if the latest turns out to be bad."""
        self.feed = None
        if request.store is not None:
            return from_store(request.store, request)
        key = request.origin, request.revision
        watch = self._watcher(request)
        study = self._studies.pop(key, None) or open_study(request.sources, request.settings, request.seed, watch)
        self._studies = {**dict(list(self._studies.items())[-1:]), key: study}
        return from_study(study, request)

    def _watcher(self, request: Request) -> Callable[[ReadProgress], None]:
        """While a long recording is first read, its first person is shown from the rows so far."""
        is_known = any(origin == request.origin for origin, _ in self._studies)
        preview_at = math.inf if is_known else time.monotonic() + _PREVIEW_AFTER_S

        def watch(progress: ReadProgress) -> None:
            nonlocal preview_at
            self._on_progress(request, f"Reading, {progress.share:.0%}")
            if time.monotonic() > preview_at and (source := progress.first_person()):
                feed, preview_at = from_study(Study(source, request.settings), request), math.inf
                judge, (task, *_) = Judge(feed, request.rival), feed.tasks(list(feed.versions))
                people = {
                    name: judge.person(name, CachedPerson(None, weeks, judge.as_fed))[1]
                    for name, weeks in task.run().items()
                }
                self._on_progress(request, replace(_empty_replay(request, feed), people=people, is_preview=True))

        return watch

    def _run(
        self, tasks: list[LoadTask], jobs: int | None, wanted: Callable[[], str]
    ) -> Iterator[dict[str, PersonWeeks]]:
        """The first task runs here, as that is soonest. In a large study, processes keep the rest from the keys."""

        def take() -> LoadTask:
            return tasks.pop(next((i for i, task in enumerate(tasks) if wanted() in task.user_ids), 0))

        yield take().run()
        while tasks and jobs == 1:
            yield take().run()
        workers = min(len(tasks), jobs or max(1, (os.cpu_count() or 1) - 1))
        running: set[Future[dict[str, PersonWeeks]]] = set()
        while tasks or running:
            while tasks and len(running) <= workers:
                running.add(self._submit(take(), workers))
            done, running = wait(running, _POLL_S, FIRST_COMPLETED)
            yield {user_id: weeks for future in done for user_id, weeks in future.result().items()}

    def _submit(self, task: LoadTask, workers: int) -> "Future[dict[str, PersonWeeks]]":
        from joblib.externals.loky import ProcessPoolExecutor

        with redirect_stderr(sys.__stderr__):  # a new process needs a real file, and Textual's stand-in is none
            self._pool = self._pool or ProcessPoolExecutor(workers, initializer=_give_way, timeout=_IDLE_WORKER_S)
            future: Future[dict[str, PersonWeeks]] = self._pool.submit(task.run)
        return future


def _give_way() -> None:
    if hasattr(os, "nice"):
        os.nice(10)


def _empty_replay(request: Request, feed: Feed) -> Replay:
    settings, network = feed.settings, None
    if settings.roads.network:
        from mobsim.engine.diary.roads import load_network

        network = load_network(settings.roads.network)
    knobs = (_settings_of(feed), *([tuple(list_settings(request.rival))] if request.rival else []))
    user_ids = tuple(feed.versions)
    return Replay(
        request, feed.title, settings, user_ids, {}, knobs, feed.scenario, network, feed.about, feed.load_week
    )


def _settings_of(feed: Feed) -> tuple[DetectorSetting, ...]:
    """A store's verdicts can be shown even if its detector is not at hand."""
    detector = feed.settings.detector
    is_stored = feed.judged_with is not None and feed.judged_with.detector == detector
    return () if is_stored and detector.name not in installed("detector") else tuple(list_settings(detector))
