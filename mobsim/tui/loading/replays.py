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
from mobsim.tui.loading.feeds import Feed, from_store, from_study
from mobsim.tui.loading.groups import effects_so_far, groups_in
from mobsim.tui.loading.people import Arrival, Computation, PeopleCache
from mobsim.tui.replay import Replay
from mobsim.tui.request import Request

_POLL_S = 0.05
_PREVIEW_AFTER_S = 0.5
_IDLE_WORKER_S = 10  # so that none outlives an app that was killed


class ReplayBuilder:
    def __init__(self, on_progress: Callable[[Request, Replay | str], object] = lambda request, news: None) -> None:
        """`on_progress` hears what is being done before anyone is ready, and of a first look at a long recording."""
        self._on_progress = on_progress
        self.feed: Feed | None = None
        self._studies: dict[tuple[object, int], Study] = {}
        self._cache = PeopleCache()
        self._computation: Computation | None = None
        self._frozen: Replay | None = None
        self._pool: Any = None

    def replays(self, request: Request, wanted: Callable[[], str]) -> Iterator[Replay]:
        """The replay after each step of the work, always with the frames of the person who is `wanted`."""
        feed = self._open(request)
        replay = _empty_replay(request, feed)
        is_whole_study = not (request.recorded and request.injections)  # or else it is one recorded person
        study_table = people_of(request.people, replay.user_ids, feed.scenario) if is_whole_study else None
        replay = replace(replay, groups=None if study_table is None else groups_in(study_table))
        self._computation = computation = Computation(replay, feed, self._cache)
        lead = wanted() if wanted() in feed.versions else next(iter(feed.versions), "")
        if lead not in self._cache.whole:
            self._on_progress(request, "Computing the weeks")
        yield self.replay_with(lead)
        for user_id in computation.to_judge_again():
            computation.bring(user_id, is_seen=False)
            yield self.replay_with(wanted())
        for arrival in self._run(computation, feed.jobs):
            computation.take(arrival)
            yield self.replay_with(wanted())
        self.feed = feed
        self.close()
        if study_table is not None:
            effects = {}
            for label, rows in effects_so_far(computation.records, study_table):
                effects[label] = rows
                yield self.replay_with(wanted())
            computation.replay = replace(computation.replay, effects=effects)
            yield computation.replay

    def replay_with(self, user_id: str) -> Replay:
        """The latest replay, with this person's frames. It is the same object for as long as nothing changes."""
        assert self._computation
        self._computation.bring(user_id)
        if self._computation.replay is not self._frozen:
            self._frozen = self._computation.replay
            gc.freeze()  # or each full collection would walk every frame, and stall the keys
        return self._computation.replay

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
                preview = Computation(replace(_empty_replay(request, feed), is_preview=True), feed, PeopleCache())
                preview.bring(next(iter(feed.versions)))
                self._on_progress(request, preview.replay)

        return watch

    def _run(self, computation: Computation, jobs: int | None) -> Iterator[Arrival]:
        """In a large study, other processes keep the work from the keys."""
        tasks = computation.tasks()
        while tasks and jobs == 1:
            yield computation.work_for(tasks.pop(0))()
        workers = min(len(tasks), jobs or max(1, (os.cpu_count() or 1) - 1))
        running: set[Future[Arrival]] = set()
        while tasks or running:
            while tasks and len(running) <= workers:
                running.add(self._submit(computation.work_for(tasks.pop(0)), workers))
            done, running = wait(running, _POLL_S, FIRST_COMPLETED)
            yield {user_id: person for future in done for user_id, person in future.result().items()}

    def _submit(self, work: Callable[[], Arrival], workers: int) -> "Future[Arrival]":
        from joblib.externals.loky import ProcessPoolExecutor

        with redirect_stderr(sys.__stderr__):  # a new process needs a real file, and Textual's stand-in is none
            self._pool = self._pool or ProcessPoolExecutor(workers, initializer=_give_way, timeout=_IDLE_WORKER_S)
            future: Future[Arrival] = self._pool.submit(work)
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
    return Replay(
        request,
        feed.title,
        settings,
        tuple(feed.versions),
        detector_settings=knobs,
        scenario=feed.scenario,
        network=network,
        about=feed.about,
        load_week=feed.load_week,
    )


def _settings_of(feed: Feed) -> tuple[DetectorSetting, ...]:
    """A store's verdicts can be shown even if its detector is not at hand."""
    detector = feed.settings.detector
    is_stored = feed.judged_with is not None and feed.judged_with.detector == detector
    return () if is_stored and detector.name not in installed("detector") else tuple(list_settings(detector))
