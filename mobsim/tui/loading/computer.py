"""Computing a replay, and of a changed one only what has changed."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import redirect_stderr
from dataclasses import replace
from typing import Any, NamedTuple

from mobsim.detectors import DetectorSetting, list_settings
from mobsim.engine import rejudge
from mobsim.evaluation.scores import true_changes
from mobsim.plugins import installed
from mobsim.settings import Settings
from mobsim.settings.engine import Detector
from mobsim.study import Study
from mobsim.tui.loading.judging import judgement_of, rival_frames
from mobsim.tui.loading.supplies import JUDGING, Lived, Supply, Task, from_store, from_study, open_sources
from mobsim.tui.scene import Person, Replay, Request

_POLL_S = 0.05


class _Known(NamedTuple):
    """What is kept of a person from one request to the next, each part with what it depends on."""

    basis: object
    lived: Lived
    judging: object
    person: Person | None = None
    marking: object = None


class Computer:
    def __init__(self) -> None:
        self.supply: Supply | None = None
        self._studies: dict[object, Study] = {}
        self._known: dict[str, _Known] = {}
        self._pool: Any = None

    def replays(self, request: Request, wanted: Callable[[], str]) -> Iterator[Replay | None]:
        """The replay each time it grows, starting with the person who is `wanted`. None means: still at work."""
        supply = self._open(request)
        settings, network = supply.settings, None
        if settings.roads.network:
            from mobsim.roads import load_network

            network = load_network(settings.roads.network)
        knobs = (_settings_of(supply), *([tuple(list_settings(request.rival))] if request.rival else []))
        replay = Replay(request, supply.title, settings, tuple(supply.versions), {}, knobs, supply.scenario, network)
        engine = settings.model_dump(exclude=JUDGING)
        bases = {user_id: (version, engine) for user_id, version in supply.versions.items()}
        truth = true_changes(supply.scenario) if supply.scenario else {}
        judging, rival = _judging(settings), request.rival and _version(request.rival)

        def finish(user_id: str) -> Person:
            known, marking = self._known[user_id], (judging, rival, truth.get(user_id))
            if known.person and known.marking == marking:
                return known.person
            frames = known.lived.frames if known.judging == judging else rejudge(known.lived.frames, settings)
            runs = [(settings.detector, frames)]
            runs += [(request.rival, rival_frames(frames, settings, request.rival))] if request.rival else []
            judgements = tuple(judgement_of(*run, supply.scenario, truth.get(user_id, ())) for run in runs)
            gaps = {
                i: cause for i, frame in enumerate(frames) if (cause := known.lived.true_gaps.get(frame.week.label))
            }
            person = Person(tuple(frames), judgements, gaps)
            self._known[user_id] = _Known(known.basis, known.lived._replace(frames=frames), judging, person, marking)
            return person

        def first_of(user_ids: Sequence[str]) -> str:
            return wanted() if wanted() in user_ids else user_ids[0]

        ready = [name for name, basis in bases.items() if name in self._known and self._known[name].basis == basis]
        missing = sorted(bases.keys() - ready, key=replay.user_ids.index)
        lead = first_of(replay.user_ids) if bases else ""
        missing.sort(key=lambda user_id: user_id != lead)
        arrivals = self._run(supply.tasks(missing) if missing else [], supply.jobs, wanted)
        people: dict[str, Person] = {}
        while len(people) < len(bases):
            if ready and (people or lead in ready):
                user_id = first_of(ready) if people else lead
                ready.remove(user_id)
                people[user_id] = finish(user_id)
                yield replace(replay, people=dict(people))
                continue
            for user_id, lived in next(arrivals).items():
                self._known[user_id] = _Known(bases[user_id], lived, _judging(supply.judged_with or settings))
                ready += [] if user_id in people or user_id in ready else [user_id]
                gc.freeze()  # or each full collection would walk every frame, and stall the keys
            yield None
        if not bases:
            yield replay
        self.supply, self._known = supply, {user_id: self._known[user_id] for user_id in bases}
        self.close()

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(wait=True, kill_workers=True)

    def _open(self, request: Request) -> Supply:
        """The study before the latest is kept too: it is the one on screen if the latest turns out to be bad."""
        self.supply = None
        if request.store is not None:
            return from_store(request.store, request)
        key = request.origin, request.revision
        study = self._studies.pop(key, None) or open_sources(request)
        self._studies = {**dict(list(self._studies.items())[-1:]), key: study}
        return from_study(study, request)

    def _run(self, tasks: list[Task], jobs: int | None, wanted: Callable[[], str]) -> Iterator[dict[str, Lived]]:
        """The first task runs here, as that is soonest. In a large study, processes keep the rest from the keys."""

        def take() -> Task:
            return tasks.pop(next((i for i, task in enumerate(tasks) if wanted() in task.user_ids), 0))

        yield take().run()
        while tasks and jobs == 1:
            yield take().run()
        workers = min(len(tasks), jobs or max(1, (os.cpu_count() or 1) - 1))
        running: set[Future[dict[str, Lived]]] = set()
        while tasks or running:
            while tasks and len(running) <= workers:
                running.add(self._submit(take(), workers))
            done, running = wait(running, _POLL_S, FIRST_COMPLETED)
            yield {user_id: lived for future in done for user_id, lived in future.result().items()}

    def _submit(self, task: Task, workers: int) -> "Future[dict[str, Lived]]":
        from joblib.externals.loky import ProcessPoolExecutor

        with redirect_stderr(sys.__stderr__):  # a new process needs a real file, and Textual's stand-in is none
            self._pool = self._pool or ProcessPoolExecutor(workers, initializer=_give_way)
            future: Future[dict[str, Lived]] = self._pool.submit(task.run)
        return future


def _give_way() -> None:
    if hasattr(os, "nice"):
        os.nice(10)


def _version(detector: Detector) -> object:
    return detector, detector.file and detector.file.read_bytes()


def _judging(settings: Settings) -> object:
    return _version(settings.detector), settings.completeness


def _settings_of(supply: Supply) -> tuple[DetectorSetting, ...]:
    """A store's verdicts can be shown even if its detector is not at hand."""
    detector = supply.settings.detector
    is_stored = supply.judged_with is not None and supply.judged_with.detector == detector
    return () if is_stored and detector.name not in installed("detector") else tuple(list_settings(detector))
