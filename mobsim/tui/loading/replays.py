"""Computing a replay, and of a changed one only what has changed."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from mobsim.detectors import DetectorSetting, list_settings
from mobsim.evaluation.effects import people_of
from mobsim.readers.recording import ReadProgress
from mobsim.study import Study, open_study
from mobsim.support.plugins import installed
from mobsim.tui.loading.feeds import Feed, SourceVersion, from_store, from_study
from mobsim.tui.loading.groups import effects_so_far, groups_in
from mobsim.tui.loading.people import Computation, PeopleCache
from mobsim.tui.loading.workers import WorkerPool
from mobsim.tui.replay import Replay
from mobsim.tui.request import Request

_LONG_READ_S = 1.5  # if reading looks to take longer, the first person is shown meanwhile


class ReplayBuilder:
    def __init__(self, on_progress: Callable[[Request, Replay | str], object] = lambda request, news: None) -> None:
        """`on_progress` hears what is being done before anyone is ready, and of first looks at the first person."""
        self._on_progress = on_progress
        self.feed: Feed | None = None
        self._studies: dict[SourceVersion, Study] = {}
        self._cache = PeopleCache()
        self._computation: Computation | None = None
        self._workers = WorkerPool()

    def replays(self, request: Request, wanted: Callable[[], str]) -> Iterator[Replay]:
        """The replay after each step of the work, always with the frames of the person who is `wanted`."""
        is_new = all(known.origin != request.origin for known in self._studies)
        feed = self._open(request, is_new)
        replay = _empty_replay(request, feed)
        is_whole_study = not (request.recorded and request.injections)  # or else it is one recorded person
        study_table = people_of(request.people, replay.user_ids, feed.scenario) if is_whole_study else None
        replay = replace(replay, groups=None if study_table is None else groups_in(study_table))
        self._computation = computation = Computation(replay, feed, self._cache)
        lead = wanted() if wanted() in feed.versions else next(iter(feed.versions), "")
        if lead not in self._cache.whole:
            self._on_progress(request, "Computing the weeks")
        computation.bring(lead, partial(self._on_progress, request) if is_new else None)
        yield computation.replay
        for _ in computation.judge_again():
            yield self.replay_with(wanted())
        for arrival in self._workers.arrivals(map(computation.work_for, computation.tasks()), feed.jobs):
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
        return self._computation.replay

    def bring_neighbour(self, user_id: str) -> bool:
        """Once everyone has an outline: see `Computation.bring_neighbour`."""
        return bool(self.feed and self._computation and self._computation.bring_neighbour(user_id))

    def close(self) -> None:
        self._workers.close()

    def _open(self, request: Request, is_new: bool) -> Feed:
        """The study before the latest is kept too: it is the one on screen if the latest turns out to be bad."""
        self.feed = None
        if request.store is not None:
            return from_store(request.store, request)
        key = SourceVersion(request.origin, request.revision)
        watch = self._watcher(request, is_new)
        study = self._studies.pop(key, None) or open_study(request.sources, request.settings, request.seed, watch)
        self._studies = {**dict(list(self._studies.items())[-1:]), key: study}
        return from_study(study, request)

    def _watcher(self, request: Request, is_new: bool) -> Callable[[ReadProgress], None]:
        """While a long recording is first read, its first person is shown, and again when their rows have doubled."""
        started_at, shown_fixes = time.monotonic(), 0

        def watch(progress: ReadProgress) -> None:
            nonlocal shown_fixes
            self._on_progress(request, f"Reading, {progress.share:.0%}")
            is_long = time.monotonic() - started_at > _LONG_READ_S * max(progress.share, 0.1)
            if is_new and is_long and (source := progress.first_person()) and source.estimated_fixes > 2 * shown_fixes:
                feed, shown_fixes = from_study(Study(source, request.settings), request), source.estimated_fixes
                preview = Computation(replace(_empty_replay(request, feed), is_preview=True), feed, PeopleCache())
                preview.bring(next(iter(feed.versions)))
                self._on_progress(request, preview.replay)

        return watch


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
